//! The result of one object's part of a tick.

use std::sync::Arc;

use loam_objects::{Address, Follow, Motion, Object, ObjectId, Walk};

use crate::effect::Effect;
use crate::objects::ObjectEffect;
use crate::seen_cells::SeenCells;

/// An object as its messages and its move have left it, with all that it asks for.
pub(crate) struct Turn {
    pub id: ObjectId,
    pub gets_mail: bool,
    pub after: Object,
    pub has_ended: bool,
    pub effects: Vec<Effect>,
    /// About how many plain effects the script's effects come to.
    pub weight: usize,
    /// The cells that the effects write, or `None` if the turn has to be taken again in any case.
    pub seen_cells: Option<SeenCells>,
}

/// A turn in which an object has only moved along, as most are. It shares nothing with the object, so the
/// main thread need not count references in memory that a worker has just used.
pub(crate) struct Movement {
    pub id: ObjectId,
    /// Where the object was.
    pub address: Address,
    motion: Motion,
    /// How far its walk has got, if it has one. The rest of that is as it was.
    progress: Progress,
}

/// What changes of a [`Walk`] from tick to tick.
#[derive(Default)]
struct Progress {
    next: u32,
    seconds: f32,
    /// That of its [`Follow`].
    searched: Option<f32>,
}

/// The turns of one job.
#[derive(Default)]
pub(crate) struct Turns {
    pub movements: Vec<Movement>,
    pub eventful: Vec<Turn>,
}

impl Movement {
    #[inline]
    pub fn apply(self, object: &mut Object) {
        object.motion = self.motion;
        if let Some(walk) = &mut object.walk {
            self.progress.apply(walk);
        }
    }

    /// The whole turn, of an object that was as `before` is.
    pub fn into_turn(self, before: &Object) -> Turn {
        let mut turn = Turn { seen_cells: Some(SeenCells::default()), ..Turn::new(before, false) };
        self.apply(&mut turn.after);
        turn
    }
}

impl Progress {
    fn of(walk: &Walk) -> Self {
        let searched = walk.follow.and_then(|it| it.searched);
        Self { next: walk.next as u32, seconds: walk.seconds, searched }
    }

    fn apply(&self, walk: &mut Walk) {
        (walk.next, walk.seconds) = (self.next as usize, self.seconds);
        if let Some(follow) = &mut walk.follow {
            follow.searched = self.searched;
        }
    }

    /// All of `walk` that is not its progress, with its route as an address.
    fn rest_of(walk: &Walk) -> impl PartialEq + use<> {
        let Walk { goal, planning, route, next: _, seconds: _, setbacks, falls_short, follow } =
            walk;
        let route = route.as_ref().map(|it| Arc::as_ptr(it).addr());
        let follow = follow.map(|it| Follow { searched: None, ..it });
        (*goal, *planning, route, *setbacks, *falls_short, follow)
    }
}

impl Turns {
    /// Adds the turn of an object that was as `before` is, at `address`.
    #[inline]
    pub fn add(&mut self, turn: Turn, before: &Object, address: Address) {
        let walk = |object: &Object| object.walk.as_ref().map(Progress::rest_of);
        let is_plain = !(turn.gets_mail || turn.has_ended || before.facts.peer.is_some())
            && turn.effects.is_empty()
            && turn.seen_cells.is_some()
            && Arc::ptr_eq(&turn.after.facts, &before.facts)
            && Arc::ptr_eq(&turn.after.mail, &before.mail)
            && walk(&turn.after) == walk(before);
        if is_plain {
            let Object { id, motion, walk, .. } = turn.after;
            let progress = walk.as_ref().map(Progress::of).unwrap_or_default();
            self.movements.push(Movement { id, address, motion, progress });
        } else {
            self.eventful.push(turn);
        }
    }
}

impl Turn {
    pub fn new(object: &Object, gets_mail: bool) -> Self {
        let (id, after) = (object.id, object.clone());
        Self {
            id,
            gets_mail,
            after,
            has_ended: false,
            effects: Vec::new(),
            weight: 0,
            seen_cells: None,
        }
    }

    pub fn ask(&mut self, effect: ObjectEffect) {
        self.effects.push(Effect::Object(effect));
    }
}
