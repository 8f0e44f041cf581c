//! What to mesh next, and in what order meshes reach the screen.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::IVec3;
use loam_jobs::{JobQueue, Pool, Priority, Ticket};
use loam_light::{EditMark, LightChanges, LightMap, Lighting};
use loam_map::{Area, CellBox, Changes, ColumnPos, Layers, Map};
use loam_mesh::{Appearances, ChunkSet, MeshData, SectionPos};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cover::DrawnChunks;
use crate::mesh_job::{MeshedSection, can_mesh, job};
use crate::occlusion::Occlusion;

/// No more is meshed while this many meshes wait for the renderer.
const MAX_UNDELIVERED: usize = 1024;

/// The meshes round the viewers.
///
/// New terrain arrives a section at a time. Sections changed by edits arrive as one wave, to be
/// shown in the same frame, so that no hole opens along a border between an old mesh and a new one.
pub struct View {
    /// What can be seen of the meshes that have been delivered.
    pub occlusion: Occlusion,
    pub(crate) appearances: Arc<Appearances>,
    pub(crate) cover: DrawnChunks,
    areas: Vec<Area>,
    sections: FxHashMap<SectionPos, SectionState>,
    /// Sections with wanted chunks that are not yet meshed, the nearest first.
    unmeshed: Vec<SectionPos>,
    arriving: MeshBatch,
    /// The sections changed since they were meshed, with the mark of the earliest change. They make
    /// the next wave.
    dirty: Option<(EditMark, FxHashSet<SectionPos>)>,
    wave: Option<(EditMark, MeshBatch)>,
    job_queue: JobQueue<MeshedSection>,
}

/// A section's new mesh, which is empty if the section is no longer wanted.
pub struct MeshDelivery {
    /// The section that the mesh is of.
    pub section: SectionPos,
    /// The mesh, which replaces the section's last one.
    pub mesh: MeshData,
    /// Whether the mesh must be held back, and shown together with the next delivery that need not.
    pub waits: bool,
}

#[derive(Clone, Copy, Default)]
struct SectionState {
    wanted: ChunkSet,
    /// The wanted chunks that are in the section's newest mesh, finished or not.
    meshed: ChunkSet,
}

/// Meshes on their way. A section is running in one batch at most, and a newer job cancels an
/// older one, so a stale mesh never follows a fresh one.
#[derive(Default)]
struct MeshBatch {
    running: FxHashMap<SectionPos, Ticket>,
    done: VecDeque<MeshedSection>,
}

impl View {
    /// A view of nothing.
    pub fn new(pool: &Pool) -> Self {
        Self {
            appearances: Arc::default(),
            cover: DrawnChunks::default(),
            areas: Vec::new(),
            sections: FxHashMap::default(),
            unmeshed: Vec::new(),
            arriving: MeshBatch::default(),
            dirty: None,
            wave: None,
            job_queue: JobQueue::new(pool),
            occlusion: Occlusion::new(pool),
        }
    }

    /// Sets how blocks look from here on. It must cover the map's table at each step.
    pub fn set_appearances(&mut self, appearances: Appearances) {
        self.appearances = Arc::new(appearances);
    }

    /// Sets what is to be shown. These areas and their neighbours must come to be lit.
    pub fn set_areas(&mut self, areas: &[Area], map: &Map) {
        self.areas = areas.to_vec();
        self.sections.values_mut().for_each(|section| section.wanted = ChunkSet::NONE);
        self.unmeshed.clear();
        for (position, wanted) in wanted_sections(areas, map) {
            let section = self.sections.entry(position).or_default();
            // A chunk that is not wanted may miss edits, so it is meshed afresh if it comes back.
            *section = SectionState { wanted, meshed: section.meshed.intersection(wanted) };
            if section.meshed != wanted {
                self.unmeshed.push(position);
            }
        }
        for (position, _) in self.sections.extract_if(|_, section| section.wanted == ChunkSet::NONE)
        {
            self.arriving.running.remove(&position);
            self.arriving.done.push_back(MeshedSection::empty(position, ChunkSet::NONE));
        }
        self.occlusion.set_wanted(self.sections.keys().copied());
    }

