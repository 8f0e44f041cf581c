//! One creature, item or building.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use loam_map::{Cell, CellBox, ColumnPos, Map, Position, Ray, RayTargets, Value};
use loam_path::Stand;

use crate::{ObjectId, ObjectInfo};

/// One creature, item, building or player. A clone shares all that is large.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The object's number in its world.
    pub id: ObjectId,
    /// The object's type, properties and tags.
    pub facts: Arc<ObjectInfo>,
    /// The object's place and speed.
    pub motion: Motion,
    /// The messages that the object is yet to get, in that order. Only the host has them.
    pub mail: Arc<VecDeque<ObjectMessage>>,
    /// Where the object is walking. Only the host knows.
    pub walk: Option<Walk>,
}

/// An object's place and speed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// Where the object's feet are.
    pub position: Position,
    /// The velocity, in cells a second.
    pub velocity: Vec3,
    /// The angle about Y, in radians. At 0 the object faces -Z.
    pub facing: f32,
    /// Whether the object will stay as it is until something changes.
    pub is_resting: bool,
    /// Whether the object stands, floats or is on a ladder.
    pub is_grounded: bool,
    /// Whether the object's last move was stopped sideways.
    pub is_against_wall: bool,
    /// Whether the object's last move ended near a block that is climbable, slippery, bouncy, slow or fast.
    pub is_near_special: bool,
    /// Whether the object's last move ended in a fluid, if it has made one here.
    pub is_in_fluid: Option<bool>,
    /// Whether the object's last move was a level stride among whole cubes, so that the next can do
    /// without a look at the blocks until it reaches another cell.
    pub is_cruising: bool,
    /// Whether the velocity is a script's doing.
    pub impulse: Impulse,
}

/// What has become of a velocity that a script has set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Impulse {
    /// None was set, or the object has stopped or walked since.
    #[default]
    Spent,
    /// The object is yet to move by it. For one tick, neither friction nor a walk changes it.
    Fresh,
    /// The object still flies or slides by it.
    Coasting,
}

/// A message on its way to an object, or a timer.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectMessage {
    /// The tick that the message arrives in.
    pub due: u64,
    /// For a timer, the ticks until it comes again. Otherwise 0.
    pub period: u64,
    /// The seconds that whole ticks leave over of `due` and of `period`, for when the tick rate changes.
    pub remainders: [f32; 2],
    /// The message's name.
    pub message: Arc<str>,
    /// What the message brings.
    pub payload: Value,
    /// The object that sent the message, if one did.
    pub sender: Option<ObjectId>,
}

/// A mobile's walk to a goal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Walk {
    /// Where the mobile was told to go.
    pub goal: Cell,
    /// How far the search for a route to the goal has got.
    pub planning: Planning,
    /// The last route that was found.
    pub route: Option<Arc<[Stand]>>,
    /// The index in the route of the stand that the mobile is making for.
    pub next: usize,
    /// How long the mobile has been making for that stand.
    pub seconds: f32,
    /// How often the mobile has been stuck.
    pub setbacks: u8,
    /// Whether the route ends short of the goal, since there is no way there.
    pub falls_short: bool,
    /// What the goal keeps up with, if the mobile is following another object.
    pub follow: Option<Follow>,
}

/// A mobile's following of another object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Follow {
    /// The object that is followed.
    pub target: ObjectId,
    /// For a player, the number that its object had on its first visit. It has another on each.
    pub player: Option<ObjectId>,
    /// How near the mobile goes, in cells.
    pub distance: f32,
    /// The seconds since the last search, if there has been one since the mobile was near.
    pub searched: Option<f32>,
    /// Whether the mobile stands near its target.
    pub is_near: bool,
    /// Whether the mobile has been sent `arrived`, and has not fallen behind since.
    pub has_arrived: bool,
}

impl Follow {
    /// The `distance` of a script that names none.
    pub const USUAL_DISTANCE: f32 = 1.5;
    /// The greatest `distance`.
    pub const MAX_DISTANCE: f32 = 256.0;
}

impl Walk {
    /// The walk with only what a save keeps of it.
    pub fn restarted(&self) -> Self {
        let follow = self.follow.map(|Follow { target, player, distance, .. }| Follow {
            target,
            player,
            distance,
            ..Follow::default()
        });
        Self { goal: self.goal, follow, ..Self::default() }
    }
}

/// How far a walk's search has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Planning {
    /// The search is yet to begin.
    #[default]
    Needed,
    /// The search is a long one, which takes some ticks.
    Waiting,
    /// The search has given the route.
    Done,
}

impl Motion {
    /// The highest speed along each axis.
    pub const MAX_SPEED: f32 = 100.0;

    /// The motion of an object that stands at `position`.
    pub fn at(position: Position, facing: f32) -> Self {
        Self { position, facing, ..Self::default() }
    }

    /// Whether a motion that came from outside is safe to compute with.
    pub fn is_valid(&self) -> bool {
        self.position.is_valid()
            && self.facing.is_finite()
            && self.velocity.abs().cmple(Vec3::splat(Self::MAX_SPEED)).all()
    }
}

