//! The tree of squares that the world is cut into for the far view.

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::Tile;
use crate::{Cell, CellBox, WorldBounds};

/// Which tile: a square of the world, from its top to its bottom. Each has four children of the
/// depth below, and those of depth 1 are made from chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TilePos {
    /// The tile's coarseness: each pillar stands for 2 to the power of this many cells a side.
    pub depth: u8,
    /// Tiles of this depth east of the origin.
    pub x: i32,
    /// Tiles of this depth south of the origin.
    pub z: i32,
}

impl TilePos {
    /// The depth of the coarsest tiles, which are 2,048 cells wide.
    pub const MAX_DEPTH: u8 = 6;
    /// The furthest that tiles are shown, in cells.
    pub const MAX_DISTANCE: u32 = 16_384;

    /// The tile of `depth` over `cell`.
    pub fn of(cell: Cell, depth: u8) -> Self {
        let shift = u32::from(depth) + Tile::SIDE.ilog2();
        Self { depth, x: cell.x >> shift, z: cell.z >> shift }
    }

    /// The tile of each depth over `cell`, the finest first.
    pub fn over(cell: Cell) -> impl Iterator<Item = Self> {
        (1..=Self::MAX_DEPTH).map(move |depth| Self::of(cell, depth))
    }

    /// The tiles of `depth` that are over any of `cells` and in the world.
    pub fn covering(cells: CellBox, depth: u8) -> impl Iterator<Item = Self> {
        let [first, last] = [cells.min(), cells.max()].map(|cell| Self::of(cell, depth));
        let row = move |z| (first.x..=last.x).map(move |x| Self { depth, x, z });
        (first.z..=last.z).flat_map(row).filter(|tile| tile.is_valid())
    }

    /// Whether the tile is in the world. Check this before using a position from a peer.
    pub fn is_valid(self) -> bool {
        (1..=Self::MAX_DEPTH).contains(&self.depth) && {
            let reach = WorldBounds::REACH / self.width();
            (-reach..reach).contains(&self.x) && (-reach..reach).contains(&self.z)
        }
    }

    /// Cells along the side of one of the tile's pillars.
    pub fn step(self) -> i32 {
        1 << self.depth
    }

    /// Cells along the tile's side.
    pub fn width(self) -> i32 {
        self.step() * Tile::SIDE as i32
    }

    /// The north-west cell of the tile's pillar at `x` and `z`, at a Y of 0.
    pub fn corner(self, x: usize, z: usize) -> Cell {
        Cell::new(self.x, 0, self.z) * self.width() + Cell::new(x as i32, 0, z as i32) * self.step()
    }

    /// The tile's cells, from the lowest that any world has to the highest.
    pub fn cells(self) -> CellBox {
        let last = self.corner(Tile::SIDE, Tile::SIDE) - 1;
        CellBox::new(self.corner(0, 0).with_y(-WorldBounds::MAX_Y), last.with_y(WorldBounds::MAX_Y))
    }

    /// The tile's quarters: north-west, north-east, south-west and south-east.
    pub fn children(self) -> [Self; 4] {
        let depth = self.depth - 1;
        [0, 1, 2, 3].map(|at| Self { depth, x: self.x * 2 + (at & 1), z: self.z * 2 + (at >> 1) })
    }

    /// Whether one of the two tiles is, or is part of, the other.
    pub fn overlaps(self, other: Self) -> bool {
        let depth = self.depth.max(other.depth);
        let above = |tile: Self| IVec2::new(tile.x, tile.z) >> (depth - tile.depth);
        above(self) == above(other)
    }

    /// How far the tile's nearest cell and its furthest are from `cell`, leaving height aside.
    pub fn distances(self, cell: Cell) -> (f32, f32) {
        let [from, to] = [self.cells().min(), self.cells().max()]
            .map(|corner| (corner.as_i64vec3() - cell.as_i64vec3()).as_vec3().with_y(0.0));
        (from.max(-to).max(Default::default()).length(), from.abs().max(to.abs()).length())
    }
}
