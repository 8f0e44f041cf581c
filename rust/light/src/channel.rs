//! The levels of a single kind of light in a chunk.

use std::sync::Arc;

use loam_map::{LocalCell, Mask, ones};

/// The levels of a row of 16 cells, as their four bit planes, lowest first.
pub type LevelRow = [u16; 4];

const DARK_ROW: LevelRow = [0; 4];
const FULL_ROW: LevelRow = [u16::MAX; 4];

/// The levels of a single kind of light in a chunk. Most chunks need no memory for most kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Channel {
    /// 0 everywhere.
    #[default]
    Dark,
    /// 15 everywhere.
    Full,
    /// Levels that are not all 0 or all 15.
    Mixed(Arc<SparseRows>),
}

/// The levels of a chunk, storing only the rows that are neither dark nor full. Most are one or the
/// other: rock, or open sky.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct SparseRows {
    /// Which rows are stored: for each Y, a bit for each Z.
    is_stored: [u16; 16],
    is_full: [u16; 16],
    /// For each Y, how many rows are stored below it.
    starts: [u8; 16],
    rows: Box<[LevelRow]>,
}

impl Channel {
    /// The level at `cell`.
    #[inline]
    pub fn get(&self, cell: LocalCell) -> u8 {
        self.row(cell.row())
            .iter()
            .rfold(0, |level, plane| level << 1 | (plane >> cell.x() & 1) as u8)
    }

    /// The levels in the row that a [`Mask`] has at `index`.
    #[inline]
    pub fn row(&self, index: usize) -> LevelRow {
        let (y, bit) = (index / 16 % 16, 1 << (index % 16));
        match self {
            Self::Mixed(sparse) if sparse.is_stored[y] & bit != 0 => {
                let before = (sparse.is_stored[y] & (bit - 1)).count_ones() as usize;
                sparse.rows[usize::from(sparse.starts[y]) + before]
            }
            Self::Mixed(sparse) if sparse.is_full[y] & bit != 0 => FULL_ROW,
            Self::Full => FULL_ROW,
            Self::Dark | Self::Mixed(_) => DARK_ROW,
        }
    }

    pub(crate) fn from_planes([a, b, c, d]: &[Mask; 4]) -> Self {
        let mut sparse = SparseRows::default();
        let mut count = 0;
        for y in 0..16 {
            let [a, b, c, d] = [a, b, c, d].map(|plane| &plane.0.as_chunks::<16>().0[y]);
            let any: [u16; 16] = std::array::from_fn(|z| a[z] | b[z] | c[z] | d[z]);
            let all: [u16; 16] = std::array::from_fn(|z| a[z] & b[z] & c[z] & d[z]);
            sparse.is_full[y] = rows_equal_to(u16::MAX, all);
            sparse.is_stored[y] = !(rows_equal_to(0, any) | sparse.is_full[y]);
            sparse.starts[y] = count as u8;
            count += sparse.is_stored[y].count_ones() as usize;
        }
        if sparse.is_full == [u16::MAX; 16] {
            return Self::Full;
        }
        if count == 0 && sparse.is_full == [0; 16] {
            return Self::Dark;
        }
        let mut rows = Vec::with_capacity(count);
        for_each_row(sparse.is_stored, |at| rows.push([a.0[at], b.0[at], c.0[at], d.0[at]]));
        Self::Mixed(Arc::new(SparseRows { rows: rows.into(), ..sparse }))
    }

    /// The four bit planes of the levels, lowest first.
    pub(crate) fn to_planes(&self) -> [Mask; 4] {
        let mut planes = if *self == Self::Full { [Mask::FULL; 4] } else { [Mask::EMPTY; 4] };
        if let Self::Mixed(sparse) = self {
            let mut set =
                |at: usize, row: LevelRow| (0..4).for_each(|bit| planes[bit].0[at] = row[bit]);
            for_each_row(sparse.is_full, |at| set(at, FULL_ROW));
            let mut rows = sparse.rows.iter();
            for_each_row(sparse.is_stored, |at| set(at, *rows.next().unwrap_or(&DARK_ROW)));
        }
        planes
    }

    /// The cells whose level differs in `other`.
    pub(crate) fn difference(&self, other: &Self) -> Mask {
        let mut differing = Mask::EMPTY;
        for (own, other) in self.to_planes().iter_mut().zip(&other.to_planes()) {
            *own ^= other;
            differing |= own;
        }
        differing
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Dark | Self::Full => 0,
            Self::Mixed(sparse) => {
                size_of::<(SparseRows, [usize; 2])>() + size_of_val(&*sparse.rows)
            }
        }
    }
}

/// A bit for each of `rows` that equals `value`. The bits come from a table, since shifts by each
/// row's place do not vectorise.
#[inline]
fn rows_equal_to(value: u16, rows: [u16; 16]) -> u16 {
    let bits: [u16; 16] = std::array::from_fn(|z| 1 << z);
    let equal = rows.map(|row| 0u16.wrapping_sub(u16::from(row == value)));
    (0..16).fold(0, |found, z| found | equal[z] & bits[z])
}

#[inline]
fn for_each_row(chosen: [u16; 16], mut visit: impl FnMut(usize)) {
    for (y, zs) in chosen.into_iter().enumerate() {
        ones(zs).for_each(|z| visit(y * 16 + z));
    }
}
