//! Shapes in the physics server, which all of a world's bodies share.

use std::rc::Rc;

use glam::Vec3;
use godot::classes::PhysicsServer3D;
use godot::prelude::*;
use loam_map::{Aabb, Triangle};
use rustc_hash::FxHashMap;

use crate::convert::ToEngine;

/// Unused shapes are not looked for among fewer than this.
const MIN_SWEPT: usize = 4096;

/// A shape that is freed with its last user.
pub struct Shape(pub Rid);

#[derive(Default)]
pub struct Shapes {
    /// Boxes, by the bits of their size.
    known: FxHashMap<[u32; 3], Rc<Shape>>,
    kept_by_last_sweep: usize,
}

impl Shapes {
    /// The shape of a box, and where to put it.
    pub fn of(&mut self, bounds: Aabb) -> (Rc<Shape>, Transform3D) {
        if self.known.len() > MIN_SWEPT.max(2 * self.kept_by_last_sweep) {
            self.known.retain(|_, shape| Rc::strong_count(shape) > 1);
            self.kept_by_last_sweep = self.known.len();
        }
        let size = bounds.max - bounds.min;
        let shape = self.known.entry(size.to_array().map(f32::to_bits));
        let shape = shape.or_insert_with(|| Rc::new(Shape::new_box(size)));
        (shape.clone(), Transform3D::IDENTITY.translated(bounds.center().to_engine()))
    }
}

impl Shape {
    pub fn new_box(size: Vec3) -> Self {
        let shape = Self(PhysicsServer3D::singleton().box_shape_create());
        shape.set_size(size);
        shape
    }

    pub fn new_mesh() -> Self {
        Self(PhysicsServer3D::singleton().concave_polygon_shape_create())
    }

    pub fn set_size(&self, size: Vec3) {
        // A box may be flat, but a physics shape may not.
        let half = (size / 2.0).max(Vec3::splat(0.005));
        PhysicsServer3D::singleton().shape_set_data(self.0, &half.to_engine().to_variant());
    }

    pub fn set_triangles(&self, triangles: &[Triangle]) {
        let corners =
            PackedVector3Array::from_iter(triangles.as_flattened().iter().map(|it| it.to_engine()));
        let data = vdict! { "faces" => &corners, "backface_collision" => false };
        PhysicsServer3D::singleton().shape_set_data(self.0, &data.to_variant());
    }
}

impl Drop for Shape {
    fn drop(&mut self) {
        PhysicsServer3D::singleton().free_rid(self.0);
    }
}
