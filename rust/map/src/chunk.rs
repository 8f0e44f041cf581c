//! The blocks of 16 x 16 x 16 cells.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};
// It has no weak count, so finding that a chunk is not shared takes no locked instruction.
use triomphe::Arc;

use crate::vectors::widest;
use crate::{Block, BlockTable, CellBox, ChunkPos, LocalCell, Mask, Sheet};

/// What a game keeps with one block, such as a chest's contents. Only the engine reads the bytes.
pub type BlockData = std::sync::Arc<[u8]>;

/// A chunk's blocks. A clone is a snapshot: it shares the data until one of the two is written.
///
/// Each cell holds an index into a palette, and the indices are stored as bit planes: plane `n`
/// is the [`Mask`] of the cells whose index has bit `n` set. So a growing palette adds a plane
/// and repacks nothing, and filling or finding a set of cells works on whole rows at once.
#[derive(Clone, Debug)]
pub struct Chunk(ChunkStorage);

#[derive(Clone, Debug)]
enum ChunkStorage {
    Uniform(Block),
    Mixed(Arc<PalettedCells>),
}

#[derive(Clone, Debug)]
struct PalettedCells {
    /// The blocks that the indices stand for. Some may be in no cell any more. Most palettes are
    /// short, and holding those here spares a read of a cell one wait for memory.
    palette: SmallVec<[Block; 16]>,
    planes: Vec<Mask>,
    /// The data of the blocks that have any. An entry goes when its cell gets a block of another
    /// type.
    data: BTreeMap<LocalCell, BlockData>,
}

/// A palette and planes that do not fit each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a chunk's palette does not match its cells")]
pub struct MalformedChunk;

impl Chunk {
    /// A chunk of only air.
    pub const AIR: Self = Self::uniform(Block::AIR);
    /// The longest palette: every cell different, and room for as many stale entries.
    pub const MAX_PALETTE: usize = 8192;

    /// A chunk with `block` in every cell.
    pub const fn uniform(block: Block) -> Self {
        Self(ChunkStorage::Uniform(block))
    }

    /// Builds a chunk from what [`Self::palette`] and [`Self::planes`] give, checking that they
    /// fit.
    pub fn from_parts(palette: Vec<Block>, planes: Vec<Mask>) -> Result<Self, MalformedChunk> {
        let mut distinct: Vec<u32> = palette.iter().map(|&block| block.into()).collect();
        distinct.sort_unstable();
        distinct.dedup();
        if !(1..=Self::MAX_PALETTE).contains(&palette.len())
            || distinct.len() != palette.len()
            || planes.len() != Self::plane_count(palette.len())
        {
            return Err(MalformedChunk);
        }
        if let [block] = palette[..] {
            return Ok(Self::uniform(block));
        }
        let cells = PalettedCells { palette: palette[..].into(), planes, data: BTreeMap::new() };
        let mut spare_indices = cells.palette.len()..1 << cells.planes.len();
        if spare_indices.any(|index| !cells.mask_of(index).is_empty()) {
            return Err(MalformedChunk);
        }
        Ok(Self(ChunkStorage::Mixed(Arc::new(cells))))
    }

    /// How many planes go with a palette of this length.
    pub fn plane_count(palette_len: usize) -> usize {
        palette_len.next_power_of_two().trailing_zeros() as usize
    }

    /// Every block that a cell has, and perhaps some that none has any more.
    #[inline]
    pub fn palette(&self) -> &[Block] {
        match &self.0 {
            ChunkStorage::Uniform(block) => std::slice::from_ref(block),
            ChunkStorage::Mixed(cells) => &cells.palette,
        }
    }

    /// The bit planes of the cells' palette indices, lowest first.
    #[inline]
    pub fn planes(&self) -> &[Mask] {
        match &self.0 {
            ChunkStorage::Uniform(_) => &[],
            ChunkStorage::Mixed(cells) => &cells.planes,
        }
    }

    /// The block in all the chunk's cells, if it is stored as uniform.
    #[inline]
    pub fn as_uniform(&self) -> Option<Block> {
        match self.0 {
            ChunkStorage::Uniform(block) => Some(block),
            ChunkStorage::Mixed(_) => None,
        }
    }

