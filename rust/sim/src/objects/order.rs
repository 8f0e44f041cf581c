//! What can be done to an object, by itself, by a script or by the game.

use std::sync::Arc;

use glam::Vec3;
use loam_map::{Cell, CellBox, Position, Value};
use loam_objects::{
    Follow, Impulse, Kind, MAX_VALUE_BYTES, Motion, Object, ObjectId, ObjectInfo, ObjectMessage,
    Planning, Walk, weight_of,
};

use crate::clock::Clock;
use crate::schedule::{MAX_MESSAGE_BYTES, is_delay};

pub(crate) const MAX_OWN_MAIL: usize = 4096;
pub(crate) const MAX_ALL_MAIL: usize = 1 << 19;

/// A change to one object.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Sets a property. Nil removes it.
    Set(Arc<str>, Value),
    /// Adds a tag, or removes it.
    Tag(Arc<str>, bool),
    /// Has a message come every so many seconds, or stops that.
    Timer(Arc<str>, Option<f64>),
    /// Sets out for a cell, or stops.
    Walk(Option<Cell>),
    /// Keeps within so many cells of another object.
    Follow(ObjectId, f32),
    /// Ends the ride of the player who is on the object, if any is.
    Dismount,
    /// Puts the object somewhere else, without its rider.
    Place(Position),
    /// Sets the object's velocity.
    Push(Vec3),
    /// Turns the object to an angle about Y.
    Face(f32),
    /// Has a message come in so many seconds, from that sender.
    Send(Arc<str>, Value, f64, Option<ObjectId>),
    /// Takes that item out of the world, if it is still there, and sends `picked_up`.
    PickUp(ObjectId),
    /// Makes these cells the building's own, in place of any that were.
    Claim(CellBox),
    /// Ends the object.
    Despawn,
}

/// Why something was not done to an object. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObjectError {
    /// The object has ended. That is no fault, and is not to be logged.
    #[error("the object is gone")]
    Gone,
    /// No type has this name.
    #[error("there is no object type named {0:?}")]
    UnknownType(Arc<str>),
    /// The world has as many objects as it may. A warning tells of this once.
    #[error("there are {0} objects, which is max_objects, so no more are spawned")]
    TooMany(usize),
    /// Too many messages are waiting. A warning tells of this once.
    #[error(
        "{MAX_OWN_MAIL} messages are waiting for one object, or {MAX_ALL_MAIL} for all, so no more are sent"
    )]
    MailFull,
    /// A value is past the limits.
    #[error(
        "an object's properties and tags, and a payload, are at most {MAX_VALUE_BYTES} bytes and 32 deep, and a message's name is at most {MAX_MESSAGE_BYTES} bytes"
    )]
    TooLarge,
    /// Another building owns some of the cells.
    #[error("some of those cells belong to object {0}")]
    Claimed(ObjectId),
    /// The player is too far away.
    #[error("the object is out of reach, or this peer has no player")]
    OutOfReach,
    /// Another player rides the object.
    #[error("another player rides the object")]
    Ridden,
    /// Blocks are in the way of a rider.
    #[error("there is no room for a rider")]
    NoRoom,
    /// The order makes no sense, for the reason given.
    #[error("{0}")]
    Senseless(&'static str),
}

impl Order {
    /// Fails if the order makes no sense for an object with these `facts`.
    pub(crate) fn check(&self, facts: &ObjectInfo) -> Result<(), ObjectError> {
        Err(match *self {
            Self::Send(ref message, ..) | Self::Timer(ref message, _)
                if message.len() > MAX_MESSAGE_BYTES =>
            {
                ObjectError::TooLarge
            }
            Self::Send(_, ref payload, ..) if weight_of(payload).is_none() => ObjectError::TooLarge,
            Self::Send(.., seconds, _) | Self::Timer(_, Some(seconds)) if !is_delay(seconds) => {
                ObjectError::Senseless(
                    "a delay or a period is a finite number of seconds, 0 or more",
                )
            }
            Self::Walk(_)
            | Self::Follow(..)
            | Self::Place(_)
            | Self::Push(_)
            | Self::Face(_)
            | Self::Despawn
                if facts.peer.is_some() =>
            {
                ObjectError::Senseless("a player's object only follows its player")
            }
            Self::Walk(Some(_)) | Self::Follow(..) if facts.kind != Kind::Mobile => {
                ObjectError::Senseless("only a mobile walks")
            }
            Self::Follow(_, distance) if !(0.0..=Follow::MAX_DISTANCE).contains(&distance) => {
                ObjectError::Senseless("a distance to follow at is 0 to 256 cells")
            }
            Self::Push(velocity) if !velocity.is_finite() => {
                ObjectError::Senseless("a velocity is finite")
            }
            Self::Face(facing) if !facing.is_finite() => {
                ObjectError::Senseless("an angle is finite")
            }
            Self::Claim(cells)
                if facts.kind != Kind::Building || !ObjectInfo::is_claimable(cells) =>
            {
                ObjectError::Senseless("only a building owns cells, and up to 64 a side")
            }
            _ => return Ok(()),
        })
    }

