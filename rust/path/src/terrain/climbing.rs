//! The rules of ladders. A climber can stop at any height in a climbable block, and on top of one.

use std::ops::RangeInclusive;

use loam_map::{Block, Cell};

use super::{Stand, Terrain};
use crate::special::Ladder;

impl Terrain<'_> {
    /// Where the agent ends up if it climbs from `from` to the next cell above.
    pub(crate) fn climb_up(&mut self, from: Stand) -> Option<Stand> {
        let to = Stand { height: (from.height | 15) + 1, ..from };
        let (own, head) = (from.height >> 4, (from.height + self.tallness - 1) >> 4);
        let has_hold = self.climbs && self.has_ladder(from, own..=head.min(own + 1), |_| true);
        (has_hold && self.obstacle(to, 0)?.is_none()).then_some(to)
    }

    /// Where the agent ends up if it climbs from `from` to the next cell below, or lets go at the
    /// ladder's lower end.
    pub(crate) fn climb_down(&mut self, from: Stand) -> Option<Stand> {
        let (own, below) = (from.height >> 4, (from.height - 1) >> 4);
        if !self.climbs || !self.has_ladder(from, below..=own, |_| true) {
            return None;
        }
        let lower = Stand { height: below * 16, ..from };
        let height = match self.obstacle(lower, 0)? {
            Some(floor) => floor.top,
            None => self.ground(lower, (self.drop - 16).max(0))?,
        };
        (height < from.height).then_some(Stand { height, ..from })
    }

    /// Whether a ladder's rungs are in the way of a step from `from` to `to`, which is on that `side`.
    pub(crate) fn crosses_rungs(&mut self, from: Stand, to: Stand, side: usize) -> bool {
        let layers = self.layers(from.height.max(to.height));
        self.has_ladder(from, layers.clone(), |it| it.closed[side])
            || self.has_ladder(to, layers, |it| it.closed[(side + 2) % 4])
    }

    /// Whether the agent is in a climbable block at `stand`.
    pub(super) fn is_in_ladder(&mut self, stand: Stand) -> bool {
        self.has_ladder(stand, self.layers(stand.height), |_| true)
    }

    /// `block` as a ladder, if it is climbable and leaves the agent room.
    pub(super) fn ladder(&self, block: Block) -> Option<Ladder> {
        self.footings.special(block)?.ladder(block).filter(|it| it.thickness <= self.slack)
    }

    fn has_ladder(
        &mut self,
        stand: Stand,
        layers: RangeInclusive<i32>,
        is_wanted: impl Fn(Ladder) -> bool,
    ) -> bool {
        layers.into_iter().any(|y| {
            self.footprint(stand.place, y).any(|cell: Cell| {
                self.cursor.get(cell).and_then(|it| self.ladder(it)).is_some_and(&is_wanted)
            })
        })
    }
}
