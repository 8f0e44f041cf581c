//! The objects' part of a tick, on the main thread: choosing their turns, and taking in the results.

use std::sync::Arc;

use loam_map::{Cell, CellBox, ColumnPos, Layers, Map, Value};
use loam_objects::{Kind, ObjectEvent, ObjectId};
use loam_path::Agent;
use rustc_hash::{FxHashMap, FxHashSet};

use super::turn::{self, Deed, Turn};
use super::{Errand, ObjectError, Ration};
use crate::Simulation;
use crate::jobs::Job;
use crate::scene::Scene;
use crate::systems::collapse::Piece;

/// A fixed number, since a script is loaded once for each job.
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

    pub(crate) fn commit_objects(&mut self, turns: Vec<Turn>, errands: Vec<Errand>, map: &mut Map) {
        let mut ration = Ration::default();
        for turn in turns {
            let Some(mut turn) = self.brought_up_to_date(turn, map) else { continue };
            ration.begin_turn();
            turn.effects = turn.effects.into_iter().filter_map(|it| ration.admit(it)).collect();
            self.put_in(turn, map);
        }
        self.objects.register.disturbed = None;
        errands.into_iter().for_each(|errand| self.take_errand(errand));
    }

    /// What was done to its object meanwhile wins. If the two clash, it is taken again from there.
    fn brought_up_to_date(&mut self, mut turn: Turn, map: &mut Map) -> Option<Turn> {
        let disturbed = self.objects.register.disturbed.as_ref();
        let Some(base) = disturbed.and_then(|it| it.get(&turn.id)) else { return Some(turn) };
        let present = self.population().get(turn.id)?;
        if (!turn.has_ended || present.facts == base.facts)
            && let Some(merged) = turn.after.merged(present, base)
        {
            turn.after = merged;
            return Some(turn);
        }
        let scene = Arc::new(Scene::lent(map, self));
        let again = turn::take_all(&[(turn.id, turn.gets_mail)], &scene, &self.interpreter).pop();
        *map = Scene::give_back(scene);
        again
    }

    /// All at once, so that no save or script sees one half of a trade.
    pub(super) fn put_in(&mut self, turn: Turn, map: &Map) {
        self.objects.register.replace(turn.id, Some(turn.after));
        turn.effects.into_iter().for_each(|effect| self.take_effect(effect, map));
        if turn.has_ended {
            self.despawn(turn.id);
        }
    }

    pub(crate) fn take_deed(&mut self, deed: Deed) {
        match deed {
            Deed::Spawn(spawn) => {
                self.spawn(spawn).into_iter().for_each(|it| self.tell_of(ObjectEvent::Spawned(it)))
            }
            Deed::Order(id, order) => match self.order(id, order) {
                Ok(ended) => {
                    ended.into_iter().for_each(|it| self.tell_of(ObjectEvent::Despawned(it)))
                }
                Err(ObjectError::Claimed(owner)) => {
                    self.notify(id, "blocked", Value::Nil, Some(owner))
                }
                // The script was told of all else that it could have known.
                Err(_) => {}
            },
            Deed::Tell(event) => self.tell_of(event),
            Deed::Notify(id, message, payload) => self.notify(id, message, payload, None),
            Deed::Merge(id, into) => self.merge(id, into),
            Deed::AskTheWay(id) => self.objects.routes.enqueue(id),
            Deed::HandOver(taker, item) => self.hand_over(taker, item),
            Deed::GiveBack(taker, item) => self.give_back(taker, item),
            Deed::Overflow => _ = self.warn_once(ObjectError::MailFull),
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
