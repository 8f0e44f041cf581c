//! Chunks that had more to do when they stopped being simulated, or when the world was saved.
//!
//! An altered chunk is looked over whenever it becomes active, as are all fluids and rules. But a
//! chunk that is as it was generated counts as at rest, although an edit beside it may have left its
//! sand hanging or its leaves without a trunk. Such tasks are kept here until it is active again.

use loam_map::{ChunkPos, RecordChange, RecordKind, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::awake_chunks::ChunkTasks;
use crate::paging::{StoredRegions, awake_chunk_key, decode_awake_chunk, encode_awake_chunk};

type TasksByChunk = FxHashMap<ChunkPos, ChunkTasks>;

/// The tasks of chunks that are not awake, and what the save has of all chunks' tasks.
#[derive(Default)]
pub(crate) struct UnfinishedChunks {
    dormant: TasksByChunk,
    /// What the save has for the regions that are loaded.
    saved: TasksByChunk,
    pub stored: StoredRegions,
}

impl UnfinishedChunks {
    /// Keeps the tasks of a chunk that is no longer simulated.
    pub fn put(&mut self, position: ChunkPos, tasks: ChunkTasks) {
        add(&mut self.dormant, position, tasks);
    }

    /// Takes the tasks of a chunk that has become active. This may wait for the disk.
    pub fn take(&mut self, position: ChunkPos) -> Option<ChunkTasks> {
        self.load(Region::of(position.origin()));
        self.dormant.remove(&position)
    }

    pub fn is_empty(&self) -> bool {
        self.dormant.is_empty() && self.stored.count() == 0
    }

    /// Loads `region` if it has been read, or else starts reading it. Returns whether it is loaded.
    pub fn load_ahead(&mut self, region: Region) -> bool {
        if self.stored.request(region) {
            self.load(region);
        }
        !self.stored.contains(region)
    }

    /// Frees the regions that are far, have no `awake` chunk, and are as the save has them.
    pub fn unload(
        &mut self,
        awake: impl Iterator<Item = ChunkPos>,
        is_far: impl Fn(Region) -> bool,
    ) {
        let region = |position: ChunkPos| Region::of(position.origin());
        let changed = differences(&self.saved, &self.dormant).map(|(position, _)| position);
        let kept: FxHashSet<Region> = awake.chain(changed).map(region).collect();
        let mut counts = FxHashMap::<Region, usize>::default();
        self.saved.keys().for_each(|&position| *counts.entry(region(position)).or_default() += 1);
        counts.retain(|&it, _| !kept.contains(&it) && !self.stored.contains(it) && is_far(it));
        for tasks in [&mut self.saved, &mut self.dormant] {
            tasks.retain(|&position, _| !counts.contains_key(&region(position)));
        }
        counts.into_iter().for_each(|(region, count)| self.stored.insert(region, count));
    }

    /// What the save lacks, given the tasks of the chunks that are `awake`.
    pub fn take_unsaved(
        &mut self,
        awake: &mut dyn Iterator<Item = (ChunkPos, ChunkTasks)>,
    ) -> impl Iterator<Item = RecordChange> + Send + use<> {
        let mut all = self.dormant.clone();
        awake.for_each(|(position, tasks)| add(&mut all, position, tasks));
        let changed: Vec<_> = differences(&self.saved, &all).collect();
        self.saved = all;
        changed.into_iter().map(|(position, tasks)| {
            let (kind, region) = (RecordKind::AwakeChunk, Region::of(position.origin()));
            match tasks {
                Some(tasks) => RecordChange::Put(kind, region, encode_awake_chunk(position, tasks)),
                None => RecordChange::Remove(kind, region, awake_chunk_key(position)),
            }
        })
    }

    fn load(&mut self, region: Region) {
        let Some(read) = self.stored.take(region) else { return };
        let records = read.ready().into_iter().flatten();
        for (position, tasks) in records.filter_map(|it| decode_awake_chunk(it, region)) {
            self.saved.insert(position, tasks);
            add(&mut self.dormant, position, tasks);
        }
    }
}

/// Adds those of `tasks` that a chunk does not find again by itself.
fn add(all: &mut TasksByChunk, position: ChunkPos, tasks: ChunkTasks) {
    let lasting = ChunkTasks { flow_until: 0, rules: false, ..tasks };
    if lasting != ChunkTasks::default() {
        all.entry(position).or_default().merge(lasting);
    }
}

/// Each chunk whose tasks are not the same in both, with those that it has in `new`.
fn differences(
    old: &TasksByChunk,
    new: &TasksByChunk,
) -> impl Iterator<Item = (ChunkPos, Option<ChunkTasks>)> {
    let removed = old.keys().filter(|&position| !new.contains_key(position));
    let changed = new.iter().filter(|&(position, tasks)| old.get(position) != Some(tasks));
    removed.map(|&at| (at, None)).chain(changed.map(|(&at, &tasks)| (at, Some(tasks))))
}
