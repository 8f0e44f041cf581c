//! Boxes with fractional corners, for block shapes and bodies.

use glam::Vec3;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Orientation;

/// An axis-aligned box, relative to a cell that its user knows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aabb {
    /// The lowest corner.
    #[serde(deserialize_with = "finite")]
    pub min: Vec3,
    /// The highest corner.
    #[serde(deserialize_with = "finite")]
    pub max: Vec3,
}

impl Aabb {
    /// The box of a whole cell.
    pub const CELL: Self = Self { min: Vec3::ZERO, max: Vec3::ONE };

    /// The box between two corners, which may come in either order.
    pub fn new(from: Vec3, to: Vec3) -> Self {
        Self { min: from.min(to), max: from.max(to) }
    }

    /// The middle of the box.
    pub fn center(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// The box moved by `by`.
    pub fn shifted(self, by: Vec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// The box made larger by `margin` on every side, or smaller if that is negative.
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The smallest box that holds this box and `other`.
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box turned about the centre of the unit cell.
    #[inline]
    pub fn turned(self, orientation: Orientation) -> Self {
        if orientation == Orientation::UPRIGHT {
            return self;
        }
        Self::new(orientation.turn_point(self.min), orientation.turn_point(self.max))
    }

    /// What the two boxes share, if that has some volume.
    pub fn intersection(self, other: Self) -> Option<Self> {
        self.overlaps(other)
            .then(|| Self { min: self.min.max(other.min), max: self.max.min(other.max) })
    }

    /// The box's volume.
    pub fn volume(self) -> f32 {
        (self.max - self.min).element_product()
    }

    /// Whether the two boxes share some volume. Touching is not enough.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }
}

/// Reads a corner, and refuses one that is not finite. A number too large for an `f32` reads as
/// infinity, which JSON would save as an unreadable null.
fn finite<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec3, D::Error> {
    let corner = Some(Vec3::deserialize(deserializer)?).filter(|corner| corner.is_finite());
    corner.ok_or_else(|| D::Error::custom("a corner of a box is not finite"))
}
