//! Sets of a column's sites and heights over them, and how those become masks of cells.

use std::array;

use loam_map::{CHUNK_SIZE, Layers, Mask};

/// A set of a column's sites: row `z` holds bit `x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint(pub [u16; 16]);

impl Footprint {
    pub const ALL: Self = Self([u16::MAX; 16]);

    /// The sites that pass `test`, which is given their numbers by Z and then X.
    pub fn from_fn(test: impl Fn(usize) -> bool) -> Self {
        Self(array::from_fn(|z| (0..16).fold(0, |row, x| row | u16::from(test(z * 16 + x)) << x)))
    }

    /// The `cells` that are over or under the footprint.
    pub fn clip(&self, cells: &Mask) -> Mask {
        let mut clipped = cells.clone();
        for slice in clipped.0.as_chunks_mut::<16>().0 {
            slice.iter_mut().zip(self.0).for_each(|(row, inside)| *row &= inside);
        }
        clipped
    }
}

/// A Y for each site of a column.
pub struct ColumnHeights {
    /// The heights, by Z and then X.
    heights: [[i32; 16]; 16],
    pub lowest: i32,
    pub highest: i32,
}

impl ColumnHeights {
    pub fn from_fn(height: impl Fn(usize, usize) -> i32) -> Self {
        let heights: [[i32; 16]; 16] = array::from_fn(|z| array::from_fn(|x| height(x, z)));
        let all = || heights.as_flattened().iter().copied();
        let (lowest, highest) = (all().fold(i32::MAX, i32::min), all().fold(i32::MIN, i32::max));
        Self { heights, lowest, highest }
    }

    /// The layers that the heights are in.
    pub fn layers(&self) -> Layers {
        let [bottom, top] = [self.lowest, self.highest].map(|y| y.div_euclid(CHUNK_SIZE));
        Layers { bottom, top }
    }

    /// The cells of `layer` that are below the heights, once those are raised by `rise`.
    pub fn below(&self, layer: i32, rise: i32) -> Mask {
        let floor = layer * CHUNK_SIZE - rise;
        if self.highest <= floor {
            return Mask::EMPTY;
        }
        if self.lowest >= floor + CHUNK_SIZE {
            return Mask::FULL;
        }
        // Mark each site's top cell, and let the marks run down a slice at a time.
        let mut cells = Mask::EMPTY;
        for (z, row) in self.heights.iter().enumerate() {
            for (x, &height) in row.iter().enumerate().filter(|&(_, &height)| height > floor) {
                cells.0[(height - floor - 1).min(15) as usize * 16 + z] |= 1 << x;
            }
        }
        let mut above = [0; 16];
        for slice in cells.0.as_chunks_mut::<16>().0.iter_mut().rev() {
            slice.iter_mut().zip(above).for_each(|(row, above)| *row |= above);
            above = *slice;
        }
        cells
    }
}
