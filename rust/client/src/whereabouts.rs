//! Which grid each player is in, as far as a guest has heard.

use std::collections::BTreeMap;

use loam_protocol::{GridId, Notice, PeerId};

#[derive(Default)]
pub(crate) struct Whereabouts(BTreeMap<PeerId, GridId>);

impl Whereabouts {
    pub fn of(&self, peer: PeerId) -> Option<GridId> {
        self.0.get(&peer).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (PeerId, GridId)> {
        self.0.iter().map(|(&peer, &grid)| (peer, grid))
    }

    /// Puts `peer` in `grid`, or in none, and gives what the game is to be told of that.
    pub fn set(
        &mut self,
        peer: PeerId,
        grid: Option<GridId>,
    ) -> impl Iterator<Item = (GridId, Notice)> {
        let old = match grid {
            Some(grid) => self.0.insert(peer, grid),
            None => self.0.remove(&peer),
        };
        Notice::of_move(peer, old, grid)
    }
}
