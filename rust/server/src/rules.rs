//! What a host allows its guests.

use loam_map::{CellBox, Edit, Position};
use loam_protocol::TerrainLimits;

/// What the host shows to its guests and allows them. A limit of 0 is none.
#[derive(Clone, Debug, PartialEq)]
pub struct GuestRules {
    /// The host's own player name.
    pub host_name: String,
    /// Whether anyone more may join.
    pub is_admitting: bool,
    /// Whether guests' games may send packets to one another.
    pub relays_packets: bool,
    /// The most cells in the box of an edit.
    pub max_edit_cells: u64,
    /// Edits a second. Those beyond it wait their turn.
    pub max_edit_rate: f64,
    /// Bytes a second of the game's own packets. Those beyond it wait, or are lost if unreliable.
    pub max_packet_rate: f64,
    /// How far from its player each cell of an edit's box may be.
    pub reach: f64,
    /// In cells a second. With a limit, moves are checked against the terrain too.
    pub max_speed: f64,
    /// A guest keeps those that it joined under.
    pub terrain: TerrainLimits,
}

impl GuestRules {
    /// Whether a guest whose player is at `origin`, if it has one, may ask for `edit`.
    pub(crate) fn allow(&self, edit: &Edit, origin: Option<Position>) -> bool {
        let cells = edit.cells();
        (self.max_edit_cells == 0 || cells.volume() <= self.max_edit_cells.into())
            && self.reaches(cells, origin)
    }

    pub(crate) fn reaches(&self, cells: CellBox, origin: Option<Position>) -> bool {
        let is_in_reach = |origin: Position| {
            // To the near side of the furthest cell, so that what a ray reaches can be edited.
            let (lowest, highest) = (cells.min().as_dvec3(), cells.max().as_dvec3());
            let gap = (origin.point() - lowest - 1.0).max(highest - origin.point());
            gap.max(Default::default()).length() <= self.reach
        };
        self.reach == 0.0 || origin.is_some_and(is_in_reach)
    }
}

impl Default for GuestRules {
    fn default() -> Self {
        Self {
            host_name: String::new(),
            is_admitting: true,
            relays_packets: true,
            max_edit_cells: 65_536,
            max_edit_rate: 2000.0,
            max_packet_rate: 262_144.0,
            reach: 0.0,
            max_speed: 0.0,
            terrain: TerrainLimits::default(),
        }
    }
}
