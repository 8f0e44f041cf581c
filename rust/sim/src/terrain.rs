//! What the simulation keeps about the terrain, and choosing a tick's jobs from it.

use std::sync::Arc;

use loam_map::{Area, Block, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Layers, Map, Mask};

use crate::active::{ActiveChunks, ActiveClaims};
use crate::awake_chunks::{AwakeChunks, Touch};
use crate::block_traits::BlockTraits;
use crate::falls::Falls;
use crate::jobs::Job;
use crate::paging::NearRegions;
use crate::plan::TickPlan;
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::snapshot::TickInputs;
use crate::systems::breaches::Breaches;
use crate::systems::collapse::FallingPiece;
use crate::systems::levelling::Leveller;
use crate::systems::removals::Removals;
use crate::systems::weather::{self, Puddles};

/// Where the terrain is simulated, which of its chunks are awake, and what is under way in them.
#[derive(Default)]
pub struct TerrainState {
    pub(crate) claims: ActiveClaims,
    pub(crate) near: NearRegions,
    pub(crate) awake: AwakeChunks,
    pub(crate) schedule: Schedule,
    pub(crate) removals: Removals,
    pub(crate) pieces: Vec<FallingPiece>,
    pub(crate) puddles: Puddles,
    pub(crate) breaches: Breaches,
    /// A leveller for each fluid that was not at rest in its last turn.
    pub(crate) levellers: Vec<Leveller>,
    /// The blocks' traits in the last tick, if there has been one.
    traits: Option<Arc<BlockTraits>>,
    /// Whether the simulation has settings.
    is_on: bool,
}

impl TerrainState {
    pub(crate) fn new(
        schedule: Schedule,
        pieces: Vec<FallingPiece>,
        puddles: Puddles,
        breaches: Breaches,
        removals: Removals,
    ) -> Self {
        Self { schedule, removals, pieces, puddles, breaches, ..Self::default() }
    }

    /// Sets the areas that `peer` has loaded, margins and all. Ticks run in the middle of those.
    pub fn claim(&mut self, peer: u32, areas: &[Area]) {
        self.claims.set(peer, areas);
        self.near.set(peer, areas);
    }

    /// Takes note of an edit of one cell of `map`, which held the first block and holds the second.
    #[inline]
    pub fn note_cell(&mut self, cell: Cell, blocks: [Block; 2], map: &Map) {
        self.removals.note_cell(cell, blocks, map.table());
        self.breaches.reopen(CellBox::of(cell));
        let has_foliage = blocks.iter().any(|&block| self.is_foliage(block));
        self.note_changed(ChunkPos::of(cell), Touch { cells: CellBox::of(cell), has_foliage }, map);
    }

    /// Takes note of an edit of one chunk of `map`, which was the first chunk and is the second.
    pub fn note_chunk(&mut self, position: ChunkPos, chunks: [&Chunk; 2], map: &Map) {
        if let Some(cells) = chunks[0].changed_cells(chunks[1], position) {
            self.removals.note_chunk(position, chunks, map.table());
            self.breaches.reopen(cells);
            self.note_difference(cells, chunks, map);
        }
    }

    /// Takes note of a change of `cells` in one chunk, which was the first and is the second.
    pub(crate) fn note_difference(&mut self, cells: CellBox, chunks: [&Chunk; 2], map: &Map) {
        let position = ChunkPos::of(cells.min());
        let has_foliage = |chunk: &Chunk| {
            let mut foliage = chunk.mask_where(|block| self.is_foliage(block));
            foliage &= &Mask::of_box(position, cells);
            !foliage.is_empty()
        };
        let may_have = |chunk: &&Chunk| chunk.palette().iter().any(|&it| self.is_foliage(it));
        let has_foliage = chunks.into_iter().filter(may_have).any(has_foliage);
        self.note_changed(position, Touch { cells, has_foliage }, map);
    }

    /// Forgets the removals that were noted, if the simulation has no settings. Call it each frame.
    pub fn rest_if_off(&mut self) {
        if !self.is_on {
            self.removals.forget_due();
        }
    }

    /// Says whether the simulation has settings.
    pub(crate) fn switch(&mut self, is_on: bool, active: &mut ActiveChunks) {
        if !std::mem::replace(&mut self.is_on, is_on) {
            // Nothing was watched meanwhile, so all that is active has to arrive afresh.
            *active = ActiveChunks::default();
            self.claims.reconsider();
        }
    }

