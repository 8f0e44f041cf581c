//! The chunks above one another, and where direct sky light ends in them.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::{
    Block, BlockTable, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Edit, Layers, LocalCell, Sheet,
    WorldBounds,
};

/// A column's chunks from the top of the world down, without gaps, as deep as is loaded.
#[derive(Clone, Debug)]
pub struct Column {
    top: i32,
    /// The loaded chunks, the highest first, so that loading deeper appends.
    chunks: Vec<Chunk>,
    surface: [i16; 256],
    /// The cached size. Games ask for it every frame, and counting means a look at every chunk.
    memory_bytes: OnceLock<usize>,
}

/// What a change has done to one column.
#[derive(Debug, Default)]
pub(crate) struct Rewrite {
    /// For each chunk that has changed, a box round its changed cells.
    pub parts: SmallVec<[CellBox; 2]>,
    /// The lowest Y at which direct sky light has changed.
    pub shadow: Option<i32>,
}

impl Column {
    /// The surface where nothing that is loaded dims the sky. It is below every cell.
    pub const NO_SURFACE: i16 = i16::MIN;

    pub(crate) fn new(top: i32) -> Self {
        Self {
            top,
            chunks: Vec::new(),
            surface: [Self::NO_SURFACE; 256],
            memory_bytes: OnceLock::new(),
        }
    }

    /// The layers that are loaded.
    #[inline]
    pub fn layers(&self) -> Layers {
        Layers { bottom: self.top + 1 - self.chunks.len() as i32, top: self.top }
    }

    /// The chunk in `layer`, if it is loaded.
    #[inline]
    pub fn chunk(&self, layer: i32) -> Option<&Chunk> {
        self.chunks.get(self.top.wrapping_sub(layer) as usize)
    }

    /// At `z * 16 + x`, the Y of the cell above the highest block that dims the sky.
    #[inline]
    pub fn surface(&self) -> &[i16; 256] {
        &self.surface
    }

    /// The [surface](Self::surface) above or below `cell`.
    #[inline]
    pub fn surface_at(&self, cell: Cell) -> i16 {
        self.surface[surface_index(cell)]
    }

    /// The bytes of block data in the column.
    pub fn data_bytes(&self) -> usize {
        self.chunks.iter().map(Chunk::data_bytes).sum()
    }

    /// The bytes that the column holds, itself included.
    pub fn memory_bytes(&self) -> usize {
        *self.memory_bytes.get_or_init(|| {
            size_of::<Self>()
                + self.chunks.capacity() * size_of::<Chunk>()
                + self.chunks.iter().map(Chunk::heap_bytes).sum::<usize>()
        })
    }

    #[inline]
    pub(crate) fn chunk_mut(&mut self, layer: i32) -> Option<&mut Chunk> {
        self.memory_bytes.take();
        self.chunks.get_mut(self.top.wrapping_sub(layer) as usize)
    }

    pub(crate) fn extend_down(&mut self, chunks: Vec<Chunk>) {
        self.memory_bytes.take();
        self.chunks.reserve_exact(chunks.len());
        self.chunks.extend(chunks);
    }

    /// Applies the part of `edit` that is in this column, which is at `position`.
    pub(crate) fn apply(
        &mut self,
        edit: &Edit,
        position: ColumnPos,
        bounds: WorldBounds,
        table: &BlockTable,
    ) -> Rewrite {
        let Some(cells) = edit.cells().intersection(bounds.cells()) else {
            return Rewrite::default();
        };
        self.rewrite(position, cells.layers(), table, |chunk, at| {
            cells.intersection(at.cells()).filter(|_| edit.apply(chunk, at, bounds, table))
        })
    }

    /// Offers `change` each loaded chunk in `layers`. It says which cells it changed.
    pub(crate) fn rewrite(
        &mut self,
        position: ColumnPos,
        layers: Layers,
        table: &BlockTable,
        mut change: impl FnMut(&mut Chunk, ChunkPos) -> Option<CellBox>,
    ) -> Rewrite {
        let changed = |layer| change(self.chunk_mut(layer)?, position.chunk(layer));
        let parts = SmallVec::from_iter(layers.iter().filter_map(changed));
        let hull = parts.iter().copied().reduce(CellBox::hull);
        let shadow = hull.and_then(|cells| self.measure_surface(cells, table));
        Rewrite { parts, shadow: shadow.map(|y| (self.layers().bottom * 16).max(y.into())) }
    }

    /// Finds the surface again after a change within `cells`, which are of this column. Returns the
    /// lowest Y at which direct sky changed.
    pub(crate) fn measure_surface(&mut self, cells: CellBox, table: &BlockTable) -> Option<i16> {
        let (low, high, floor) = (cells.min().y, cells.max().y, self.layers().bottom * 16);
        let dims_sky = |block: Block| table[block].dims_sky();
        let (surface, mut lowest) = (&mut self.surface, i16::MAX);
        let mut settle = |surface: &mut [i16; 256], found: Sheet, height: i16| {
            if !found.is_empty() {
                lowest = lowest.min(move_surface(surface, found, height));
            }
        };
        // A surface that is above the change stands.
        let mut open = Sheet::under(cells).filtered(|bit| surface[bit] <= high as i16 + 1);
        let mut y = high;
        while y >= floor && !open.is_empty() {
            let chunk = &self.chunks[(self.top - (y >> 4)) as usize];
            // One height of a uniform chunk tells for all.
            let next = if chunk.as_uniform().is_some() { (y & !15) - 1 } else { y - 1 };
            let found = open & Sheet::matching(chunk, y, dims_sky);
            settle(surface, found, y as i16 + 1);
            open = open ^ found;
            if (next + 1..=y).contains(&low) {
                // A surface that is below the change stands too.
                open = open.filtered(|bit| surface[bit] > low as i16);
            }
            y = next;
        }
        settle(surface, open, Self::NO_SURFACE);
        (lowest < i16::MAX).then_some(lowest)
    }

    /// As [`Self::measure_surface`], when only `cell` has changed.
    #[inline]
    pub(crate) fn update_surface(&mut self, cell: Cell, table: &BlockTable) -> Option<i16> {
        let before = self.surface_at(cell);
        if cell.y + 1 < before.into() {
            return None;
        }
        let dims_sky = |y: &i32| {
            let block = self.chunk(y >> 4).map(|chunk| chunk.get(LocalCell::of(cell.with_y(*y))));
            block.is_some_and(|block| table[block].dims_sky())
        };
        // Everything between the old surface and the cell is known to be clear.
        let below = self.layers().bottom * 16..cell.y.min(before.into());
        let highest = std::iter::once(cell.y).chain(below.rev()).find(dims_sky);
        let after = highest.map_or(Self::NO_SURFACE, |y| y as i16 + 1);
        self.surface[surface_index(cell)] = after;
        (after != before).then(|| after.min(before))
    }
}

/// Puts the `surface` of `cells` at `height`. Gives the lowest Y that any has moved from or to, or
/// `i16::MAX` if none has moved. It has no branches, so that it becomes vector instructions.
fn move_surface(surface: &mut [i16; 256], cells: Sheet, height: i16) -> i16 {
    let mut lowest = i16::MAX;
    for (y, is_in) in surface.iter_mut().zip(Sheet::numbers([cells])) {
        let moves = -i16::from((is_in != 0) & (*y != height));
        lowest = lowest.min((*y).min(height) & moves | i16::MAX & !moves);
        *y = height & moves | *y & !moves;
    }
    lowest
}

#[inline]
fn surface_index(cell: Cell) -> usize {
    ((cell.z & 15) * 16 + (cell.x & 15)) as usize
}
