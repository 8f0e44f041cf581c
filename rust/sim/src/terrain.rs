//! What the simulation keeps about the terrain, and choosing a tick's jobs from it.

use loam_map::{Area, Block, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Face, Layers, Map, Mask};
use rustc_hash::FxHashSet;

use crate::active::{ActiveChunks, ActiveClaims};
use crate::awake_chunks::AwakeChunks;
use crate::jobs::Job;
use crate::paging::NearRegions;
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::snapshot::TickInputs;
use crate::systems::collapse::{FallingPiece, Removals};
use crate::systems::weather::{self, Puddles};

/// Cells that were removed and may have been part of a trunk, by chunk.
pub(crate) type Cuts = Vec<(ChunkPos, Box<Mask>)>;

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
    /// Whether the simulation has settings.
    is_on: bool,
}

impl TerrainState {
    pub(crate) fn new(schedule: Schedule, pieces: Vec<FallingPiece>, puddles: Puddles) -> Self {
        Self { schedule, pieces, puddles, ..Self::default() }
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
        self.note_changed(ChunkPos::of(cell), CellBox::of(cell), map);
    }

    /// Takes note of an edit of one chunk of `map`, which was the first chunk and is the second.
    pub fn note_chunk(&mut self, position: ChunkPos, chunks: [&Chunk; 2], map: &Map) {
        if let Some(cells) = chunks[0].difference(chunks[1]).bounds(position) {
            self.removals.note_chunk(position, chunks, map.table());
            self.note_changed(position, cells, map);
        }
    }

    /// Forgets the removals that were noted, if the simulation has no settings. Call it each frame.
    pub fn rest_if_off(&mut self) {
        if !self.is_on {
            self.removals.clear();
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
    pub(crate) fn note_changed(&mut self, position: ChunkPos, cells: CellBox, map: &Map) {
        self.schedule.note_changed(position, map);
        if self.is_on {
            self.awake.touch(position, cells);
        }
    }

    pub(crate) fn awake_count(&self, settings: Option<&Settings>, active: &ActiveChunks) -> usize {
        let is_watched = settings.is_some_and(|it| it.cave_ins || it.tree_felling);
        let falling = self.pieces.iter().filter(|piece| piece.is_in(active)).count();
        let awake = if self.is_on { self.awake.count() } else { 0 };
        awake + falling + if is_watched { self.removals.len() } else { 0 }
    }

    /// Brings the active chunks up to date, and gives those that have become active.
    pub(crate) fn activate(
        &mut self,
        inputs: &mut TickInputs,
        map: &Map,
    ) -> Vec<(ColumnPos, Layers)> {
        let (mut lost, distance) = (Default::default(), inputs.settings.distance);
        let arrivals = self.claims.settle(&mut inputs.active, distance, map, &mut lost);
        self.awake.note_lost(&lost, &inputs.active);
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

    /// The terrain's jobs for this tick, in a fixed order, which is that of their messages too.
    pub(crate) fn plan(&mut self, inputs: &TickInputs, map: &Map) -> (Vec<Job>, Cuts) {
        let settings = &inputs.settings;
        let mut unlevel = FxHashSet::default();
        let due = self.awake.take_due(inputs, |position, tasks| {
            let Some(chunk) = map.chunk(position) else { return false };
            let fluids = || chunk.palette().iter().filter_map(|&block| inputs.traits[block].fluid);
            if tasks.flow_until > 0 && fluids().any(|it| !it.is_spring && it.levels_at(inputs.tick))
            {
                unlevel.insert(position);
            }
            tasks.are_due(position, chunk, inputs)
        });
        let mut jobs: Vec<Job> = due.into_iter().map(|(at, tasks)| Job::Chunk(at, tasks)).collect();
        jobs.extend(clusters(unlevel).into_iter().map(Job::Level));

        if !(settings.cave_ins || settings.tree_felling) {
            self.removals.clear();
        }
        let removed = self.removals.take_some();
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
        (jobs, if settings.tree_felling { removed } else { Vec::new() })
    }
}

/// `chunks` in groups that touch, in a fixed order.
fn clusters(mut chunks: FxHashSet<ChunkPos>) -> Vec<Vec<ChunkPos>> {
    let mut in_order: Vec<ChunkPos> = chunks.iter().copied().collect();
    in_order.sort_unstable_by_key(|position| position.order());
    let grow = |first: ChunkPos| {
        let (mut cluster, mut next) = (vec![chunks.take(&first)?], 0);
        while let Some(&position) = cluster.get(next) {
            cluster.extend(
                Face::ALL
                    .iter()
                    .filter_map(|face| chunks.take(&ChunkPos(position.0 + face.normal()))),
            );
            next += 1;
        }
        Some(cluster)
    };
    in_order.into_iter().filter_map(grow).collect()
}
