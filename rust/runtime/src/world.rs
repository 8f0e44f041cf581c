//! What one peer holds, lights and shows of one grid.

use std::time::Duration;

use loam_client::{FarView, TintView, View};
use loam_jobs::Pool;
use loam_light::{EditMark, LightMap};
use loam_map::{Area, Cell, CellBox, Map, WorldBounds};
use loam_path::Agent;
use loam_protocol::{GridId, RequestId, TerrainLimits};
use tracing::debug_span;

use crate::interest::{Interest, area_of};
use crate::light_jobs::LightJobs;
use crate::paths::{PathId, Paths};
use crate::role::Role;
use crate::survey::Survey;
use crate::waits::{Goal, Waits, WorldProgress, is_lit};
use crate::{Event, HoldError, Statistics, Viewer, WaitId};

/// Past this many changed chunks in one step, one box round them all is reported instead.
const MAX_CHANGED_BOXES: usize = 256;

/// One of a [`Game`](crate::Game)'s worlds, as this peer sees it.
pub struct World {
    /// The meshes.
    pub view: View,
    /// The far view's meshes.
    pub far_view: FarView,
    /// The biomes' colours.
    pub tints: TintView,
    /// The [moment](Self::now) of the oldest change that the engine is yet to follow with what it makes
    /// from the blocks. A flush waits for those that came before it.
    pub unpresented_since: Option<EditMark>,
    pub(crate) survey: Survey,
    bounds: WorldBounds,
    /// Whether the light has yet to hear of some of a large edit.
    is_behind: bool,
    interest: Interest,
    light_jobs: LightJobs,
    waits: Waits,
    paths: Paths,
}

impl World {
    pub(crate) fn new(bounds: WorldBounds, limits: Option<TerrainLimits>, pool: &Pool) -> Self {
        Self {
            view: View::new(pool),
            far_view: FarView::new(pool),
            tints: TintView::default(),
            unpresented_since: None,
            survey: Survey::new(pool),
            bounds,
            is_behind: false,
            interest: Interest::new(limits),
            light_jobs: LightJobs::new(pool),
            waits: Waits::default(),
            paths: Paths::new(pool),
        }
    }

    /// The light, as of the last frame.
    #[inline]
    pub fn light(&self) -> &LightMap {
        self.light_jobs.lighting.light()
    }

    /// This frame's moment in the history of edits.
    pub fn now(&self) -> EditMark {
        self.light_jobs.lighting.now()
    }

    /// Asks for a way over what is loaded at the next frame.
    pub fn find_path(&mut self, from: Cell, to: Cell, agent: Agent) -> PathId {
        self.paths.ask(from, to, agent)
    }

    /// Whether `map` has the blocks of all that is held, and those round it.
    pub fn has_held_areas(&self, map: &Map) -> bool {
        let is_loaded = |area: Area| map.holds_area(area.with_neighbors());
        self.interest.is_taken() && self.interest.held().all(is_loaded)
    }

    /// Replaces the viewers.
    pub fn set_viewers(&mut self, viewers: &[Viewer]) {
        self.interest.set_viewers(viewers);
        self.interest.choose_anchors(self.bounds);
    }

    /// Replaces the places that are loaded for bodies to land on. Those that come first are loaded first, up to a limit.
    pub fn set_anchors(&mut self, places: &[CellBox]) {
        self.interest.set_landing_places(places);
        self.interest.choose_anchors(self.bounds);
    }

    /// Loads and lights `cells`, and keeps them until they are released as often.
    pub fn hold(&mut self, cells: CellBox) -> Result<WaitId, HoldError> {
        let area = self.interest.hold(cells, self.bounds)?;
        Ok(self.waits.add(Goal::Loaded(area)))
    }

    /// Undoes one [`Self::hold`] of the same chunks. Returns whether there was one.
    pub fn release(&mut self, cells: CellBox) -> bool {
        self.interest.release(cells, self.bounds)
    }

    /// Whether the part of `cells` that is in the world has its blocks and light.
    pub fn is_loaded(&self, cells: CellBox) -> bool {
        let area = area_of(cells, self.bounds);
        area.is_ok_and(|area| is_lit(area, self.bounds, &self.light_jobs.lighting))
    }

