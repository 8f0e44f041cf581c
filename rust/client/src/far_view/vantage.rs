//! The places that a tile is meshed to be seen from. From any other, more of it has to be drawn.

use glam::IVec3;
use loam_map::{Cell, CellBox, TilePos};

/// Finer tiles are near enough to be seen from above, and would be meshed again too often.
const MIN_DEPTH: u8 = 2;

/// A box round `eye`, the larger the further off `tile` is.
pub(super) fn vantage(tile: TilePos, eye: Cell) -> Option<CellBox> {
    around(tile, eye, 1.0).filter(|_| tile.depth >= MIN_DEPTH)
}

/// Whether `eye` is about to leave the `vantage` of `tile`, or is so far below it that a new one would hide more.
pub(super) fn is_outgrown(vantage: CellBox, tile: TilePos, eye: Cell) -> bool {
    let is_inside = |margin: CellBox| margin.hull(vantage) == vantage;
    !around(tile, eye, 0.25).is_some_and(is_inside)
        || around(tile, eye, 3.0).is_some_and(|wide| wide.max().y < vantage.max().y)
}

fn around(tile: TilePos, eye: Cell, scale: f32) -> Option<CellBox> {
    let radius = tile.distances(eye).0 * scale / 6.0;
    let reach = IVec3::new(radius as i32, radius as i32 / 8, radius as i32);
    (tile.distances(eye).0 <= TilePos::MAX_DISTANCE as f32)
        .then(|| CellBox::new((eye - reach).with_y(i32::MIN / 2), eye + reach))
}
