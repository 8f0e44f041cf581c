//! The rules of flying and of diving, which add moves straight up and down.

use loam_map::Cell;

use super::{Stand, Terrain};
use crate::footing::Footing;

impl Terrain<'_> {
    /// Whether `cell` is in a deep fluid that the agent swims in, and not at its surface.
    pub fn is_submerged(&mut self, cell: Cell) -> bool {
        self.swims
            && self.is_deep(cell)
            && matches!(self.footing(cell + Cell::Y), Some(Footing::Deep | Footing::Solid(_)))
    }

    /// Whether a search between two cells goes up and down freely. A swimmer dives only from or to a
    /// place under the surface, or every search across a lake would look through all its water.
    pub(crate) fn is_spatial(&mut self, from: Cell, to: Cell) -> bool {
        self.flies || self.stays_in_fluid || self.is_submerged(from) || self.is_submerged(to)
    }

    /// Where the agent ends up if it flies or swims from `from` to the next cell above.
    pub(crate) fn rise(&mut self, from: Stand) -> Option<Stand> {
        let to = Stand { height: (from.height | 15) + 1, ..from };
        let is_free = self.obstacle_below(to.height + self.tallness, from, 0)?.is_none();
        (is_free && self.bears(from) && self.bears(to)).then_some(to)
    }

    /// Where the agent ends up if it flies or swims from `from` to the next cell below, or to the floor.
    pub(crate) fn sink(&mut self, from: Stand) -> Option<Stand> {
        let mut to = Stand { height: (from.height - 1) & !15, ..from };
        if let Some(floor) = self.obstacle_below(from.height + self.tallness, to, 0)? {
            to.height = floor.top;
        }
        (to.height < from.height && self.bears(from) && self.bears(to)).then_some(to)
    }

    /// As [`Self::can_cut`], for a corner between a level move and one up or down.
    pub(super) fn can_cut_aslant(&mut self, [from, corner, to]: [Stand; 3]) -> bool {
        let (place, height) =
            (from.place + to.place - corner.place, from.height + to.height - corner.height);
        let other = Stand { place, height };
        (self.flies || [from, corner, to].iter().all(|it| self.is_submerged(it.cell())))
            && other != corner
            && !self.opens_doors
            && self.leads(from, other)
            && self.leads(other, to)
    }

    pub(super) fn is_deep(&mut self, cell: Cell) -> bool {
        self.cursor.get(cell).is_some_and(|it| self.footings.is_deep(it))
    }

    /// Whether the agent can stay at `stand` with nothing under its feet.
    fn bears(&mut self, stand: Stand) -> bool {
        (self.flies && !self.stays_in_fluid) || (self.swims && self.is_deep(stand.cell()))
    }
}
