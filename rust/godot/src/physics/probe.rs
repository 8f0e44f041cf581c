//! Godot's own bodies, as a `LoamBody` meets them.

use std::cell::RefCell;

use glam::Vec3;
use godot::classes::physics_server_3d::BodyMode;
use godot::classes::{PhysicsServer3D, PhysicsTestMotionParameters3D, PhysicsTestMotionResult3D};
use godot::prelude::*;
use loam_map::{Face, Obstacles, Position};

use super::shapes::Shape;
use super::static_body::flush_changes;
use crate::convert::Placement;

/// The physics engines stop a move up to a few millimetres short, so what is this near counts as touched.
const TOUCH: f32 = 0.01;
/// The upward part of the normal of the steepest floor, which is at 45 degrees as for a `CharacterBody3D`.
const MIN_FLOOR_NORMAL: f32 = 0.7;

/// A box in the physics server that nothing sees, for asking what is in a body's way.
pub struct Probe {
    body: Rid,
    shape: Shape,
    size: Vec3,
}

/// A [`Probe`] for the length of one move.
pub struct Sounding<'a> {
    probe: &'a Probe,
    placement: Placement,
    /// What is below this node is part of the body, and not in its way.
    owner: Gd<Node>,
    parameters: RefCell<Gd<PhysicsTestMotionParameters3D>>,
}

/// Something in the way.
#[derive(Clone, Copy)]
pub struct Contact {
    body: Rid,
    object: Option<InstanceId>,
    /// In the world's axes.
    pub normal: Vec3,
    /// How much of the motion is free, from 0 to 1.
    share: f32,
    /// How far the body gets, in global space. That includes getting out of what it is in.
    travel: Vector3,
}

impl Probe {
    pub fn new() -> Self {
        let mut server = PhysicsServer3D::singleton();
        let (body, shape) = (server.body_create(), Shape::new_box(Vec3::ONE));
        server.body_set_mode(body, BodyMode::STATIC);
        server.body_set_collision_layer(body, 0);
        server.body_set_collision_mask(body, 0);
        server.body_add_shape(body, shape.0);
        Self { body, shape, size: Vec3::ONE }
    }

    /// Looks for the bodies of `mask` round `owner`, which is of that `size` in `world`.
    pub fn sound(
        &mut self,
        owner: Gd<Node3D>,
        world: &Gd<Node3D>,
        size: Vec3,
        mask: u32,
    ) -> Sounding<'_> {
        let mut server = PhysicsServer3D::singleton();
        if std::mem::replace(&mut self.size, size) != size {
            self.shape.set_size(size);
        }
        let space = owner.get_world_3d().map_or(Rid::Invalid, |it| it.get_space());
        server.body_set_space(self.body, space);
        server.body_set_collision_mask(self.body, mask);
        flush_changes(space);
        let mut parameters = PhysicsTestMotionParameters3D::new_gd();
        // The body meets the blocks themselves, and not their physics shapes.
        parameters.set_exclude_objects(&array![world.instance_id().to_i64()]);
        let (placement, owner) = (Placement::of(world), owner.upcast());
        Sounding { probe: self, placement, owner, parameters: parameters.into() }
    }
}

impl Sounding<'_> {
    /// What is first in the way of `motion`.
    fn contact(&self, feet: Position, motion: Vec3) -> Option<Contact> {
        let middle = feet.point() + (Vec3::Y * self.probe.size.y / 2.0).as_dvec3();
        let mut parameters = self.parameters.borrow_mut();
        parameters.set_from(Transform3D::new(
            self.placement.basis(),
            self.placement.global_point(middle),
        ));
        parameters.set_motion(self.placement.global_vector(motion.as_dvec3()));
        parameters.set_recovery_as_collision_enabled(motion == Vec3::ZERO);
        let (mut server, result) =
            (PhysicsServer3D::singleton(), PhysicsTestMotionResult3D::new_gd());
        while server.body_test_motion_ex(self.probe.body, &*parameters).result(&result).done() {
            let node = result.get_collider().and_then(|it| it.try_cast::<Node>().ok());
            if node.is_none_or(|node| !self.owner.is_ancestor_of(&node)) {
                return Some(Contact {
                    body: result.get_collider_rid(),
                    object: InstanceId::try_from_i64(result.get_collider_id() as i64),
                    normal: self
                        .placement
                        .local_vector(result.get_collision_normal())
                        .as_vec3()
                        .normalize_or_zero(),
                    share: result.get_collision_safe_fraction(),
                    travel: result.get_travel(),
                });
            }
            let mut excluded = parameters.get_exclude_bodies();
            excluded.push(result.get_collider_rid());
            parameters.set_exclude_bodies(&excluded);
        }
        None
    }

    /// What is right against the body in that `direction`.
    pub fn touching(&self, feet: Position, direction: Vec3) -> Option<Contact> {
        self.contact(feet, direction * TOUCH)
    }

    /// Does some `work` as if the body of that `contact` were not there.
    pub fn without<T>(&self, contact: Contact, work: impl FnOnce() -> T) -> T {
        self.parameters.borrow_mut().set_exclude_bodies(&array![contact.body]);
        let outcome = work();
        self.parameters.borrow_mut().set_exclude_bodies(&Array::new());
        outcome
    }

    /// The way out of whatever has moved into the body.
    pub fn way_out(&self, feet: Position) -> Vec3 {
        let contact = self.contact(feet, Vec3::ZERO);
        let Some(contact) = contact else { return Vec3::ZERO };
        let way = self.placement.local_vector(contact.travel).as_vec3();
        // Straight up out of a slope, or a body that stands there would creep down it.
        let is_from_floor = contact.is_floor() && way.normalize_or_zero().y >= MIN_FLOOR_NORMAL;
        if is_from_floor { Vec3::Y * way.length_squared() / way.y } else { way }
    }
}

impl Obstacles for Sounding<'_> {
    fn sweep(&self, feet: Position, axis: usize, distance: f32) -> f32 {
        let contact = (distance != 0.0).then(|| self.contact(feet, Vec3::AXES[axis] * distance));
        distance * contact.flatten().map_or(1.0, |it| it.share)
    }

    fn touches(&self, feet: Position, side: Face) -> bool {
        let contact = self.touching(feet, side.normal().as_vec3());
        contact.is_some_and(|it| it.is_floor() == (side == Face::Bottom))
    }
}

impl Contact {
    pub fn is_floor(&self) -> bool {
        self.normal.y >= MIN_FLOOR_NORMAL
    }

    /// How fast the other body is moving at a global `point`, unless it is gone.
    pub fn velocity_at(&self, point: Vector3) -> Option<Vector3> {
        if self.object.is_some_and(|id| !id.lookup_validity()) {
            return None;
        }
        let state = PhysicsServer3D::singleton().body_get_direct_state(self.body)?;
        Some(state.get_velocity_at_local_position(point - state.get_transform().origin))
    }
}

impl Drop for Sounding<'_> {
    fn drop(&mut self) {
        // With a mask, the probe would be among the contacts of bodies that pass it.
        PhysicsServer3D::singleton().body_set_collision_mask(self.probe.body, 0);
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        PhysicsServer3D::singleton().free_rid(self.body);
    }
}