    /// Carries out an order that concerns `object` alone. Any other order is given back.
    pub(crate) fn apply(
        self,
        object: &mut Object,
        clock: Clock,
    ) -> Result<Option<Self>, ObjectError> {
        self.check(&object.facts)?;
        let motion = &mut object.motion;
        match self {
            Self::Set(name, value) if *object.facts.get(&name) == value => {}
            Self::Set(name, value) => amend(object, |facts| facts.set(name, value))?,
            Self::Tag(tag, is_on) => amend(object, |facts| {
                facts.tags.retain(|own| *own != tag);
                facts.tags.extend(is_on.then_some(tag));
            })?,
            Self::Timer(message, period) => {
                Arc::make_mut(&mut object.mail)
                    .retain(|it| it.period == 0 || it.message != message);
                if let Some((period, remainder)) = period.map(|seconds| clock.ticks_in(seconds)) {
                    if object.mail.len() >= MAX_OWN_MAIL {
                        return Err(ObjectError::MailFull);
                    }
                    object.post(ObjectMessage {
                        due: clock.tick + period,
                        period,
                        remainders: [remainder; 2],
                        message,
                        payload: Value::Nil,
                        sender: None,
                    });
                }
            }
            // A horse's script may go on wandering while its rider steers.
            Self::Walk(_) | Self::Follow(..) | Self::Push(_) | Self::Face(_)
                if object.facts.rider.is_some() => {}
            Self::Walk(goal)
                if object.walk.as_ref().map(|it| (it.goal, it.follow))
                    == goal.map(|it| (it, None)) => {}
            Self::Walk(goal) => {
                // It keeps to its old route until it has the ground under its feet.
                let old = object.walk.take().unwrap_or_default();
                object.walk = goal.map(|goal| Walk {
                    goal,
                    planning: Planning::Needed,
                    setbacks: 0,
                    follow: None,
                    ..old
                });
                motion.is_resting = false;
            }
            Self::Follow(target, _) if target == object.id => {
                return Err(ObjectError::Senseless("an object cannot follow itself"));
            }
            Self::Follow(target, distance) => {
                let walk = object.walk.get_or_insert_default();
                let old = walk.follow.filter(|it| it.target == target).unwrap_or_else(|| {
                    walk.planning = Planning::Needed;
                    Follow::default()
                });
                walk.follow = Some(Follow { target, distance, ..old });
                motion.is_resting = false;
            }
            Self::Dismount => dismount(object),
            Self::Place(position) => {
                *motion = Motion::at(position, motion.facing);
                object.walk = object.walk.as_ref().map(Walk::restarted);
                dismount(object);
            }
            Self::Push(velocity) => {
                motion.velocity = velocity.clamp_length_max(Motion::MAX_SPEED * 0.99);
                (motion.is_resting, motion.impulse) = (false, Impulse::Fresh);
            }
            Self::Face(facing) => motion.facing = facing,
            Self::Send(..) | Self::PickUp(_) | Self::Claim(_) | Self::Despawn => {
                return Ok(Some(self));
            }
        }
        Ok(None)
    }
}

fn dismount(object: &mut Object) {
    if object.facts.rider.is_some() {
        Arc::make_mut(&mut object.facts).rider = None;
        object.motion.is_resting = false;
    }
}

fn amend(object: &mut Object, change: impl FnOnce(&mut ObjectInfo)) -> Result<(), ObjectError> {
    let mut facts = ObjectInfo::clone(&object.facts);
    change(&mut facts);
    facts.weight().ok_or(ObjectError::TooLarge)?;
    object.facts = Arc::new(facts);
    Ok(())
}
