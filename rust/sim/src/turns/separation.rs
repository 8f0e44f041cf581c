//! Keeping mobiles apart. Each moves only itself, by where the last tick left the others.
//!
//! Walkers can squeeze past one another, so that no corridor is ever jammed. Only those who are
//! making for the same place queue, behind whoever is nearer to it.

use std::cell::LazyCell;

use glam::{DVec3, Vec3};
use loam_map::{BlockEffects, Random};
use loam_objects::{Impulse, Kind, Motion, Object, ObjectId};
use loam_path::{Stand, Terrain};

use super::crowd::{CrowdReader, errand_of, half_width};
use super::physics::{Mover, Stride};
use super::turn::Turn;
use crate::objects::{ObjectEffect, ObjectType};

/// The share of an overlap that is made good in a second, and at most in a tick.
const STIFFNESS: f32 = 7.0;
const MAX_SHARE: f32 = 0.35;
/// How fast one that stands is pushed at most, in cells a second.
const MAX_PUSH: f32 = 2.5;
/// A slower push is none, so that a crowd comes to rest.
const MIN_PUSH: f32 = 0.05;
/// A walker is pushed at most at this share of its speed, so that it always gets on.
const WALKERS_PUSH: f32 = 0.75;
/// Those within so many cells of overlapping are touching.
const MARGIN: f32 = 0.05;
/// A walk may end early only within so many stands of its route's end, which may be behind a wall.
const LAST_STANDS: usize = 3;
/// The most that one mobile queues behind, and the most that it wakes in a tick.
const MAX_HEEDED: usize = 3;

/// What the others do to one mobile in a tick.
#[derive(Default)]
pub(super) struct Jostle {
    /// The velocity that takes it out of the others.
    push: Vec3,
    /// The directions to those that it queues behind.
    ahead: Few<Vec3>,
    /// The resting ones that it overlaps.
    dozing: Few<ObjectId>,
    pub is_touching: bool,
    /// Whether its route is all but over, and it touches one who stands where that ends.
    pub is_goal_taken: bool,
}

/// The first few of some things.
#[derive(Default)]
struct Few<T>([T; MAX_HEEDED], usize);

impl Jostle {
    /// What the others do to `object` in a tick of `seconds`.
    pub fn of(object: &Object, kind: &ObjectType, crowd: &mut CrowdReader, seconds: f32) -> Self {
        let (Object { id, motion, facts, walk, .. }, mut this) = (object, Self::default());
        let radius = half_width(facts.size) * kind.separation;
        if radius == 0.0 || kind.kind != Kind::Mobile || crowd.is_alone(object, radius + MARGIN) {
            return this;
        }
        let (mut overlaps, mut count) = (Vec3::ZERO, 0.0f32);
        let seed = id.wrapping_add(crowd.snapshot.inputs.tick);
        let way_to = |point: DVec3| (point - object.point()).as_vec3();
        // Most touch nobody, and so need neither of these.
        let errand = LazyCell::new(|| {
            let walk = walk.as_ref().filter(|it| it.route.is_some())?;
            let to_goal = way_to(walk.goal.as_dvec3() + DVec3::new(0.5, 0.0, 0.5));
            // A follower who is all but there shoulders its way in, so that a pack closes round its prey.
            let queues = walk.follow.is_none_or(|it| to_goal.length() > it.distance + 1.0);
            queues.then(|| (errand_of(walk), to_goal))
        });
        let to_end = LazyCell::new(|| {
            let (route, next) =
                walk.as_ref().and_then(|it| Some((it.route.as_deref()?, it.next)))?;
            let end = route.last().filter(|_| route.len() - next <= LAST_STANDS)?;
            Some(way_to(end.position(&kind.agent).point())).filter(|it| it.y.abs() < 1.0)
        });
        crowd.near(motion.position, radius + MARGIN, seed, |other, way| {
            let (room, level) = (radius + other.radius, way.with_y(0.0));
            if level.length_squared() >= (room + MARGIN) * (room + MARGIN)
                || way.y >= facts.size.y
                || way.y <= -other.size.y
                || other.radius == 0.0
                || other.id == *id
                // A mount stays where it is, right under the rider who has got off.
                || (other.is_player && walk.is_none() && level.length() < MARGIN)
            {
                return;
            }
            let gap = level.length();
            let mut direction =
                if gap > 1e-4 { level / gap } else { direction_between(*id, other.id) };
            if direction.x == 0.0 || direction.z == 0.0 {
                // Those who come along one row of cells would otherwise end in a line.
                direction = (direction + direction_between(*id, other.id) * 0.4).normalize();
            }
            this.is_touching = true;
            if gap < room {
                (overlaps, count) = (overlaps + direction * (room - gap), count + 1.0);
            }
            if other.is_dozing && gap < room - MARGIN {
                this.dozing.add(other.id);
            }
            let Some(others_errand) = other.errand else {
                this.is_goal_taken |=
                    to_end.is_some_and(|it| level.distance(it.with_y(0.0)) < room);
                return;
            };
            if let Some((errand, to_goal)) = *errand
                && errand == others_errand
                && way.distance_squared(to_goal) < to_goal.length_squared()
            {
                this.ahead.add(direction);
            }
        });
        // With many on all sides, the whole share would overshoot, and the crowd would shiver.
        let share = (STIFFNESS * seconds).min(MAX_SHARE).min(1.5 / count);
        this.push = (-overlaps * share / seconds).clamp_length_max(MAX_PUSH);
        this
    }

