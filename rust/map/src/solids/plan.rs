//! One level of a chunk and the cells round it, as seen from above.

use std::array;

use glam::IVec2;

use crate::{CHUNK_SIZE, ones};

/// How far a plan reaches outside its chunk.
pub const MARGIN: i32 = 4;
const SIDE: usize = (CHUNK_SIZE + 2 * MARGIN) as usize;

/// A set of cells. Row `z + MARGIN` holds bit `x + MARGIN`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Plan([u32; SIDE]);

/// The cells from `min` up to but not including `max`, by X and Z in the chunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rectangle {
    pub min: IVec2,
    pub max: IVec2,
}

impl Rectangle {
    pub const CHUNK: Self = Self { min: IVec2::ZERO, max: IVec2::splat(CHUNK_SIZE) };

    pub const PLAN: Self =
        Self { min: IVec2::splat(-MARGIN), max: IVec2::splat(CHUNK_SIZE + MARGIN) };

    pub fn of(cell: IVec2) -> Self {
        Self { min: cell, max: cell + 1 }
    }

    pub fn contains(self, cell: IVec2) -> bool {
        cell.cmpge(self.min).all() && cell.cmplt(self.max).all()
    }

    /// The corners, clockwise as seen from above.
    pub fn corners(self) -> [IVec2; 4] {
        let Self { min, max } = self;
        [min, IVec2::new(max.x, min.y), max, IVec2::new(min.x, max.y)]
    }
}

impl Plan {
    /// `rows` gives the bits of row `z`, counted from the chunk's own, in the chunk before, the chunk
    /// itself and the chunk after.
    pub fn from_rows(rows: impl Fn(i32) -> [u16; 3]) -> Self {
        Self(array::from_fn(|row| {
            let all =
                rows(row as i32 - MARGIN).into_iter().rfold(0, |all, it| all << 16 | u64::from(it));
            (all >> (CHUNK_SIZE - MARGIN)) as u32 & ((1 << SIDE) - 1)
        }))
    }

    pub fn of(cells: Rectangle) -> Self {
        let [min, max] = [cells.min + MARGIN, cells.max + MARGIN];
        let mut plan = Self::default();
        plan.0[min.y as usize..max.y as usize].fill((1 << max.x) - (1 << min.x));
        plan
    }

    pub fn contains(&self, cell: IVec2) -> bool {
        let at = cell + MARGIN;
        self.0[at.y as usize] >> at.x & 1 != 0
    }

    pub fn meets(&self, cells: Rectangle) -> bool {
        self.without(&Self::of(cells)) != *self
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn with(&self, other: &Self) -> Self {
        self.combined(other, |own, other| own | other)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combined(other, |own, other| own & !other)
    }

    /// Splits the set along the chunk's border, and along both lines from each inner corner. So two
    /// rectangles that touch share a whole side or a corner.
    pub fn rectangles(&self) -> Vec<Rectangle> {
        let (joined_x, joined_z) = (self.joins(), self.transposed().joins().transposed());
        let mut found = Vec::new();
        for (z, row) in self.0.iter().enumerate() {
            for x in ones(row & !joined_x.0[z] & !joined_z.0[z]) {
                let width = 1 + (joined_x.0[z] >> (x + 1)).trailing_ones() as i32;
                let depth =
                    1 + joined_z.0[z + 1..].iter().take_while(|&it| it >> x & 1 != 0).count();
                let min = IVec2::new(x as i32, z as i32) - MARGIN;
                found.push(Rectangle { min, max: min + IVec2::new(width, depth as i32) });
            }
        }
        found
    }

    /// The cells that are in one rectangle with the cell before them in their row.
    fn joins(&self) -> Self {
        const BORDERS: u32 = 1 << MARGIN | 1 << (MARGIN + CHUNK_SIZE);
        let mut joins = self.0.map(|row| row & row << 1 & !BORDERS);
        let cut = |joins: &mut [u32; SIDE], row: usize, last: usize| {
            // An edge of the set, or a cut, goes on into the next row.
            joins[row] &= !((self.0[last] | self.0[last] << 1) & !joins[last]);
        };
        (1..SIDE).for_each(|row| cut(&mut joins, row, row - 1));
        (1..SIDE).rev().for_each(|row| cut(&mut joins, row - 1, row));
        Self(joins)
    }

    fn transposed(&self) -> Self {
        Self(array::from_fn(|x| self.0.iter().rfold(0, |column, row| column << 1 | row >> x & 1)))
    }

    fn combined(&self, other: &Self, rule: impl Fn(u32, u32) -> u32) -> Self {
        Self(array::from_fn(|row| rule(self.0[row], other.0[row])))
    }
}
