//! The objects' part of a tick, on the main thread: choosing their turns, and taking in the results.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{Cell, CellBox, ColumnPos, Layers, Map, Value};
use loam_objects::{Kind, Motion, Object, ObjectEvent, ObjectId};
use loam_path::Agent;
use rustc_hash::{FxHashMap, FxHashSet};

use super::turn::{self, Deed, Turn};
use super::undelivered::{may_carry_goods, undelivered};
use super::{Errand, ObjectError, Order};
use crate::Simulation;
use crate::basis::Verdict;
use crate::commit::EFFECTS_PER_SLICE;
use crate::jobs::Job;
use crate::luau::Effect;
use crate::scene::Scene;
use crate::systems::collapse::Piece;

/// A fixed number, so that the number of threads changes nothing.
const TURNS_PER_JOB: usize = 128;

impl Simulation {
    /// Wakes those whose chunks have become active, and those round whom the terrain has changed.
    pub(crate) fn wake_objects(&mut self, arrivals: &[(ColumnPos, Layers)]) {
        let (population, mut changed) = (self.population(), FxHashSet::default());
        let arrived = arrivals.iter().flat_map(|&(column, _)| population.in_column(column));
        let mut woken: Vec<ObjectId> = arrived.map(|object| object.id).collect();
        for cells in self.agenda.touched().filter(|_| population.count() > 0) {
            woken.extend(population.touching(cells.grown(1)));
            changed.extend(cells.grown(Agent::MAX_SIZE as u16 / 2).columns());
        }
        woken.into_iter().for_each(|id| self.objects.register.wake(id));
        if !(changed.is_empty() && self.stage.changed.is_empty()) {
            self.stage.changed = Arc::new(changed);
        }
    }

    pub(crate) fn plan_objects(&mut self) -> Vec<Job> {
        let turns = self.objects.register.take_turns(&self.stage);
        let mut jobs: Vec<Job> =
            turns.chunks(TURNS_PER_JOB).map(|turns| Job::Turns(turns.to_vec())).collect();
        jobs.extend(
            self.objects.routes.take_errands(&self.objects.register.population).map(Job::Route),
        );
        self.objects.register.disturbed = (!jobs.is_empty()).then(FxHashMap::default);
        jobs
    }

    /// Puts in a slice of `turns`, and returns whether the slice may go on to something else.
    pub(crate) fn take_turns(&mut self, turns: &mut VecDeque<Turn>, map: &mut Map) -> bool {
        let mut taken = 0;
        while let Some(turn) = turns.pop_front() {
            let turn = match self.judge_turn(&turn, map) {
                (Verdict::Holds, None) => Some(turn),
                (Verdict::Holds, Some(after)) => Some(Turn { after, ..turn }),
                (Verdict::Stale, _) if self.output.edits.is_empty() => {
                    taken = EFFECTS_PER_SLICE;
                    self.take_again(&turn, map)
                }
                (Verdict::Stale | Verdict::Early, _) => {
                    turns.push_front(turn);
                    return false;
                }
            };
            if let Some(Turn { id, after, effects, has_ended, .. }) = turn {
                taken += effects.len();
                // Its own turn is no disturbance.
                let disturbed = self.objects.register.disturbed.take();
                self.objects.register.replace(id, Some(after));
                self.objects.register.disturbed = disturbed;
                self.conclude_turn(id, effects, has_ended, map);
            }
            if taken >= EFFECTS_PER_SLICE || self.output.edits.has_large() {
                return false;
            }
        }
        true
    }

    pub(crate) fn end_turns(&mut self, errands: Vec<Errand>) {
        self.objects.register.disturbed = None;
        errands.into_iter().for_each(|errand| self.take_errand(errand));
    }

    /// What was done to its object meanwhile wins. This gives the object with both, if they do not clash.
    fn judge_turn(&self, turn: &Turn, map: &Map) -> (Verdict, Option<Object>) {
        let mut merged = None;
        if let Some(base) = self.objects.register.disturbed.as_ref().and_then(|it| it.get(&turn.id))
        {
            let present = self.population().get(turn.id);
            let present = present.filter(|it| !turn.has_ended || it.facts == base.facts);
            merged = present.and_then(|present| turn.after.merged(present, base));
            if merged.is_none() {
                return (Verdict::Stale, None);
            }
        }
        let own = Some(merged.as_ref().unwrap_or(&turn.after));
        match &turn.basis {
            Some(basis) => (self.judge(&turn.effects, basis, own, map), merged),
            None => (Verdict::Stale, None),
        }
    }

    /// In the world as it now is, so that its scripts are told of any limit that they meet.
    fn take_again(&self, turn: &Turn, map: &mut Map) -> Option<Turn> {
        self.population().get(turn.id)?;
        let scene = Arc::new(Scene::lent(map, self));
        let again = turn::take_all(&[(turn.id, turn.gets_mail)], &scene, &self.interpreter).pop();
        *map = Scene::give_back(scene);
        again
    }

    /// For just after its object was put in, so that no save or script sees one half of a trade.
    pub(super) fn conclude_turn(
        &mut self,
        id: ObjectId,
        effects: Vec<Effect>,
        has_ended: bool,
        map: &Map,
    ) {
        effects.into_iter().for_each(|effect| self.take_effect(effect, map));
        if has_ended {
            self.despawn(id);
        }
    }

    /// There is room for it, since that was judged before.
    pub(crate) fn take_deed(&mut self, deed: Deed) {
        match deed {
            Deed::Spawn(facts, position, parent) => {
                let object = self.admit(facts, Motion::at(position, 0.0), parent);
                self.tell_of(ObjectEvent::Spawned(object));
            }
            Deed::Order(id, Order::Send(message, payload, delay, sender)) => {
                let letter = self.letter(message, payload, delay, sender);
                if self.population().get(id).is_some() {
                    self.objects.register.post(id, letter);
                } else if may_carry_goods(&letter) {
                    self.tell_of(undelivered(id, &letter));
                }
            }
            Deed::Order(id, order) => match self.order(id, order) {
                Ok(ended) => {
                    ended.into_iter().for_each(|it| self.tell_of(ObjectEvent::Despawned(it)))
                }
                Err(ObjectError::Claimed(owner)) => {
                    self.notify(id, "blocked", Value::Nil, Some(owner))
                }
                // Another has picked that item up first.
                Err(_) => {}
            },
            Deed::Tell(event) => self.tell_of(event),
            Deed::Notify(id, message, payload) => self.notify(id, message, payload, None),
            Deed::Merge(id, into) => self.merge(id, into),
            Deed::AskTheWay(id) => self.objects.routes.enqueue(id),
            Deed::HandOver(taker, item) => self.hand_over(taker, item),
            Deed::GiveBack(taker, item) => self.give_back(taker, item),
        }
    }

    /// Sends `crushed` to those that `piece` has come down on, once each.
    pub(crate) fn crush(&mut self, piece: &mut Piece) {
        let Some(cells) = piece.bounds().filter(|_| piece.has_moved()) else { return };
        for id in self.population().touching(cells.grown(1)) {
            let Some(object) = self.population().get(id) else { continue };
            // A building is not entered, but landed on.
            let roof = i32::from(object.facts.kind == Kind::Building);
            let own = CellBox::new(object.cells().min(), object.cells().max() + Cell::Y * roof);
            if piece.strikes(id, own) {
                let [from, to] = [cells.min(), cells.max()].map(Value::Vector3i);
                self.notify(id, "crushed", Value::record([("from", from), ("to", to)]), None);
            }
        }
    }
}
