//! Static bodies for Godot's own physics, near the viewers.

use glam::{IVec3, Vec3};
use godot::classes::physics_server_3d::{BodyMode, BodyState};
use godot::classes::{PhysicsServer3D, PhysicsShapeQueryParameters3D, ProjectSettings};
use godot::prelude::*;
use loam_map::{Cell, CellBox, Chunk, ChunkPos, Map, solid_boxes};
use rustc_hash::FxHashMap;

use super::Budget;
use crate::convert::{Placement, ToEngine};

/// A body is kept until it is this much beyond every viewer's reach.
const SLACK_CELLS: u16 = 8;
/// Made each step even when the budget is spent.
const MIN_BODIES_PER_STEP: usize = 2;
/// The most sleeping bodies woken by the change of one chunk.
const MAX_WOKEN: i32 = 1024;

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
    /// With the snapshot that each was made from. A chunk with nothing solid has no body.
    bodies: FxHashMap<ChunkPos, (Chunk, Option<Rid>)>,
    /// By the bits of their size. All bodies share them.
    shapes: FxHashMap<[u32; 3], Rid>,
    setting: Option<Setting>,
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
        Self { server: PhysicsServer3D::singleton(), node, bodies, shapes, setting: None }
    }

    /// Puts the bodies in `space`, which is invalid while the world is outside the tree.
    pub fn place(&mut self, space: Rid, placement: Placement, layer: u32) {
        let setting = Some(Setting { space, placement, layer });
        if std::mem::replace(&mut self.setting, setting) != setting {
            let bodies =
                self.bodies.iter().filter_map(|(&position, &(_, body))| Some((position, body?)));
            bodies
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(position, body)| self.apply_setting(position, body));
        }
    }

    /// Follows the viewers and the blocks, and returns whether it has caught up.
    pub fn update(&mut self, map: &Map, reaches: &[Reach], budget: Budget) -> bool {
        let is_kept = |position: ChunkPos| {
            let is_near =
                |it: &Reach| it.cells().grown(SLACK_CELLS).intersection(position.cells()).is_some();
            reaches.iter().any(is_near) && map.chunk(position).is_some()
        };
        for (_, (_, body)) in self.bodies.extract_if(|&position, _| !is_kept(position)) {
            body.into_iter().for_each(|body| self.server.free_rid(body));
        }

        let mut outdated = Vec::new();
        for reach in reaches {
            for position in reach.cells().chunks() {
                let Some(chunk) = map.chunk(position) else { continue };
                let made_from = self.bodies.get(&position).map(|(made_from, _)| made_from);
                if made_from.is_none_or(|made_from| !made_from.is_snapshot_of(chunk)) {
                    let distance = position.0.distance_squared(ChunkPos::of(reach.cell).0);
                    outdated.push((made_from.is_none(), distance, position, chunk));
                }
            }
        }
        // Edits first, and then the nearest.
        outdated.sort_by_key(|&(is_new, distance, ..)| (is_new, distance));
        for (count, (_, _, position, chunk)) in outdated.into_iter().enumerate() {
            if count >= MIN_BODIES_PER_STEP && budget.is_spent() {
                return false;
            }
            self.build(position, chunk, map);
        }
        true
    }

    fn build(&mut self, position: ChunkPos, chunk: &Chunk, map: &Map) {
        let old = self.bodies.remove(&position);
        let boxes = solid_boxes(chunk, map.table());
        let body = old
            .as_ref()
            .and_then(|&(_, body)| body)
            .or_else(|| (!boxes.is_empty()).then(|| self.new_body()));
        self.bodies.insert(position, (chunk.clone(), body));
        let Some(body) = body else { return };

        // In a space, the body would be indexed again after each shape.
        self.server.body_set_space(body, Rid::Invalid);
        self.server.body_clear_shapes(body);
        for part in boxes {
            let shape = self.shape(part.max - part.min);
            let center = Transform3D::IDENTITY.translated(part.min.midpoint(part.max).to_engine());
            self.server.body_add_shape_ex(body, shape).transform(center).done();
        }
        self.apply_setting(position, body);
        if old.is_some() {
            self.wake_bodies_near(position);
        }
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
    fn wake_bodies_near(&mut self, position: ChunkPos) {
        let Some(setting) = self.setting.filter(|setting| setting.space.is_valid()) else { return };
        // A space cannot be queried from here while another thread steps it.
        if ProjectSettings::singleton()
            .get_setting("physics/3d/run_on_separate_thread")
            .booleanize()
        {
            return;
        }
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        query.set_shape_rid(self.shape(Vec3::splat(17.0)));
        query.set_transform(setting.placement.transform_at(position.origin() + IVec3::splat(8)));
        let near = position.cells().grown(1).chunks().filter_map(|at| self.bodies.get(&at)?.1);
        query.set_exclude(&near.collect());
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

impl Drop for Colliders {
    fn drop(&mut self) {
        let bodies = self.bodies.values().filter_map(|&(_, body)| body);
        bodies.chain(self.shapes.values().copied()).for_each(|rid| self.server.free_rid(rid));
    }
}
