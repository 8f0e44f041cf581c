//! Flow between neighbours: a fluid falls if it can, and else shares with what is lower beside it.
//!
//! Alone, that would freeze as a slope. [`levelling`](super::levelling) does the rest.

use loam_map::{Block, Cell, Chunk, Face, LocalCell, MAX_LEVEL, Mask};

use crate::moves::Manner;
use crate::nature::{Fluid, Nature};
use crate::scene::Stage;
use crate::workspace::Workspace;

/// A column of fluid that is deeper than this counts as resting, whatever is under it.
const MAX_DEPTH: i32 = 64;

impl Fluid {
    /// It levels half as often as it flows, and never in the same tick, so that each works from
    /// what the other has left.
    pub fn levels_at(self, tick: u64) -> bool {
        tick % (2 * self.interval.max(2)) == 1
    }

    fn flows_at(self, tick: u64) -> bool {
        tick.is_multiple_of(self.interval) && !self.levels_at(tick)
    }
}

pub fn are_due(chunk: &Chunk, stage: &Stage) -> bool {
    chunk
        .palette()
        .iter()
        .filter_map(|&it| stage.nature[it].fluid)
        .any(|it| it.flows_at(stage.tick))
}

pub fn flow(work: &mut Workspace) {
    let (nature, stage) = (work.nature, &work.scene.stage);
    let mut kinds: Vec<Block> = work.chunk.palette().to_vec();
    kinds.retain(|&block| nature[block].fluid.is_some_and(|fluid| fluid.flows_at(stage.tick)));
    kinds.sort_unstable_by_key(|block| block.id().0);
    kinds.dedup_by_key(|block| block.id());
    let random = stage.random("flow");
    for (id, fluid) in kinds.into_iter().filter_map(|it| Some((it.id(), nature[it].fluid?))) {
        let is_other = |block: Block| nature[block].fluid.is_some_and(|it| it.full != fluid.full);
        if let Some(hardened) = fluid.hardens_into {
            let mut touching = work.beside(&Face::ALL, is_other);
            touching &= &work.chunk.mask_where(|block| block.id() == id);
            work.chunk.fill(&touching, hardened);
        }
        let takes_more = |block| {
            nature.has_room(block, fluid) || (!fluid.is_spring && nature.is_spring_of(block, fluid))
        };
        let falling = work.beside(&[Face::Bottom], takes_more);
        let mut moving = spreading(fluid, &falling, work);
        moving |= &falling;
        moving &= &work.chunk.mask_where(|block| block.id() == id);
        for cell in moving.cells_in(work.position) {
            let has_fallen = falling.get(LocalCell::of(cell))
                && work.try_move(cell, cell - Cell::Y, Manner::Pour(MAX_LEVEL));
            if fluid.is_spring || !has_fallen {
                spread(cell, fluid, random.at_cell(cell).bits() as usize, work);
            }
        }
    }
}

/// Whether the fluid at `cell` stands on something. Over what is not active, it waits.
pub fn rests(
    cell: Cell,
    fluid: Fluid,
    floor: i32,
    nature: &Nature,
    mut get: impl FnMut(Cell) -> Option<Block>,
) -> bool {
    let mut below = ((cell.y - MAX_DEPTH).max(floor)..cell.y).rev().map(|y| get(cell.with_y(y)));
    below
        .find(|&block| block != Some(fluid.full))
        .is_none_or(|bed| bed.is_some_and(|it| !nature.has_room(it, fluid)))
}

/// At least the cells where `fluid` could go sideways. `falling` are those with room below them.
fn spreading(fluid: Fluid, falling: &Mask, work: &Workspace) -> Mask {
    let mut cells = work.beside(&Face::SIDES, |block| work.nature.has_room(block, fluid));
    // A last drop goes only over an edge. That spares most of a flood that has thinned out.
    let mut stuck = work.chunk.mask_where(|block| block == fluid.full.with_level(1));
    if !stuck.is_empty() {
        let mut edges = work.chunk.mask_where(|block| work.nature[block].is_open);
        edges &= falling;
        Face::SIDES.into_iter().for_each(|side| stuck.remove(&edges.beside(side, &Mask::FULL)));
        cells.remove(&stuck);
    }
    cells
}

fn spread(cell: Cell, fluid: Fluid, first_side: usize, work: &mut Workspace) {
    let (nature, floor) = (work.nature, work.scene.map.bounds().cells().min().y);
    let mut is_resting = fluid.is_spring;
    for turn in 0..4 {
        let to = cell + Face::SIDES[(first_side % 4 + turn) % 4].normal();
        let (Some(own), Some(there)) = (work.get(cell), work.get(to)) else { continue };
        let Some(holds) = nature.amount_in(there, fluid).filter(|&it| it < own.level()) else {
            continue;
        };
        // Over an edge even the last drop goes.
        let is_edge =
            holds == 0 && work.get(to - Cell::Y).is_some_and(|it| nature.has_room(it, fluid));
        if own.level() < holds + 2 && !is_edge {
            continue;
        }
        is_resting = is_resting || rests(cell, fluid, floor, nature, |it| work.get(it));
        if !is_resting {
            return;
        }
        let manner = if is_edge && own.level() == 1 {
            Manner::Pour(1)
        } else {
            Manner::Share(5 - turn as u8)
        };
        work.try_move(cell, to, manner);
    }
}
