//! How much terrain one guest may ask for, and how much is sent ahead.

use loam_map::{Area, Cell, TilePos};
use serde::{Deserialize, Serialize};

/// Terrain, tiles and large attachments are chosen only while the link has less than this waiting, so
/// that no edit waits behind more.
pub const LINK_BACKLOG_BYTES: usize = 48 << 10;

/// A host's limits on terrain. A guest is told them, and one that asks for more is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TerrainLimits {
    /// How far a guest's viewers see in full detail, in cells.
    pub view_distance: u32,
    /// How far a guest's far view reaches, in cells.
    pub far_distance: u32,
    /// The columns that a guest holds besides, counting each area on its own with the columns round it.
    pub held_columns: u32,
}

impl TerrainLimits {
    /// What a world allows its own game, and so the most that a host can allow a guest.
    pub const WIDEST: Self = Self {
        view_distance: Area::MAX_DISTANCE,
        far_distance: TilePos::MAX_DISTANCE,
        held_columns: 40_000,
    };

    /// The columns that all of a guest's viewers share: as many as two full views load.
    pub fn viewed_columns(self) -> u64 {
        2 * Area::around(Cell::ZERO, self.view_distance).loaded_to_mesh().column_bound()
    }

    /// Whether a guest may want all of `areas`.
    pub fn allow(self, areas: &[Area]) -> bool {
        let widest = Area::around(Cell::ZERO, self.view_distance).radius();
        areas.iter().all(|area| area.is_valid() && area.radius() <= widest)
            && areas.iter().map(|area| area.column_bound()).sum::<u64>()
                <= self.viewed_columns() + u64::from(self.held_columns)
    }
}

impl Default for TerrainLimits {
    fn default() -> Self {
        Self { view_distance: 512, far_distance: 4096, held_columns: 8192 }
    }
}
