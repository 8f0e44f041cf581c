//! The light of one chunk.

use std::sync::Arc;

use loam_map::{LocalCell, Mask};

/// The brightest level.
pub const MAX_LIGHT: u8 = 15;

/// The light in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Light {
    /// From blocks: red, green and blue.
    pub block: [u8; 3],
    /// From the sky, whatever the time of day.
    pub sky: u8,
}

/// Red, green, blue and sky light, in that order. A clone shares the data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkLight(pub [Channel; 4]);

/// One kind of light in one chunk. Most chunks need no memory for most kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Channel {
    /// 0 everywhere.
    #[default]
    Dark,
    /// 15 everywhere.
    Full,
    /// The four bit planes of each cell's level, lowest first.
    Mixed(Arc<[Mask; 4]>),
}

impl ChunkLight {
    /// Nothing but direct sky.
    pub const OPEN_SKY: Self = Self([Channel::Dark, Channel::Dark, Channel::Dark, Channel::Full]);

    /// The light at `cell`.
    #[inline]
    pub fn get(&self, cell: LocalCell) -> Light {
        let [red, green, blue, sky] = self.0.each_ref().map(|channel| channel.get(cell));
        Light { block: [red, green, blue], sky }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let mixed = self.0.iter().filter(|channel| matches!(channel, Channel::Mixed(_))).count();
        size_of::<Self>() + mixed * size_of::<([Mask; 4], [usize; 2])>()
    }
}

impl Channel {
    /// The level at `cell`.
    #[inline]
    pub fn get(&self, cell: LocalCell) -> u8 {
        match self {
            Self::Dark => 0,
            Self::Full => MAX_LIGHT,
            Self::Mixed(planes) => {
                planes.iter().rfold(0, |level, plane| level << 1 | u8::from(plane.get(cell)))
            }
        }
    }

    pub(crate) fn from_planes(planes: [Mask; 4]) -> Self {
        if planes.iter().all(Mask::is_empty) {
            Self::Dark
        } else if planes.iter().all(Mask::is_full) {
            Self::Full
        } else {
            Self::Mixed(Arc::new(planes))
        }
    }

    pub(crate) fn planes(&self) -> &[Mask; 4] {
        match self {
            Self::Dark => &[Mask::EMPTY; 4],
            Self::Full => &[Mask::FULL; 4],
            Self::Mixed(planes) => planes,
        }
    }

    /// The cells whose level differs in `other`.
    pub(crate) fn difference(&self, other: &Self) -> Mask {
        let mut differing = Mask::EMPTY;
        for (own, other) in self.planes().iter().zip(other.planes()) {
            let mut plane = own.clone();
            plane ^= other;
            differing |= &plane;
        }
        differing
    }
}
