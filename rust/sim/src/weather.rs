//! Where it rains: showers that drift with the wind.

use loam_map::{Cell, ColumnPos, Map, Random};

/// About how wide a shower is, and how far the wind takes it in a tick.
const SHOWER_CELLS: f64 = 128.0;
const WIND: [f64; 2] = [0.1, 0.04];

/// All that says where it rains, so that a guest can tell too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weather {
    /// The world's seed.
    pub seed: i64,
    /// The tick, with which showers drift.
    pub tick: u64,
    /// The share of the sky that rains.
    pub rain: f32,
}

impl Weather {
    /// Whether rain falls on `cell`, which must be loaded and under the open sky.
    pub fn is_raining_at(&self, cell: Cell, map: &Map) -> bool {
        map.column(ColumnPos::of(cell))
            .is_some_and(|column| cell.y >= column.surface_at(cell).into())
            && self.is_raining_over(ColumnPos::of(cell))
    }

    pub(crate) fn is_raining_over(&self, column: ColumnPos) -> bool {
        let along = |at: i32, wind: f64| {
            let at = (f64::from(at) * 16.0 - self.tick as f64 * wind) / SHOWER_CELLS;
            (at.floor() as i32, (at - at.floor()) as f32)
        };
        let ((x, east), (z, south)) = (along(column.x, WIND[0]), along(column.z, WIND[1]));
        let corner = |x, z| Random::new(self.seed).named("showers").at(x, z).unit();
        let row = |z| corner(x, z) + (corner(x.wrapping_add(1), z) - corner(x, z)) * east;
        let cloud = row(z) + (row(z.wrapping_add(1)) - row(z)) * south;
        // Blending bunches the values round a half. This spreads them out, so that a share is one.
        let even = |share: f32| share * share * (3.0 - 2.0 * share);
        self.rain >= 1.0 || 0.85 * even(cloud) + 0.15 * even(even(cloud)) < self.rain
    }
}
