//! Objects' part of a tick, on the workers.
//!
//! Each object that moves or has mail takes a [`Turn`]: its messages in order, and then its move.
//! That changes only its own copy. The main thread puts the copies in, in a fixed order.

mod contacts;
mod crowd;
mod following;
mod motion;
mod physics;
mod routes;
mod separation;
mod turn;
mod walking;

use std::hint::black_box;
use std::sync::Arc;

use loam_map::{Cell, Map};
use loam_objects::{Kind, Object, ObjectEvent, ObjectId, ObjectMessage, Walk};
use loam_script::CallOutcome;

pub(crate) use crowd::Crowd;
pub(crate) use physics::{Mover, Stride};
pub(crate) use routes::{RouteSearch, Routes};
pub(crate) use turn::{Movement, Turn, Turns};
pub(crate) use walking::take_route;

use self::crowd::CrowdReader;
use crate::luau::{Interpreter, ObjectScripts};
use crate::objects::{DueTurn, ObjectEffect, ObjectType, PICKED_UP, may_carry_goods, undelivered};
use crate::seen_cells::SeenCells;
use crate::snapshot::Snapshot;

/// `think` is handed the nearest so many objects.
pub(crate) const MAX_SEEN: usize = 64;
/// Items that come to rest within so many cells of their like merge with it.
const MERGING_CELLS: f64 = 1.0;
/// A job always holds a turn that has no more effects than this.
const EFFECTS_PER_TURN: usize = 16;
/// About how many more effects a job holds for all its larger turns. The main thread takes any further
/// such turns again, one at a time, so that a runaway script does not fill the memory.
const MAX_HELD: usize = 16_384;

/// Takes the turns that are `due` of the objects that are awake.
pub(crate) fn take_all(
    due: &[DueTurn],
    snapshot: &Arc<Snapshot>,
    interpreter: &Interpreter,
) -> Turns {
    let (mut turns, mut held) = (Turns::default(), 0);
    turns.movements.reserve(due.len());
    let mut crowd = CrowdReader::new(snapshot);
    let objects = Vec::from_iter(due.iter().filter_map(|&turn| {
        let (address, object) = snapshot.objects.loaded().locate(turn.id, turn.address)?;
        Some((object, DueTurn { address, ..turn }))
    }));
    prefetch(&objects, &snapshot.map);
    ObjectScripts::visit(snapshot, interpreter, |scripts| {
        for (object, due) in objects.into_iter().filter(|(it, _)| snapshot.inputs.runs(it)) {
            let mut turn = Turn::new(object, due.gets_mail);
            turn.take(snapshot, &mut crowd, scripts);
            if turn.weight > EFFECTS_PER_TURN && held > MAX_HELD {
                turn.effects = Vec::new();
            } else {
                held += turn.weight.saturating_sub(EFFECTS_PER_TURN);
                turn.seen_cells = Some(SeenCells::of(&turn.effects, &snapshot.map));
            }
            turns.add(turn, object, due.address);
        }
    });
    turns
}

/// Brings what the turns of `objects` will read into the cache. A turn would wait for one address after
/// another, but in loops this short the processor waits for many at once.
fn prefetch(objects: &[(&Object, DueTurn)], map: &Map) {
    objects.iter().for_each(|(object, _)| object.prefetch());
    for (Object { facts, mail, walk, .. }, _) in objects {
        black_box((Arc::strong_count(facts), facts.kind, facts.peer, facts.rider));
        black_box(Arc::strong_count(mail));
        if let Some(Walk { route: Some(route), next, .. }) = walk {
            black_box((Arc::strong_count(route), route.get(*next).copied()));
        }
    }
    let mut cursor = map.cursor();
    for (object, _) in objects.iter().filter(|(it, _)| !it.motion.is_cruising) {
        let feet = object.motion.position.cell;
        black_box([feet - Cell::Y, feet + Cell::Y].map(|cell| cursor.get(cell)));
    }
}

