//! One bit for each cell of a chunk.

use std::ops::{BitAndAssign, BitOrAssign, BitXorAssign, Not};

use crate::{Cell, CellBox, ChunkPos, Face, LocalCell};

/// A set of a chunk's cells: row `y * 16 + z` holds bit `x`.
///
/// Loops over its rows compile to vector instructions, so a whole-chunk question costs about as
/// much as reading a few dozen cells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(align(16))]
pub struct Mask(pub [u16; 256]);

impl Mask {
    /// No cell.
    pub const EMPTY: Self = Self([0; 256]);
    /// Every cell.
    pub const FULL: Self = Self([u16::MAX; 256]);

    /// The cells of the chunk at `chunk` that are within `cells`.
    pub fn of_box(chunk: ChunkPos, cells: CellBox) -> Self {
        let mut mask = Self::EMPTY;
        if let Some(inside) = cells.intersection(chunk.cells()) {
            let (min, max) = (inside.min() - chunk.origin(), inside.max() - chunk.origin());
            for y in min.y..=max.y {
                mask.0[(y * 16 + min.z) as usize..=(y * 16 + max.z) as usize]
                    .fill(Self::span(min.x, max.x));
            }
        }
        mask
    }

    /// A row with the bits `from` to `to` set, as far as they are within 0 to 15.
    #[inline]
    pub fn span(from: i32, to: i32) -> u16 {
        let below = |bit: i32| (1u32 << bit.clamp(0, 16)) - 1;
        (below(to + 1) & !below(from)) as u16
    }

    /// Whether `cell` is in the set.
    #[inline]
    pub fn get(&self, cell: LocalCell) -> bool {
        self.0[cell.row()] >> cell.x() & 1 != 0
    }

    /// Adds or removes `cell`.
    #[inline]
    pub fn set(&mut self, cell: LocalCell, is_in: bool) {
        let row = &mut self.0[cell.row()];
        *row = *row & !(1 << cell.x()) | u16::from(is_in) << cell.x();
    }

    /// Whether the set has no cell.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, row| any | row) == 0
    }

    /// Whether the set has every cell.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.0.iter().fold(u16::MAX, |all, row| all & row) == u16::MAX
    }

    /// Takes away the cells of `other`.
    #[inline]
    pub fn remove(&mut self, other: &Self) {
        self.combine(other, |own, other| own & !other);
    }

    /// The cells whose neighbour towards `face` is in the set, or in `beyond`, the next chunk's set
    /// that way.
    pub fn beside(&self, face: Face, beyond: &Self) -> Self {
        let (own, beyond) = (&self.0, &beyond.0);
        Self(match face {
            Face::Left => std::array::from_fn(|row| own[row] << 1 | beyond[row] >> 15),
            Face::Right => std::array::from_fn(|row| own[row] >> 1 | beyond[row] << 15),
            Face::Bottom => {
                std::array::from_fn(|row| if row < 16 { beyond[row + 240] } else { own[row - 16] })
            }
            Face::Top => {
                std::array::from_fn(
                    |row| if row >= 240 { beyond[row - 240] } else { own[row + 16] },
                )
            }
            Face::Front => {
                std::array::from_fn(
                    |row| if row % 16 == 0 { beyond[row + 15] } else { own[row - 1] },
                )
            }
            Face::Back => {
                std::array::from_fn(
                    |row| if row % 16 == 15 { beyond[row - 15] } else { own[row + 1] },
                )
            }
        })
    }

    /// The set's cells, X fastest, then Z, then Y.
    pub fn cells(&self) -> impl Iterator<Item = LocalCell> {
        (0..64).flat_map(|word| {
            let cell = move |bit| LocalCell::new(bit, word >> 2, word << 2 | bit >> 4);
            ones(self.word(word)).map(cell)
        })
    }

    /// Four rows in one, from row `4 * index` in the lowest bits.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.0.as_chunks::<4>().0[index].iter().rfold(0, |word, &row| word << 16 | u64::from(row))
    }

    /// The set's cells in the world, taking it as part of the chunk at `chunk`.
    pub fn cells_in(&self, chunk: ChunkPos) -> impl Iterator<Item = Cell> {
        self.cells().map(move |cell| chunk.origin() + cell.offset())
    }

    /// The smallest box round the set's cells, if it has any, as part of the chunk at `chunk`.
    pub fn bounds(&self, chunk: ChunkPos) -> Option<CellBox> {
        let (mut ys, mut by_z) = (0u16, [0u16; 16]);
        for (y, layer) in self.0.as_chunks::<16>().0.iter().enumerate() {
            ys |= u16::from(*layer != [0; 16]) << y;
            by_z.iter_mut().zip(layer).for_each(|(any, row)| *any |= row);
        }
        let xs = by_z.iter().fold(0, |any, row| any | row);
        let zs = by_z.iter().rfold(0, |zs, &row| zs << 1 | u16::from(row != 0));
        let lowest = [xs, ys, zs].map(|bits| bits.trailing_zeros() as i32);
        let highest = [xs, ys, zs].map(|bits| 15 - bits.leading_zeros() as i32);
        (xs != 0).then(|| CellBox::new(lowest.into(), highest.into()).shifted(chunk.origin()))
    }

    #[inline]
    fn combine(&mut self, other: &Self, rule: impl Fn(u16, u16) -> u16) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = rule(*own, other);
        }
    }
}

impl BitAndAssign<&Self> for Mask {
    #[inline]
    fn bitand_assign(&mut self, other: &Self) {
        self.combine(other, |own, other| own & other);
    }
}

impl BitOrAssign<&Self> for Mask {
    #[inline]
    fn bitor_assign(&mut self, other: &Self) {
        self.combine(other, |own, other| own | other);
    }
}

impl BitXorAssign<&Self> for Mask {
    #[inline]
    fn bitxor_assign(&mut self, other: &Self) {
        self.combine(other, |own, other| own ^ other);
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline]
    fn not(mut self) -> Self {
        self.0.iter_mut().for_each(|row| *row = !*row);
        self
    }
}

/// The positions of the set bits, lowest first.
#[inline]
pub fn ones(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut rest = bits.into();
    std::iter::from_fn(move || {
        let lowest = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
        Some(lowest)
    })
}
