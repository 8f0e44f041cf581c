//! `LoamBody`.

use glam::{DVec3, Vec3};
use godot::classes::Engine;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use loam_map::{Body, Contacts, Position};

use super::world::LoamWorld;
use super::world_link::{NO_WORLD, WorldLink};
use crate::convert::{Placement, ToLoam};
use crate::failure::{Failure, LogFailure};

/// A box that moves like a `CharacterBody3D`, but straight on the voxels.
///
/// Its origin is at its feet, and it stays upright in the world's own axes however it is turned.
/// It holds still where the world is not loaded, and gets out of blocks placed inside it. It is no
/// `CollisionObject3D`: give it an `Area3D` child for Godot's physics to see it.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct LoamBody {
    /// Left empty, it is the nearest `LoamWorld` ancestor, else the only main world in the
    /// tree. The body of this peer's player follows that player from world to world.
    #[var(get, set)]
    #[export]
    world: PhantomVar<Option<Gd<LoamWorld>>>,
    /// Width, height and depth in cells, each 0.01 to 16.
    #[export]
    #[init(val = Vector3::new(0.6, 1.8, 0.6))]
    size: Vector3,
    /// The highest ledge that it walks up without jumping, in cells.
    #[export(range = (0.0, 16.0))]
    #[init(val = 0.6)]
    step_height: f32,
    /// In global units a second. `move_and_slide` takes away the part that was stopped.
    #[var]
    velocity: Vector3,
    contacts: Contacts,
    /// Where the last move ended. Far from the origin, the node's own position is too coarse.
    last_stop: Option<(Vector3, Placement, Position)>,
    link: WorldLink,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for LoamBody {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.link.validate(property);
    }
}

#[godot_api]
impl LoamBody {
    /// Moves by `velocity` for the length of this frame, sliding along what is in the way, and
    /// returns whether anything was. Call it from `_physics_process`.
    #[func]
    fn move_and_slide(&mut self) -> bool {
        self.slide().logged("LoamBody.move_and_slide").is_some() && self.contacts.stopped.any()
    }

    /// Whether the body stood on a block after the last move.
    #[func]
    fn is_on_floor(&self) -> bool {
        self.contacts.floor
    }

    /// Whether a block stopped it sideways in the last move.
    #[func]
    fn is_on_wall(&self) -> bool {
        self.contacts.wall
    }

    /// Whether a block stopped it rising in the last move.
    #[func]
    fn is_on_ceiling(&self) -> bool {
        self.contacts.ceiling
    }

    /// Whether any of it was in a fluid after the last move.
    #[func]
    fn is_in_fluid(&self) -> bool {
        self.contacts.fluid
    }

    /// Gives `world`.
    #[func]
    pub(super) fn get_world(&self) -> Option<Gd<LoamWorld>> {
        self.link.follow(&self.to_gd().upcast(), false)
    }

    /// Sets `world`.
    #[func]
    fn set_world(&mut self, world: Option<Gd<LoamWorld>>) {
        self.link = WorldLink::new(world.as_ref());
    }
}

impl LoamBody {
    fn slide(&mut self) -> Result<(), Failure> {
        self.check()?;
        let node = self
            .link
            .follow(&self.to_gd().upcast(), false)
            .ok_or_else(|| Failure::invalid(NO_WORLD))?;
        let (placement, start) = (Placement::of(&node), self.base().get_global_position());
        let position = match self.last_stop {
            Some((at, then, exact)) if at == start && then == placement => exact,
            _ => placement.position(start)?,
        };
        let mut body = Body { position, size: self.size.to_loam(), step_height: self.step_height };
        let velocity = placement.local_vector(self.velocity);
        let motion = (velocity * self.frame_seconds()).as_vec3();
        let contacts =
            node.bind().session().map(|session| body.slide(&session.world.map(), motion));
        self.contacts = contacts.unwrap_or(Contacts::WAITING);

        if self.contacts.stopped.any() {
            self.velocity = placement.global_vector(DVec3::select(
                self.contacts.stopped,
                DVec3::ZERO,
                velocity,
            ));
        }
        if body.position != position {
            self.base_mut().set_global_position(placement.global_point(body.position.point()));
        }
        self.last_stop = Some((self.base().get_global_position(), placement, body.position));
        Ok(())
    }

    fn check(&self) -> Result<(), Failure> {
        const MIN_SIZE: f32 = 0.01;
        let (size, max) = (self.size.to_loam(), Body::MAX_SIZE);
        let fault = if !self.base().is_inside_tree() {
            "the body is not in the tree".to_owned()
        } else if !self.velocity.is_finite() {
            format!("the velocity {} is not finite", self.velocity)
        } else if !(size.cmpge(Vec3::splat(MIN_SIZE)) & size.cmple(Vec3::splat(max))).all() {
            format!("the size {} is not within {MIN_SIZE} to {max}", self.size)
        } else if !(0.0..=max).contains(&self.step_height) {
            format!("the step_height {} is not within 0 to {max}", self.step_height)
        } else {
            return Ok(());
        };
        Err(Failure::invalid(fault))
    }

    fn frame_seconds(&self) -> f64 {
        if Engine::singleton().is_in_physics_frame() {
            self.base().get_physics_process_delta_time()
        } else {
            self.base().get_process_delta_time()
        }
    }
}
