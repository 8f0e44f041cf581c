//! Static bodies for Godot's own physics, near the viewers.

use glam::Vec3;
use godot::classes::physics_server_3d::{BodyMode, BodyState};
use godot::classes::{BoxShape3D, PhysicsServer3D, PhysicsShapeQueryParameters3D, ProjectSettings};
use godot::prelude::*;
use loam_map::{Cell, CellBox, Chunk, ChunkPos, Map, solid_boxes};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::Budget;
use crate::convert::{Placement, ToEngine};
use crate::pace::Pace;

/// A body is kept until it is this much beyond every viewer's reach.
const SLACK_CELLS: u16 = 8;
/// Made even when the budget is spent.
const MIN_BODIES_PER_SECOND: f64 = 60.0;
/// Looking for bodies to wake is dear, so while edits go on it is done once in this many steps.
const STEPS_BETWEEN_WAKINGS: u32 = 8;
/// The most sleeping bodies woken at once.
const MAX_WOKEN: i32 = 4096;

/// How far round one viewer there are to be bodies.
#[derive(Clone, Copy)]
pub struct Reach {
    pub cell: Cell,
    pub distance: u16,
}

/// One body of merged boxes for each chunk. Boxes cost a fraction of a triangle mesh to make, and
/// unlike one they push out whatever ends up inside.
pub struct Colliders {
    server: Gd<PhysicsServer3D>,
    /// The node that collisions are reported against.
    node: InstanceId,
    bodies: FxHashMap<ChunkPos, Collider>,
    /// By the bits of their size. All bodies share them.
    shapes: FxHashMap<[u32; 3], Rid>,
    setting: Option<Setting>,
    /// Holds the chunks that have changed under whatever may be asleep on them.
    changed: Option<CellBox>,
    steps: u32,
    pace: Pace,
}

struct Collider {
    made_from: Chunk,
    /// In the order of the body's shapes.
    boxes: Vec<loam_map::Aabb>,
    /// A chunk that never had anything solid has none.
    body: Option<Rid>,
}

/// What all the bodies have in common.
#[derive(Clone, Copy, PartialEq)]
struct Setting {
    space: Rid,
    placement: Placement,
    layer: u32,
}

impl Colliders {
    pub fn new(node: InstanceId) -> Self {
        let (bodies, shapes) = Default::default();
        Self {
            server: PhysicsServer3D::singleton(),
            node,
            bodies,
            shapes,
            setting: None,
            changed: None,
            steps: 0,
            pace: Pace::new(MIN_BODIES_PER_SECOND),
        }
    }

