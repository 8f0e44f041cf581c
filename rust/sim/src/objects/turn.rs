//! One object's part of a tick, on a worker: its messages in order, and then its move.

use std::sync::Arc;

use loam_map::{Position, Value};
use loam_objects::{Facts, Kind, Letter, Object, ObjectEvent, ObjectId};

use super::items::sum_of;
use super::taken::PICKED_UP;
use super::undelivered::{may_carry_goods, undelivered};
use super::{ObjectType, Order, motion};
use crate::basis::Basis;
use crate::luau::{CallOutcome, Effect, Interpreter, Minds};
use crate::scene::Scene;

/// `think` is handed the nearest so many, from no further than this.
const MAX_SEEN: usize = 64;
pub(crate) const MAX_RANGE: f64 = ObjectType::MAX_SIGHT_RANGE as f64;
const MERGING_CELLS: f64 = 1.0;
/// A job holds so many effects of each turn, and about so many more for all. The main thread takes
/// any larger turns after that, one at a time, so that a runaway does not fill the memory.
const SHARE: usize = 16;
const MAX_HELD: usize = 16_384;

pub(crate) struct Turn {
    pub id: ObjectId,
    pub gets_mail: bool,
    pub after: Object,
    pub has_ended: bool,
    pub effects: Vec<Effect>,
    /// About how many plain effects those of its script come to.
    pub weight: usize,
    /// `None` if it has to be taken again in any case.
    pub basis: Option<Basis>,
}

/// What a job asks of the main thread about objects.
pub(crate) enum Deed {
    /// With its parent.
    Spawn(Arc<Facts>, Position, Option<ObjectId>),
    Order(ObjectId, Order),
    Tell(ObjectEvent),
    /// Sends one of Loam's own messages.
    Notify(ObjectId, &'static str, Value),
    /// Adds the first item to the second.
    Merge(ObjectId, ObjectId),
    /// This one's search is too long for its turn.
    AskTheWay(ObjectId),
    /// The script of the first has taken the item that is the second.
    HandOver(ObjectId, ObjectId),
    /// The script of the first has failed to take the item that is the second, so that goes back.
    GiveBack(ObjectId, ObjectId),
}

/// The turns of those of `ids` that are awake. Each comes with whether it gets its messages.
pub(crate) fn take_all(
    ids: &[(ObjectId, bool)],
    scene: &Arc<Scene>,
    interpreter: &Interpreter,
) -> Vec<Turn> {
    let (mut turns, mut held) = (Vec::with_capacity(ids.len()), 0);
    Minds::visit(scene, interpreter, |minds| {
        for &(id, gets_mail) in ids {
            let Some(object) = scene.objects.get(id).filter(|object| scene.stage.runs(object))
            else {
                continue;
            };
            let mut turn = Turn::new(object, gets_mail);
            turn.take(scene, minds);
            if turn.weight > SHARE && held > MAX_HELD {
                turn.effects = Vec::new();
            } else {
                held += turn.weight.saturating_sub(SHARE);
                turn.basis = Some(Basis::of(&turn.effects, &scene.map));
            }
            turns.push(turn);
        }
    });
    turns
}

/// A turn between ticks, in which the object `id` only gets the messages of the next.
pub(crate) fn take_mail(
    id: ObjectId,
    scene: &Arc<Scene>,
    interpreter: &Interpreter,
) -> Option<Turn> {
    let mut turn = Turn::new(scene.objects.get(id)?, true);
    Minds::visit(scene, interpreter, |minds| {
        while minds.has_time()
            && let Some(index) = turn.after.message_by(scene.stage.tick + 1)
            && let Some(letter) = Arc::make_mut(&mut turn.after.mail).remove(index)
        {
            turn.deliver(letter, scene, minds);
        }
        minds.end_turn(&mut turn);
    });
    Some(turn)
}

impl Turn {
    fn new(object: &Object, gets_mail: bool) -> Self {
        let (id, after) = (object.id, object.clone());
        Self { id, gets_mail, after, has_ended: false, effects: Vec::new(), weight: 0, basis: None }
    }

    pub fn ask(&mut self, deed: Deed) {
        self.effects.push(Effect::Object(deed));
    }

    fn take(&mut self, scene: &Scene, minds: &mut Minds) {
        let kind = scene.stage.objects.types.get(&self.after.facts.type_name);
        while self.gets_mail
            && !self.has_ended
            && minds.has_time()
            && let Some(letter) = self.after.take_due(scene.stage.tick)
        {
            self.deliver(letter, scene, minds);
        }
        minds.end_turn(self);
        let is_still =
            self.has_ended || self.after.motion.is_resting || self.after.facts.peer.is_some();
        match kind.filter(|kind| !is_still && kind.kind != Kind::Building) {
            Some(kind) => motion::advance(self, kind, scene),
            None => self.after.motion.is_resting = true,
        }
        if !is_still
            && !self.has_ended
            && self.after.facts.kind == Kind::Item
            && self.after.motion.is_resting
        {
            self.look_for_its_like(scene);
        }
    }

    fn deliver(&mut self, letter: Letter, scene: &Scene, minds: &mut Minds) {
        let kind = scene.stage.objects.types.get(&self.after.facts.type_name);
        let range = kind
            .map(|it| MAX_RANGE.min(it.sight_range.into()))
            .filter(|&it| it > 0.0 && *letter.message == *"think");
        let seen = range.map(|range| {
            scene.objects.find(self.after.point(), range, MAX_SEEN, |it| it.id != self.id)
        });
        let item = letter.sender.filter(|_| *letter.message == *PICKED_UP);
        match (minds.deliver(&letter, seen.as_deref(), self), item) {
            (CallOutcome::Returned { .. }, Some(item)) => self.ask(Deed::HandOver(self.id, item)),
            (CallOutcome::Failed { .. } | CallOutcome::Broken, Some(item)) => {
                self.ask(Deed::GiveBack(self.id, item))
            }
            (CallOutcome::Failed { .. }, None) if may_carry_goods(&letter) => {
                self.ask(Deed::Tell(undelivered(self.id, &letter)))
            }
            (CallOutcome::Returned { .. } | CallOutcome::Failed { .. }, None) => {}
            (CallOutcome::NoFunction | CallOutcome::Broken, _) => {
                self.ask(Deed::Tell(match seen {
                    Some(seen) => ObjectEvent::Thought(self.id, seen),
                    None => ObjectEvent::Message(self.id, letter.message, letter.payload),
                }))
            }
        }
    }

    /// The older of two takes in the newer, so that two which land together do not trade places.
    fn look_for_its_like(&mut self, scene: &Scene) {
        let near = scene.objects.within(self.after.point(), MERGING_CELLS).map(|(_, other)| other);
        let alike = near.filter(|other| {
            other.id != self.id && sum_of(&self.after.facts, &other.facts).is_some()
        });
        if let Some(other) = alike.map(|other| other.id).min() {
            self.ask(Deed::Merge(self.id.max(other), self.id.min(other)));
        }
    }
}