    /// Finishes when all that is wanted is loaded, and all earlier edits are confirmed and shown.
    pub fn flush(&mut self) -> WaitId {
        self.waits.add(Goal::Flushed)
    }

    /// Drops the viewers, the held areas and the waits at once.
    pub(crate) fn release_all(&mut self, grid: GridId, role: &mut Role, now: Duration) {
        self.interest.clear();
        self.waits.clear();
        self.ask(grid, role, now);
    }

    /// Asks `role` for what is now wanted.
    pub(crate) fn ask(&mut self, grid: GridId, role: &mut Role, now: Duration) {
        if let Some(mut areas) = self.interest.take_areas() {
            role.want(grid, &areas.loaded);
            self.light_jobs.lighting.set_areas(&areas.lit, role.map(grid));
            self.view.set_areas(&areas.meshed, role.map(grid));
            self.tints.set_viewers(&areas.far_viewers);
            areas.far_viewers.retain(|far_viewer| far_viewer.far > far_viewer.near);
            self.far_view.set_viewers(&areas.far_viewers);
        }
        let info = role.info(grid);
        if let Some(pages) = self.tints.take_request(info.has_tints && info.is_open) {
            role.want_tints(grid, pages);
        }
        let (dropped, asked) = self.far_view.take_requests();
        role.trade_tiles(grid, dropped, asked, now);
        self.waits.begin(|| role.sync(grid));
    }

    /// Brings the light and the meshes after the blocks, and tells of what has changed.
    pub(crate) fn follow(
        &mut self,
        grid: GridId,
        role: &mut Role,
        now: Duration,
        mut tell: impl FnMut(Event),
    ) {
        let (blocks, tiles) = role.take_changes(grid, now);
        role.take_tints(grid).into_iter().for_each(|(at, page)| self.tints.receive(at, page));
        let map = role.map(grid);
        self.is_behind = map.backlog() > 0;
        self.paths.step(map);
        let light = debug_span!("light").in_scope(|| self.light_jobs.step(map, &blocks));
        debug_span!("mesh").in_scope(|| {
            self.view.step(map, &self.light_jobs.lighting, &blocks, &light);
            tiles.into_iter().for_each(|news| self.far_view.receive(news));
            self.far_view.step(map, &mut self.view);
        });

        // In this order, since a column can get its light and lose it in one step.
        light.lit.iter().for_each(|&(at, layers)| tell(Event::Loaded(at, layers)));
        light.dropped.iter().for_each(|&(at, layers)| tell(Event::Unloaded(at, layers)));
        let changed = blocks.edited.values().map(|change| change.cells);
        if changed.len() <= MAX_CHANGED_BOXES {
            changed.for_each(|cells| tell(Event::AreaChanged(cells)));
        } else if let Some(hull) = changed.reduce(CellBox::hull) {
            tell(Event::AreaChanged(hull));
        }
        while let Some((id, cells)) = self.paths.poll() {
            tell(Event::Path(id, cells));
        }
        while let Some((id, found)) = self.survey.poll() {
            tell(Event::Found(id, found));
        }
        let hopeless = self.waits.take_hopeless(|| role.unmade(grid), self.bounds);
        hopeless.into_iter().for_each(|wait| tell(Event::Abandoned(wait)));
    }

    pub(crate) fn end_waits(
        &mut self,
        has_synced: impl Fn(RequestId) -> bool,
        mut tell: impl FnMut(Event),
    ) {
        let progress = WorldProgress {
            has_synced: &|request| has_synced(request) && !self.is_behind,
            bounds: self.bounds,
            interest: &self.interest,
            lighting: &self.light_jobs.lighting,
            view: &self.view,
            far_view: &self.far_view,
            tints: &self.tints,
            unpresented_since: self.unpresented_since,
        };
        self.waits.take_finished(&progress).for_each(|wait| tell(Event::Finished(wait)));
    }

    /// `unloaded` is how many columns a host is yet to load.
    pub(crate) fn statistics(&self, map: &Map, unloaded: usize) -> Statistics {
        let meshing = self.view.backlog() + self.view.edit_backlog();
        Statistics {
            pending_jobs: unloaded + map.backlog() + self.light_jobs.lighting.backlog() + meshing,
            far_tiles: self.far_view.shown().count(),
            far_tiles_pending: self.far_view.backlog(),
            ..Statistics::of_loaded(map, self.light())
        }
    }
}
