//! The tiles of the far view, made when they are asked for.
//!
//! A tile begins as the generator's sample, which shows the world before any change. It is brought
//! up to date by making only the changed pillars again: from the chunks at depth 1, and from its
//! children above that. An edit itself just moves a date in the [`Ledger`].

mod drawing;
mod feed;
mod ledger;

use std::collections::VecDeque;
use std::sync::Arc;

use loam_jobs::{Lane, Pool, Priority, Ticket};
use loam_map::{Area, CellBox, ColumnPos, Map, PillarSet, Tile, TilePos};
use loam_protocol::PackedTile;
use rustc_hash::FxHashMap;

pub(crate) use feed::Feed;

use crate::keeper::{Keeper, TileReply};
use crate::{ScriptTask, Source};
use drawing::Sketch;
use ledger::{Ledger, Moment};

/// About 20 MB. Past it, the half that was asked for longest ago is dropped.
const MAX_PAGES: usize = 1536;
/// The tiles that may have their columns loaded at once, and that may wait for a script.
const MAX_LOADING: usize = 8;
const MAX_SKETCHES: usize = 8;

pub(crate) struct Atlas {
    source: Source,
    ledger: Ledger,
    /// The tiles that were changed since the last step.
    outdated: Vec<TilePos>,
    /// The last moment that the save was handed.
    saved_at: Moment,
    /// The coarsest tiles that the save was asked for its changes in, and whether it has answered.
    surveys: FxHashMap<TilePos, bool>,
    pages: FxHashMap<TilePos, Page>,
    loading: Vec<TilePos>,
    sketches: VecDeque<(TilePos, Sketch)>,
    lane: Lane<(TilePos, Drawn)>,
    steps: u64,
}

/// A tile as the world was at one moment, or later.
pub(crate) struct Edition {
    pub tile: Tile,
    packed: PackedTile,
    moment: Moment,
}

#[derive(Default)]
struct Page {
    edition: Option<Arc<Edition>>,
    work: Option<Work>,
    has_asked_save: bool,
    is_unsaved: bool,
    used_at: u64,
}

enum Work {
    /// The save is asked under this number, for what is current at this moment.
    Reading(u64, Moment),
    /// For its columns, or for the script.
    Waiting,
    Drawing(#[expect(dead_code, reason = "dropping it cancels the job")] Ticket),
}

enum Drawn {
    Edition(Edition),
    Sketch(Sketch),
}

impl Edition {
    fn new(tile: Tile, moment: Moment) -> Self {
        Self { packed: PackedTile::new(&tile, &PillarSet::ALL), tile, moment }
    }
}

impl Atlas {
    pub fn new(source: Source, pool: &Pool) -> Self {
        Self {
            source,
            ledger: Ledger::new(),
            outdated: Vec::new(),
            saved_at: Moment::OPENING,
            surveys: FxHashMap::default(),
            pages: FxHashMap::default(),
            loading: Vec::new(),
            sketches: VecDeque::new(),
            lane: Lane::new(pool),
            steps: 0,
        }
    }

    pub fn note_edited(&mut self, columns: impl IntoIterator<Item = ColumnPos>) {
        self.outdated.extend(self.ledger.note_edited(columns));
    }

    /// The tiles that were changed since the last call.
    pub fn take_outdated(&mut self) -> Vec<TilePos> {
        std::mem::take(&mut self.outdated)
    }

    /// The tiles for a commit of this moment: those that show changes, and all of them.
    pub fn hand_over(&mut self) -> Vec<(TilePos, Tile)> {
        self.saved_at = self.ledger.now();
        let current = |(&position, page): (&TilePos, &mut Page)| {
            let edition = page.edition.as_ref().filter(|_| std::mem::take(&mut page.is_unsaved))?;
            let is_current = edition.moment >= self.ledger.last_change(position);
            is_current.then(|| (position, edition.tile.clone()))
        };
        self.pages.iter_mut().filter_map(current).collect()
    }

    /// Takes in what the save, the loader and the workers have done. Gives the areas that must now
    /// be loaded.
    pub fn step(&mut self, map: &Map, keeper: &mut Keeper) -> Vec<Area> {
        self.steps += 1;
        while let Some(reply) = keeper.next_tile_reply() {
            self.take_reply(reply);
        }
        while let Some((position, drawn)) = self.lane.collect() {
            let page = self.pages.entry(position).or_default();
            match drawn {
                Drawn::Edition(edition) => {
                    page.is_unsaved = edition.moment > Moment::default();
                    (page.edition, page.work) = (Some(Arc::new(edition)), None);
                }
                Drawn::Sketch(sketch) => {
                    page.work = Some(Work::Waiting);
                    self.sketches.push_back((position, sketch));
                }
            }
        }
        self.drop_unused();
        let loading = std::mem::take(&mut self.loading).into_iter();
        loading.flat_map(|position| self.draw_from_cells(position, map)).collect()
    }

    pub fn next_script_task(&self) -> Option<ScriptTask> {
        self.sketches.front().map(|(_, sketch)| sketch.cubes[sketch.scripted].clone())
    }

    pub fn finish_script_task(&mut self, task: ScriptTask, map: &Map) {
        let Some((_, sketch)) = self.sketches.front_mut() else { return };
        let cube = &mut sketch.cubes[sketch.scripted];
        if (cube.origin, cube.step) == (task.origin, task.step) {
            (*cube, sketch.scripted) = (task, sketch.scripted + 1);
        }
        let is_done = |(_, sketch): &mut (_, Sketch)| sketch.scripted == sketch.cubes.len();
        if let Some((position, sketch)) = self.sketches.pop_front_if(is_done) {
            let map = map.emptied();
            self.draw(position, Moment::default(), move || sketch.finish(&map));
        }
    }

