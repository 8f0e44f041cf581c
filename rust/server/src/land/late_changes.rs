//! Finding out what an edit did to chunks that were not loaded when it was made, so that it can be
//! undone whole.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use loam_map::{Chunk, ChunkPos};
use rustc_hash::FxHashMap;

/// What one edit did to chunks that were not loaded. Its entry in a history owns this.
#[derive(Default)]
pub(crate) struct LateChanges {
    /// Each chunk as it was before and after.
    pub chunks: FxHashMap<ChunkPos, [Chunk; 2]>,
    /// How many chunks the edit still waits for.
    pub waiting: usize,
}

pub(crate) type SharedChanges = Rc<RefCell<LateChanges>>;

/// Where to note what each chunk's newest waiting edits do, in their order. This is kept apart
/// from the edits, which go to the save meanwhile.
#[derive(Default)]
pub(crate) struct Listeners {
    by_chunk: FxHashMap<ChunkPos, VecDeque<Weak<RefCell<LateChanges>>>>,
    added_since_pruning: usize,
}

impl Listeners {
    /// Must be called for every edit that begins to wait for the chunk at `position`.
    pub fn add(&mut self, position: ChunkPos, changes: &SharedChanges) {
        changes.borrow_mut().waiting += 1;
        self.by_chunk.entry(position).or_default().push_back(Rc::downgrade(changes));
        self.added_since_pruning += 1;
        if self.added_since_pruning > 4096 + self.by_chunk.len() / 2 {
            self.prune();
        }
    }

    /// Where to note each of a chunk's `count` waiting edits, which are about to be applied.
    pub fn take(&mut self, position: ChunkPos, count: usize) -> Vec<Option<SharedChanges>> {
        let listeners = self.by_chunk.remove(&position).unwrap_or_default();
        let mut newest_first: Vec<_> = listeners.iter().rev().map(Weak::upgrade).collect();
        newest_first.iter().flatten().for_each(|changes| changes.borrow_mut().waiting -= 1);
        newest_first.resize(count, None);
        newest_first.reverse();
        newest_first
    }

    /// Lets go of the edits that no history holds any more.
    fn prune(&mut self) {
        self.added_since_pruning = 0;
        self.by_chunk.retain(|_, listeners| {
            while listeners.pop_front_if(|oldest| oldest.strong_count() == 0).is_some() {}
            !listeners.is_empty()
        });
    }
}
