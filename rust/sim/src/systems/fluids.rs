//! Flow between neighbours: a fluid falls if it can, and else shares with what is lower beside it.
//!
//! The sharing is in [`spreading`](super::spreading). Alone, it would freeze as a slope, so
//! [`levelling`](super::levelling) does the rest.

use loam_map::{Block, Cell, Chunk, Face, MAX_LEVEL, Sheet};

use super::gauge::Gauge;
use super::spreading::Pan;
use crate::block_traits::Fluid;
use crate::moves::MoveKind;
use crate::snapshot::{Snapshot, TickInputs};
use crate::workspace::Workspace;

impl Fluid {
    /// Whether the fluid levels in `tick`. It levels half as often as it flows, and never in the
    /// same tick, so that each works from what the other has left.
    pub fn levels_at(self, tick: u64) -> bool {
        tick % (2 * self.interval.max(2)) == 1
    }

    fn flows_at(self, tick: u64) -> bool {
        tick.is_multiple_of(self.interval) && !self.levels_at(tick)
    }
}

pub fn are_due(chunk: &Chunk, inputs: &TickInputs) -> bool {
    chunk
        .palette()
        .iter()
        .filter_map(|&it| inputs.traits[it].fluid)
        .any(|it| it.flows_at(inputs.tick))
}

pub fn flow(work: &mut Workspace) {
    let (traits, snapshot, origin) = (work.traits, work.snapshot, work.position.origin());
    let inputs = &snapshot.inputs;
    let mut kinds: Vec<Block> = work.chunk.palette().to_vec();
    kinds.retain(|&block| traits[block].fluid.is_some_and(|fluid| fluid.flows_at(inputs.tick)));
    kinds.iter_mut().for_each(|block| *block = traits.holders.fluid_in(*block));
    kinds.sort_unstable_by_key(|block| block.id().0);
    kinds.dedup_by_key(|block| block.id());
    let random = inputs.random("flow");
    for (id, fluid) in kinds.into_iter().filter_map(|it| Some((it.id(), traits[it].fluid?))) {
        let is_other = |block: Block| traits[block].fluid.is_some_and(|it| it.full != fluid.full);
        if let Some(hardened) = fluid.hardens_into {
            let mut touching = work.beside(&Face::ALL, is_other);
            touching &= &work.chunk.mask_where(|block| block.id() == id);
            work.chunk.fill(&touching, hardened);
        }
        let (start, own) =
            (work.chunk.clone(), work.chunk.mask_where(|it| traits.holders.fluid_id(it) == id));
        for corner in (0..16).map(|y| origin + Cell::Y * y) {
            let [falling, mut spreading] =
                moving(Sheet::of(&own, corner.y), corner, &start, fluid, snapshot);
            falling.for_each(|bit| {
                let cell = corner + Sheet::offset(bit);
                let has_fallen = work.try_move(cell, cell - Cell::Y, MoveKind::Pour(MAX_LEVEL));
                spreading.set(bit, fluid.is_spring || !has_fallen);
            });
            if !spreading.is_empty() {
                let mut pan = Pan::new(corner, fluid, work);
                let first_side = |bit| random.at_cell(corner + Sheet::offset(bit)).bits() as usize;
                spreading.for_each(|bit| pan.spread(bit, first_side(bit), work));
                pan.finish(work);
            }
        }
    }
}

/// The cells among `cells` that can fall, and at least those that can go sideways. They are in
/// `chunk`, in the sheet that begins at `corner`.
fn moving(
    cells: Sheet,
    corner: Cell,
    chunk: &Chunk,
    fluid: Fluid,
    snapshot: &Snapshot,
) -> [Sheet; 2] {
    if cells.is_empty() {
        return [cells; 2];
    }
    let here = Gauge::of(chunk, corner.y, fluid, snapshot);
    let below = Gauge::under(chunk, corner, fluid, snapshot);
    let falling = below.room() | if fluid.is_spring { Sheet::EMPTY } else { below.springs };
    let mut spreading = Sheet::EMPTY;
    for side in Face::SIDES {
        let (beyond, reached) = (corner + side.normal() * 16, cells.moved(side)[1]);
        let gauge_if = |needed: Sheet, corner| match needed.is_empty() {
            true => Gauge::default(),
            false => Gauge::at(corner, fluid, snapshot),
        };
        let next = gauge_if(reached, beyond);
        let next_below = gauge_if(reached & next.open, beyond - Cell::Y);
        // A last drop goes only over an edge.
        let edges = (here.open & below.room()).beside(side, next.open & next_below.room());
        spreading = spreading | here.higher(side, &next) | edges;
    }
    [falling & cells, spreading & cells]
}
