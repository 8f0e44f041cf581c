//! Smooth floors for Godot Physics, which catches on the edge of any shape that a body has sunk into.
//!
//! Each rigid body on a level floor gets a thin box that goes with it, raised by as much as bodies sink.
//! The body then glides just clear of the terrain's own boxes.

use std::cell::LazyCell;

use glam::Vec3;
use godot::classes::PhysicsServer3D;
use godot::classes::physics_server_3d::SpaceParameter;
use godot::prelude::*;
use loam_map::{Aabb, Cell, ColumnPos, Map, level_floor};
use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::Shape;
use super::static_body::{BodySettings, StaticBody};
use super::visitors::Visitor;
use crate::convert::ToEngine;

/// How far a resting body is kept above the terrain. It shivers by about half of this.
const CLEARANCE: f32 = 0.007;
const THICKNESS: f32 = 1.0 / 16.0;
/// A carpet reaches this far round its body, and stays put until that has moved by half as much.
const MARGIN: f32 = 0.02;
/// A carpet is made anew this far from where it began, so that its place stays exact.
const MAX_TRAVEL_CELLS: i32 = 1024;

#[derive(Default)]
pub struct Carpets(FxHashMap<InstanceId, Carpet>);

struct Carpet {
    // Declared first so that it is dropped first: it refers to the shape.
    body: StaticBody,
    shape: Shape,
    floor: Option<Aabb>,
    /// The other bodies nearby, which pass through it since they would catch on its edge.
    strangers: FxHashSet<Rid>,
}

impl Carpets {
    pub fn configure(&mut self, settings: BodySettings) {
        self.0.values_mut().for_each(|carpet| carpet.body.configure(settings));
    }

    pub fn follow(&mut self, map: &Map, bodies: &[&Visitor], settings: BodySettings) {
        let mut before = std::mem::take(&mut self.0);
        let lift = LazyCell::new(|| {
            let sinking = SpaceParameter::CONTACT_MAX_ALLOWED_PENETRATION;
            let lift =
                PhysicsServer3D::singleton().space_get_param(settings.space, sinking) + CLEARANCE;
            settings.placement.local_vector(Vector3::UP * lift).length() as f32
        });
        let mut by_column: FxHashMap<ColumnPos, Vec<&Visitor>> = FxHashMap::default();
        for &body in bodies {
            body.next.columns().for_each(|column| by_column.entry(column).or_default().push(body));
        }
        for body in bodies {
            let (id, cell) = (body.id, body.next.min());
            let is_near =
                |it: &Carpet| (it.body.origin - cell).abs().max_element() < MAX_TRAVEL_CELLS;
            let mut carpet = before.remove(&id).filter(is_near);
            // A new carpet would wake a body that sleeps.
            if carpet.is_some() || body.falling().is_some() {
                let origin = carpet.as_ref().map_or(cell, |it| it.body.origin);
                carpet = level_floor(map, origin, body.bounds(origin).grown(MARGIN)).map(|floor| {
                    let mut carpet = carpet.unwrap_or_else(|| Carpet::new(origin));
                    carpet.lay(floor, *lift);
                    carpet.body.configure(settings);
                    carpet
                });
            }
            if let Some(mut carpet) = carpet {
                let near = body.next.columns().flat_map(|column| &by_column[&column]);
                let near = near.filter(|it| it.id != id && it.next.overlaps(body.next));
                carpet.let_through(near.map(|it| it.rid).collect());
                self.0.insert(id, carpet);
            }
        }
    }
}

impl Carpet {
    fn new(origin: Cell) -> Self {
        let (body, shape) = (StaticBody::new(origin), Shape::new_box(Vec3::ONE));
        PhysicsServer3D::singleton().body_add_shape(body.rid, shape.0);
        Self { body, shape, floor: None, strangers: FxHashSet::default() }
    }

    fn let_through(&mut self, strangers: FxHashSet<Rid>) {
        let mut server = PhysicsServer3D::singleton();
        for &gone in self.strangers.difference(&strangers) {
            server.body_remove_collision_exception(self.body.rid, gone);
        }
        for &new in strangers.difference(&self.strangers) {
            server.body_add_collision_exception(self.body.rid, new);
        }
        self.strangers = strangers;
    }

    fn lay(&mut self, floor: Aabb, lift: f32) {
        let is_close = |a: Vec3, b| a.abs_diff_eq(b, MARGIN / 2.0);
        if self.floor.is_some_and(|it| is_close(it.min, floor.min) && is_close(it.max, floor.max)) {
            return;
        }
        self.floor = Some(floor);
        self.shape.set_size((floor.max - floor.min).with_y(THICKNESS));
        let center = floor.center() + Vec3::Y * (lift - THICKNESS / 2.0);
        let transform = Transform3D::IDENTITY.translated(center.to_engine());
        PhysicsServer3D::singleton().body_set_shape_transform(self.body.rid, 0, transform);
    }
}
