//! What fills a cell.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Orientation;

/// The highest level: a full fluid, or the last growth stage.
pub const MAX_LEVEL: u8 = 15;

/// The number of a block type, in one combination of its states, in its world's
/// [`BlockTable`](crate::BlockTable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockId(pub u16);

impl BlockId {
    /// Air is the first type of every table.
    pub const AIR: Self = Self(0);

    /// The number as an index into lists that run parallel to the table.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A block type, with an orientation and a level.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Block(u32);

impl Block {
    /// The block of an empty cell.
    pub const AIR: Self = Self(0);

    const ORIENTATION_SHIFT: u32 = 16;
    const LEVEL_SHIFT: u32 = 24;

    /// A block of the type `id`. A level above [`MAX_LEVEL`] is cut to it.
    #[inline]
    pub fn new(id: BlockId, orientation: Orientation, level: u8) -> Self {
        let orientation = u32::from(orientation.index()) << Self::ORIENTATION_SHIFT;
        Self(u32::from(id.0) | orientation | u32::from(level.min(MAX_LEVEL)) << Self::LEVEL_SHIFT)
    }

    /// The block's type.
    #[inline]
    pub fn id(self) -> BlockId {
        BlockId(self.0 as u16)
    }

    /// How the block is turned.
    #[inline]
    pub fn orientation(self) -> Orientation {
        Orientation::new(((self.0 >> Self::ORIENTATION_SHIFT) as u8).into()).unwrap_or_default()
    }

    /// A fluid's amount, or a growth stage.
    #[inline]
    pub fn level(self) -> u8 {
        (self.0 >> Self::LEVEL_SHIFT) as u8
    }

    /// The block with its level set to `level`.
    #[inline]
    pub fn with_level(self, level: u8) -> Self {
        Self::new(self.id(), self.orientation(), level)
    }
}

impl From<Block> for u32 {
    fn from(block: Block) -> Self {
        block.0
    }
}

impl TryFrom<u32> for Block {
    type Error = &'static str;

    fn try_from(bits: u32) -> Result<Self, Self::Error> {
        let block = Self(bits);
        let is_in_range = block.with_level(block.level()) == block;
        is_in_range.then_some(block).ok_or("a block's orientation or level is out of range")
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({}, {}, {})", self.id().0, self.orientation().index(), self.level())
    }
}