    /// The tile at `position` with every change up to `moment`. If it is not there, asking again
    /// each step gets it made.
    fn get(
        &mut self,
        position: TilePos,
        moment: Moment,
        map: &Map,
        keeper: &mut Keeper,
    ) -> Option<Arc<Edition>> {
        let region = TilePos::of(position.corner(0, 0), TilePos::MAX_DEPTH);
        if !*self.surveys.entry(region).or_insert_with(|| !keeper.survey(region)) {
            return None;
        }
        let last_change = self.ledger.last_change(position);
        let page = self.pages.entry(position).or_default();
        page.used_at = self.steps;
        match page.edition.clone() {
            Some(edition) if edition.moment >= moment.min(last_change) => return Some(edition),
            _ if page.work.is_some() || self.lane.room() == 0 => {}
            Some(old) if position.depth > 1 => {
                self.draw_from_children(position, old, moment, map, keeper)
            }
            Some(_) if self.loading.len() < MAX_LOADING => {
                page.work = Some(Work::Waiting);
                self.loading.push(position);
            }
            Some(_) => {}
            None => {
                let may_be_saved = (Moment::OPENING..=self.saved_at).contains(&last_change)
                    && !std::mem::replace(&mut page.has_asked_save, true);
                match may_be_saved.then(|| keeper.read_tile(position)).flatten() {
                    Some(id) => page.work = Some(Work::Reading(id, self.ledger.now())),
                    None => self.sample(position, map),
                }
            }
        }
        None
    }

    fn sample(&mut self, position: TilePos, map: &Map) {
        let (generator, map) = (self.source.generator.clone(), map.emptied());
        if !self.source.is_scripted {
            self.draw(position, Moment::default(), move || {
                generator.sample(position, map.bounds())
            });
        } else if self.sketches.len() + self.lane.outstanding() < MAX_SKETCHES {
            let sample =
                move || Sketch::new(position, generator.sample(position, map.bounds()), &map);
            self.start(position, move || Drawn::Sketch(sample()));
        }
    }

    /// Gives the columns that it still waits for, if any, with those that it must not lose meanwhile.
    fn draw_from_cells(&mut self, position: TilePos, map: &Map) -> Vec<Area> {
        let Some(old) = self.pages.get(&position).and_then(|page| page.edition.clone()) else {
            return Vec::new();
        };
        let whole = |column: ColumnPos| column.cells(map.bounds().layers());
        let columns: Vec<CellBox> =
            self.ledger.columns_since(position, old.moment).map(whole).collect();
        if !columns.iter().all(|&cells| map.holds(cells)) {
            self.loading.push(position);
            return columns.into_iter().map(Area::covering).collect();
        }
        let (stale, map) =
            (self.ledger.pillars_since(position, old.moment), map.snapshot(position.cells()));
        self.draw(position, self.ledger.now(), move || {
            drawing::from_cells(position, &old.tile, &stale, &map)
        });
        Vec::new()
    }

    fn draw_from_children(
        &mut self,
        position: TilePos,
        old: Arc<Edition>,
        moment: Moment,
        map: &Map,
        keeper: &mut Keeper,
    ) {
        let (mut is_ready, mut shown) = (true, self.ledger.now());
        let children = position.children().map(|child| {
            let last_change = Some(self.ledger.last_change(child)).filter(|&it| it > old.moment)?;
            let edition = self.get(child, moment, map, keeper);
            is_ready &= edition.is_some();
            let edition = edition?;
            if edition.moment < last_change {
                shown = shown.min(edition.moment);
            }
            Some(edition.tile.clone())
        });
        if is_ready {
            let (stale, map) = (self.ledger.pillars_since(position, old.moment), map.emptied());
            self.draw(position, shown, move || {
                drawing::from_children(position, &old.tile, &stale, &children, &map)
            });
        }
    }

    fn draw(
        &mut self,
        position: TilePos,
        moment: Moment,
        job: impl FnOnce() -> Tile + Send + 'static,
    ) {
        self.start(position, move || Drawn::Edition(Edition::new(job(), moment)));
    }

    fn start(&mut self, position: TilePos, job: impl FnOnce() -> Drawn + Send + 'static) {
        let ticket = self.lane.spawn(Priority::Far, move || (position, job()));
        self.pages.entry(position).or_default().work = Some(Work::Drawing(ticket));
    }

    fn take_reply(&mut self, reply: TileReply) {
        match reply {
            TileReply::Surveyed(region, columns) => {
                self.ledger.note_saved(&columns);
                self.surveys.insert(region, true);
            }
            TileReply::Read(id, position, tile) => {
                let Some(page) = self.pages.get_mut(&position) else { return };
                if let Some(Work::Reading(awaited, moment)) = page.work
                    && awaited == id
                {
                    (page.edition, page.work) =
                        (tile.map(|it| Arc::new(Edition::new(it, moment))), None);
                }
            }
        }
    }

    fn drop_unused(&mut self) {
        if self.pages.len() > MAX_PAGES {
            let mut uses: Vec<u64> = self.pages.values().map(|page| page.used_at).collect();
            // What the last step asked for stays, or a large task could never finish.
            let cutoff = (self.steps - 1).min(*uses.select_nth_unstable(MAX_PAGES / 2).1);
            self.pages.retain(|_, page| {
                page.used_at >= cutoff || matches!(page.work, Some(Work::Waiting))
            });
        }
    }
}