    /// Whether the mobile waits for others who are making for the same place.
    pub fn is_queueing(&self) -> bool {
        !self.ahead.all().is_empty()
    }

    /// The level velocity to add to a step of `object`, in which it wants to make `stride`.
    pub fn push(
        &self,
        object: &Object,
        stride: Option<Stride>,
        mover: &Mover,
        effects: &BlockEffects,
        seconds: f32,
    ) -> Vec3 {
        let (motion, agent) = (&object.motion, &mover.kind.agent);
        // In the air or on a ladder, there is no telling where a push would end.
        if !self.is_touching || !motion.is_grounded || mover.is_on_ladder(effects) {
            return Vec3::ZERO;
        }
        let stride = stride.filter(|_| motion.impulse == Impulse::Spent);
        let wanted = stride.map_or(Vec3::ZERO, |it| it.velocity.with_y(0.0));
        let mut velocity = match stride {
            Some(_) => self.weave(wanted, mover.kind.speed),
            None if self.push.length() < MIN_PUSH => return Vec3::ZERO,
            None => self.push,
        };
        let (from, width) = (Stand::at(motion.position, agent), 2.0 * half_width(mover.size));
        // With its feet this near the side of its stand, its box reaches into the next.
        let edge = 0.499 - (width.ceil() - width) / 2.0;
        for axis in [0, 2] {
            let cells = velocity[axis] * seconds * effects.speed_scale();
            let to = Stand::at(
                motion.position.shifted(Vec3::AXES[axis] * (cells + edge.copysign(cells))),
                agent,
            );
            let is_on_route = || {
                let next = object.walk.as_ref().and_then(|it| it.route.as_deref()?.get(it.next));
                next.is_some_and(|it| (it.cell() - from.cell())[axis] as f32 * cells > 0.0)
            };
            let terrain = || Terrain::new(mover.map, mover.footings, agent, motion.position.cell);
            if to != from && !is_on_route() && !terrain().allows_push(from, to) {
                velocity[axis] = 0.0;
            }
        }
        velocity - wanted
    }

    /// Ends a tick of `seconds`, at the start of which the turn's object had the motion `before`.
    pub fn finish(&self, turn: &mut Turn, before: &Motion, seconds: f32) {
        if !self.is_touching {
            return;
        }
        let motion = &mut turn.after.motion;
        let way = (motion.position.point() - before.position.point()).as_vec3();
        if way.length() >= MIN_PUSH * seconds {
            self.dozing.all().iter().for_each(|&id| turn.ask(ObjectEffect::Wake(id)));
        } else if way.y == 0.0 && motion.velocity == Vec3::ZERO {
            // One that is pressed against a wall would creep along it for ever.
            motion.position = before.position;
        }
    }

    /// The velocity of a walker who has `wanted` another, and can go at `speed`.
    fn weave(&self, wanted: Vec3, speed: f32) -> Vec3 {
        let right_of = |way: Vec3| Vec3::new(-way.z, 0.0, way.x);
        let (ahead, mut velocity, mut push) = (self.ahead.all(), wanted, self.push);
        for &direction in ahead {
            velocity -= direction * velocity.dot(direction).max(0.0);
        }
        if ahead.iter().any(|&direction| velocity.dot(direction) > 0.05 * speed) {
            velocity = Vec3::ZERO;
        } else if let [direction] = *ahead
            && wanted.dot(direction) > 0.0
        {
            // Round a single one at a fair pace, so that a pack surrounds its prey.
            velocity =
                velocity.try_normalize().unwrap_or(right_of(direction)) * wanted.length() * 0.7;
        }
        // Two who meet head on both keep to the right.
        if push.dot(velocity) < -0.9 * push.length() * velocity.length() {
            push += right_of(velocity.normalize_or_zero()) * push.length();
        }
        (velocity + push.clamp_length_max(speed * WALKERS_PUSH)).clamp_length_max(speed)
    }
}

impl<T> Few<T> {
    fn add(&mut self, item: T) {
        if let Some(slot) = self.0.get_mut(self.1) {
            (*slot, self.1) = (item, self.1 + 1);
        }
    }

    fn all(&self) -> &[T] {
        &self.0[..self.1]
    }
}

/// A direction from one object to another on the very same spot. The other gets the opposite one.
fn direction_between(own: ObjectId, other: ObjectId) -> Vec3 {
    let [x, z] = Random::new(own.min(other) as i64).keyed(own.max(other) as i64).direction();
    Vec3::new(x, 0.0, z) * if own < other { 1.0 } else { -1.0 }
}