    /// Takes in what happened to the blocks and the light, and keeps the workers busy.
    pub fn step(&mut self, map: &Map, lighting: &Lighting, blocks: &Changes, light: &LightChanges) {
        self.occlusion.step();
        self.forget_unlit(&light.dropped, map);
        let edited = blocks.edited.values().map(|change| change.cells);
        for cells in edited.chain(light.relit.iter().copied()) {
            self.mark_dirty(cells, lighting.now());
        }
        self.collect();

        // Meshed before its light, a new face would flash black.
        let is_due = |(since, _): &mut _| self.wave.is_none() && lighting.has_followed(*since);
        if let Some((since, sections)) = self.dirty.take_if(is_due) {
            self.wave = Some((since, self.start_wave(&sections, map, lighting.light())));
        }
        self.start_unmeshed(map, lighting.light());
    }

    /// The next mesh for the renderer.
    pub fn next_delivery(&mut self) -> Option<MeshDelivery> {
        self.collect();
        let wave = self.wave.as_mut().filter(|(_, wave)| wave.running.is_empty());
        let of_wave =
            wave.and_then(|(_, wave)| Some((wave.done.pop_front()?, !wave.done.is_empty())));
        self.wave.take_if(|(_, wave)| wave.is_empty());
        let (meshed, waits) = match of_wave {
            Some((meshed, waits)) => (self.admit(meshed, false)?, waits),
            None => (self.cover.next_released().or_else(|| self.next_arrival())?, false),
        };
        let is_wanted = self.sections.contains_key(&meshed.section);
        self.occlusion.set(meshed.section, meshed.openings, is_wanted);
        Some(MeshDelivery { section: meshed.section, mesh: meshed.mesh, waits })
    }

    /// Waits up to `patience` for the meshes of an edit, if it has changed no more than `most` sections.
    pub fn wait_for_edit(&mut self, most: usize, patience: Duration) {
        let deadline = Instant::now() + patience;
        while self.wave.as_ref().is_some_and(|(_, wave)| {
            !wave.running.is_empty() && wave.running.len() + wave.done.len() <= most
        }) && let Some(meshed) =
            self.job_queue.wait(deadline.saturating_duration_since(Instant::now()))
        {
            self.take_in(meshed);
        }
    }

    /// Whether all changes up to `mark` have been delivered.
    pub fn has_shown(&self, mark: EditMark) -> bool {
        let wave = self.wave.iter().map(|(since, _)| since);
        self.dirty.iter().map(|(since, _)| since).chain(wave).all(|&since| since > mark)
    }

    /// How many sections of new terrain are yet to be delivered.
    pub fn backlog(&self) -> usize {
        self.unmeshed.len() + self.arriving.running.len() + self.arriving.done.len()
    }

    /// How many sections are yet to show an edit.
    pub fn edit_backlog(&self) -> usize {
        let wave = self.wave.as_ref().map_or(0, |(_, wave)| wave.running.len() + wave.done.len());
        wave + self.dirty.as_ref().map_or(0, |(_, sections)| sections.len())
    }

    fn next_arrival(&mut self) -> Option<MeshedSection> {
        loop {
            let meshed = self.arriving.done.pop_front()?;
            if let Some(meshed) = self.admit(meshed, true) {
                return Some(meshed);
            }
        }
    }

    fn admit(&mut self, meshed: MeshedSection, may_wait: bool) -> Option<MeshedSection> {
        let is_wanted = self.sections.contains_key(&meshed.section);
        let meshed =
            if is_wanted { meshed } else { MeshedSection::empty(meshed.section, ChunkSet::NONE) };
        self.cover.admit(meshed, may_wait)
    }

    /// Marks the sections that lost their light to be meshed again. Wanted light is lost only when
    /// a host takes columns away just as its guest comes back.
    fn forget_unlit(&mut self, dropped: &[(ColumnPos, Layers)], map: &Map) {
        let is_needed = |at| self.areas.iter().any(|area| area.with_neighbors().has_column(at));
        let needed: Vec<_> = dropped.iter().filter(|&&(position, _)| is_needed(position)).collect();
        for &&(position, layers) in &needed {
            for touched in SectionPos::touching(position.cells(layers).grown(1)) {
                self.sections.entry(touched).and_modify(|section| section.meshed = ChunkSet::NONE);
            }
        }
        if !needed.is_empty() {
            self.set_areas(&self.areas.clone(), map);
        }
    }

    fn mark_dirty(&mut self, cells: CellBox, now: EditMark) {
        // A cell hides and shades the faces of its neighbours.
        for position in SectionPos::touching(cells.grown(1)) {
            if self.sections.get(&position).is_some_and(|section| section.meshed != ChunkSet::NONE)
            {
                self.dirty.get_or_insert_with(|| (now, FxHashSet::default())).1.insert(position);
            }
        }
    }

