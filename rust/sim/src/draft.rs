//! The main thread's changes to chunks, gathered so that each chunk goes into the map once.

use loam_map::{Block, Cell, Chunk, ChunkPos, LocalCell, Map, Sheet};
use rustc_hash::FxHashMap;

use crate::block_traits::BlockTraits;
use crate::event::Event;
use crate::moves::{BlockMove, MoveKind, Moves, SheetCells, displaced, is_swept};
use crate::snapshot::{TickInputs, slot};

/// The active cells as they are now, edits and all. The rest, and the void, read as `None`.
pub(crate) struct Draft<'a> {
    pub map: &'a Map,
    pub inputs: &'a TickInputs,
    pub traits: &'a BlockTraits,
    pub events: Vec<Event>,
    chunks: Vec<(ChunkPos, Option<Chunk>)>,
    indices: FxHashMap<ChunkPos, usize>,
    /// The indices of the last few chunks that were used, each in its [`slot`].
    recent: [usize; 8],
}

impl<'a> Draft<'a> {
    pub fn new(map: &'a Map, inputs: &'a TickInputs) -> Self {
        let (events, chunks, indices, recent) = Default::default();
        Self { map, inputs, traits: &inputs.traits, events, chunks, indices, recent }
    }

    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        Some(self.chunk_of(cell)?.get(LocalCell::of(cell)))
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, block: Block) {
        let table = self.map.table();
        self.chunk_of(cell).map(|chunk| chunk.replace(LocalCell::of(cell), block, table));
    }

    pub fn put(&mut self, position: ChunkPos, chunk: Chunk) {
        let index = self.index_of(position);
        self.chunks[index].1 = Some(chunk);
    }

    #[inline]
    pub fn make(&mut self, BlockMove { from, to, kind }: BlockMove) -> Option<()> {
        let (moving, there) = (self.get(from)?, self.get(to)?);
        let [left, arrived] = kind.outcome(moving, there, self.traits)?;
        if kind == MoveKind::Fall {
            return self.lower(from);
        }
        self.sweep(to, there);
        self.set(from, left);
        self.set(to, arrived);
        Some(())
    }

    /// Makes all the moves at once, or none if their cells differ or hold what must be reported as
    /// dropped.
    pub fn make_all(&mut self, &Moves { from, to, amount }: &Moves) -> Option<()> {
        let moving = self.block_in(from)?;
        let there = self.block_in(to).filter(|&it| !is_swept(it, self.traits))?;
        // Filling would end their data.
        (!self.traits[moving].holds_fluid && !self.traits[there].holds_fluid).then_some(())?;
        let [left, arrived] = MoveKind::Pour(amount).outcome(moving, there, self.traits)?;
        for (SheetCells { corner, cells }, block) in [(from, left), (to, arrived)] {
            self.chunk_of(corner)?.fill(&cells.at_height(corner.y), block);
        }
        Some(())
    }

    /// Moves the block at `cell`, and its data, down into a cell that yields.
    pub fn lower(&mut self, cell: Cell) -> Option<()> {
        let below = cell - Cell::Y;
        let (moving, there) = (self.get(cell)?, self.get(below)?);
        let data = self.chunk_of(cell)?.data(LocalCell::of(cell)).cloned();
        self.sweep(below, there);
        self.set(cell, displaced(there, self.traits));
        self.set(below, moving);
        data.map(|data| Some(self.chunk_of(below)?.set_data(LocalCell::of(below), &data)));
        Some(())
    }

    /// Takes the block out of `cell`, and leaves any fluid that it held.
    pub fn clear(&mut self, cell: Cell) {
        let left = self.get(cell).map(|block| self.traits.holders.fluid_in(block));
        left.inspect(|&left| self.set(cell, left));
    }

    /// Tells of `block`, which is about to lose `cell`, if it is one that is dropped.
    #[inline]
    pub fn sweep(&mut self, cell: Cell, block: Block) {
        if is_swept(block, self.traits) {
            self.events.push(Event::Dropped(cell, block));
        }
    }

    /// The chunks that were written, in a fixed order, and the events.
    pub fn finish(self) -> (Vec<(ChunkPos, Chunk)>, Vec<Event>) {
        let is_new = |(at, chunk): &(ChunkPos, Chunk)| {
            self.map.chunk(*at).is_some_and(|it| !it.is_snapshot_of(chunk))
        };
        let chunks =
            self.chunks.into_iter().filter_map(|(position, chunk)| Some((position, chunk?)));
        let mut chunks: Vec<_> = chunks.filter(is_new).collect();
        chunks.sort_unstable_by_key(|(position, _)| position.order());
        (chunks, self.events)
    }

    /// The block that every cell of `swath` has, if they are the same.
    fn block_in(&mut self, swath: SheetCells) -> Option<Block> {
        let block = self.get(swath.each().next()?)?;
        let alike = Sheet::matching(self.chunk_of(swath.corner)?, swath.corner.y, |it| it == block);
        (swath.cells & !alike).is_empty().then_some(block)
    }

    #[inline]
    fn chunk_of(&mut self, cell: Cell) -> Option<&mut Chunk> {
        let position = ChunkPos::of(cell);
        let mut index = self.recent[slot(position)];
        if self.chunks.get(index).is_none_or(|recent| recent.0 != position) {
            index = self.index_of(position);
            self.recent[slot(position)] = index;
        }
        self.chunks[index].1.as_mut().filter(|_| !self.map.bounds().is_void(cell.y))
    }

    fn index_of(&mut self, position: ChunkPos) -> usize {
        *self.indices.entry(position).or_insert_with(|| {
            let active = self.map.chunk(position).filter(|_| self.inputs.active.has(position));
            self.chunks.push((position, active.cloned()));
            self.chunks.len() - 1
        })
    }
}