    /// The block at `cell`.
    #[inline]
    pub fn get(&self, cell: LocalCell) -> Block {
        match &self.0 {
            ChunkStorage::Uniform(block) => *block,
            ChunkStorage::Mixed(cells) => cells.palette[cells.index_at(cell)],
        }
    }

    /// The cells whose block passes `test`, which is asked once for each palette entry.
    pub fn mask_where(&self, test: impl Fn(Block) -> bool) -> Mask {
        let passing = self.palette().iter().filter(|&&block| test(block)).count();
        // Gathering whichever side is shorter makes "all but air" as cheap as "air".
        let gather_passing = passing * 2 <= self.palette().len();
        let mut gathered = Mask::EMPTY;
        if let ChunkStorage::Mixed(cells) = &self.0 {
            for (index, &block) in cells.palette.iter().enumerate() {
                if test(block) == gather_passing {
                    cells.gather(index, &mut gathered);
                }
            }
        }
        if gather_passing { gathered } else { !gathered }
    }

    /// The cells that hold the palette's entry `index`.
    pub fn mask_of_entry(&self, index: usize) -> Mask {
        match &self.0 {
            ChunkStorage::Uniform(_) => Mask::FULL,
            ChunkStorage::Mixed(cells) => cells.mask_of(index),
        }
    }

    /// Each block that any of `cells` holds, with those of `cells` that hold it.
    pub fn blocks_in(&self, cells: &Mask) -> impl Iterator<Item = (Block, Mask)> {
        self.palette().iter().enumerate().filter_map(move |(index, &block)| {
            let mut holding = self.mask_of_entry(index);
            holding &= cells;
            (!holding.is_empty()).then_some((block, holding))
        })
    }

    /// The cells where `other` has another block, or other data.
    pub fn difference(&self, other: &Self) -> Mask {
        let mut differing = Mask::EMPTY;
        if !self.is_snapshot_of(other) {
            if self.palette().iter().zip(other.palette()).all(|(own, other)| own == other) {
                // An index means the same in both, as it mostly does just after an edit.
                for bit in 0..self.planes().len().max(other.planes().len()) {
                    let [own, other] =
                        [self, other].map(|it| it.planes().get(bit).unwrap_or(&Mask::EMPTY));
                    let mut plane = own.clone();
                    plane ^= other;
                    differing |= &plane;
                }
            } else {
                for (index, &block) in self.palette().iter().enumerate() {
                    let mut cells = self.mask_of_entry(index);
                    cells.remove(&other.mask_where(|theirs| theirs == block));
                    differing |= &cells;
                }
            }
            for (cell, _) in self.all_data().chain(other.all_data()) {
                differing.set(cell, differing.get(cell) || self.data(cell) != other.data(cell));
            }
        }
        differing
    }

    /// The smallest box round the [difference](Self::difference) of two chunks at `position`, if there is one.
    pub fn changed_cells(&self, other: &Self, position: ChunkPos) -> Option<CellBox> {
        if self.is_snapshot_of(other) { None } else { self.difference(other).bounds(position) }
    }

