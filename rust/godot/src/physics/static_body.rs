//! A part of the terrain in the physics server.

use godot::classes::physics_server_3d::{BodyMode, BodyParameter, BodyState};
use godot::classes::{Engine, PhysicsServer3D};
use godot::prelude::*;
use loam_map::Cell;

use crate::convert::Placement;

/// What all of a world's bodies have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct BodySettings {
    /// The node that collisions are reported against.
    pub node: InstanceId,
    /// Invalid while nothing is to collide with the world.
    pub space: Rid,
    pub placement: Placement,
    pub layer: u32,
    pub mask: u32,
    pub priority: f32,
    pub friction: f32,
    pub bounce: f32,
}

pub struct StaticBody {
    pub rid: Rid,
    /// The cell at whose lowest corner the body is.
    pub origin: Cell,
    settings: Option<BodySettings>,
}

impl StaticBody {
    /// A body with no shapes and no space.
    pub fn new(origin: Cell) -> Self {
        let mut server = PhysicsServer3D::singleton();
        let rid = server.body_create();
        server.body_set_mode(rid, BodyMode::STATIC);
        Self { rid, origin, settings: None }
    }

    /// Gives the body those of the settings that it lacks.
    pub fn configure(&mut self, now: BodySettings) {
        let (mut server, body, before) =
            (PhysicsServer3D::singleton(), self.rid, self.settings.replace(now));
        if before.is_none_or(|it| it.placement != now.placement) {
            let transform = now.placement.transform_at(self.origin);
            server.body_set_state(body, BodyState::TRANSFORM, &transform.to_variant());
        }
        if before.is_none_or(|it| BodySettings { placement: now.placement, ..it } != now) {
            server.body_attach_object_instance_id(body, now.node.to_i64() as u64);
            server.body_set_collision_layer(body, now.layer);
            server.body_set_collision_mask(body, now.mask);
            server.body_set_collision_priority(body, now.priority);
            server.body_set_param(body, BodyParameter::FRICTION, &now.friction.to_variant());
            server.body_set_param(body, BodyParameter::BOUNCE, &now.bounce.to_variant());
            server.body_set_space(body, now.space);
        }
    }
}

/// Makes the changes so far count for this step's queries. With physics on its own thread they wait in a
/// queue, which any question empties.
pub fn flush_changes(space: Rid) {
    if space.is_valid() && Engine::singleton().is_in_physics_frame() {
        PhysicsServer3D::singleton().space_is_active(space);
    }
}

impl Drop for StaticBody {
    fn drop(&mut self) {
        let (mut server, body) = (PhysicsServer3D::singleton(), self.rid);
        // Left to itself, Godot removes the shapes from the front, which takes quadratic time.
        server.body_set_space(body, Rid::Invalid);
        (0..server.body_get_shape_count(body))
            .rev()
            .for_each(|at| server.body_remove_shape(body, at));
        server.free_rid(body);
    }
}
