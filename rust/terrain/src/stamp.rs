//! Trees and structures, cut into rows of bits ahead of time.

use std::collections::HashMap;

use loam_map::{Block, CHUNK_SIZE, Cell, CellBox, Mask};

use crate::canvas::ColumnCanvas;

/// Blocks in a box at most 64 cells wide, which can be painted anywhere a row at a time.
pub struct Stamp {
    pub cells: CellBox,
    parts: Vec<StampPart>,
}

/// The cells that hold one block.
struct StampPart {
    block: Block,
    /// The rows that are not empty, from the bottom up.
    rows: Vec<StampRow>,
}

/// A row of a stamp's cells, counted from the stamp's lowest corner.
struct StampRow {
    y: i32,
    z: i32,
    bits: u64,
}

impl Stamp {
    pub fn new(cells: CellBox, mut block_at: impl FnMut(Cell) -> Option<Block>) -> Self {
        let mut parts: Vec<StampPart> = Vec::new();
        let mut part_of = HashMap::new();
        let mut current = 0;
        for cell in cells.cells() {
            let Some(block) = block_at(cell) else { continue };
            if parts.get(current).is_none_or(|part| part.block != block) {
                current = *part_of.entry(block).or_insert_with(|| {
                    parts.push(StampPart { block, rows: Vec::new() });
                    parts.len() - 1
                });
            }
            let Cell { x, y, z } = cell - cells.min();
            let rows = &mut parts[current].rows;
            match rows.last_mut() {
                Some(row) if (row.y, row.z) == (y, z) => row.bits |= 1 << x,
                _ => rows.push(StampRow { y, z, bits: 1 << x }),
            }
        }
        Self { cells, parts }
    }

    /// The stamp's blocks one by one.
    pub fn blocks(&self) -> impl Iterator<Item = (Cell, Block)> {
        self.parts.iter().flat_map(move |part| {
            part.rows.iter().flat_map(move |row| {
                let cell = move |x| self.cells.min() + Cell::new(x as i32, row.y, row.z);
                loam_map::ones(row.bits).map(move |x| (cell(x), part.block))
            })
        })
    }

    /// Paints what falls within `canvas` when the stamp's cell (0, 0, 0) is put at `anchor`.
    pub fn paint(&self, anchor: Cell, canvas: &mut ColumnCanvas) {
        self.paint_within(anchor, |_| &Mask::FULL, canvas);
    }

    /// As [`Self::paint`], in no more than the `room` of each layer.
    pub fn paint_within<'a>(
        &self,
        anchor: Cell,
        room: impl Fn(i32) -> &'a Mask,
        canvas: &mut ColumnCanvas,
    ) {
        let placed = self.cells.shifted(anchor);
        let Some(inside) = placed.intersection(canvas.column.cells(canvas.layers)) else { return };
        for layer in inside.layers().iter() {
            let corner = placed.min() - canvas.column.chunk(layer).origin();
            for part in &self.parts {
                let mut cells = part.mask(corner);
                cells &= room(layer);
                canvas.paint(layer, &cells, part.block);
            }
        }
    }
}

impl StampPart {
    /// The part's cells in a chunk that the stamp overlaps, with its lowest corner at `corner`.
    fn mask(&self, corner: Cell) -> Mask {
        let mut mask = Mask::EMPTY;
        let first = self.rows.partition_point(|row| corner.y + row.y < 0);
        for row in self.rows[first..].iter().take_while(|row| corner.y + row.y < CHUNK_SIZE) {
            let (y, z) = (corner.y + row.y, corner.z + row.z);
            if (0..CHUNK_SIZE).contains(&z) {
                let bits = if corner.x < 0 { row.bits >> -corner.x } else { row.bits << corner.x };
                mask.0[(y * CHUNK_SIZE + z) as usize] = bits as u16;
            }
        }
        mask
    }
}