impl Object {
    /// An object with no mail, that is going nowhere.
    pub fn new(id: ObjectId, facts: Arc<ObjectInfo>, motion: Motion) -> Self {
        Self { id, facts, motion, mail: Arc::default(), walk: None }
    }

    /// Forgets what a save does not keep: the object's route, and what it last touched.
    pub fn forget_surroundings(&mut self) {
        let Motion { position, velocity, facing, is_resting, .. } = self.motion;
        // Neither walking nor falling explains such a velocity.
        let is_thrown = self.walk.is_none() && velocity.with_y(velocity.y.max(0.0)) != Vec3::ZERO;
        let impulse = if is_thrown { Impulse::Coasting } else { Impulse::Spent };
        self.motion = Motion { velocity, is_resting, impulse, ..Motion::at(position, facing) };
        self.walk = self.walk.as_ref().map(Walk::restarted);
    }

    /// Brings the object into the processor's cache, without what it shares. In a short loop over
    /// many objects, their waits for memory overlap.
    #[inline]
    pub fn prefetch(&self) {
        let walk = self.walk.as_ref().map(|it| (it.next, it.follow.is_some()));
        std::hint::black_box((self.id, self.motion.facing, walk));
    }

    /// Where the object's feet are, as a point.
    #[inline]
    pub fn point(&self) -> DVec3 {
        self.motion.position.point()
    }

    /// The column that the object's feet are in.
    #[inline]
    pub fn column(&self) -> ColumnPos {
        ColumnPos::of(self.motion.position.cell)
    }

    /// The lowest and the highest corner of the cells that the object owns, or else of its box.
    pub fn corners(&self) -> [DVec3; 2] {
        let half = (self.facts.size / 2.0).with_y(0.0).as_dvec3();
        match self.facts.cells {
            Some(cells) => [cells.min(), cells.max() + 1].map(|it| it.as_dvec3()),
            None => [self.point() - half, self.point() + half.with_y(self.facts.size.y.into())],
        }
    }

    /// The cells that the object's [corners](Self::corners) span.
    pub fn cells(&self) -> CellBox {
        let [low, high] = self.corners();
        CellBox::new((low + 0.01).floor().as_ivec3(), (high - 0.01).floor().as_ivec3())
    }

    /// How far `point` is from the box between the object's [corners](Self::corners).
    pub fn distance_to(&self, point: DVec3) -> f64 {
        let [low, high] = self.corners();
        point.distance(point.clamp(low, high))
    }

    /// Whether no solid block is between this object's eyes and those of `other`.
    pub fn can_see(&self, other: &Self, map: &Map) -> bool {
        let [origin, target] =
            [self, other].map(|it| it.motion.position.shifted(Vec3::Y * it.facts.size.y * 0.9));
        let targets = RayTargets::SOLID;
        let ray =
            Ray { origin, direction: target.point() - origin.point(), distance: 1.0, targets };
        let is_theirs = |cell| {
            [self, other].iter().any(|it| it.facts.cells.is_some_and(|own| own.contains(cell)))
        };
        ray.direction == DVec3::ZERO || ray.cast(map).is_none_or(|hit| is_theirs(hit.cell))
    }

    /// This object, with what `other` has gained since both were as `base` is. `None` unless that
    /// is only messages, and properties that this one left alone.
    pub fn merged(&self, other: &Self, base: &Self) -> Option<Self> {
        let properties = other.facts.properties_since(&base.facts)?;
        if other.motion != base.motion || other.walk != base.walk {
            return None;
        }
        let (mut merged, mut old) = (self.clone(), base.mail.iter().peekable());
        for (name, value) in properties {
            if self.facts.get(&name) != base.facts.get(&name) {
                return None;
            }
            Arc::make_mut(&mut merged.facts).set(name, value);
        }
        for letter in other.mail.iter() {
            if old.next_if_eq(&letter).is_none() {
                merged.post(letter.clone());
            }
        }
        (old.next().is_none() && merged.facts.weight().is_some()).then_some(merged)
    }

    /// The tick of the object's next message.
    #[inline]
    pub fn next_due(&self) -> Option<u64> {
        self.mail.front().map(|letter| letter.due)
    }

    /// Puts `letter` in the mail, after all that are due by its tick.
    pub fn post(&mut self, letter: ObjectMessage) {
        let index = self.mail.partition_point(|it| it.due <= letter.due);
        Arc::make_mut(&mut self.mail).insert(index, letter);
    }

    /// The index in the mail of the first message that is due by `tick`, and is no timer.
    pub fn message_by(&self, tick: u64) -> Option<usize> {
        self.mail.iter().take_while(|it| it.due <= tick).position(|it| it.period == 0)
    }

    /// Takes the next message, if that is due by `tick`. A timer is set again.
    pub fn take_due(&mut self, tick: u64) -> Option<ObjectMessage> {
        self.next_due().filter(|&due| due <= tick)?;
        let letter = Arc::make_mut(&mut self.mail).pop_front()?;
        if letter.period > 0 {
            let remainders = [letter.remainders[1]; 2];
            self.post(ObjectMessage { due: tick + letter.period, remainders, ..letter.clone() });
        }
        Some(letter)
    }
}
