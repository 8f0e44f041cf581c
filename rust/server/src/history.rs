//! What one peer's edits changed, so that they can be undone and redone.

use std::collections::VecDeque;

use loam_map::{
    Cell, CellBox, Chunk, ChunkPos, Contents, Edit, EditError, LocalCell, Map, Patch, Piece,
};
use loam_protocol::{RequestId, Rewind};
use loam_sim::Simulation;
use rustc_hash::FxHashMap;

/// In each direction. Past either, the oldest are forgotten, though never the last.
const MAX_ENTRIES: usize = 1024;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct History {
    /// By [`Rewind`].
    stacks: [Stack; 2],
    /// The numbers that a guest gave its last edits, in order.
    numbers: VecDeque<RequestId>,
}

#[derive(Default)]
struct Stack {
    entries: VecDeque<Entry>,
    bytes: usize,
}

/// What one edit did to the cells that were loaded, each as it was before and after.
pub(crate) enum Entry {
    /// Without snapshots, which would have the next edit copy its chunk.
    Cell(Cell, Option<[Contents; 2]>),
    Chunks {
        cells: CellBox,
        chunks: FxHashMap<ChunkPos, [Chunk; 2]>,
        bytes: usize,
    },
}

impl Entry {
    /// Applies `edit` to `map`, and notes what that does.
    #[inline(always)]
    pub fn apply(edit: &Edit, map: &mut Map) -> Self {
        if let Some(cell) = edit.single_cell() {
            return Self::Cell(cell, map.apply_to_cell(edit, cell));
        }
        let loaded = |position| Some((position, map.chunk(position)?.clone()));
        let before: Vec<_> = edit.chunks(map.bounds()).filter_map(loaded).collect();
        map.apply(edit);
        let changed = |(position, before): (ChunkPos, Chunk)| {
            let after = map.chunk(position).filter(|after| !after.is_snapshot_of(&before))?;
            Some((position, [before, after.clone()]))
        };
        let chunks: FxHashMap<_, _> = before.into_iter().filter_map(changed).collect();
        let bytes =
            chunks.values().flatten().map(|it| size_of::<Chunk>() * 2 + it.heap_bytes()).sum();
        Self::Chunks { cells: edit.cells(), chunks, bytes }
    }

    /// Tells `simulation` what it did to `map`.
    #[inline(always)]
    pub fn tell(&self, simulation: &mut Simulation, map: &Map) {
        match self {
            Self::Cell(cell, Some([before, after])) if before.0 != after.0 => {
                simulation.note_cell(*cell, [before.0, after.0], map);
            }
            Self::Cell(..) => {}
            Self::Chunks { chunks, .. } => {
                chunks
                    .iter()
                    .for_each(|(&at, both)| simulation.note_chunk(at, both.each_ref(), map));
            }
        }
    }

    fn cells(&self) -> CellBox {
        match *self {
            Self::Cell(cell, _) => CellBox::of(cell),
            Self::Chunks { cells, .. } => cells,
        }
    }

    #[inline]
    fn bytes(&self) -> usize {
        match self {
            Self::Cell(_, states) => {
                states.iter().flatten().flat_map(|(_, data)| data).map(|it| it.len()).sum()
            }
            Self::Chunks { bytes, .. } => *bytes,
        }
    }

    fn changed(&self, position: ChunkPos) -> Option<[Chunk; 2]> {
        match self {
            Self::Chunks { chunks, .. } => chunks.get(&position).cloned(),
            Self::Cell(cell, states) => {
                let alone = |(block, data): &Contents| {
                    let mut chunk = Chunk::AIR;
                    chunk.set(LocalCell::of(*cell), *block);
                    data.iter().for_each(|data| _ = chunk.set_data(LocalCell::of(*cell), data));
                    chunk
                };
                Some(states.as_ref()?.each_ref().map(alone))
            }
        }
    }
}

impl History {
    /// Notes a new edit, after which nothing can be redone.
    #[inline]
    pub fn record(&mut self, entry: Entry) {
        self.stacks[Rewind::Undo as usize].push(entry);
        if !self.stacks[Rewind::Redo as usize].entries.is_empty() {
            self.stacks[Rewind::Redo as usize] = Stack::default();
        }
    }

    /// Puts the last entry where the guest that gave it this `number` has it. A large paste is
    /// overtaken by the edits that do not overlap it, and must still be undone after them.
    pub fn note_number(&mut self, number: RequestId) {
        let entries = &mut self.stacks[Rewind::Undo as usize].entries;
        let later = self.numbers.iter().rev().take_while(|&&it| it > number).count();
        self.numbers.insert(self.numbers.len() - later, number);
        self.numbers.drain(..self.numbers.len().saturating_sub(MAX_ENTRIES));
        if let Some(last) = entries.pop_back() {
            entries.insert(entries.len().saturating_sub(later), last);
        }
    }

    /// The box of the edit that is next in that `way`, if there is one.
    pub fn next_cells(&self, way: Rewind) -> Option<CellBox> {
        self.stacks[way as usize].entries.back().map(Entry::cells)
    }

    /// What takes that edit back, in the cells that still hold what it wrote.
    pub fn reversal(&self, way: Rewind, map: &Map) -> Option<Result<Patch, EditError>> {
        let entry = self.stacks[way as usize].entries.back()?;
        let mut is_loaded = true;
        let patch = Patch::new(way.cause(), entry.cells(), |position| {
            let [before, after] = entry.changed(position)?;
            is_loaded &= map.chunk(position).is_some();
            let mut cells = before.difference(&after);
            cells.remove(&after.difference(map.chunk(position)?));
            Piece::cut(&before, cells)
        });
        Some(is_loaded.then_some(patch).ok_or(EditError::NotLoaded(entry.cells())))
    }

    /// Notes that the [reversal](Self::reversal) was applied, and did this.
    pub fn note_rewound(&mut self, way: Rewind, entry: Entry) {
        let stack = &mut self.stacks[way as usize];
        stack.bytes -= stack.entries.pop_back().map_or(0, |entry| entry.bytes());
        self.stacks[1 - way as usize].push(entry);
    }
}

impl Stack {
    #[inline]
    fn push(&mut self, entry: Entry) {
        self.bytes += entry.bytes();
        while (self.entries.len() >= MAX_ENTRIES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.bytes();
        }
        self.entries.push_back(entry);
    }
}
