//! Checking the edits that bring block data, against cells that are loaded or not.

use std::collections::hash_map::Entry;

use loam_map::{
    Chunk, ChunkPos, ColumnPos, Edit, EditError, LocalCell, MAX_COLUMN_DATA_BYTES, Map,
};
use rustc_hash::FxHashMap;

use super::loader::Loader;
use super::persistence::{Persistence, Unreadable};

/// The loaded part of a column may have this much without a look at the rest. Most columns are
/// loaded only part of the way down, and filling a chest must not wait for the disk.
const UNCHECKED_BYTES: usize = 64 << 10;
const MAX_PEEKED_COLUMNS: usize = 256;

/// Refuses data that would overfill a column, or wipe data that the game cannot have read.
#[derive(Default)]
pub(crate) struct DataGuard {
    /// Chunks that were not loaded when the guard last had to know them, kept current since.
    peeked: FxHashMap<ColumnPos, Vec<(ChunkPos, Chunk)>>,
}

impl DataGuard {
    #[inline(always)]
    pub fn check(
        &mut self,
        edit: &Edit,
        map: &Map,
        loader: &Loader,
        persistence: &mut Persistence,
    ) -> Result<(), EditError> {
        if !matches!(edit, Edit::Data { .. }) && edit.patch().is_none() {
            return Ok(());
        }
        let mut gains = FxHashMap::<ColumnPos, (usize, bool)>::default();
        for (cell, bytes) in edit.data_sizes() {
            if map.bounds().cells().contains(cell) {
                let (gain, reaches_unloaded) = gains.entry(ColumnPos::of(cell)).or_default();
                *gain += bytes;
                *reaches_unloaded |= map.chunk(ChunkPos::of(cell)).is_none();
            }
        }
        for (column, (gain, reaches_unloaded)) in gains {
            let loaded_bytes = map.column(column).map_or(0, |it| it.data_bytes());
            if reaches_unloaded || loaded_bytes + gain > UNCHECKED_BYTES {
                let chunks = self.whole_column(column, map, loader, persistence);
                check_column(
                    edit,
                    gain,
                    chunks.map_err(|Unreadable| EditError::NotLoaded(edit.cells()))?,
                    map,
                )?;
            }
        }
        Ok(())
    }

    /// Keeps the peeked chunks current. Call it for each edit that reaches chunks which are not loaded.
    pub fn follow(&mut self, edit: &Edit, map: &Map) {
        let cells = edit.cells();
        for column in cells.columns() {
            for (position, chunk) in self.peeked.get_mut(&column).into_iter().flatten() {
                if cells.overlaps(position.cells()) {
                    edit.apply(chunk, *position, map.bounds(), map.table());
                }
            }
        }
    }

    /// Drops the peeked chunks of a column that has been unloaded.
    pub fn forget(&mut self, column: ColumnPos) {
        self.peeked.remove(&column);
    }

    fn whole_column(
        &mut self,
        column: ColumnPos,
        map: &Map,
        loader: &Loader,
        persistence: &mut Persistence,
    ) -> Result<Vec<(ChunkPos, Chunk)>, Unreadable> {
        if self.peeked.len() >= MAX_PEEKED_COLUMNS {
            self.peeked.clear();
        }
        let peeked = match self.peeked.entry(column) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(loader.peek(column, map, persistence)?),
        };
        peeked.retain(|&(position, _)| map.chunk(position).is_none());
        let loaded = map.loaded_layers(column).iter().map(|layer| column.chunk(layer));
        let loaded = loaded.filter_map(|position| Some((position, map.chunk(position)?.clone())));
        Ok(loaded.chain(peeked.iter().cloned()).collect())
    }
}

/// `gain` is the most that `edit` adds to the column which `chunks` make up.
fn check_column(
    edit: &Edit,
    gain: usize,
    mut chunks: Vec<(ChunkPos, Chunk)>,
    map: &Map,
) -> Result<(), EditError> {
    if let &Edit::Data { cell, .. } = edit
        && map.get(cell).is_none()
        && chunks.iter().any(|(at, chunk)| {
            *at == ChunkPos::of(cell) && chunk.data(LocalCell::of(cell)).is_some()
        })
    {
        return Err(EditError::UnreadData(cell));
    }
    let total = |chunks: &[(_, Chunk)]| chunks.iter().map(|(_, it)| it.data_bytes()).sum::<usize>();
    let had = total(&chunks);
    if had + gain <= MAX_COLUMN_DATA_BYTES {
        return Ok(());
    }
    for (position, chunk) in chunks.iter_mut().filter(|(at, _)| edit.cells().overlaps(at.cells())) {
        edit.apply(chunk, *position, map.bounds(), map.table());
    }
    match total(&chunks) {
        has if has > had.max(MAX_COLUMN_DATA_BYTES) => Err(EditError::TooMuchData(has - had)),
        _ => Ok(()),
    }
}
