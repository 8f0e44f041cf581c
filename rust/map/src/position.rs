//! Points that are as exact far from the origin as near it.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::Cell;

/// A point, as a cell and an offset from that cell's lowest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The cell that the point is in.
    pub cell: Cell,
    /// The point's place within the cell: 0 to 1 on each axis.
    pub offset: Vec3,
}

impl Position {
    /// How far from the origin a position may be: far beyond any world, and well within an `i32`.
    pub const LIMIT: f64 = 1e9;

    /// The position of `point`. `None` if that is not finite, or is past [`Self::LIMIT`].
    #[inline]
    pub fn from_point(point: DVec3) -> Option<Self> {
        let corner = point.floor();
        let is_near = point.abs().cmple(DVec3::splat(Self::LIMIT)).all();
        is_near.then(|| Self { cell: corner.as_ivec3(), offset: (point - corner).as_vec3() })
    }

    /// The position as one vector.
    #[inline]
    pub fn point(self) -> DVec3 {
        self.cell.as_dvec3() + self.offset.as_dvec3()
    }

    /// The point `by` away from this one.
    pub fn shifted(self, by: Vec3) -> Self {
        let offset = self.offset + by;
        let whole = offset.floor();
        Self { cell: self.cell.saturating_add(whole.as_ivec3()), offset: offset - whole }
    }

    /// Whether the position is finite and within the limit. Check this for one from a peer or a
    /// file.
    pub fn is_valid(self) -> bool {
        Self::from_point(self.point()).is_some() && self.offset.abs().max_element() <= 1.0
    }
}
