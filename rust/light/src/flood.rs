//! Spreading light through a box, 64 cells at a time.
//!
//! The cells with level `n` or more are those next to a cell with `n + 1` or more, if light can
//! enter them, and the sources of strength `n`. So a set of cells, one bit each, is grown fourteen
//! times. There is no queue, and the cost depends on the box and not on how much light is in it.

use std::ops::Range;

use loam_map::vectors::widest;
use loam_map::{Cell, CellBox, ChunkPos, Map, Mask};

use crate::{MAX_LIGHT, REACH};

/// The widest target along X: with the reach of light on both sides, a row fills 64 bits.
pub(crate) const MAX_WIDTH: i32 = 64 - 2 * REACH as i32;

/// A single bit for each cell of a box at most 64 wide: a row for each Y and Z, Z fastest.
#[derive(Clone)]
pub(crate) struct BitRows {
    cells: CellBox,
    bits: Vec<u64>,
}

/// The space that can light a target box.
pub(crate) struct Flood {
    target: CellBox,
    /// Where light can enter. What is not loaded counts as closed.
    open: BitRows,
}

/// The cells that are at least at the current level, while a flood runs.
pub(crate) struct LitCells {
    rows: BitRows,
    /// For each Y, whether it gained cells since the last growth. Only those can spread.
    fresh: Vec<bool>,
    /// The Zs, counted within the rows, outside which nothing is lit.
    depth: Range<usize>,
}

impl Flood {
    pub(crate) fn new(map: &Map, target: CellBox) -> Self {
        let mut open = BitRows::new(target.grown(REACH));
        for position in open.cells.chunks() {
            if let Some(chunk) = map.chunk(position) {
                let mask = chunk.mask_where(|block| !map.table()[block].is_opaque_cube());
                open.add(position, &mask);
            }
        }
        Self { target, open }
    }

    /// The bit planes of the levels in the target. `add_sources` is asked for each level, the
    /// brightest first.
    pub(crate) fn run(&self, add_sources: impl FnMut(u8, &mut LitCells)) -> [BitRows; 4] {
        widest(
            #[inline(always)]
            || self.spread(add_sources),
        )
    }

    #[inline(always)]
    fn spread(&self, mut add_sources: impl FnMut(u8, &mut LitCells)) -> [BitRows; 4] {
        let mut lit = LitCells::new(self.open.cells);
        let mut spare = lit.rows.bits.clone();
        let wide = |cell: Cell| cell.with_x(self.open.cells.min().x);
        let target = CellBox::new(wide(self.target.min()), self.target.max());
        let mut planes = std::array::from_fn(|_| BitRows::new(target));
        for level in (1..=MAX_LIGHT).rev() {
            if !lit.depth.is_empty() {
                // Light this dim matters only this close to the target.
                lit.grow(&self.open, &mut spare, usize::from(MAX_LIGHT - level));
            }
            add_sources(level, &mut lit);
            // The sets are nested, so bit `b` of a cell's level is the parity of the sets that
            // it is in, among those of the multiples of 2^b.
            for plane in &mut planes[..=level.trailing_zeros() as usize] {
                lit.toggle_in(plane);
            }
        }
        planes
    }
}

impl LitCells {
    fn new(cells: CellBox) -> Self {
        Self { rows: BitRows::new(cells), fresh: vec![false; cells.size().y as usize], depth: 0..0 }
    }

    /// Adds the cells of `mask`, which are those in `bounds` of the chunk at `position`.
    pub(crate) fn add(&mut self, position: ChunkPos, mask: &Mask, bounds: CellBox) {
        let Some(inside) = bounds.intersection(self.rows.cells) else { return };
        self.rows.add(position, mask);
        let inside = inside.shifted(-self.rows.cells.min());
        self.fresh[inside.min().y as usize..=inside.max().y as usize].fill(true);
        let (near, far) = (inside.min().z as usize, inside.max().z as usize + 1);
        let known = if self.depth.is_empty() { near..far } else { self.depth.clone() };
        self.depth = known.start.min(near)..known.end.max(far);
    }

    /// Adds every cell that is at or above the map's surface.
    pub(crate) fn add_direct_sky(&mut self, map: &Map) {
        let cells = self.rows.cells;
        for position in cells.columns() {
            let Some(column) = map.column(position) else { continue };
            let footprint = position.cells(cells.layers()).intersection(cells);
            let Some((min, max)) = footprint.map(|part| (part.min(), part.max())) else { continue };
            for z in min.z..max.z + 1 {
                for x in min.x..max.x + 1 {
                    let y = cells.min().y.max(column.surface_at(Cell::new(x, 0, z)).into());
                    if y <= cells.max().y {
                        let row = self.rows.index(y, z);
                        self.rows.bits[row] |= 1 << (x - cells.min().x);
                    }
                }
            }
        }
        let depth = cells.size().z as usize;
        self.rows.bits.chunks_exact_mut(depth).reduce(|below, layer| {
            layer.iter_mut().zip(below).for_each(|(row, below)| *row |= *below);
            layer
        });
        self.fresh.fill(true);
        self.depth = 0..depth;
    }

