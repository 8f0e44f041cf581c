//! How far the shapes of one of the game's bodies or areas reach.

use glam::DVec3;
use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionObject3D, ConcavePolygonShape3D, ConvexPolygonShape3D,
    CylinderShape3D, Shape3D, SphereShape3D,
};
use godot::prelude::*;

use crate::convert::Placement;

/// All that is within `radius` of a box. Unlike a box alone, it is no wider for a ball that has rolled.
#[derive(Clone, Copy)]
pub struct Extent {
    core: Aabb,
    radius: f32,
}

impl Extent {
    /// In the node's own space. `None` if it has no shapes.
    pub fn of(node: &CollisionObject3D) -> Option<Self> {
        let mut all = Vec::new();
        for owner in node.get_shape_owners().as_slice().iter().map(|&owner| owner as u32) {
            let (transform, count) =
                (node.shape_owner_get_transform(owner), node.shape_owner_get_shape_count(owner));
            let shapes = (0..count).filter_map(|index| node.shape_owner_get_shape(owner, index));
            all.extend(shapes.map(|shape| Self::of_shape(shape).transformed(transform)));
        }
        all.into_iter().reduce(|a, b| {
            let radius = a.radius.min(b.radius);
            Self {
                core: a.core.grow(a.radius - radius).merge(b.core.grow(b.radius - radius)),
                radius,
            }
        })
    }

    /// The corners in a world of the box round a node that has this extent and that global `transform`.
    pub fn corners(self, transform: Transform3D, placement: &Placement) -> Option<[DVec3; 2]> {
        let radius = placement.local_vector(transform.basis * Vector3::UP * self.radius).length();
        let [min, max] = placement.local_box(transform, self.core)?;
        radius.is_finite().then_some([min - radius, max + radius])
    }

    fn of_shape(shape: Gd<Shape3D>) -> Self {
        let rounded = |size: Vector3, radius| Self { core: Aabb::new(-size / 2.0, size), radius };
        let of_points = |points: PackedVector3Array| {
            let boxes = points.as_slice().iter().map(|&point| Aabb::new(point, Vector3::ZERO));
            Self { core: boxes.reduce(Aabb::merge).unwrap_or_default(), radius: 0.0 }
        };
        match_class! { shape,
            it @ BoxShape3D => rounded(it.get_size(), 0.0),
            it @ SphereShape3D => rounded(Vector3::ZERO, it.get_radius()),
            it @ CapsuleShape3D => rounded(Vector3::UP * it.get_mid_height(), it.get_radius()),
            it @ CylinderShape3D => {
                let width = 2.0 * it.get_radius();
                rounded(Vector3::new(width, it.get_height(), width), 0.0)
            },
            it @ ConvexPolygonShape3D => of_points(it.get_points()),
            it @ ConcavePolygonShape3D => of_points(it.get_faces()),
            _ => rounded(Vector3::ONE, 0.0),
        }
    }

    fn transformed(self, transform: Transform3D) -> Self {
        Self { core: transform * self.core, radius: self.radius * transform.basis.col_b().length() }
    }
}
