//! The static body of a few chunks above one another.
//!
//! Godot tells what a body or an area touches by the index of the shape. If all of those change at once, it
//! signals that the terrain has left and come back. So a stack is changed in place, and stays in its space.

use std::rc::Rc;

use glam::IVec3;
use godot::classes::PhysicsServer3D;
use godot::obj::Singleton;
use loam_map::{Aabb, CHUNK_SIZE, Cell, CellBox, Triangle};
use rustc_hash::FxHashMap;

use super::shapes::{Shape, Shapes};
use super::static_body::StaticBody;
use super::visitors::TOUCH;

/// Jolt allows 10,240 bodies, which is too few for one a chunk, and indexes a whole body again for each
/// shape that changes.
const SIZE: IVec3 = IVec3::new(CHUNK_SIZE, 4 * CHUNK_SIZE, CHUNK_SIZE);

/// The position of a stack, counted in stacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StackPos(IVec3);

pub struct StackBody {
    // Declared first so that it is dropped first: it refers to the shapes.
    pub body: StaticBody,
    /// The mesh of the floors, if they have one. It is the body's first shape, as in every stack.
    floors: Option<(Shape, Vec<Triangle>)>,
    /// The rest of the body's shapes, in their order.
    slots: Vec<Slot>,
}

struct Slot {
    /// `None` while the shape is disabled.
    bounds: Option<Aabb>,
    shape: Rc<Shape>,
}

impl StackPos {
    pub fn covering(cells: CellBox) -> impl Iterator<Item = Self> {
        CellBox::new(cells.min().div_euclid(SIZE), cells.max().div_euclid(SIZE)).cells().map(Self)
    }

    pub fn origin(self) -> Cell {
        self.0 * SIZE
    }

    pub fn cells(self) -> CellBox {
        CellBox::new(self.origin(), self.origin() + SIZE - 1)
    }
}

impl StackBody {
    pub fn new(at: StackPos, has_floor_mesh: bool) -> Self {
        let (body, floors) = (StaticBody::new(at.origin()), has_floor_mesh.then(Shape::new_mesh));
        if let Some(mesh) = &floors {
            PhysicsServer3D::singleton().body_add_shape(body.rid, mesh.0);
        }
        Self { body, floors: floors.map(|mesh| (mesh, Vec::new())), slots: Vec::new() }
    }

    pub fn set_floors(&mut self, triangles: Vec<Triangle>) {
        if let Some((mesh, known)) = self.floors.as_mut().filter(|(_, known)| *known != triangles) {
            mesh.set_triangles(&triangles);
            *known = triangles;
        }
    }

    /// Makes the boxes those `wanted`, and returns whether they now are. Each of the `watchers` keeps the
    /// index that it touches. Where two would need the same one, the old box stays beside the new ones,
    /// to go in a later call.
    pub fn set_boxes(&mut self, wanted: &[Aabb], watchers: &[Aabb], shapes: &mut Shapes) -> bool {
        let mut added: FxHashMap<_, Aabb> = wanted.iter().map(|&it| (key(it), it)).collect();
        let mut free: Vec<usize> = (0..self.slots.len()).collect();
        free.retain(|&at| self.slots[at].bounds.is_none_or(|it| added.remove(&key(it)).is_none()));
        let mut is_done = true;
        free.retain(|&at| {
            let Some(old) = self.slots[at].bounds else { return true };
            let touched = watchers.iter().filter_map(|it| it.grown(TOUCH).intersection(old));
            let mut heirs: Vec<Aabb> = touched.filter_map(|it| covering_most(wanted, it)).collect();
            heirs.dedup();
            match heirs[..] {
                [] => return true,
                [heir] if added.remove(&key(heir)).is_some() => self.set(at, Some(heir), shapes),
                _ => is_done = false,
            }
            false
        });
        // Boxes that are gone give up their slots before disabled ones are used again.
        free.sort_by_key(|&at| self.slots[at].bounds.is_none());
        let mut added = added.into_values();
        free.into_iter().for_each(|at| self.set(at, added.next(), shapes));
        let mut server = PhysicsServer3D::singleton();
        for bounds in added {
            let (shape, transform) = shapes.of(bounds);
            server.body_add_shape_ex(self.body.rid, shape.0).transform(transform).done();
            self.slots.push(Slot { bounds: Some(bounds), shape });
        }
        is_done
    }

    fn set(&mut self, at: usize, bounds: Option<Aabb>, shapes: &mut Shapes) {
        let (mut server, slot) = (PhysicsServer3D::singleton(), &mut self.slots[at]);
        let (body, index) = (self.body.rid, at as i32 + i32::from(self.floors.is_some()));
        if let Some((shape, transform)) = bounds.map(|it| shapes.of(it)) {
            if !Rc::ptr_eq(&shape, &slot.shape) {
                server.body_set_shape(body, index, shape.0);
            }
            server.body_set_shape_transform(body, index, transform);
            slot.shape = shape;
        }
        if std::mem::replace(&mut slot.bounds, bounds).is_some() != bounds.is_some() {
            server.body_set_shape_disabled(body, index, bounds.is_none());
        }
    }
}

/// The box that has the most of `place`, if any has some.
fn covering_most(boxes: &[Aabb], place: Aabb) -> Option<Aabb> {
    let share = |&it: &Aabb| Some((it.intersection(place)?.volume(), it));
    boxes.iter().filter_map(share).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, bounds)| bounds)
}

fn key(bounds: Aabb) -> [[u32; 3]; 2] {
    [bounds.min, bounds.max].map(|corner| corner.to_array().map(f32::to_bits))
}
