//! The searches that are too long for a turn. A few run at once, for some work each tick.

use std::collections::VecDeque;

use loam_map::Cell;
use loam_objects::{ObjectId, Planning, Population};
use loam_path::{Finding, Search};
use rustc_hash::FxHashSet;

use super::walking;
use crate::Simulation;
use crate::scene::Scene;

const MAX_RUNNING: usize = 16;
const WORK_PER_TICK: u32 = 2048;

#[derive(Default)]
pub(super) struct Routes {
    waiting: VecDeque<ObjectId>,
    running: Vec<Errand>,
    /// Those in either.
    known: FxHashSet<ObjectId>,
}

/// One object's search. It goes to a worker, and comes back.
pub(crate) struct Errand {
    id: ObjectId,
    goal: Cell,
    search: Option<Box<Search>>,
    finding: Finding,
}

impl Routes {
    pub fn enqueue(&mut self, id: ObjectId) {
        self.waiting.extend(self.known.insert(id).then_some(id));
    }

    pub fn take_errands(&mut self, population: &Population) -> impl Iterator<Item = Errand> {
        while self.running.len() < MAX_RUNNING
            && let Some(id) = self.waiting.pop_front()
        {
            match awaited_goal(id, population) {
                Some(goal) => self.running.push(Errand {
                    id,
                    goal,
                    search: None,
                    finding: Finding::Unfinished,
                }),
                None => _ = self.known.remove(&id),
            }
        }
        self.running.drain(..)
    }
}

impl Errand {
    pub fn run(mut self, scene: &Scene) -> Self {
        let object = scene.objects.get(self.id);
        let mut search = || {
            let (object, agent) =
                (object?, &scene.stage.objects.types.get(&object?.facts.type_name)?.agent);
            self.search = self
                .search
                .take()
                .or_else(|| walking::begin_search(object, agent, scene).map(Box::new));
            Some(self.search.as_mut()?.run(
                &mut walking::terrain(scene, agent, object.motion.position.cell),
                WORK_PER_TICK,
            ))
        };
        self.finding = search().unwrap_or(Finding::NoWay);
        self
    }
}

impl Simulation {
    pub(super) fn take_errand(&mut self, errand: Errand) {
        let (id, goal) = (errand.id, awaited_goal(errand.id, self.population()));
        if goal == Some(errand.goal) && errand.finding == Finding::Unfinished {
            return self.objects.routes.running.push(errand);
        }
        self.objects.routes.known.remove(&id);
        let Some(mut object) = self.population().get(id).filter(|_| goal.is_some()).cloned() else {
            return;
        };
        let deed = if goal == Some(errand.goal) && self.stage.runs(&object) {
            walking::follow(&mut object, errand.finding)
        } else {
            object.walk.iter_mut().for_each(|walk| walk.planning = Planning::Needed);
            object.motion.is_resting = false;
            None
        };
        self.objects.register.replace(id, Some(object));
        deed.into_iter().for_each(|deed| self.take_deed(deed));
    }
}

fn awaited_goal(id: ObjectId, population: &Population) -> Option<Cell> {
    population
        .get(id)?
        .walk
        .as_ref()
        .filter(|walk| walk.planning == Planning::Waiting)
        .map(|walk| walk.goal)
}
