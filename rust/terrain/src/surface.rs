//! A column's ground as seen from above.

use std::array;

use loam_map::{CHUNK_SIZE, LocalCell, Mask, WorldBounds, ones};

use crate::footprint::{ColumnHeights, Footprint};

/// The top of the ground at each site of a column.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    /// The lowest Y above the ground, by Z and then X.
    pub(crate) heights: [i32; 256],
    /// The sites that are under a fluid, or have no ground.
    pub(crate) unfit: Footprint,
}

/// Finds a [`Surface`], a chunk at a time from the top down.
pub struct SurfaceFinder {
    surface: Surface,
    /// The sites that have had no ground so far.
    open: Footprint,
    /// Those of them whose last cell was a fluid.
    wet: Footprint,
    bounds: WorldBounds,
}

impl Surface {
    /// How many a generator keeps, which is about 2 MB.
    pub(crate) const KEPT: usize = 2048;

    /// A surface of these `heights`, which is wet below `sea_level`.
    pub(crate) fn new(heights: impl Fn(usize) -> i32, sea_level: i32, bounds: WorldBounds) -> Self {
        let (floor, roof) = (bounds.cells().min().y, bounds.cells().max().y + 1);
        let heights: [i32; 256] = array::from_fn(|site| heights(site).clamp(floor, roof));
        Self { unfit: Footprint::from_fn(|site| heights[site] < sea_level.max(floor + 1)), heights }
    }

    /// The lowest Y above the ground that is over or under `cell`.
    pub fn height(&self, cell: LocalCell) -> i32 {
        self.heights[cell.site()]
    }

    /// The height, if there is dry ground to build on.
    pub(crate) fn dry_height(&self, cell: LocalCell) -> Option<i32> {
        (self.unfit.0[cell.row() % 16] >> cell.x() & 1 == 0).then(|| self.height(cell))
    }

    pub(crate) fn column_heights(&self) -> ColumnHeights {
        ColumnHeights::from_fn(|x, z| self.heights[z * 16 + x])
    }
}

impl SurfaceFinder {
    pub fn new(bounds: WorldBounds) -> Self {
        let surface = Surface { heights: [bounds.cells().min().y; 256], unfit: Footprint::ALL };
        Self { surface, open: Footprint::ALL, wet: Footprint::default(), bounds }
    }

    pub fn is_done(&self) -> bool {
        self.open == Footprint::default()
    }

    /// Takes in the next chunk down. Its levels are `rise` cells high, and the lowest begins at `floor`.
    pub fn add(&mut self, floor: i32, rise: i32, ground: &Mask, fluid: &Mask) {
        let world = self.bounds.cells();
        for level in (0..CHUNK_SIZE).rev() {
            let bottom = floor + level * rise;
            for z in (0..16).filter(|_| bottom + rise > world.min().y && bottom <= world.max().y) {
                let row = level as usize * 16 + z;
                let found = ground.0[row] & self.open.0[z];
                ones(found).for_each(|x| self.surface.heights[z * 16 + x] = bottom + rise);
                self.surface.unfit.0[z] &= !found | self.wet.0[z];
                self.open.0[z] &= !found;
                self.wet.0[z] = fluid.0[row];
            }
        }
    }

    pub fn finish(self) -> Surface {
        self.surface
    }
}
