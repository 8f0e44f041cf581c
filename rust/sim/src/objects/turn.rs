//! One object's part of a tick, on a worker: its messages in order, and then its move.

use std::sync::Arc;

use loam_map::Value;
use loam_objects::{Kind, Object, ObjectEvent, ObjectId};

use super::items::sum_of;
use super::{ObjectType, Order, Spawn, motion};
use crate::luau::{Effect, Interpreter, Minds};
use crate::scene::Scene;

/// `think` is handed the nearest so many, from no further than this.
const MAX_SEEN: usize = 64;
pub(crate) const MAX_RANGE: f64 = ObjectType::MAX_SIGHT_RANGE as f64;
const MERGING_CELLS: f64 = 1.0;

pub(crate) struct Turn {
    pub id: ObjectId,
    pub gets_mail: bool,
    pub after: Object,
    pub has_ended: bool,
    pub effects: Vec<Effect>,
}

/// What a job asks of the main thread about objects.
pub(crate) enum Deed {
    Spawn(Spawn),
    Order(ObjectId, Order),
    Tell(ObjectEvent),
    /// Sends one of Loam's own messages.
    Notify(ObjectId, &'static str, Value),
    /// Adds the first item to the second.
    Merge(ObjectId, ObjectId),
    /// This one's search is too long for its turn.
    AskTheWay(ObjectId),
    /// More was sent than there can be room for, and the rest was dropped.
    Overflow,
}

/// The turns of those of `ids` that are awake. Each comes with whether it gets its messages.
pub(crate) fn take_all(
    ids: &[(ObjectId, bool)],
    scene: &Arc<Scene>,
    interpreter: &Interpreter,
) -> Vec<Turn> {
    let mut turns = Vec::with_capacity(ids.len());
    Minds::visit(scene, interpreter, |minds| {
        for &(id, gets_mail) in ids {
            let Some(object) = scene.objects.get(id).filter(|object| scene.stage.runs(object))
            else {
                continue;
            };
            let mut turn = Turn {
                id,
                gets_mail,
                after: object.clone(),
                has_ended: false,
                effects: Vec::new(),
            };
            turn.take(scene, minds);
            turns.push(turn);
        }
    });
    turns
}

impl Turn {
    pub fn ask(&mut self, deed: Deed) {
        self.effects.push(Effect::Object(deed));
    }

    fn take(&mut self, scene: &Scene, minds: &mut Minds) {
        let kind = scene.stage.objects.types.get(&self.after.facts.type_name);
        minds.begin_turn();
        while self.gets_mail
            && !self.has_ended
            && let Some(letter) = self.after.take_due(scene.stage.tick)
        {
            let range = kind
                .map(|it| MAX_RANGE.min(it.sight_range.into()))
                .filter(|&it| it > 0.0 && *letter.message == *"think");
            let seen = range.map(|range| {
                scene.objects.find(self.after.point(), range, MAX_SEEN, |it| it.id != self.id)
            });
            if !minds.deliver(&letter, seen.as_deref(), self) {
                self.ask(Deed::Tell(match seen {
                    Some(seen) => ObjectEvent::Thought(self.id, seen),
                    None => ObjectEvent::Message(self.id, letter.message, letter.payload),
                }));
            }
        }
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