    fn collect(&mut self) {
        while let Some(meshed) = self.job_queue.collect() {
            self.take_in(meshed);
        }
    }

    fn take_in(&mut self, meshed: MeshedSection) {
        let wave = self.wave.as_mut().map(|(_, wave)| wave);
        let batch = wave.filter(|wave| wave.running.contains_key(&meshed.section));
        let batch = batch.unwrap_or(&mut self.arriving);
        batch.running.remove(&meshed.section);
        batch.done.push_back(meshed);
    }

    fn start_wave(
        &mut self,
        dirty: &FxHashSet<SectionPos>,
        map: &Map,
        light: &LightMap,
    ) -> MeshBatch {
        let is_replaced =
            |position: &_| dirty.contains(position) && self.sections.contains_key(position);
        self.arriving.running.retain(|position, _| !is_replaced(position));
        self.arriving.done.retain(|meshed| !is_replaced(&meshed.section));
        let mut wave = MeshBatch::default();
        for &position in dirty {
            let Some(section) = self.sections.get_mut(&position) else { continue };
            let wanted = section.wanted.chunks(position);
            section.meshed = wanted.filter(|&chunk| can_mesh(chunk, map, light)).collect();
            let job = job(position, section.meshed, map, light, &self.appearances);
            wave.add(
                position,
                section.meshed,
                job.map(|job| self.job_queue.spawn(Priority::Edit, job)),
            );
        }
        wave
    }

    fn start_unmeshed(&mut self, map: &Map, light: &LightMap) {
        self.unmeshed.retain(|&position| {
            if self.job_queue.room() == 0 || self.arriving.done.len() >= MAX_UNDELIVERED {
                return true;
            }
            let section = self.sections.get_mut(&position);
            let Some(section) = section.filter(|it| it.meshed != it.wanted) else { return false };
            if !section.wanted.chunks(position).all(|chunk| can_mesh(chunk, map, light))
                || self.wave.as_ref().is_some_and(|(_, wave)| wave.contains(position))
            {
                return true;
            }
            section.meshed = section.wanted;
            let job = job(position, section.meshed, map, light, &self.appearances);
            self.arriving.add(
                position,
                section.meshed,
                job.map(|job| self.job_queue.spawn(Priority::Present, job)),
            );
            false
        });
    }
}

impl MeshBatch {
    /// Adds a section to the batch. Without a job, there is nothing to draw.
    fn add(&mut self, section: SectionPos, chunks: ChunkSet, job: Option<Ticket>) {
        self.running.remove(&section);
        match job {
            Some(ticket) => self.running.extend([(section, ticket)]),
            None => self.done.push_back(MeshedSection::empty(section, chunks)),
        }
    }

    fn contains(&self, section: SectionPos) -> bool {
        self.running.contains_key(&section) || self.done.iter().any(|it| it.section == section)
    }

    fn is_empty(&self) -> bool {
        self.running.is_empty() && self.done.is_empty()
    }
}

/// The sections of `areas` with the chunks that are wanted in each, the nearest first. A stack goes from the
/// top down, so that its caves are hidden as they come.
fn wanted_sections(areas: &[Area], map: &Map) -> Vec<(SectionPos, ChunkSet)> {
    // Gathered stack by stack, so that there is one look-up for a column and none for a chunk.
    let lowest = map.bounds().layers().bottom >> 1;
    let height = (map.bounds().layers().top >> 1) - lowest + 1;
    let mut stack_starts = FxHashMap::default();
    let mut sections = Vec::new();
    for (column, layers) in Area::merge(areas, map.bounds()) {
        let base = SectionPos::of(column.chunk(lowest * 2));
        let start = *stack_starts.entry(base).or_insert_with(|| {
            let stack =
                (0..height).rev().map(|up| (SectionPos(base.0 + IVec3::Y * up), ChunkSet::NONE));
            sections.extend(stack);
            sections.len() - height as usize
        });
        for layer in layers.iter() {
            let (_, wanted) = &mut sections[start + (lowest + height - 1 - (layer >> 1)) as usize];
            *wanted = wanted.union(ChunkSet::of(column.chunk(layer)));
        }
    }
    sections.retain(|&(_, wanted)| wanted != ChunkSet::NONE);
    sections
}