/// A turn between ticks, in which the object `id` only gets the messages of the next.
pub(crate) fn take_mail(
    id: ObjectId,
    snapshot: &Arc<Snapshot>,
    interpreter: &Interpreter,
) -> Option<Turn> {
    let mut turn = Turn::new(snapshot.objects.get(id)?, true);
    ObjectScripts::visit(snapshot, interpreter, |scripts| {
        while scripts.has_time()
            && let Some(index) = turn.after.message_by(snapshot.inputs.tick + 1)
            && let Some(letter) = Arc::make_mut(&mut turn.after.mail).remove(index)
        {
            turn.deliver(letter, snapshot, scripts);
        }
        turn.weight = scripts.end_turn(&mut turn.effects);
    });
    Some(turn)
}

impl Turn {
    fn take(&mut self, snapshot: &Snapshot, crowd: &mut CrowdReader, scripts: &mut ObjectScripts) {
        let kind = snapshot.inputs.objects.types.get(&self.after.facts.type_name);
        while self.gets_mail
            && !self.has_ended
            && scripts.has_time()
            && let Some(letter) = self.after.take_due(snapshot.inputs.tick)
        {
            self.deliver(letter, snapshot, scripts);
        }
        self.weight = scripts.end_turn(&mut self.effects);
        let is_still = self.has_ended
            || self.after.motion.is_resting
            || self.after.facts.peer.is_some()
            || self.after.facts.rider.is_some();
        match kind.filter(|kind| !is_still && kind.kind != Kind::Building) {
            Some(kind) => {
                // In the same turn, so that an arrow's script finds it where it has struck.
                for letter in motion::advance(self, kind, snapshot, crowd) {
                    if !self.has_ended {
                        self.deliver(letter, snapshot, scripts);
                        self.weight += scripts.end_turn(&mut self.effects);
                    }
                }
            }
            None => self.after.motion.is_resting = true,
        }
        if !is_still
            && !self.has_ended
            && self.after.facts.kind == Kind::Item
            && self.after.motion.is_resting
        {
            self.look_for_its_like(snapshot);
        }
    }

    fn deliver(&mut self, letter: ObjectMessage, snapshot: &Snapshot, scripts: &mut ObjectScripts) {
        let kind = snapshot.inputs.objects.types.get(&self.after.facts.type_name);
        let range = kind
            .map(|it| f64::from(ObjectType::MAX_SIGHT_RANGE.min(it.sight_range)))
            .filter(|&it| it > 0.0 && *letter.message == *"think");
        let seen = range.map(|range| {
            snapshot.objects.find(self.after.point(), range, MAX_SEEN, |it| it.id != self.id)
        });
        let item = letter.sender.filter(|_| *letter.message == *PICKED_UP);
        let outcome =
            scripts.deliver(&letter, seen.as_deref(), &mut self.after, &mut self.has_ended);
        match (outcome, item) {
            (CallOutcome::Returned { .. }, Some(item)) => {
                self.ask(ObjectEffect::HandOver { taker: self.id, item })
            }
            (CallOutcome::Failed { .. } | CallOutcome::Broken, Some(item)) => {
                self.ask(ObjectEffect::GiveBack { taker: self.id, item })
            }
            (CallOutcome::Failed { .. }, None) if may_carry_goods(&letter) => {
                self.ask(ObjectEffect::Tell(undelivered(self.id, &letter)))
            }
            (CallOutcome::Returned { .. } | CallOutcome::Failed { .. }, None) => {}
            (CallOutcome::NoFunction | CallOutcome::Broken, _) => {
                self.ask(ObjectEffect::Tell(match seen {
                    Some(seen) => ObjectEvent::Thought(self.id, seen),
                    None => ObjectEvent::Message(self.id, letter.message, letter.payload),
                }))
            }
        }
    }

    /// Merges a resting item with a like one nearby. The older takes in the newer, so that two
    /// which land together do not trade places.
    fn look_for_its_like(&mut self, snapshot: &Snapshot) {
        let near =
            snapshot.objects.within(self.after.point(), MERGING_CELLS).map(|(_, other)| other);
        let alike = near.filter(|other| {
            other.id != self.id && snapshot.items.sum_of(&self.after.facts, &other.facts).is_some()
        });
        if let Some(other) = alike.map(|other| other.id).min() {
            self.ask(ObjectEffect::Merge(self.id.max(other), self.id.min(other)));
        }
    }
}
