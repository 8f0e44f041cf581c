//! Sets of the cells of a section and its padding.

use std::hint::select_unpredictable;

use glam::Vec3;

use loam_map::{Aabb, Face, Mask};

/// Cells along each side of a section with one cell of padding.
pub(crate) const PADDED: usize = 34;

/// A cell of the padded section, as X, Y and Z. The section's own cells are 1 to 32.
pub(crate) type PaddedCell = [usize; 3];

/// A [`PaddedCell`] in a list, padded to be written in one go.
pub(crate) type PackedCell = [u8; 4];

/// A set of the padded section's cells: row `y * PADDED + z` holds bit `x`.
pub(crate) struct SectionMask(pub [u64; PADDED * PADDED]);

/// Where one of the 4 x 4 x 4 chunks round a section overlaps the padded section.
#[derive(Clone, Copy)]
pub(crate) struct ChunkOverlap {
    /// The first cell of a row that counts, and where that lands.
    pub from_x: usize,
    pub to_x: usize,
    /// 16 for a chunk in line with the section, and 1 for one beside it.
    pub width: usize,
    from_row: usize,
    to_row: usize,
    height: usize,
    depth: usize,
}

impl ChunkOverlap {
    /// The part of the chunk in `slot`. Slots are counted X fastest, then Z, then Y.
    pub fn of(slot: usize) -> Self {
        // For each of the four along an axis: its first cell, where that lands, and how many.
        const SPANS: [[usize; 3]; 4] = [[15, 0, 1], [0, 1, 16], [0, 17, 16], [0, 33, 1]];
        let [[from_x, to_x, width], [y, to_y, height], [z, to_z, depth]] =
            [SPANS[slot % 4], SPANS[slot / 16], SPANS[slot / 4 % 4]];
        Self {
            from_x,
            to_x,
            width,
            from_row: y * 16 + z,
            to_row: to_y * PADDED + to_z,
            height,
            depth,
        }
    }

    /// As many set bits as the part is wide.
    #[inline]
    pub fn row_mask(self) -> u16 {
        ((1u32 << self.width) - 1) as u16
    }

    /// Gives `visit` each row's index in a [`Mask`] and in [`SectionMask`].
    #[inline(always)]
    pub fn for_each_row(self, mut visit: impl FnMut(usize, usize)) {
        for y in 0..self.height {
            let (from, to) = (self.from_row + y * 16, self.to_row + y * PADDED);
            if self.depth == 1 {
                visit(from, to);
            } else {
                // With a fixed count and one check, the loop can be vectorised.
                assert!(from <= 256 - 16 && to <= PADDED * PADDED - 16);
                for z in 0..16 {
                    visit(from + z, to + z);
                }
            }
        }
    }
}

impl SectionMask {
    pub const EMPTY: Self = Self([0; PADDED * PADDED]);

    #[inline]
    pub fn get(&self, [x, y, z]: PaddedCell) -> bool {
        self.0[y * PADDED + z] >> x & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, row| any | row) == 0
    }

    /// The set's cells, X fastest, then Z, then Y.
    pub fn list(&self) -> Vec<PackedCell> {
        // Most rows are empty and the rest have a bit or two, so nested loops would mispredict
        // at nearly every cell.
        let mut used = [0u16; PADDED * PADDED + 1];
        let mut count = 0;
        for (start, layer) in (0..).step_by(PADDED).zip(self.0.as_chunks::<PADDED>().0) {
            if layer.iter().fold(0, |any, row| any | row) != 0 {
                for (row, &bits) in (start..).zip(layer) {
                    used[count] = row;
                    count += usize::from(bits != 0);
                }
            }
        }
        let mut spots = Vec::with_capacity(count * 4);
        let (mut next, mut bits) = (0, self.0[usize::from(used[0])]);
        while next < count {
            let row = usize::from(used[next]);
            spots.push([
                bits.trailing_zeros() as u8,
                (row / PADDED) as u8,
                (row % PADDED) as u8,
                0,
            ]);
            let (rest, following) = (bits & (bits - 1), self.0[usize::from(used[next + 1])]);
            bits = select_unpredictable(rest == 0, following, rest);
            next += usize::from(rest == 0);
        }
        spots
    }

    /// The smallest box round the set's cells, from the section's origin.
    pub fn bounds(&self) -> Option<Aabb> {
        let (mut ys, mut by_z) = (0u64, [0; PADDED]);
        for (y, layer) in self.0.as_chunks::<PADDED>().0.iter().enumerate() {
            ys |= u64::from(layer.iter().fold(0, |any, row| any | row) != 0) << y;
            by_z.iter_mut().zip(layer).for_each(|(any, row)| *any |= row);
        }
        let xs = by_z.iter().fold(0, |any, row| any | row);
        let zs = by_z.iter().rfold(0u64, |zs, &row| zs << 1 | u64::from(row != 0));
        (xs != 0).then(|| Aabb {
            min: Vec3::from([xs, ys, zs].map(|bits| bits.trailing_zeros() as f32 - 1.0)),
            max: Vec3::from([xs, ys, zs].map(|bits| bits.ilog2() as f32)),
        })
    }

    /// Applies `rule` to each row and the same row of `other`.
    #[inline]
    pub fn combine(&mut self, other: &Self, rule: impl Fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = rule(*own, other));
    }

    /// The cells, which must be the section's own, whose neighbour across `face` is not in `cover`.
    #[inline]
    pub fn uncovered(&self, face: Face, cover: &Self) -> Self {
        const INNER: std::ops::Range<usize> = PADDED + 1..PADDED * (PADDED - 1) - 1;
        let normal = face.normal();
        let start = INNER.start.wrapping_add_signed((normal.y * PADDED as i32 + normal.z) as isize);
        let (left, right) = (u32::from(normal.x < 0), u32::from(normal.x > 0));
        let mut exposed = Self::EMPTY;
        let rows = self.0[INNER].iter().zip(&cover.0[start..]);
        for (exposed, (own, cover)) in exposed.0[INNER].iter_mut().zip(rows) {
            *exposed = own & !(cover << left >> right);
        }
        exposed
    }

    /// The cells that have another of the set right above them.
    pub fn covered_from_above(&self) -> Self {
        let mut covered = Self::EMPTY;
        for (covered, (own, above)) in
            covered.0.iter_mut().zip(self.0.iter().zip(&self.0[PADDED..]))
        {
            *covered = own & above;
        }
        covered
    }

    /// Adds the `part` of a chunk's `mask`.
    pub fn add(&mut self, part: ChunkOverlap, mask: &Mask) {
        part.for_each_row(|in_chunk, padded| {
            self.0[padded] |=
                u64::from(mask.0[in_chunk] >> part.from_x & part.row_mask()) << part.to_x;
        });
    }
}

/// The neighbour of `spot` across `face`.
#[inline]
pub(crate) fn beside(mut spot: PaddedCell, face: Face) -> PaddedCell {
    spot[face.axis()] =
        if face.is_positive() { spot[face.axis()] + 1 } else { spot[face.axis()] - 1 };
    spot
}

/// The two axes that lie in `face`. X comes first where it is one, as rows of bits run along it.
#[inline]
pub(crate) const fn plane_axes(face: Face) -> [usize; 2] {
    [[2, 1], [0, 2], [0, 1]][face.axis()]
}
