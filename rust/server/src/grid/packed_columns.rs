//! Terrain packed once, on a worker, for every guest that needs it.

use loam_jobs::{JobQueue, Pool, Priority, Ticket};
use loam_map::{Column, ColumnPos, Edit, Layers, Map};
use loam_protocol::{PackedChunks, Terrain};
use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many edits, packing again is cheaper than sending them along.
const MAX_TRAILING_EDITS: usize = 64;
/// While it is being packed an entry takes more, so that a busy column still gets sent.
const MAX_EDITS_WHILE_PACKING: usize = 16_384;

pub(crate) struct PackedColumnCache {
    by_column: FxHashMap<ColumnPos, Vec<PackedColumn>>,
    /// Columns whose entry was spoilt by a patch, which is too large to send along. The next is
    /// packed on the spot, or steady smoothing would spoil every one before it was sent.
    spoilt: FxHashSet<ColumnPos>,
    job_queue: JobQueue<(ColumnPos, Layers, PackedChunks)>,
}

struct PackedColumn {
    layers: Layers,
    chunks: Result<PackedChunks, Ticket>,
    /// The edits made since the snapshot that is packed.
    edits: Vec<Edit>,
    weight: usize,
}

impl PackedColumnCache {
    pub fn new(pool: &Pool) -> Self {
        Self {
            by_column: FxHashMap::default(),
            spoilt: FxHashSet::default(),
            job_queue: JobQueue::new(pool),
        }
    }

    /// Takes in what the workers have packed.
    pub fn collect(&mut self) {
        while let Some((position, layers, chunks)) = self.job_queue.collect() {
            let mut entries = self.by_column.get_mut(&position).into_iter().flatten();
            if let Some(entry) = entries.find(|entry| entry.layers == layers) {
                entry.chunks = Ok(chunks);
            }
        }
    }

    /// Some layers as they are now, if they are packed. If they are loaded, they soon will be.
    pub fn get(&mut self, position: ColumnPos, layers: Layers, map: &Map) -> Option<Terrain> {
        let column = map.column(position).filter(|column| column.layers().covers(layers))?;
        let entries = self.by_column.entry(position).or_default();
        let pack = move |column: &Column| {
            PackedChunks::new(layers.iter().rev().filter_map(|layer| column.chunk(layer)))
        };
        if !entries.iter().any(|entry| entry.layers == layers) {
            let chunks = if self.spoilt.remove(&position) {
                Ok(pack(column))
            } else {
                let column = (self.job_queue.room() > 0).then(|| column.clone())?;
                Err(self
                    .job_queue
                    .spawn(Priority::Present, move || (position, layers, pack(&column))))
            };
            entries.push(PackedColumn { layers, chunks, edits: Vec::new(), weight: 0 });
        }
        let entry = entries.iter().find(|entry| entry.layers == layers)?;
        let chunks = entry.chunks.as_ref().ok()?.clone();
        Some(Terrain { column: position, layers, chunks, edits: entry.edits.clone() })
    }

    /// Keeps the entries that `edit` touches current.
    pub fn follow(&mut self, edit: &Edit) {
        let cells = edit.cells();
        for position in cells.columns() {
            let Some(entries) = self.by_column.get_mut(&position) else { continue };
            entries.retain_mut(|entry| {
                if entry.layers.intersection(cells.layers()).is_empty() {
                    return true;
                }
                if edit.patch().is_some() {
                    self.spoilt.extend(entry.chunks.is_err().then_some(position));
                    return false;
                }
                entry.edits.push(edit.clone());
                entry.weight += edit.weight();
                let is_packed = entry.chunks.is_ok();
                entry.weight <= if is_packed { MAX_TRAILING_EDITS } else { MAX_EDITS_WHILE_PACKING }
            });
        }
    }

    pub fn forget(&mut self, position: ColumnPos) {
        self.by_column.remove(&position);
        self.spoilt.remove(&position);
    }

    pub fn clear(&mut self) {
        self.by_column.clear();
        self.spoilt.clear();
    }
}
