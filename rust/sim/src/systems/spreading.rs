//! A fluid sharing with what is lower beside it.

use loam_map::{Block, Cell, Face, LocalCell, Sheet};

use super::fluids::MAX_DEPTH;
use super::gauge::Gauge;
use crate::Event;
use crate::jobs::Message;
use crate::moves::{Manner, Move, is_swept};
use crate::nature::Fluid;
use crate::workspace::Workspace;

/// One height of a chunk while a fluid spreads in it. Its levels change cell by cell in a gauge, which
/// is several times as fast as in the chunk, and are written back together.
pub struct Pan {
    corner: Cell,
    fluid: Fluid,
    gauge: Gauge,
    can_hold: Sheet,
    over_room: Sheet,
    on_ground: Sheet,
    changed: Sheet,
}

impl Pan {
    pub fn new(corner: Cell, fluid: Fluid, work: &Workspace) -> Self {
        let gauge = Gauge::of(&work.chunk, corner.y, fluid, work.scene);
        let below = Gauge::under(&work.chunk, corner, fluid, work.scene);
        let (can_hold, over_room, on_ground) = (gauge.wet | gauge.open, below.room(), below.firm);
        Self { corner, fluid, gauge, can_hold, over_room, on_ground, changed: Sheet::EMPTY }
    }

    /// Has the cell with this `bit` give to each of its sides in turn.
    pub fn spread(&mut self, bit: usize, first_side: usize, work: &mut Workspace) {
        let (from, fluid) = (self.corner + Sheet::offset(bit), self.fluid);
        let before =
            if fluid.is_spring { work.chunk.get(LocalCell::of(from)) } else { self.block(bit) };
        let has_data = work.chunk.data(LocalCell::of(from)).is_some();
        let (mut own, mut is_resting) = (before, fluid.is_spring || self.on_ground.has(bit));
        for turn in 0..4 {
            let to = from + Face::SIDES[(first_side % 4 + turn) % 4].normal();
            let inside = Sheet::bit_at(to - self.corner);
            let Some((there, is_over_room)) = self.look_at(to, inside, work) else { continue };
            // Over an edge even the last drop goes.
            let is_edge = there == Block::AIR && is_over_room;
            if own.level() < there.level() + if is_edge { 1 } else { 2 } {
                continue;
            }
            is_resting = is_resting || rests(from, fluid, work);
            if !is_resting {
                break;
            }
            let manner =
                if own.level() == 1 { Manner::Pour(1) } else { Manner::Share(5 - turn as u8) };
            let Some([left, arrived]) = manner.outcome(own, there, work.nature) else { continue };
            match inside.filter(|_| !has_data) {
                Some(to) => {
                    self.put(to, arrived);
                    own = left;
                }
                None => work.messages.push(Message::Move(Move { from, to, manner })),
            }
        }
        if own != before {
            self.put(bit, own);
        }
    }

    /// Writes what has changed to the chunk.
    pub fn finish(self, work: &mut Workspace) {
        let swept = Sheet::matching(&work.chunk, self.corner.y, |it| is_swept(it, work.nature));
        (swept & self.changed).for_each(|bit| {
            let cell = self.corner + Sheet::offset(bit);
            work.tell(Event::Dropped(cell, work.chunk.get(LocalCell::of(cell))));
        });
        self.gauge.split(self.changed, |level, cells| {
            work.chunk.fill(&cells.at_height(self.corner.y), self.holding(level));
        });
    }

    /// What a neighbour holds and whether there is room under it, unless it can hold none. It has
    /// a bit if it is `inside` this sheet.
    #[inline]
    fn look_at(
        &self,
        cell: Cell,
        inside: Option<usize>,
        work: &mut Workspace,
    ) -> Option<(Block, bool)> {
        if let Some(bit) = inside {
            return self.can_hold.has(bit).then(|| (self.block(bit), self.over_room.has(bit)));
        }
        let level = work.nature.amount_in(work.get(cell)?, self.fluid)?;
        let (nature, fluid) = (work.nature, self.fluid);
        let has_room = |below| nature.has_room(below, fluid);
        let is_over_room = level == 0 && work.get(cell - Cell::Y).is_some_and(has_room);
        Some((self.holding(level), is_over_room))
    }

    #[inline]
    fn block(&self, bit: usize) -> Block {
        self.holding(self.gauge.level(bit))
    }

    #[inline]
    fn holding(&self, level: u8) -> Block {
        if level == 0 { Block::AIR } else { self.fluid.full.with_level(level) }
    }

    #[inline]
    fn put(&mut self, bit: usize, block: Block) {
        self.gauge.set_level(bit, block.level());
        self.changed.set(bit, true);
    }
}

/// Whether the fluid at `cell` stands on something. Over what is not active, it waits.
fn rests(cell: Cell, fluid: Fluid, work: &mut Workspace) -> bool {
    let (nature, floor) = (work.nature, work.scene.map.bounds().cells().min().y);
    let heights = ((cell.y - MAX_DEPTH).max(floor)..cell.y).rev();
    let bed = heights.map(|y| work.get(cell.with_y(y))).find(|&block| block != Some(fluid.full));
    bed.is_none_or(|bed| bed.is_some_and(|it| !nature.has_room(it, fluid)))
}
