//! Changes to chunks that are made aside, and then taken in whole.

use loam_map::{Block, Cell, CellBox, Chunk, ChunkPos, LocalCell, MAX_LEVEL, Map, Replacement};
use rustc_hash::FxHashMap;

use crate::block_traits::{BlockTraits, Fluid};
use crate::event::Event;
use crate::moves::{BlockMove, MoveKind, Pours, SheetCells, displaced, is_swept};
use crate::snapshot::{TickInputs, is_same, slot};
use crate::systems::collapse::FallingPiece;

/// The active cells of a map or of another draft, with changes. The rest, and the void, read as `None`.
pub(crate) struct Draft<'a> {
    pub map: &'a Map,
    pub inputs: &'a TickInputs,
    pub traits: &'a BlockTraits,
    pub report: Report,
    parent: Option<&'a Draft<'a>>,
    chunks: Vec<Revision>,
    indices: FxHashMap<ChunkPos, usize>,
    /// The indices of the last few chunks that were used, each in its [`slot`].
    recent: [usize; 8],
}

/// What changes lead to besides blocks.
#[derive(Default)]
pub(crate) struct Report {
    pub events: Vec<Event>,
    /// The cells whose move came to nothing. Their chunks may be as they were, and must try again.
    pub stalled: Vec<Cell>,
    pub falling: Vec<FallingPiece>,
    pub landed: Vec<FallingPiece>,
}

/// All that a draft read and wrote. It holds wherever what it read is still the same.
pub(crate) struct Transaction {
    chunks: Vec<Revision>,
    pub report: Report,
}

struct Revision {
    position: ChunkPos,
    before: Option<Chunk>,
    after: Option<Chunk>,
    changes: Changes,
}

/// Where a chunk differs from what it was. A worker finds that out while it has both in its cache.
#[derive(Clone, Copy)]
enum Changes {
    /// The smallest box round the changes, if there are any.
    Exact(Option<CellBox>),
    /// There are changes, and none is outside this box.
    Within(CellBox),
    Unknown,
}

impl<'a> Draft<'a> {
    pub fn new(map: &'a Map, inputs: &'a TickInputs) -> Self {
        let (report, chunks, indices, recent) = Default::default();
        Self { map, inputs, traits: &inputs.traits, report, parent: None, chunks, indices, recent }
    }

    /// What `work` would do to this draft.
    pub fn try_out(&self, work: impl FnOnce(&mut Draft)) -> Transaction {
        let mut branch = Draft { parent: Some(self), ..Draft::new(self.map, self.inputs) };
        work(&mut branch);
        branch.chunks.iter_mut().for_each(|it| it.changes = Changes::Exact(it.exact_changes()));
        Transaction { chunks: branch.chunks, report: branch.report }
    }

    /// Takes in the chunks of `transaction`, unless one that it read has changed. Returns whether it did.
    pub fn merge(&mut self, transaction: &Transaction) -> bool {
        let indices =
            Vec::from_iter(transaction.chunks.iter().map(|it| self.index_of(it.position)));
        let pairs = || indices.iter().zip(&transaction.chunks);
        let holds =
            pairs().all(|(&own, it)| is_same(self.chunks[own].after.as_ref(), it.before.as_ref()));
        for (&own, revision) in pairs().filter(|(_, it)| holds && it.is_change()) {
            self.chunks[own].advance(revision.after.clone(), revision.exact_changes());
        }
        holds
    }

    /// Takes in all of `transaction` if it holds. If not, this has `work` make the changes afresh.
    pub fn commit(&mut self, transaction: Transaction, work: impl FnOnce(&mut Draft)) {
        match self.merge(&transaction) {
            true => self.report.append(transaction.report),
            false => work(self),
        }
    }

