//! The colours that biomes give to blocks.

use std::sync::Arc;

use crate::{Tile, TilePos};

/// Which of a biome's colours a block takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tint {
    /// The colour of grass.
    Grass = 1,
    /// The colour of leaves.
    Foliage = 2,
    /// The colour of water.
    Water = 3,
}

/// What each [`Tint`] multiplies the red, green and blue of sRGB by, in their order.
pub type TintColors = [[f32; 3]; 3];

/// The colours at one X and Z, which may change once on the way down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TintSample {
    /// The colours from the border up.
    pub upper: TintColors,
    /// The colours below it.
    pub lower: TintColors,
    /// The lowest Y that has the upper colours.
    pub border: i16,
}

/// The biomes' colours over one [`TilePos`], sampled at the corners of its pillars. So pages side by
/// side have the same samples along their border. A clone shares them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TintPage(Arc<[u8]>);

impl Tint {
    /// Every tint, in order.
    pub const ALL: [Self; 3] = [Self::Grass, Self::Foliage, Self::Water];
    /// The colour that changes nothing.
    pub const WHITE: [f32; 3] = [1.0; 3];
    /// The most that a part of a colour may be.
    pub const BRIGHTEST: f32 = 2.0;
}

impl TintSample {
    /// A sample that has those `colors` at every height, in caves too.
    pub fn plain(colors: TintColors) -> Self {
        Self { upper: colors, lower: colors, border: i16::MIN }
    }
}

impl TintPage {
    /// Samples along each side.
    pub const SIDE: usize = Tile::SIDE + 1;
    /// The size of a page whose colours are the same at all heights.
    pub const BYTES: usize = Tint::ALL.len() * Self::SAMPLES * 3;
    /// The size of any other page.
    pub const DEEP_BYTES: usize = 2 * Self::BYTES + Self::SAMPLES * 3;
    /// The depth of the finest pages, which have a sample every 8 cells.
    pub const MIN_DEPTH: u8 = 3;
    /// The most pages that a peer holds of one world. The widest view takes about half of them.
    pub const MAX_HELD: usize = 768;
    const SAMPLES: usize = Self::SIDE * Self::SIDE;
    /// The byte for 1, which makes white exact.
    const ONE: f32 = 128.0;

    /// Builds the page at `position` from the colours at each X and Z.
    pub fn from_fn(position: TilePos, colors_at: impl Fn(i32, i32) -> TintColors) -> Self {
        let sample = |index: usize| {
            let corner = position.corner(index % Self::SIDE, index / Self::SIDE);
            TintSample::plain(colors_at(corner.x, corner.z))
        };
        Self::from_samples(&Vec::from_iter((0..Self::SAMPLES).map(sample)))
    }

    /// The page of `samples`, which go by Z and then X.
    pub fn from_samples(samples: &[TintSample]) -> Self {
        let stratum = |colors: fn(&TintSample) -> &TintColors| {
            let parts = (0..Tint::ALL.len())
                .flat_map(move |tint| samples.iter().flat_map(move |it| colors(it)[tint]));
            parts.map(|part| (part * Self::ONE + 0.5) as u8)
        };
        let mut bytes: Vec<u8> = stratum(|it| &it.upper).collect();
        if samples.iter().any(|it| it.lower != it.upper) {
            bytes.extend(stratum(|it| &it.lower));
            let borders = samples.iter().map(|it| it.border.abs_diff(i16::MIN).to_le_bytes());
            bytes.extend(borders.flat_map(|[low, high]| [low, high, 0]));
        }
        Self(bytes.into())
    }

    /// The page's samples, by Z and then X.
    pub fn samples(&self) -> Vec<TintSample> {
        let texel =
            |block: usize, index: usize| self.0.as_chunks::<3>().0[block * Self::SAMPLES + index];
        let colors = |first: usize, index| {
            [0, 1, 2].map(|tint| texel(first + tint, index).map(|it| f32::from(it) / Self::ONE))
        };
        let sample = |index| match self.is_deep().then(|| texel(6, index)) {
            None => TintSample::plain(colors(0, index)),
            Some([low, high, _]) => TintSample {
                upper: colors(0, index),
                lower: colors(3, index),
                border: i16::MIN.wrapping_add_unsigned(u16::from_le_bytes([low, high])),
            },
        };
        (0..Self::SAMPLES).map(sample).collect()
    }

    /// Whether any of its colours change with height.
    pub fn is_deep(&self) -> bool {
        self.0.len() == Self::DEEP_BYTES
    }

    /// The page with these [bytes](Self::bytes), if they are as many as it takes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        [Self::BYTES, Self::DEEP_BYTES].contains(&bytes.len()).then(|| Self(bytes.into()))
    }

    /// Whether there can be a page at `position`. Check this before using one from a peer.
    pub fn exists_at(position: TilePos) -> bool {
        position.is_valid() && position.depth >= Self::MIN_DEPTH
    }

    /// Red, green and blue, by tint, then by Z, then by X. 128 stands for 1. A deep page goes on with its lower
    /// colours, and then with three bytes for each border: its height above -32,768, low byte first.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
