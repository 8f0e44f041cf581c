//! A bit for each cell of a chunk, and for those round it.

use glam::IVec3;

use crate::{CellBox, ChunkPos, Mask};

const SIDE: usize = 32;

/// Some cells within [`Self::MARGIN`] of a chunk: row `[y][z]` holds bit `x`, each counted from that
/// far before the chunk.
#[derive(Clone, PartialEq, Eq)]
pub struct Surroundings(pub [[u32; SIDE]; SIDE]);

impl Surroundings {
    /// How many cells the set reaches beyond its chunk.
    pub const MARGIN: usize = 8;

    /// The cells in and round the chunk at `position`. `cells_of` is asked about that chunk and its
    /// 26 neighbours.
    pub fn gather(position: ChunkPos, mut cells_of: impl FnMut(ChunkPos) -> Mask) -> Self {
        let mut rows = [[0; SIDE]; SIDE];
        for step in CellBox::of(IVec3::ZERO).grown(1).cells() {
            let (cells, corner) =
                (cells_of(ChunkPos(position.0 + step)), step * 16 + Self::MARGIN as i32);
            if cells.is_empty() {
                continue;
            }
            // Along each axis: which of its own cells are within reach, and where the first goes.
            let within = |from: i32| {
                (
                    (-from).max(0) as usize..(SIDE as i32 - from).min(16) as usize,
                    from.max(0) as usize,
                )
            };
            let ((own_ys, y), (own_zs, z)) = (within(corner.y), within(corner.z));
            let (left, right) = (corner.x.max(0), (-corner.x).max(0));
            for (rows, own) in rows[y..].iter_mut().zip(&cells.0.as_chunks::<16>().0[own_ys]) {
                for (row, &own) in rows[z..].iter_mut().zip(&own[own_zs.clone()]) {
                    *row |= u32::from(own) << left >> right;
                }
            }
        }
        Self(rows)
    }

    /// Adds the cells of `allowed` that touch one in the set, if only by a corner.
    pub fn spread_within(&mut self, allowed: &Self) {
        // With an empty level at each end, and an empty row too, the loops have no special cases.
        let mut across = [[0; SIDE]; SIDE + 2];
        for (across, rows) in across[1..].iter_mut().zip(&self.0) {
            let mut wide = [0; SIDE + 2];
            wide[1..]
                .iter_mut()
                .zip(rows)
                .for_each(|(wide, row)| *wide = row | row << 1 | row >> 1);
            *across = std::array::from_fn(|z| wide[z] | wide[z + 1] | wide[z + 2]);
        }
        for ((rows, allowed), near) in self.0.iter_mut().zip(&allowed.0).zip(across.windows(3)) {
            for z in 0..SIDE {
                rows[z] |= (near[0][z] | near[1][z] | near[2][z]) & allowed[z];
            }
        }
    }

    /// The set's cells that are in the chunk itself.
    pub fn middle(&self) -> Mask {
        let row = |row: usize| self.0[(row >> 4) + Self::MARGIN][(row & 15) + Self::MARGIN];
        Mask(std::array::from_fn(|index| (row(index) >> Self::MARGIN) as u16))
    }
}
