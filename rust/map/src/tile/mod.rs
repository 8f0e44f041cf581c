//! The world as it is seen from afar.
//!
//! A [`Tile`] is coarse across and exact in height. So a sea is level from one depth to the next,
//! and a tile's size goes with its surface and not with the world's height.

mod bytes;
mod pillar;
mod position;

use std::sync::Arc;

pub use pillar::{Matter, Pillar, Run};
pub use position::TilePos;

/// 32 x 32 [pillars](Pillar). A clone shares them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Where each pillar begins, by Z and then X, and where the last ends.
    starts: Arc<[u16]>,
    runs: Arc<[Run]>,
}

/// Some of a tile's pillars: row `z` holds bit `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PillarSet([u32; Tile::SIDE]);

impl Tile {
    /// Pillars along each side.
    pub const SIDE: usize = 32;

    /// Builds a tile. `append` adds the runs of the pillar at each X and Z, which are at most
    /// [`Pillar::MAX_RUNS`].
    pub fn from_fn(mut append: impl FnMut(usize, usize, &mut Vec<Run>)) -> Self {
        let (mut starts, mut runs) = (vec![0], Vec::new());
        for (x, z) in Self::places() {
            append(x, z, &mut runs);
            starts.push(runs.len() as u16);
        }
        Self { starts: starts.into(), runs: runs.into() }
    }

    /// The X and Z of each pillar, X fastest.
    pub fn places() -> impl Iterator<Item = (usize, usize)> {
        (0..Self::SIDE * Self::SIDE).map(|index| (index % Self::SIDE, index / Self::SIDE))
    }

    /// The runs of one pillar, the highest first.
    #[inline]
    pub fn pillar(&self, x: usize, z: usize) -> &[Run] {
        let index = z * Self::SIDE + x;
        &self.runs[self.starts[index].into()..self.starts[index + 1].into()]
    }

    /// A copy, but for the pillars that `renew` gives.
    pub fn renewed(&self, mut renew: impl FnMut(usize, usize) -> Option<Pillar>) -> Self {
        Self::from_fn(|x, z, runs| match renew(x, z) {
            Some(pillar) => runs.extend(pillar.runs()),
            None => runs.extend(self.pillar(x, z)),
        })
    }

    /// The lowest Y above everything in the tile, unless it is all air.
    pub fn top(&self) -> Option<i32> {
        self.runs.iter().map(|run| run.top.into()).max()
    }
}

impl PillarSet {
    /// Every pillar.
    pub const ALL: Self = Self([u32::MAX; Tile::SIDE]);

    /// The pillars whose X and Z pass `test`.
    pub fn from_fn(mut test: impl FnMut(usize, usize) -> bool) -> Self {
        let mut row = |z| (0..Tile::SIDE).fold(0, |row, x| row | u32::from(test(x, z)) << x);
        Self(std::array::from_fn(&mut row))
    }

    /// Whether the pillar at `x` and `z` is in the set.
    pub fn has(&self, x: usize, z: usize) -> bool {
        self.0[z] >> x & 1 != 0
    }
}