    #[inline]
    fn note_changed(&mut self, position: ChunkPos, touch: Touch, map: &Map) {
        self.schedule.note_changed(position, map);
        if self.is_on {
            self.awake.touch(position, touch);
        }
    }

    /// Whether `block` may be a leaf or a trunk.
    #[inline]
    fn is_foliage(&self, block: Block) -> bool {
        let known = self.traits.as_ref().filter(|it| block.id().index() < it.type_count());
        known.is_none_or(|traits| traits[block].is_leaf() || traits[block].is_trunk)
    }

    pub(crate) fn awake_count(&self, settings: Option<&Settings>, active: &ActiveChunks) -> usize {
        let is_watched = settings.is_some_and(Settings::watches_removals);
        let falling = self.pieces.iter().filter(|piece| piece.is_in(active)).count();
        let awake = if self.is_on { self.awake.count() } else { 0 };
        awake + falling + if is_watched { self.removals.due_count() } else { 0 }
    }

    /// Brings the active chunks up to date, and gives those that have become active.
    pub(crate) fn activate(
        &mut self,
        inputs: &mut TickInputs,
        map: &Map,
    ) -> Vec<(ColumnPos, Layers)> {
        inputs.closed_breaches = self.breaches.closed(inputs);
        let (mut lost, distance) = (Default::default(), inputs.settings.distance);
        let arrivals = self.claims.settle(&mut inputs.active, distance, map, &mut lost);
        self.awake.note_lost(&lost, &inputs.active);
        self.removals.wake(&arrivals, &inputs.active);
        arrivals.iter().for_each(|&(column, layers)| self.schedule.wake(column, layers));
        arrivals
    }

    /// Wakes the chunks that have become active or have changed. If the settings give blocks new
    /// behaviour, all active chunks count as new.
    pub(crate) fn wake(
        &mut self,
        mut arrivals: Vec<(ColumnPos, Layers)>,
        has_new_behavior: bool,
        is_altered: &dyn Fn(ChunkPos) -> bool,
        inputs: &TickInputs,
        map: &Map,
    ) {
        if has_new_behavior {
            self.awake.suspend();
            arrivals = inputs.active.columns().collect();
        }
        self.awake.wake_arrivals(&arrivals, is_altered, map, inputs);
        self.awake.wake_touched(map, inputs);
    }

    /// The terrain's part of this tick.
    pub(crate) fn plan(&mut self, inputs: &TickInputs, map: &Map) -> TickPlan {
        let settings = &inputs.settings;
        self.traits = Some(inputs.traits.clone());
        let mut levellers =
            Vec::from_iter(self.levellers.extract_if(.., |it| it.fluid.levels_at(inputs.tick)));
        let due = self.awake.take_due(inputs, |position, tasks| {
            // Most chunks that are awake only wait to grow, and a look at each would be felt.
            let chunk = (tasks.flow_until > 0).then(|| map.chunk(position)).flatten();
            let blocks = chunk.map_or(&[][..], Chunk::palette);
            let fluids = blocks.iter().filter_map(|&block| inputs.traits[block].fluid);
            for fluid in fluids.filter(|it| !it.is_spring && it.levels_at(inputs.tick)) {
                Leveller::wake(&mut levellers, fluid, position);
            }
            tasks.are_due(position, blocks, inputs)
        });
        levellers.retain(Leveller::is_awake);
        levellers.sort_unstable_by_key(|it| it.fluid.full.id().0);
        let mut jobs: Vec<Job> = due.into_iter().map(|(at, tasks)| Job::Chunk(at, tasks)).collect();

        if !settings.watches_removals() {
            self.removals = Removals::default();
        }
        let removed = self.removals.take_some(&inputs.active);
        jobs.extend(
            removed
                .iter()
                .filter(|_| settings.cave_ins)
                .map(|(at, it)| Job::SupportSearch(*at, it.clone())),
        );
        if settings.rain > 0.0 && settings.fluids {
            let columns = inputs.active.columns().map(|(column, _)| column);
            let mut wet: Vec<_> =
                columns.filter(|&column| weather::is_due(column, inputs)).collect();
            wet.sort_unstable();
            jobs.extend(wet.into_iter().map(Job::Rain));
        }

        self.pieces.sort_by_key(|piece| !piece.is_in(&inputs.active));
        let pieces =
            self.pieces.iter().take_while(|it| it.is_in(&inputs.active)).cloned().collect();
        let cuts = if settings.tree_felling { removed } else { Vec::new() };
        TickPlan { jobs, levellers, falls: Falls { pieces, cuts, loosened: Vec::new() } }
    }
}
