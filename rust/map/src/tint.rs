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

impl TintPage {
    /// Samples along each side.
    pub const SIDE: usize = Tile::SIDE + 1;
    /// The size of a page.
    pub const BYTES: usize = Tint::ALL.len() * Self::SIDE * Self::SIDE * 3;
    /// The depth of the finest pages, which have a sample every 8 cells.
    pub const MIN_DEPTH: u8 = 3;
    /// The most pages that a peer holds of one world. The widest view takes about half of them.
    pub const MAX_HELD: usize = 768;
    /// The byte for 1, which makes white exact.
    const ONE: f32 = 128.0;

    /// Builds the page at `position` from the colours at each X and Z.
    pub fn from_fn(position: TilePos, colors_at: impl Fn(i32, i32) -> TintColors) -> Self {
        let sample = |index: usize| {
            let corner = position.corner(index % Self::SIDE, index / Self::SIDE);
            colors_at(corner.x, corner.z)
        };
        let samples: Vec<TintColors> = (0..Self::SIDE * Self::SIDE).map(sample).collect();
        let parts =
            (0..Tint::ALL.len()).flat_map(|tint| samples.iter().flat_map(move |it| it[tint]));
        Self(parts.map(|part| (part * Self::ONE + 0.5) as u8).collect())
    }

    /// The page with these [bytes](Self::bytes), if they are as many as it takes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == Self::BYTES).then(|| Self(bytes.into()))
    }

    /// Whether there can be a page at `position`. Check this before using one from a peer.
    pub fn exists_at(position: TilePos) -> bool {
        position.is_valid() && position.depth >= Self::MIN_DEPTH
    }

    /// Red, green and blue, by tint, then by Z, then by X. 128 stands for 1.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
