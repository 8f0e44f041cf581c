//! Climbing, sliding, bouncing and wading, for a body whose velocity a script sets.
//!
//! A script may set the velocity outright in each frame, or work it out from the last. So ice and slow
//! blocks leave the horizontal velocity as the script has it, and change only how far the body goes.
//! Otherwise the first kind would undo their effect, and the second would compound it.

use glam::{BVec3, DVec3};

use super::{BlockEffects, Body, Contacts};
use crate::{Map, Position};

/// The floor's friction and speed last for so many seconds in the air, which covers a jump.
const CARRIED_SECONDS: f32 = 0.7;
/// They then fade for so long, so that a body that flies off gets its control back.
const FADING_SECONDS: f32 = 0.5;
/// A fall that speeds up by more than this, in cells a second each second, was given a push.
const MAX_GRAVITY: f64 = 200.0;
/// Speeds this close are the same, but for rounding.
const SAME_SPEED: f64 = 1e-3;

/// What a body carries from one move to the next. Call [`Self::begin`] before each move, and
/// [`Self::finish`] after it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gait {
    contacts: Contacts,
    /// How fast the body really goes sideways.
    momentum: DVec3,
    /// The vertical velocity that the last move left the script with.
    vertical: f64,
    /// The horizontal velocity that a wall stopped.
    into_wall: DVec3,
    /// The speed at which the body is about to leave a bouncy block.
    takeoff: Option<f64>,
    /// The effects of the last floor if that was special, and the seconds since the body left it.
    last_floor: Option<(BlockEffects, f32)>,
    is_climbing: bool,
}

/// One move, as the blocks allow it. Its velocities are in cells a second.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The velocity to move the body by.
    pub velocity: DVec3,
    /// The velocity as the script knows it.
    own: DVec3,
    /// The body's momentum at the end of the move, if that is not `velocity`.
    momentum: Option<DVec3>,
    start: Position,
    seconds: f64,
}

impl Gait {
    /// Whether the last move ended in a climbable block, and on no floor.
    pub fn is_climbing(&self) -> bool {
        self.is_climbing
    }

    /// How `body` moves in the next `seconds`, when its script has given it `velocity`.
    pub fn begin(&mut self, body: &Body, map: &Map, velocity: DVec3, seconds: f64) -> Pace {
        let mut own = velocity;
        // Scripts take a body that is on the floor to be at rest, or make it jump less high.
        own.y = self.takeoff.map_or(own.y, |takeoff| own.y.max(takeoff));
        let plain = Pace { velocity: own, own, momentum: None, start: body.position, seconds };
        if !self.contacts.special && self.last_floor.is_none() {
            return plain;
        }
        let effects = self.with_last_floor(body.effects(map), seconds as f32);
        if effects.is_in_climbable {
            own.y = self.climb(own, body.stops_at_edges);
        }
        own.y = own.y.max(-f64::from(effects.max_fall_speed()));
        let wanted = own.with_y(0.0) * f64::from(effects.speed_scale());
        let [momentum, mean] = effects
            .slip(seconds as f32)
            .map(|it| wanted + (self.momentum - wanted) * f64::from(it));
        let velocity = mean.with_y(own.y * f64::from(effects.vertical_scale()));
        Pace { velocity, own, momentum: Some(momentum), ..plain }
    }

    /// Takes note of a move that has met `contacts`, and has `left` so much of its velocity. Gives the
    /// velocity for the script to go on from.
    pub fn finish(
        &mut self,
        body: &Body,
        map: &Map,
        pace: Pace,
        contacts: Contacts,
        left: DVec3,
    ) -> DVec3 {
        let halted = contacts.stopped & left.cmpeq(DVec3::ZERO);
        let is_plain = pace.velocity == pace.own;
        let mut own = if is_plain { left } else { DVec3::select(halted, DVec3::ZERO, pace.own) };
        let effects = if contacts.special { body.effects(map) } else { BlockEffects::NONE };
        let has_landed = contacts.floor && !self.contacts.floor && !body.stops_at_edges;
        self.takeoff = has_landed.then(|| self.bounce(body, &effects, pace)).flatten();
        own.y = self.takeoff.unwrap_or(own.y);

        let deflected = contacts.stopped | left.cmpne(pace.velocity);
        self.momentum = DVec3::select(deflected, left, pace.momentum.unwrap_or(left)).with_y(0.0);
        let walls = if contacts.wall { contacts.stopped } else { BVec3::FALSE };
        self.into_wall = DVec3::select(walls, pace.velocity, DVec3::ZERO).with_y(0.0);
        self.is_climbing = effects.is_in_climbable && !contacts.floor;
        (self.contacts, self.vertical) = (contacts, own.y);
        own
    }

    /// `effects`, with those of the last floor while the body is in the air.
    fn with_last_floor(&mut self, effects: BlockEffects, seconds: f32) -> BlockEffects {
        if self.contacts.floor {
            let is_special = effects.friction != 1.0 || effects.floor_scale != 1.0;
            self.last_floor = is_special.then_some((effects, 0.0));
            return effects;
        }
        let Some((floor, since)) = self.last_floor.take() else { return effects };
        let share = (1.0 - (since - CARRIED_SECONDS) / FADING_SECONDS).min(1.0);
        if share <= 0.0 || self.is_climbing || self.contacts.fluid {
            return effects;
        }
        self.last_floor = Some((floor, since + seconds));
        let [friction, floor_scale] = [floor.friction, floor.floor_scale].map(|it| it.powf(share));
        BlockEffects { friction, floor_scale, ..effects }
    }

    /// The vertical velocity of a body in a climbable block, whose script has given it `velocity`.
    fn climb(&self, velocity: DVec3, holds_on: bool) -> f64 {
        let speed = f64::from(BlockEffects::CLIMBING_SPEED);
        // A jump from the floor slows down by itself. One that is renewed in each frame is a climb.
        if self.is_climbing && velocity.y > speed && velocity.y > self.vertical - SAME_SPEED {
            speed
        } else if velocity.dot(self.into_wall) > 0.0 {
            velocity.y.max(speed)
        } else {
            velocity.y.max(if holds_on { 0.0 } else { -f64::from(BlockEffects::SLIPPING_SPEED) })
        }
    }

    /// The velocity for the next move of a body that has just landed, if it bounces.
    fn bounce(&self, body: &Body, effects: &BlockEffects, pace: Pace) -> Option<f64> {
        let (speed, whole_fall) = (-pace.own.y, -pace.velocity.y * pace.seconds);
        if effects.bounce == 0.0 || whole_fall <= 0.0 {
            return None;
        }
        // A move's velocity is that of the middle of its frame. To take it for that of the impact
        // would add energy at low frame rates, and the body would never settle.
        let gain = (self.vertical + speed).clamp(0.0, MAX_GRAVITY * pace.seconds);
        let share = ((pace.start.point().y - body.position.point().y) / whole_fall).clamp(0.0, 1.0);
        let rebound = effects.rebound((speed + (share - 0.5) * gain) as f32)?;
        Some(f64::from(rebound) - gain / 2.0).filter(|&it| it > 0.0)
    }
}