    /// Whether one chunk is a clone of the other, and neither has been written since.
    pub fn is_snapshot_of(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (ChunkStorage::Uniform(own), ChunkStorage::Uniform(other)) => own == other,
            (ChunkStorage::Mixed(own), ChunkStorage::Mixed(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    /// Puts `block` at `cell`, and returns what was there.
    #[inline]
    pub fn set(&mut self, cell: LocalCell, block: Block) -> Block {
        let previous = self.get(cell);
        if previous != block {
            if previous.id() != block.id() && self.data(cell).is_some() {
                self.paletted_mut().data.remove(&cell);
            }
            let (index, planes) = self.entry_for(block);
            for (bit, plane) in planes.iter_mut().enumerate() {
                plane.set(cell, index >> bit & 1 != 0);
            }
        }
        previous
    }

    /// As [`Self::set`], but the data stays with a block that is of the same type in other states.
    #[inline]
    pub fn replace(&mut self, cell: LocalCell, block: Block, table: &BlockTable) -> Block {
        let kept = self.data(cell).filter(|_| table.keeps_data(self.get(cell), block)).cloned();
        let previous = self.set(cell, block);
        if let Some(data) = kept.filter(|_| previous.id() != block.id()) {
            self.set_data(cell, &data);
        }
        previous
    }

    /// Puts `block` in all of `cells`.
    pub fn fill(&mut self, cells: &Mask, block: Block) {
        let is_replaced = |&cell: &LocalCell| cells.get(cell) && self.get(cell).id() != block.id();
        for cell in self.all_data().map(|(cell, _)| cell).filter(is_replaced).collect::<Vec<_>>() {
            self.paletted_mut().data.remove(&cell);
        }
        if cells.is_full() && !self.has_data() {
            *self = Self::uniform(block);
        } else if !cells.is_empty() && self.as_uniform() != Some(block) {
            let (index, planes) = self.entry_for(block);
            for (bit, plane) in planes.iter_mut().enumerate() {
                if index >> bit & 1 != 0 {
                    *plane |= cells;
                } else {
                    plane.remove(cells);
                }
            }
        }
    }

    /// As [`Self::fill`], for `cells` at height `y`. It leaves the other heights untouched.
    pub fn fill_sheet(&mut self, cells: Sheet, y: i32, block: Block) {
        if self.has_data() {
            self.fill(&cells.at_height(y), block);
        } else if !cells.is_empty() && self.as_uniform() != Some(block) {
            let (index, planes) = self.entry_for(block);
            for (bit, plane) in planes.iter_mut().enumerate() {
                let others = Sheet::of(plane, y) & !cells;
                (if index >> bit & 1 != 0 { others | cells } else { others }).write(plane, y);
            }
        }
    }

    /// The data of the block at `cell`, if it has any.
    #[inline]
    pub fn data(&self, cell: LocalCell) -> Option<&BlockData> {
        match &self.0 {
            ChunkStorage::Uniform(_) => None,
            ChunkStorage::Mixed(cells) => cells.data.get(&cell),
        }
    }

    /// The data of every block that has any, in the order of the cells.
    pub fn all_data(&self) -> impl Iterator<Item = (LocalCell, &BlockData)> {
        let data = match &self.0 {
            ChunkStorage::Uniform(_) => None,
            ChunkStorage::Mixed(cells) => Some(&cells.data),
        };
        data.into_iter().flatten().map(|(&cell, data)| (cell, data))
    }

    /// Whether any of the chunk's blocks has data.
    pub fn has_data(&self) -> bool {
        self.all_data().next().is_some()
    }

    /// How many bytes of data the chunk's blocks hold in all.
    pub fn data_bytes(&self) -> usize {
        self.all_data().map(|(_, data)| data.len()).sum()
    }

    /// A copy of this chunk in which no block has data.
    pub fn without_data(&self) -> Self {
        let mut bare = self.clone();
        if self.has_data() {
            bare.paletted_mut().data.clear();
        }
        bare
    }

    /// Gives the block at `cell` this data, or none if it is empty. Says whether that changed it.
    pub fn set_data(&mut self, cell: LocalCell, data: &BlockData) -> bool {
        let all = &mut self.paletted_mut().data;
        let old = if data.is_empty() { all.remove(&cell) } else { all.insert(cell, data.clone()) };
        old.unwrap_or_default() != *data
    }

    /// Drops the palette entries that no cell has, and the planes that this frees.
    pub fn compact(&mut self) {
        let ChunkStorage::Mixed(cells) = &self.0 else { return };
        let is_used = |&index: &usize| !cells.mask_of(index).is_empty();
        let used: SmallVec<[usize; 32]> = (0..cells.palette.len()).filter(is_used).collect();
        if let ([only], true) = (&used[..], cells.data.is_empty()) {
            *self = Self::uniform(cells.palette[*only]);
        } else if used.len() < cells.palette.len() {
            self.0 = ChunkStorage::Mixed(Arc::new(cells.keeping(&used)));
        }
    }

    /// The bytes that the chunk holds on the heap, shared or not.
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            ChunkStorage::Uniform(_) => 0,
            ChunkStorage::Mixed(cells) => {
                let spilled = if cells.palette.spilled() { cells.palette.capacity() } else { 0 };
                size_of::<(PalettedCells, usize)>()
                    + spilled * size_of::<Block>()
                    + cells.planes.capacity() * size_of::<Mask>()
                    + self.data_bytes()
            }
        }
    }

    /// The palette index of `block`, added if need be, and the planes to write it to.
    #[inline(always)]
    fn entry_for(&mut self, block: Block) -> (usize, &mut [Mask]) {
        let known = self.palette().iter().position(|&entry| entry == block);
        if known.is_none() && self.palette().len().is_power_of_two() {
            self.compact();
        }
        let cells = self.paletted_mut();
        let index = known.unwrap_or_else(|| cells.push(block));
        (index, &mut cells.planes)
    }

    #[inline(always)]
    fn paletted_mut(&mut self) -> &mut PalettedCells {
        if !matches!(&self.0, ChunkStorage::Mixed(cells) if cells.is_unique()) {
            self.unshare();
        }
        let own = match &mut self.0 {
            ChunkStorage::Mixed(cells) => Arc::get_mut(cells),
            ChunkStorage::Uniform(_) => None,
        };
        own.expect("it was just given cells of its own")
    }

    #[cold]
    fn unshare(&mut self) {
        self.0 = ChunkStorage::Mixed(Arc::new(match &self.0 {
            ChunkStorage::Mixed(cells) => PalettedCells::clone(cells),
            ChunkStorage::Uniform(block) => PalettedCells {
                palette: smallvec![*block],
                planes: Vec::new(),
                data: BTreeMap::new(),
            },
        }));
    }
}

/// Chunks are equal when their cells are, however they are stored.
impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        self.difference(other).is_empty()
    }
}

