//! Flow between neighbours: a fluid falls if it can, and else shares with what is lower beside it.
//!
//! Alone, that would freeze as a slope. [`levelling`](super::levelling) does the rest.

use loam_map::{Block, Cell, Chunk, Face, MAX_LEVEL, Sheet};

use super::gauge::Gauge;
use crate::moves::Manner;
use crate::nature::Fluid;
use crate::scene::{Scene, Stage};
use crate::workspace::Workspace;

/// A column of fluid that is deeper than this counts as resting, whatever is under it.
pub const MAX_DEPTH: i32 = 64;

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
    let (nature, scene, origin) = (work.nature, work.scene, work.position.origin());
    let stage = &scene.stage;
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
        let (start, own) = (work.chunk.clone(), work.chunk.mask_where(|block| block.id() == id));
        for corner in (0..16).map(|y| origin + Cell::Y * y) {
            let [falling, spreading] =
                moving(Sheet::of(&own, corner.y), corner, &start, fluid, scene);
            (falling | spreading).for_each(|bit| {
                let cell = corner + Sheet::offset(bit);
                let has_fallen = falling.has(bit)
                    && work.try_move(cell, cell - Cell::Y, Manner::Pour(MAX_LEVEL));
                if fluid.is_spring || !has_fallen {
                    spread(cell, fluid, random.at_cell(cell).bits() as usize, work);
                }
            });
        }
    }
}

/// Those of `cells` that can fall, and at least those that can go sideways. They are in `chunk`, in
/// the sheet that begins at `corner`.
fn moving(cells: Sheet, corner: Cell, chunk: &Chunk, fluid: Fluid, scene: &Scene) -> [Sheet; 2] {
    if cells.is_empty() {
        return [cells; 2];
    }
    let here = Gauge::of(chunk, corner.y, fluid, scene);
    let below = match corner.y & 15 {
        0 => Gauge::at(corner - Cell::Y, fluid, scene),
        _ => Gauge::of(chunk, corner.y - 1, fluid, scene),
    };
    let falling = below.room() | if fluid.is_spring { Sheet::EMPTY } else { below.springs };
    let mut spreading = Sheet::EMPTY;
    for side in Face::SIDES {
        let next = match cells.moved(side)[1].is_empty() {
            true => Gauge::default(),
            false => Gauge::at(corner + side.normal() * 16, fluid, scene),
        };
        // A last drop goes only over an edge. Whether the next chunk has one is left to `spread`.
        let edges = (here.open & below.room()).beside(side, next.open);
        spreading = spreading | here.higher(side, &next) | edges;
    }
    [falling & cells, spreading & cells]
}

/// Whether the fluid at `cell` stands on something. Over what is not active, it waits.
fn rests(cell: Cell, fluid: Fluid, work: &mut Workspace) -> bool {
    let (nature, floor) = (work.nature, work.scene.map.bounds().cells().min().y);
    let heights = ((cell.y - MAX_DEPTH).max(floor)..cell.y).rev();
    let bed = heights.map(|y| work.get(cell.with_y(y))).find(|&block| block != Some(fluid.full));
    bed.is_none_or(|bed| bed.is_some_and(|it| !nature.has_room(it, fluid)))
}

fn spread(cell: Cell, fluid: Fluid, first_side: usize, work: &mut Workspace) {
    let nature = work.nature;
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
        is_resting = is_resting || rests(cell, fluid, work);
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
