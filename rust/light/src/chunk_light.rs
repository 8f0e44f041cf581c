//! The light of one chunk.

use loam_map::LocalCell;

use crate::Channel;

/// The brightest level.
pub const MAX_LIGHT: u8 = 15;

/// The light in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Light {
    /// The red, green and blue light from blocks.
    pub block: [u8; 3],
    /// The light from the sky, whatever the time of day.
    pub sky: u8,
}

/// Red, green, blue and sky light, in that order. A clone shares the data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkLight(pub [Channel; 4]);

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
        size_of::<Self>() + self.0.iter().map(Channel::heap_bytes).sum::<usize>()
    }
}