impl PalettedCells {
    #[inline]
    fn index_at(&self, cell: LocalCell) -> usize {
        self.planes.iter().rfold(0, |index, plane| index << 1 | usize::from(plane.get(cell)))
    }

    fn mask_of(&self, index: usize) -> Mask {
        let mut mask = Mask::EMPTY;
        self.gather(index, &mut mask);
        mask
    }

    /// Adds the cells of the palette's entry `index` to `mask`.
    fn gather(&self, index: usize, mask: &mut Mask) {
        // As many rows as stay in registers from plane to plane.
        const ROWS: usize = 64;
        widest(
            #[inline(always)]
            || {
                for (part, gathered) in mask.0.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
                    let mut rows = [u16::MAX; ROWS];
                    for (bit, plane) in self.planes.iter().enumerate() {
                        let flip = if index >> bit & 1 != 0 { 0 } else { u16::MAX };
                        let plane = &plane.0.as_chunks::<ROWS>().0[part];
                        rows.iter_mut().zip(plane).for_each(|(row, bits)| *row &= bits ^ flip);
                    }
                    gathered.iter_mut().zip(rows).for_each(|(gathered, row)| *gathered |= row);
                }
            },
        )
    }

    fn push(&mut self, block: Block) -> usize {
        self.palette.push(block);
        if self.planes.len() < Chunk::plane_count(self.palette.len()) {
            // Planes are most of a world's memory, so none is allocated ahead.
            self.planes.reserve_exact(1);
            self.planes.push(Mask::EMPTY);
        }
        self.palette.len() - 1
    }

    fn keeping(&self, indices: &[usize]) -> Self {
        let mut planes = vec![Mask::EMPTY; Chunk::plane_count(indices.len())];
        for (new_index, &old_index) in indices.iter().enumerate() {
            let cells = self.mask_of(old_index);
            for bit in crate::ones(new_index as u64) {
                planes[bit] |= &cells;
            }
        }
        let palette = indices.iter().map(|&index| self.palette[index]).collect();
        Self { palette, planes, data: self.data.clone() }
    }
}
