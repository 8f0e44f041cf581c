//! Which sides of a chunk can be seen from which.

use loam_map::{BlockTable, Chunk, Face, Mask, ones};

/// For each side of a chunk, the sides that open space connects it to, a bit for each [`Face`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passages([u8; 6]);

pub(crate) const ALL_SIDES: u8 = 0b11_1111;

impl Passages {
    /// Every side connects to every other. It is also the safe guess for an unknown chunk.
    pub const OPEN: Self = Self([ALL_SIDES; 6]);

    /// The passages through `chunk`.
    pub fn of(chunk: &Chunk, table: &BlockTable) -> Self {
        let mut open = chunk.mask_where(|block| !table[block].is_opaque_cube());
        if open.is_full() {
            return Self::OPEN;
        }
        let mut passages = [0; 6];
        let mut stack = Vec::new();
        for row in 0..open.0.len() {
            while open.0[row] != 0 {
                stack.push((row, 1 << open.0[row].trailing_zeros()));
                let sides = take_hollow(&mut open, &mut stack);
                ones(sides).for_each(|side| passages[side] |= sides);
            }
        }
        Self(passages)
    }

    /// The sides that can be seen from `side`.
    #[inline]
    pub(crate) fn from(self, side: Face) -> u8 {
        self.0[side as usize]
    }
}

/// Removes the open space connected to the cells on `stack`, a run at a time, and returns the
/// sides that it touches.
fn take_hollow(Mask(open): &mut Mask, stack: &mut Vec<(usize, u16)>) -> u8 {
    let (mut xs, mut ys, mut zs) = (0u16, 0u16, 0u16);
    while let Some((row, seeds)) = stack.pop() {
        let runs = runs_holding(seeds, open[row]);
        if runs == 0 {
            continue;
        }
        open[row] &= !runs;
        let (y, z) = (row / 16, row % 16);
        (xs, ys, zs) = (xs | runs, ys | 1 << y, zs | 1 << z);
        for (has_next, step) in [(y > 0, -16), (y < 15, 16), (z > 0, -1), (z < 15, 1)] {
            let next = row.wrapping_add_signed(step);
            if has_next && open[next] & runs != 0 {
                stack.push((next, runs));
            }
        }
    }
    [xs, ys, zs].into_iter().rfold(0, |sides, used| sides << 2 | (used >> 15 << 1 | used & 1) as u8)
}

/// The whole runs of `open` that hold any of `seeds`.
#[inline]
fn runs_holding(seeds: u16, open: u16) -> u16 {
    let (mut up, mut down) = (seeds & open, seeds & open);
    let (mut open_up, mut open_down) = (open, open);
    for shift in [1, 2, 4, 8] {
        up |= open_up & up << shift;
        open_up &= open_up << shift;
        down |= open_down & down >> shift;
        open_down &= open_down >> shift;
    }
    up | down
}
