//! Where a world ends.

use serde::{Deserialize, Serialize};

use crate::{CHUNK_SIZE, Cell, CellBox, ColumnPos, Layers};

/// The cells that a world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[i32; 2]", into = "[i32; 2]")]
pub struct WorldBounds(CellBox);

/// A height range that no world can have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "min_y {min_y} and max_y {max_y} are no height range: min_y must not be above max_y, both must \
     be within ±{limit}, and a world is at most {height} cells tall",
    limit = WorldBounds::MAX_Y,
    height = WorldBounds::MAX_HEIGHT
)]
pub struct BoundsError {
    min_y: i32,
    max_y: i32,
}

impl WorldBounds {
    /// X and Z run from minus this to one less than this.
    pub const REACH: i32 = 1 << 22;
    /// The most cells from the bottom of a world to its top.
    pub const MAX_HEIGHT: i32 = 4096;
    /// How far from 0 the top and the bottom may be, so that a height fits 16 bits.
    pub const MAX_Y: i32 = 30_000;

    /// A world from `min_y` to `max_y`, both included.
    pub fn new(min_y: i32, max_y: i32) -> Result<Self, BoundsError> {
        let in_order = -Self::MAX_Y <= min_y && min_y <= max_y && max_y <= Self::MAX_Y;
        if !in_order || max_y - min_y >= Self::MAX_HEIGHT {
            return Err(BoundsError { min_y, max_y });
        }
        let min = Cell::new(-Self::REACH, min_y, -Self::REACH);
        Ok(Self(CellBox::new(min, Cell::new(Self::REACH - 1, max_y, Self::REACH - 1))))
    }

    /// All the world's cells.
    #[inline]
    pub fn cells(self) -> CellBox {
        self.0
    }

    /// The layers that hold the world's cells.
    #[inline]
    pub fn layers(self) -> Layers {
        self.0.layers()
    }

    /// Whether the column at `position` is within the world's edges.
    #[inline]
    pub fn has_column(self, position: ColumnPos) -> bool {
        let columns = -Self::REACH / CHUNK_SIZE..Self::REACH / CHUNK_SIZE;
        columns.contains(&position.x) && columns.contains(&position.z)
    }

    /// Whether `y` is above the top or below the bottom, where there is only empty space.
    #[inline]
    pub fn is_void(self, y: i32) -> bool {
        y < self.0.min().y || y > self.0.max().y
    }
}

impl Default for WorldBounds {
    fn default() -> Self {
        Self::new(-128, 383).expect("the default range is within the limits")
    }
}

impl TryFrom<[i32; 2]> for WorldBounds {
    type Error = BoundsError;

    fn try_from([min_y, max_y]: [i32; 2]) -> Result<Self, BoundsError> {
        Self::new(min_y, max_y)
    }
}

impl From<WorldBounds> for [i32; 2] {
    fn from(bounds: WorldBounds) -> Self {
        [bounds.0.min().y, bounds.0.max().y]
    }
}