    /// How many chunks have been read or written.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        Some(self.chunk(cell)?.get(LocalCell::of(cell)))
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, block: Block) {
        let table = self.map.table();
        if let Some(chunk) = self.chunk_mut(cell) {
            chunk.replace(LocalCell::of(cell), block, table);
        }
    }

    /// Puts in `chunk`, with the smallest box round the `cells` in which it differs from the present one.
    pub fn put(&mut self, position: ChunkPos, chunk: Chunk, cells: CellBox) {
        let index = self.index_of(position);
        self.chunks[index].advance(Some(chunk), Some(cells));
    }

    #[inline]
    pub fn make(&mut self, step: BlockMove) {
        if self.try_move(step).is_none() {
            self.report.stalled.push(step.from);
        }
    }

    pub fn pour(&mut self, pours: &Pours) {
        if self.try_at_once(pours).is_none() {
            pours.each().for_each(|step| self.make(step));
        }
    }

    /// Gives each of `cells` so many levels more of `fluid`. If one cannot take or spare them, this fails
    /// halfway, and the draft must be thrown away.
    pub fn add_fluid(&mut self, cells: SheetCells, fluid: Fluid, levels: i8) -> Option<()> {
        let traits = self.traits;
        let changed = |block| {
            let level = traits.amount_in(block, fluid)?.checked_add_signed(levels)?;
            (level <= MAX_LEVEL).then(|| traits.with_amount(block, fluid, level))
        };
        if let Some(block) = self.plain_block_in(cells) {
            self.chunk_mut(cells.corner)?.fill_sheet(cells.cells, cells.corner.y, changed(block)?);
            return Some(());
        }
        for cell in cells.each() {
            let block = self.get(cell)?;
            self.sweep(cell, block);
            self.set(cell, changed(block)?);
        }
        Some(())
    }

    /// Moves the block at `cell`, and its data, down into a cell that yields.
    pub fn lower(&mut self, cell: Cell) -> Option<()> {
        let below = cell - Cell::Y;
        let (moving, there) = (self.get(cell)?, self.get(below)?);
        let data = self.chunk(cell)?.data(LocalCell::of(cell)).cloned();
        self.sweep(below, there);
        self.set(cell, displaced(there, self.traits));
        self.set(below, moving);
        if let Some(data) = data {
            self.chunk_mut(below)?.set_data(LocalCell::of(below), &data);
        }
        Some(())
    }

    /// Takes the block out of `cell`, and leaves any fluid that it held.
    pub fn clear(&mut self, cell: Cell) {
        if let Some(block) = self.get(cell) {
            self.set(cell, self.traits.holders.fluid_in(block));
        }
    }

    /// Tells of `block`, which is about to lose `cell`, if it is one that is dropped.
    #[inline]
    pub fn sweep(&mut self, cell: Cell, block: Block) {
        if is_swept(block, self.traits) {
            self.report.events.push(Event::Dropped(cell, block));
        }
    }

    /// The chunks that were written, and the report.
    pub fn finish(self) -> (Vec<Replacement>, Report) {
        let written = self.chunks.into_iter().filter(Revision::is_change).filter_map(|it| {
            let cells = match it.changes {
                Changes::Within(cells) => Some(cells),
                _ => it.exact_changes(),
            };
            Some(Replacement { position: it.position, cells, chunk: it.after? })
        });
        (written.collect(), self.report)
    }

    #[inline]
    fn try_move(&mut self, BlockMove { from, to, kind }: BlockMove) -> Option<()> {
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

    /// Makes all the pours or none.
    fn try_at_once(&mut self, &Pours { from, to, amount }: &Pours) -> Option<()> {
        let (moving, there) = (self.plain_block_in(from)?, self.plain_block_in(to)?);
        let [left, arrived] = MoveKind::Pour(amount).outcome(moving, there, self.traits)?;
        // A spring that has become plain fluid has too little for all.
        if left != moving && from.cells.count() != to.cells.count() {
            return None;
        }
        for (SheetCells { corner, cells }, old, new) in [(from, moving, left), (to, there, arrived)]
        {
            if new != old {
                self.chunk_mut(corner)?.fill_sheet(cells, corner.y, new);
            }
        }
        Some(())
    }

    /// The block that every one of `cells` has, if they can be filled over: none is dropped, or has data to keep.
    fn plain_block_in(&mut self, SheetCells { corner, cells }: SheetCells) -> Option<Block> {
        let mut only = None;
        cells.split(self.chunk(corner)?, corner.y, |block, alike| {
            only = (alike == cells).then_some(block)
        });
        only.filter(|&it| !is_swept(it, self.traits) && !self.traits[it].holds_fluid)
    }

    #[inline]
    fn chunk(&mut self, cell: Cell) -> Option<&Chunk> {
        self.revision_at(cell)?.after.as_ref()
    }

    #[inline]
    fn chunk_mut(&mut self, cell: Cell) -> Option<&mut Chunk> {
        let revision = self.revision_at(cell)?;
        revision.changes = Changes::Unknown;
        revision.after.as_mut()
    }

    #[inline]
    fn revision_at(&mut self, cell: Cell) -> Option<&mut Revision> {
        let position = ChunkPos::of(cell);
        let mut index = self.recent[slot(position)];
        if self.chunks.get(index).is_none_or(|recent| recent.position != position) {
            index = self.index_of(position);
            self.recent[slot(position)] = index;
        }
        Some(&mut self.chunks[index]).filter(|_| !self.map.bounds().is_void(cell.y))
    }

    fn index_of(&mut self, position: ChunkPos) -> usize {
        self.indices.get(&position).copied().unwrap_or_else(|| {
            let before = self.underlying(position).cloned();
            self.chunks.push(Revision {
                position,
                after: before.clone(),
                before,
                changes: Changes::Exact(None),
            });
            self.indices.insert(position, self.chunks.len() - 1);
            self.chunks.len() - 1
        })
    }

    fn underlying(&self, position: ChunkPos) -> Option<&Chunk> {
        let Some(parent) = self.parent else {
            return self.map.chunk(position).filter(|_| self.inputs.active.has(position));
        };
        match parent.indices.get(&position) {
            Some(&index) => parent.chunks[index].after.as_ref(),
            None => parent.underlying(position),
        }
    }
}

