//! Keeping guests who only look from filling the host's disk.

use loam_map::{Chunk, ChunkPos, ColumnPos};
use rustc_hash::FxHashMap;

/// About what a chunk takes in the save besides its blocks.
const ROW_BYTES: u64 = 32;

/// The budget for unedited land that only guests have loaded.
#[derive(Default)]
pub(crate) struct GuestLand {
    /// The budget, where 0 is no limit.
    pub budget_bytes: u64,
    /// What was stored over the whole life of the save, and before compression.
    pub stored_bytes: u64,
    /// What is loaded and was left out, as it was generated.
    unstored: FxHashMap<ColumnPos, Vec<(ChunkPos, Chunk)>>,
}

impl GuestLand {
    /// Says whether a new chunk is to be stored. If not, it is remembered while it is loaded.
    pub fn admit(&mut self, position: ChunkPos, chunk: &Chunk) -> bool {
        let has_room = self.budget_bytes == 0 || self.stored_bytes < self.budget_bytes;
        if has_room {
            self.stored_bytes += ROW_BYTES + chunk.heap_bytes() as u64;
        } else {
            self.unstored.entry(position.column()).or_default().push((position, chunk.clone()));
        }
        has_room
    }

    #[inline]
    pub fn has_unstored(&self) -> bool {
        !self.unstored.is_empty()
    }

    /// Gives up the chunks of a column that were left out.
    pub fn take_unstored(&mut self, position: ColumnPos) -> Vec<(ChunkPos, Chunk)> {
        self.unstored.remove(&position).unwrap_or_default()
    }
}