    /// Puts the bodies in `space`, which is invalid while the world is outside the tree.
    pub fn place(&mut self, space: Rid, placement: Placement, layer: u32) {
        let setting = Some(Setting { space, placement, layer });
        if std::mem::replace(&mut self.setting, setting) != setting {
            let bodies =
                self.bodies.iter().filter_map(|(&position, it)| Some((position, it.body?)));
            bodies
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(position, body)| self.apply_setting(position, body));
        }
    }

    /// Follows the viewers and the blocks, and returns whether it has caught up.
    pub fn update(&mut self, map: &Map, reaches: &[Reach], budget: Budget) -> bool {
        let is_kept = |position: ChunkPos| {
            let is_near = |it: &Reach| it.cells().grown(SLACK_CELLS).overlaps(position.cells());
            reaches.iter().any(is_near) && map.chunk(position).is_some()
        };
        for (_, gone) in self.bodies.extract_if(|&position, _| !is_kept(position)) {
            gone.free(&mut self.server);
        }

        let mut outdated = Vec::new();
        for reach in reaches {
            for position in reach.cells().chunks() {
                let Some(chunk) = map.chunk(position) else { continue };
                let made_from = self.bodies.get(&position).map(|it| &it.made_from);
                if made_from.is_none_or(|made_from| !made_from.is_snapshot_of(chunk)) {
                    let distance = position.0.distance_squared(ChunkPos::of(reach.cell).0);
                    outdated.push((made_from.is_none(), distance, position, chunk));
                }
            }
        }
        self.steps = self.steps.wrapping_add(1);
        if outdated.is_empty() || self.steps.is_multiple_of(STEPS_BETWEEN_WAKINGS) {
            self.wake_bodies();
        }
        // Edits first, and then the nearest.
        outdated.sort_by_key(|&(is_new, distance, ..)| (is_new, distance));
        let owed = self.pace.begin_step();
        for (count, (is_new, distance, position, chunk)) in outdated.into_iter().enumerate() {
            // An edit, or a chunk that touches a viewer's, does not wait for a quieter step.
            let must_wait = match is_new && distance > 3 {
                true => count >= owed && budget.is_half_spent(),
                false => count >= owed.max(1) && budget.is_spent(),
            };
            if must_wait {
                return false;
            }
            self.build(position, chunk, map);
            self.pace.note_done();
        }
        self.pace.note_idle();
        true
    }

    fn build(&mut self, position: ChunkPos, chunk: &Chunk, map: &Map) {
        let (old, boxes) = (self.bodies.remove(&position), solid_boxes(chunk, map.table()));
        let is_new = old.is_none();
        let (mut shapes, body) = old.map(|old| (old.boxes, old.body)).unwrap_or_default();
        let body = body.or_else(|| (!boxes.is_empty()).then(|| self.new_body()));
        if let Some(body) = body.filter(|_| !is_same_set(&shapes, &boxes)) {
            // In a space, Jolt would index the body again after each shape.
            self.server.body_set_space(body, Rid::Invalid);
            self.reshape(body, &mut shapes, &boxes);
            self.apply_setting(position, body);
            if !is_new {
                self.changed =
                    Some(self.changed.map_or(position.cells(), |it| it.hull(position.cells())));
            }
        }
        self.bodies.insert(position, Collider { made_from: chunk.clone(), boxes: shapes, body });
    }

    /// Makes the `shapes` of `body` those `wanted`. An edit leaves most as they were.
    fn reshape(&mut self, body: Rid, shapes: &mut Vec<loam_map::Aabb>, wanted: &[loam_map::Aabb]) {
        let mut missing: FxHashSet<_> = wanted.iter().map(key).collect();
        let stale: Vec<usize> =
            (0..shapes.len()).filter(|&at| !missing.remove(&key(&shapes[at]))).collect();
        let mut added = wanted.iter().copied().filter(|part| missing.remove(&key(part)));
        // Only the last shape is removed, since all after it would be indexed again.
        for slot in stale.into_iter().rev() {
            let part = added.next().or_else(|| {
                self.server.body_remove_shape(body, shapes.len() as i32 - 1);
                shapes.pop()
            });
            if let Some((part, known)) = part.zip(shapes.get_mut(slot)) {
                let (shape, center) = self.shape_of(part);
                self.server.body_set_shape(body, slot as i32, shape);
                self.server.body_set_shape_transform(body, slot as i32, center);
                *known = part;
            }
        }
        for part in added {
            let (shape, center) = self.shape_of(part);
            self.server.body_add_shape_ex(body, shape).transform(center).done();
            shapes.push(part);
        }
    }

    fn shape_of(&mut self, part: loam_map::Aabb) -> (Rid, Transform3D) {
        let center = part.min.midpoint(part.max).to_engine();
        (self.shape(part.max - part.min), Transform3D::IDENTITY.translated(center))
    }

    fn new_body(&mut self) -> Rid {
        let body = self.server.body_create();
        self.server.body_set_mode(body, BodyMode::STATIC);
        self.server.body_set_collision_mask(body, 0);
        self.server.body_attach_object_instance_id(body, self.node.to_i64() as u64);
        body
    }

    fn shape(&mut self, size: Vec3) -> Rid {
        // A box may be flat, but a physics shape may not.
        let half = (size / 2.0).max(Vec3::splat(0.005));
        *self.shapes.entry(half.to_array().map(f32::to_bits)).or_insert_with(|| {
            let shape = self.server.box_shape_create();
            self.server.shape_set_data(shape, &half.to_engine().to_variant());
            shape
        })
    }

    fn apply_setting(&mut self, position: ChunkPos, body: Rid) {
        let Some(Setting { space, placement, layer }) = self.setting else { return };
        let transform = placement.transform_at(position.origin());
        self.server.body_set_state(body, BodyState::TRANSFORM, &transform.to_variant());
        self.server.body_set_collision_layer(body, layer);
        self.server.body_set_space(body, space);
    }

    /// Neither physics engine wakes a body when the ground under it changes.
    fn wake_bodies(&mut self) {
        let Some(cells) = self.changed.take().map(|cells| cells.grown(1)) else { return };
        let Some(setting) = self.setting.filter(|setting| setting.space.is_valid()) else { return };
        // A space cannot be queried from here while another thread steps it.
        if ProjectSettings::singleton()
            .get_setting("physics/3d/run_on_separate_thread")
            .booleanize()
        {
            return;
        }
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        let mut shape = BoxShape3D::new_gd();
        shape.set_size(cells.size().as_vec3().to_engine());
        query.set_shape(&shape);
        query.set_transform(setting.placement.transform_at(cells.min() + cells.size() / 2));
        query.set_exclude(&self.bodies.values().filter_map(|it| it.body).collect());
        let Some(mut space) = self.server.space_get_direct_state(setting.space) else { return };
        for hit in space.intersect_shape_ex(&query).max_results(MAX_WOKEN).done().iter_shared() {
            let body = hit.get("rid").and_then(|rid| rid.try_to::<Rid>().ok());
            let is_rigid =
                |&body: &Rid| self.server.body_get_mode(body).ord() >= BodyMode::RIGID.ord();
            if let Some(body) = body.filter(is_rigid) {
                self.server.body_set_state(body, BodyState::SLEEPING, &false.to_variant());
            }
        }
    }
}

impl Reach {
    fn cells(&self) -> CellBox {
        CellBox::of(self.cell).grown(self.distance)
    }
}

impl Collider {
    fn free(self, server: &mut PhysicsServer3D) {
        let Some(body) = self.body else { return };
        // Left to itself, Godot removes them from the front, which takes quadratic time.
        server.body_set_space(body, Rid::Invalid);
        (0..self.boxes.len() as i32).rev().for_each(|shape| server.body_remove_shape(body, shape));
        server.free_rid(body);
    }
}

impl Drop for Colliders {
    fn drop(&mut self) {
        self.bodies.drain().for_each(|(_, collider)| collider.free(&mut self.server));
        self.shapes.values().for_each(|&shape| self.server.free_rid(shape));
    }
}

fn is_same_set(a: &[loam_map::Aabb], b: &[loam_map::Aabb]) -> bool {
    let set = |boxes: &[loam_map::Aabb]| boxes.iter().map(key).collect::<FxHashSet<_>>();
    a.len() == b.len() && set(a) == set(b)
}

fn key(part: &loam_map::Aabb) -> [[u32; 3]; 2] {
    [part.min, part.max].map(|corner| corner.to_array().map(f32::to_bits))
}