impl Report {
    pub fn append(&mut self, mut other: Self) {
        self.events.append(&mut other.events);
        self.stalled.append(&mut other.stalled);
        self.falling.append(&mut other.falling);
        self.landed.append(&mut other.landed);
    }
}

impl Revision {
    fn is_change(&self) -> bool {
        !is_same(self.before.as_ref(), self.after.as_ref())
    }

    fn exact_changes(&self) -> Option<CellBox> {
        match self.changes {
            Changes::Exact(cells) => cells,
            _ => self.before.as_ref()?.changed_cells(self.after.as_ref()?, self.position),
        }
    }

    /// Goes on to `next`. `cells` is the smallest box round what that changes.
    fn advance(&mut self, next: Option<Chunk>, cells: Option<CellBox>) {
        self.after = next;
        self.changes = match (self.changes, cells) {
            (changes, None) => changes,
            (Changes::Exact(None), _) => Changes::Exact(cells),
            // Only a change with the same box can undo the first, and the chunk must then be able to sleep.
            (Changes::Exact(Some(first)), Some(second)) if first != second => {
                Changes::Within(first.hull(second))
            }
            _ => Changes::Unknown,
        };
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use loam_map::{WorldBounds, starter};

    use super::*;

    /// The box that a draft gives for a chunk of air, after each of `writes` was put in by itself.
    fn changed_by(writes: &[(Cell, &str)]) -> Option<CellBox> {
        let map = Map::new(WorldBounds::new(0, 15).unwrap(), Arc::new(starter::table()));
        let (position, mut chunk) = (ChunkPos(Cell::ZERO), Chunk::AIR);
        let air = Some(Chunk::AIR);
        let mut revision =
            Revision { position, before: air.clone(), after: air, changes: Changes::Exact(None) };
        for &(cell, name) in writes {
            chunk.set(LocalCell::of(cell), map.table().block(name).unwrap());
            revision.advance(Some(chunk.clone()), Some(CellBox::of(cell)));
        }
        let inputs = TickInputs::new(0, 0, 20, &map);
        Draft { chunks: vec![revision], ..Draft::new(&map, &inputs) }.finish().0[0].cells
    }

    #[test]
    fn changes_add_up_and_those_that_undo_one_another_are_none() {
        let [near, far] = [Cell::ONE, Cell::splat(9)];
        assert_eq!(changed_by(&[(near, "sand"), (far, "sand")]), Some(CellBox::new(near, far)));
        assert_eq!(changed_by(&[(near, "sand"), (near, "stone")]), Some(CellBox::of(near)));
        assert_eq!(changed_by(&[(near, "sand"), (near, "air")]), None);
        assert_eq!(changed_by(&[(near, "sand"), (far, "sand"), (near, "air"), (far, "air")]), None);
    }
}
