//! What is remembered of the chunks that are not loaded.

use loam_map::{Chunk, ChunkPos, Column, ColumnPos, Edit, Map};
use rustc_hash::{FxHashMap, FxHashSet};

/// Edited chunks that were unloaded, and edits that wait for a chunk to be generated.
#[derive(Default)]
pub(crate) struct Archive {
    kept: FxHashMap<ChunkPos, Kept>,
    waiting_edits: usize,
    /// Loaded chunks that the generator alone would not give again.
    edited: FxHashSet<ChunkPos>,
}

enum Kept {
    Chunk(Chunk),
    /// In order, to be applied to what the generator gives.
    Edits(Vec<Edit>),
}

/// There is no room for more edits to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{} edits are waiting for chunks that are not loaded, which is the limit: load the area first",
    Archive::MAX_WAITING_EDITS
)]
pub struct ArchiveFull;

impl Archive {
    /// Counting an edit once for each chunk. It comes to about 300 MB.
    const MAX_WAITING_EDITS: usize = 1 << 23;

    /// Takes in the parts of `edit` that `map` does not hold. If it fails, nothing has changed.
    #[inline]
    pub fn defer(&mut self, edit: &Edit, map: &Map) -> Result<(), ArchiveFull> {
        if edit.single_cell().is_some_and(|cell| map.chunk(ChunkPos::of(cell)).is_some()) {
            return Ok(());
        }
        let unloaded = || edit.chunks(map.bounds()).filter(|&at| map.chunk(at).is_none());
        if self.waiting_edits + unloaded().count() > Self::MAX_WAITING_EDITS {
            return Err(ArchiveFull);
        }
        for position in unloaded() {
            match self.kept.entry(position).or_insert_with(|| Kept::Edits(Vec::with_capacity(1))) {
                Kept::Chunk(chunk) => drop(edit.apply(chunk, position, map.bounds(), map.table())),
                Kept::Edits(edits) => {
                    edits.push(*edit);
                    self.waiting_edits += 1;
                }
            }
        }
        Ok(())
    }

    /// Brings a newly generated `chunk` up to date, just before it is loaded.
    pub fn restore(&mut self, position: ChunkPos, chunk: &mut Chunk, map: &Map) {
        match self.kept.remove(&position) {
            None => return,
            Some(Kept::Chunk(kept)) => *chunk = kept,
            Some(Kept::Edits(edits)) => {
                self.waiting_edits -= edits.len();
                for edit in edits {
                    edit.apply(chunk, position, map.bounds(), map.table());
                }
            }
        }
        self.edited.insert(position);
    }

    pub fn note_edited(&mut self, chunks: impl Iterator<Item = ChunkPos>) {
        self.edited.extend(chunks);
    }

    /// Keeps the edited chunks of a column that was just unloaded.
    pub fn keep(&mut self, position: ColumnPos, column: &Column) {
        for at in column.layers().iter().map(|layer| position.chunk(layer)) {
            if let Some(chunk) = column.chunk(at.layer()).filter(|_| self.edited.remove(&at)) {
                self.kept.insert(at, Kept::Chunk(chunk.clone()));
            }
        }
    }
}
