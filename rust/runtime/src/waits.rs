//! Knowing when a load or a flush is done.

use loam_client::{FarView, TintView, View};
use loam_light::{EditMark, Lighting};
use loam_map::{Area, ColumnPos, WorldBounds};
use loam_protocol::RequestId;
use rustc_hash::FxHashSet;

use crate::interest::Interest;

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

/// Each state waits only for what came before it began, so steady editing cannot hold it up.
#[derive(Clone, Copy)]
enum WaitState {
    New,
    /// A guest waits for its host's answer. For a load, that settles which columns stay.
    Syncing(RequestId),
    Loading,
    Lighting(EditMark),
    Meshing(EditMark),
    Done,
}

#[derive(Default)]
pub(crate) struct Waits {
    last_id: u64,
    waiting: Vec<(WaitId, Goal, WaitState)>,
}

/// What waits are judged by.
pub(crate) struct WorldProgress<'a> {
    pub has_synced: &'a dyn Fn(RequestId) -> bool,
    pub bounds: WorldBounds,
    pub interest: &'a Interest,
    pub lighting: &'a Lighting,
    pub view: &'a View,
    pub far_view: &'a FarView,
    pub tints: &'a TintView,
    pub unpresented_since: Option<EditMark>,
}

impl Waits {
    pub fn add(&mut self, goal: Goal) -> WaitId {
        self.last_id += 1;
        self.waiting.push((WaitId(self.last_id), goal, WaitState::New));
        WaitId(self.last_id)
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
    }

    /// Starts the waits that were added before this step, which share one `sync`.
    pub fn begin(&mut self, mut sync: impl FnMut() -> RequestId) {
        let mut first_state = None;
        for (_, _, state) in
            self.waiting.iter_mut().filter(|(.., state)| matches!(state, WaitState::New))
        {
            *state = *first_state.get_or_insert_with(|| WaitState::Syncing(sync()));
        }
    }

    /// Gives up the waits that need any of the `unmade` columns, for their blocks or for their light.
    pub fn take_hopeless(
        &mut self,
        unmade: impl FnOnce() -> Vec<ColumnPos>,
        bounds: WorldBounds,
    ) -> Vec<WaitId> {
        let is_loading = |state: &WaitState| matches!(state, WaitState::Loading);
        let unmade =
            if self.waiting.iter().any(|it| is_loading(&it.2)) { unmade() } else { Vec::new() };
        let unmade = FxHashSet::from_iter(unmade);
        let needs_any = |goal: Goal| match goal {
            Goal::Loaded(area) => {
                area.with_neighbors().unordered_columns(bounds).any(|at| unmade.contains(&at))
            }
            Goal::Flushed => true,
        };
        let hopeless = self.waiting.extract_if(.., |(_, goal, state)| {
            !unmade.is_empty() && is_loading(state) && needs_any(*goal)
        });
        hopeless.map(|(id, ..)| id).collect()
    }

    /// The waits that are done, in the order they were added.
    pub fn take_finished(&mut self, progress: &WorldProgress) -> impl Iterator<Item = WaitId> {
        for (_, goal, state) in &mut self.waiting {
            while let Some(next) = progress.state_after(*goal, *state) {
                *state = next;
            }
        }
        self.waiting
            .extract_if(.., |(.., state)| matches!(state, WaitState::Done))
            .map(|(id, ..)| id)
    }
}

impl WorldProgress<'_> {
    fn state_after(&self, goal: Goal, state: WaitState) -> Option<WaitState> {
        let now = self.lighting.now();
        match (state, goal) {
            (WaitState::New | WaitState::Done, _) => None,
            (WaitState::Syncing(request), _) => {
                (self.has_synced)(request).then_some(WaitState::Loading)
            }
            (WaitState::Loading, Goal::Loaded(area)) => {
                let is_over =
                    !self.interest.is_held(area) || is_lit(area, self.bounds, self.lighting);
                is_over.then_some(WaitState::Lighting(now))
            }
            (WaitState::Loading, Goal::Flushed) => {
                let is_idle = !self.lighting.has_unlit()
                    && self.view.backlog() == 0
                    && self.tints.is_complete()
                    && self.far_view.fits(self.view);
                is_idle.then_some(WaitState::Lighting(now))
            }
            (WaitState::Lighting(mark), Goal::Loaded(_)) => {
                self.lighting.has_followed(mark).then_some(WaitState::Done)
            }
            (WaitState::Lighting(mark), Goal::Flushed) => {
                self.lighting.has_followed(mark).then_some(WaitState::Meshing(now))
            }
            (WaitState::Meshing(mark), _) => {
                let is_presented = self.unpresented_since.is_none_or(|since| since > mark);
                (self.view.has_shown(mark) && is_presented).then_some(WaitState::Done)
            }
        }
    }
}

pub(crate) fn is_lit(area: Area, bounds: WorldBounds, lighting: &Lighting) -> bool {
    area.unordered_columns(bounds).all(|at| lighting.light().covers(at, area.layers(bounds)))
}
