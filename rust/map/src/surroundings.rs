//! One bit for each cell of a chunk, and for those round it.

use glam::IVec3;

use crate::{CellBox, ChunkPos, Mask};

const SIDE: usize = 32;

/// Some cells within [`Self::MARGIN`] of a chunk: row `[y][z]` holds bit `x`, each counted from that
/// far before the chunk.
#[derive(Clone, PartialEq, Eq)]
pub struct Surroundings(pub [[u32; SIDE]; SIDE]);

impl Surroundings {
    /// How far it reaches beyond its chunk.
    pub const MARGIN: usize = 8;

    /// Of the chunk at `position`. `cells_of` is asked about that and its 26 neighbours.
    pub fn gather(position: ChunkPos, mut cells_of: impl FnMut(ChunkPos) -> Mask) -> Self {
        let mut rows = [[0; SIDE]; SIDE];
        for step in CellBox::of(IVec3::ZERO).grown(1).cells() {
            let (cells, corner) =
                (cells_of(ChunkPos(position.0 + step)), step * 16 + Self::MARGIN as i32);
            let within = |from: i32| {
                (from.max(0)..(from + 16).min(SIDE as i32)).map(move |at| (at, at - from))
            };
            for (y, own_y) in within(corner.y) {
                for (z, own_z) in within(corner.z) {
                    let row = u64::from(cells.0[(own_y * 16 + own_z) as usize]);
                    rows[y as usize][z as usize] |= (row << (corner.x + 16) >> 16) as u32;
                }
            }
        }
        Self(rows)
    }

    /// Adds the cells of `allowed` that touch one of its own, if only by a corner.
    pub fn spread_within(&mut self, allowed: &Self) {
        let near = |at: usize| at.saturating_sub(1)..(at + 2).min(SIDE);
        let across = self.0.map(|rows| {
            let rows = rows.map(|row| row | row << 1 | row >> 1);
            std::array::from_fn::<u32, SIDE, _>(|z| {
                rows[near(z)].iter().fold(0, |any, row| any | row)
            })
        });
        for (y, (rows, allowed)) in self.0.iter_mut().zip(&allowed.0).enumerate() {
            for (z, row) in rows.iter_mut().enumerate() {
                *row |= across[near(y)].iter().fold(0, |any, rows| any | rows[z]) & allowed[z];
            }
        }
    }

    /// Those that are in the chunk itself.
    pub fn middle(&self) -> Mask {
        let row = |row: usize| self.0[(row >> 4) + Self::MARGIN][(row & 15) + Self::MARGIN];
        Mask(std::array::from_fn(|index| (row(index) >> Self::MARGIN) as u16))
    }
}