    /// Spreads by one cell, leaving out `border` rows on each side.
    ///
    /// `spare` holds the rows as they were a growth ago. A layer that is skipped has not changed
    /// since, so the two can be swapped.
    #[inline(always)]
    fn grow(&mut self, open: &BitRows, spare: &mut Vec<u64>, border: usize) {
        let (height, depth) = (self.fresh.len(), self.rows.cells.size().z as usize);
        self.depth = self.depth.start.saturating_sub(1)..self.depth.end + 1;
        let zs = self.depth.start.max(border)..self.depth.end.min(depth - border);
        let count = zs.len();
        let mut was_fresh_below = self.fresh[border - 1];
        for y in border..height - border {
            let can_change = was_fresh_below || self.fresh[y] || self.fresh[y + 1];
            was_fresh_below = self.fresh[y];
            if !can_change || count == 0 {
                continue;
            }
            let first = y * depth + zs.start;
            let [own, north, south, below, above] =
                [first, first - 1, first + 1, first - depth, first + depth]
                    .map(|start| &self.rows.bits[start..][..count]);
            let (open, grown) = (&open.bits[first..][..count], &mut spare[first..][..count]);
            let mut gained = 0;
            for z in 0..count {
                let beside = own[z] << 1 | own[z] >> 1 | north[z] | south[z] | below[z] | above[z];
                grown[z] = own[z] | beside & open[z];
                gained |= grown[z] ^ own[z];
            }
            self.fresh[y] = gained != 0;
        }
        std::mem::swap(&mut self.rows.bits, spare);
    }

    #[inline(always)]
    fn toggle_in(&self, plane: &mut BitRows) {
        if self.depth.is_empty() {
            return;
        }
        let (min, depth) = (plane.cells.min(), plane.cells.size().z as usize);
        for (layer, y) in plane.bits.chunks_exact_mut(depth).zip(min.y..) {
            let lit = &self.rows.bits[self.rows.index(y, min.z)..][..depth];
            layer.iter_mut().zip(lit).for_each(|(row, lit)| *row ^= lit);
        }
    }
}

impl BitRows {
    fn new(cells: CellBox) -> Self {
        debug_assert!(cells.size().x <= 64);
        Self { cells, bits: vec![0; (cells.size().y * cells.size().z) as usize] }
    }

    /// Overwrites the cells of `part` in `mask`, which is of the chunk at `position`.
    pub(crate) fn copy_into(&self, mask: &mut Mask, position: ChunkPos, part: CellBox) {
        let local = part.shifted(-position.origin());
        let span = Mask::span(local.min().x, local.max().x);
        let shift = (position.origin().x - self.cells.min().x).rem_euclid(64) as u32;
        widest(
            #[inline(always)]
            || {
                for (own, local) in self.runs(position, part) {
                    for (row, bits) in mask.0[local].iter_mut().zip(&self.bits[own]) {
                        *row = *row & !span | bits.rotate_right(shift) as u16 & span;
                    }
                }
            },
        )
    }

    fn add(&mut self, position: ChunkPos, mask: &Mask) {
        let Some(part) = position.cells().intersection(self.cells) else { return };
        if mask.is_empty() {
            return;
        }
        let offset = position.origin().x - self.cells.min().x;
        let (left, right) = (offset.max(0) as u32, (-offset).max(0) as u32);
        widest(
            #[inline(always)]
            || {
                for (own, local) in self.runs(position, part) {
                    for (bits, &row) in self.bits[own].iter_mut().zip(&mask.0[local]) {
                        *bits |= u64::from(row) >> right << left;
                    }
                }
            },
        )
    }

    /// For each Y of `part`, its rows here and in a mask of the chunk at `position`.
    fn runs(
        &self,
        position: ChunkPos,
        part: CellBox,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<> {
        let (first, stride) =
            (self.index(part.min().y, part.min().z), self.cells.size().z as usize);
        let corner = part.min() - position.origin();
        let (first_local, count) = ((corner.y * 16 + corner.z) as usize, part.size().z as usize);
        (0..part.size().y as usize).map(move |y| {
            let (own, local) = (first + y * stride, first_local + y * 16);
            (own..own + count, local..local + count)
        })
    }

    #[inline]
    fn index(&self, y: i32, z: i32) -> usize {
        ((y - self.cells.min().y) * self.cells.size().z + z - self.cells.min().z) as usize
    }
}
