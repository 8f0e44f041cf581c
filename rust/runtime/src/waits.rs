//! Knowing when a load or a flush is done.

use loam_client::{Horizon, View};
use loam_light::{Lighting, Mark};
use loam_map::Area;
use loam_protocol::RequestId;

use crate::interest::Interest;
use crate::role::Role;

/// Names a wait in [`Event::Finished`](crate::Event::Finished).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WaitId(u64);

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// This area has its blocks and light, or has been released again.
    Loaded(Area),
    /// All that is wanted is loaded, and all earlier edits are confirmed, lit and meshed.
    Flushed,
}

/// Each stage waits only for what came before it began, so steady editing cannot hold it up.
#[derive(Clone, Copy)]
enum Stage {
    New,
    /// On a guest, for the host's answer. For a load, that settles which columns stay.
    Syncing(RequestId),
    Loading,
    Lighting(Mark),
    Meshing(Mark),
    Done,
}

#[derive(Default)]
pub(crate) struct Waits {
    pub is_held_back: bool,
    last_id: u64,
    waiting: Vec<(WaitId, Goal, Stage)>,
}

/// What waits are judged by.
pub(crate) struct Progress<'a> {
    pub role: &'a Role,
    pub interest: &'a Interest,
    pub lighting: &'a Lighting,
    pub view: &'a View,
    pub horizon: &'a Horizon,
    /// Whether the engine has made all that it makes from the blocks.
    pub is_presented: bool,
}

impl Waits {
    pub fn add(&mut self, goal: Goal) -> WaitId {
        self.last_id += 1;
        self.waiting.push((WaitId(self.last_id), goal, Stage::New));
        WaitId(self.last_id)
    }

    /// Starts the waits that were added before this step. `sync` gives `None` on a host.
    pub fn begin(&mut self, mut sync: impl FnMut() -> Option<RequestId>) {
        if self.is_held_back {
            return;
        }
        let mut first_stage = None;
        for (_, _, stage) in
            self.waiting.iter_mut().filter(|(.., stage)| matches!(stage, Stage::New))
        {
            *stage =
                *first_stage.get_or_insert_with(|| sync().map_or(Stage::Loading, Stage::Syncing));
        }
    }

    /// Those that are done, in the order they were added.
    pub fn take_finished(&mut self, progress: &Progress) -> impl Iterator<Item = WaitId> {
        for (_, goal, stage) in &mut self.waiting {
            while let Some(next) = progress.stage_after(*goal, *stage) {
                *stage = next;
            }
        }
        self.waiting.extract_if(.., |(.., stage)| matches!(stage, Stage::Done)).map(|(id, ..)| id)
    }
}

impl Progress<'_> {
    fn stage_after(&self, goal: Goal, stage: Stage) -> Option<Stage> {
        let now = self.lighting.now();
        match (stage, goal) {
            (Stage::New | Stage::Done, _) => None,
            (Stage::Syncing(request), _) => self.role.has_synced(request).then_some(Stage::Loading),
            (Stage::Loading, Goal::Loaded(area)) => {
                let is_over =
                    !self.interest.is_held(area) || is_lit(area, self.role, self.lighting);
                is_over.then_some(Stage::Lighting(now))
            }
            (Stage::Loading, Goal::Flushed) => {
                let is_idle = !self.lighting.has_unlit()
                    && self.view.backlog() == 0
                    && self.horizon.fits(self.view);
                is_idle.then_some(Stage::Lighting(now))
            }
            (Stage::Lighting(mark), Goal::Loaded(_)) => {
                self.lighting.has_followed(mark).then_some(Stage::Done)
            }
            (Stage::Lighting(mark), Goal::Flushed) => {
                self.lighting.has_followed(mark).then_some(Stage::Meshing(now))
            }
            (Stage::Meshing(mark), _) => {
                (self.view.has_shown(mark) && self.is_presented).then_some(Stage::Done)
            }
        }
    }
}

pub(crate) fn is_lit(area: Area, role: &Role, lighting: &Lighting) -> bool {
    let bounds = role.map().bounds();
    area.unordered_columns(bounds).all(|at| lighting.light().covers(at, area.layers(bounds)))
}
