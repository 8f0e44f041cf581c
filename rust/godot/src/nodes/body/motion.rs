//! One move of a `LoamBody`, among the blocks and Godot's bodies.

use glam::{DVec3, Vec3};
use godot::prelude::*;
use loam_map::{Body, Contacts, Gait, Map};

use crate::convert::Placement;
use crate::physics::{Contact, Sounding};
use crate::session::Session;

/// A normal with a part as large as this lies along an axis.
const SQUARE: f32 = 0.999;

pub struct Move<'a> {
    pub body: Body,
    /// In global space.
    pub velocity: Vector3,
    pub seconds: f64,
    pub placement: Placement,
    /// `None` while the world is closed.
    pub session: Option<&'a Session>,
    pub others: Option<Sounding<'a>>,
    /// That of the last move, until this one replaces it.
    pub outcome: &'a mut Outcome,
    pub gait: &'a mut Gait,
}

/// How a move ended. Its vectors are in global space.
#[derive(Default)]
pub struct Outcome {
    pub contacts: Contacts,
    pub floor_block: StringName,
    pub floor_normal: Vector3,
    pub wall_normal: Vector3,
    pub travel: Vector3,
    pub real_velocity: Vector3,
    pub platform_velocity: Vector3,
    pub platform: Option<Contact>,
    /// The velocity along Y, in cells, of a fall that is waiting for the land to load.
    pub waiting_fall: Option<f64>,
}

impl Move<'_> {
    pub fn slide(&mut self) {
        let (last, start) = (std::mem::take(self.outcome), self.body.position);
        let given = self.placement.local_vector(self.velocity);
        let mut velocity = given;
        if let Some(fall) = last.waiting_fall.filter(|_| velocity.y <= 0.0) {
            velocity.y = fall;
        }
        let mut carried = Vector3::ZERO;
        if let Some(map) = self.session.map(|session| session.world.map()) {
            carried = self.give_way(&map, last.platform);
            let pace = self.gait.begin(&self.body, &map, velocity, self.seconds);
            let left = self.travel(&map, pace.velocity);
            velocity = self.gait.finish(&self.body, &map, pace, self.outcome.contacts, left);
            self.note_floor();
        } else {
            (self.outcome.contacts, *self.gait) = (Contacts::WAITING, Gait::default());
            velocity = self.stop(velocity);
        }

        let Contacts { floor, stopped, .. } = self.outcome.contacts;
        if stopped.any() || last.waiting_fall.is_some() || velocity != given {
            self.velocity = self.placement.global_vector(velocity);
        }
        if !floor {
            self.velocity += carried;
        }
        let travel = self.placement.global_vector(self.body.position.point() - start.point());
        self.outcome.travel = travel;
        if self.seconds > 0.0 {
            self.outcome.real_velocity = travel / self.seconds as f32;
        }
    }

    pub fn snap(&mut self) {
        if self.session.is_some_and(|it| self.body.snap_to_floor(&it.world.map(), &self.others)) {
            self.outcome.contacts.floor = true;
            self.note_floor();
        }
    }

    /// Goes with the `platform`, and with what pushes the body. Gives the platform's velocity.
    fn give_way(&mut self, map: &Map, platform: Option<Contact>) -> Vector3 {
        let Some(others) = &self.others else { return Vector3::ZERO };
        let feet = self.placement.global_point(self.body.position.point());
        let mut body = Body::new(self.body.position, self.body.size, self.body.step_height);
        let velocity = platform.and_then(|it| it.velocity_at(feet)).unwrap_or_default();
        if let Some(platform) = platform.filter(|_| velocity != Vector3::ZERO) {
            let motion = (self.placement.local_vector(velocity) * self.seconds).as_vec3();
            others.without(platform, || body.slide_among(map, others, motion));
        }
        body.slide(map, others.way_out(body.position));
        self.body.position = body.position;
        velocity
    }

    /// Moves by `velocity`, and gives what is left of that.
    fn travel(&mut self, map: &Map, velocity: DVec3) -> DVec3 {
        let (start, motion) = (self.body.position, (velocity * self.seconds).as_vec3());
        let contacts = self.body.slide_among(map, &self.others, motion);
        self.outcome.contacts = contacts;
        let made = (self.body.position.point() - start.point()).as_vec3();
        let rest = Vec3::select(contacts.stopped, motion - made, Vec3::ZERO);
        let Some(normal) = self.slant_against(rest) else {
            let wall = if contacts.wall {
                -Vec3::select(contacts.stopped, motion, Vec3::ZERO)
            } else {
                Vec3::ZERO
            };
            let (wall, axis) =
                (wall.with_y(0.0), if wall.x.abs() >= wall.z.abs() { Vec3::X } else { Vec3::Z });
            self.outcome.wall_normal = self.direction(wall * axis);
            return self.stop(velocity);
        };

        // The body moves one axis at a time, so it has to leave the wall before it can go along it.
        let rest = if contacts.floor { rest.with_y(0.0) } else { rest };
        let along = rest.reject_from_normalized(normal);
        let away = Vec3::select((along * normal).cmpgt(Vec3::ZERO), along, Vec3::ZERO);
        self.body.slide_among(map, &self.others, away);
        let after = self.body.slide_among(map, &self.others, along - away);
        let floor = after.floor && motion.y <= 0.0;
        let Contacts { fluid, special, .. } = after;
        self.outcome.contacts = Contacts { floor, wall: true, fluid, special, ..contacts };
        self.outcome.wall_normal = self.direction(normal);
        let velocity = if floor { velocity.with_y(0.0) } else { velocity };
        velocity.reject_from_normalized(normal.as_dvec3())
    }

    /// The normal of a slanting wall that is right in the way of `motion`. On a floor it is level, so that
    /// the body does not climb the wall.
    fn slant_against(&self, motion: Vec3) -> Option<Vec3> {
        let Contacts { floor, waits, .. } = self.outcome.contacts;
        let flattened = |vector: Vec3| if floor { vector.with_y(0.0) } else { vector };
        let direction = flattened(motion).try_normalize().filter(|_| !waits)?;
        let contact = self.others.as_ref()?.touching(self.body.position, direction)?;
        let normal = flattened(contact.normal).try_normalize().filter(|_| !contact.is_floor())?;
        (normal.abs().max_element() < SQUARE).then_some(normal)
    }

    /// Takes from `velocity` the part that was stopped.
    fn stop(&mut self, velocity: DVec3) -> DVec3 {
        let Contacts { stopped, waits, .. } = self.outcome.contacts;
        self.outcome.waiting_fall = (waits && velocity.y < 0.0).then_some(velocity.y);
        DVec3::select(stopped, DVec3::ZERO, velocity)
    }

    fn note_floor(&mut self) {
        let Some(session) = self.session.filter(|_| self.outcome.contacts.floor) else { return };
        let (feet, block) = (self.body.position, self.body.floor_block(&session.world.map()));
        let platform = self
            .others
            .as_ref()
            .and_then(|it| it.touching(feet, Vec3::NEG_Y))
            .filter(Contact::is_floor);
        let velocity =
            platform.and_then(|it| it.velocity_at(self.placement.global_point(feet.point())));
        self.outcome.floor_block = session.names.of(block);
        self.outcome.floor_normal = self.direction(platform.map_or(Vec3::Y, |it| it.normal));
        (self.outcome.platform, self.outcome.platform_velocity) =
            (platform, velocity.unwrap_or_default());
    }

    fn direction(&self, local: Vec3) -> Vector3 {
        self.placement.global_vector(local.as_dvec3()).normalized_or_zero()
    }
}
