//! Keeping light current while the map loads, unloads and is edited.

use std::collections::BTreeMap;

use loam_map::{Area, CellBox, Changes, ChunkPos, ColumnPos, Layers, Map};
use rustc_hash::FxHashMap;

use crate::field::LightField;
use crate::flood::MAX_WIDTH;
use crate::{ChunkLight, LightJob, LightMap, LitLayers, REACH};

/// How many cells one step relights on the spot: about what four dug blocks can reach.
const IMMEDIATE_CELLS: u128 = 200_000;

/// The light of a map, and the plan of what to light next.
///
/// A chunk is lit only while its 26 neighbours are loaded, so all light that exists is exact.
#[derive(Default)]
pub struct Lighting {
    light: LightMap,
    areas: Vec<Area>,
    /// The layers to be lit in each column, the nearest first. Entries that are lit are weeded out
    /// as jobs are chosen.
    wanted: Vec<(ColumnPos, Layers)>,
    /// The jobs under way: at most one for each column, so that results cannot overtake each other.
    running: FxHashMap<ColumnPos, RunningJob>,
    stale: BTreeMap<ColumnPos, StaleLayers>,
    now: EditMark,
    changes: LightChanges,
}

/// A moment in the history of edits. See [`Lighting::has_followed`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditMark(u64);

/// What has happened to the light since it was last asked.
#[derive(Debug, Default)]
pub struct LightChanges {
    /// Chunks that lost their light.
    pub dropped: Vec<(ColumnPos, Layers)>,
    /// The light of the dropped chunks, for the caller to free where that delays nothing.
    pub garbage: LightMap,
    /// Chunks that got their light.
    pub lit: Vec<(ColumnPos, Layers)>,
    /// Boxes round the cells whose light changed.
    pub relit: Vec<CellBox>,
}

#[derive(Clone, Copy)]
struct StaleLayers {
    layers: Layers,
    since: EditMark,
}

struct RunningJob {
    layers: Layers,
    repairs_since: Option<EditMark>,
}

impl Lighting {
    /// The light so far.
    #[inline]
    pub fn light(&self) -> &LightMap {
        &self.light
    }

    /// Sets what is to be lit. The map must come to hold these areas and their neighbours.
    pub fn set_areas(&mut self, areas: &[Area], map: &Map) {
        self.areas = areas.to_vec();
        self.wanted = Area::merge(areas, map.bounds());
    }

    /// Takes in what happened to `map`. Small edits are relit here and now, as far as they can
    /// reach; large ones become jobs.
    pub fn follow(&mut self, map: &Map, changes: &Changes) {
        self.now.0 += 1;
        self.drop_around(&changes.unloaded, map);

        let reaches = || changes.edited.values().map(|change| change.with_shadow.grown(REACH));
        let are_few = reaches().map(CellBox::volume).sum::<u128>() <= IMMEDIATE_CELLS;
        for reach in reaches() {
            let is_small = are_few && reach.size().x <= MAX_WIDTH;
            let mut field = None;
            for position in reach.columns() {
                let running = self.running.get(&position).map(|job| job.layers);
                let lit = self.light.layers(position);
                let Some(held) = running.into_iter().chain(lit).reduce(Layers::hull) else {
                    continue;
                };
                let layers = reach.layers().intersection(held);
                if layers.is_empty() {
                    continue;
                }
                if is_small && running.is_none() {
                    self.relight(
                        position,
                        layers,
                        field.get_or_insert_with(|| LightField::new(map, reach)),
                    );
                } else {
                    let stale = self
                        .stale
                        .entry(position)
                        .or_insert(StaleLayers { layers, since: self.now });
                    stale.layers = stale.layers.hull(layers);
                }
            }
        }
    }

    /// Up to `limit` jobs, those that follow edits first. Each result goes to [`Self::finish`],
    /// unless the column has stopped [awaiting](Self::awaits) it.
    pub fn next_jobs(&mut self, map: &Map, limit: usize) -> Vec<LightJob> {
        let mut jobs = Vec::new();
        self.stale.retain(|&position, &mut StaleLayers { layers, since }| {
            let must_wait = jobs.len() == limit || self.running.contains_key(&position);
            if !must_wait {
                self.running.insert(position, RunningJob { layers, repairs_since: Some(since) });
                jobs.push(LightJob::new(map, position, layers, true));
            }
            must_wait
        });
        self.wanted.retain(|&(position, wanted)| {
            if jobs.len() == limit || self.running.contains_key(&position) {
                return true;
            }
            let Some(layers) = missing(self.light.layers(position), wanted) else { return false };
            if position.neighborhood().all(|near| map.reaches(near, layers.bottom - 1)) {
                self.running.insert(position, RunningJob { layers, repairs_since: None });
                jobs.push(LightJob::new(map, position, layers, false));
            }
            true
        });
        jobs
    }

    /// Whether the last job for the column at `position` is still wanted. If not, it must be
    /// cancelled before [`Self::next_jobs`] is called again.
    pub fn awaits(&self, position: ColumnPos) -> bool {
        self.running.contains_key(&position)
    }

    /// Takes a job's result. If edits came while it ran, the column is already down for another.
    pub fn finish(&mut self, result: LitLayers) {
        let position = result.position;
        if self.running.remove(&position).is_none() {
            return;
        }
        for (new, layer) in result.chunks.iter().zip(result.layers.iter()) {
            if let Some(old) = self.light.chunk(position.chunk(layer)) {
                self.changes.relit.extend(difference(position.chunk(layer), old, new));
            }
        }
        let gained = match self.light.layers(position) {
            Some(old) => beyond(old, result.layers).collect(),
            None => vec![result.layers],
        };
        self.changes.lit.extend(gained.into_iter().map(|layers| (position, layers)));
        self.light.insert(result);
    }

    /// The moment of the last [`Self::follow`].
    pub fn now(&self) -> EditMark {
        self.now
    }

    /// Whether the light shows every edit up to `mark`. Later edits cannot put this off.
    pub fn has_followed(&self, mark: EditMark) -> bool {
        let running = self.running.values().filter_map(|job| job.repairs_since);
        self.stale.values().map(|stale| stale.since).chain(running).all(|since| since > mark)
    }

    /// Whether any of the areas is yet to get its first light.
    pub fn has_unlit(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// How many columns are yet to be lit or relit.
    pub fn backlog(&self) -> usize {
        let repairs = self.running.values().filter(|job| job.repairs_since.is_some()).count();
        self.wanted.len() + self.stale.len() + repairs
    }

    /// Hands over what has changed since the last call.
    pub fn take_changes(&mut self) -> LightChanges {
        std::mem::take(&mut self.changes)
    }

    fn drop_around(&mut self, unloaded: &[ColumnPos], map: &Map) {
        let mut is_still_wanted = false;
        for position in unloaded.iter().flat_map(|gone| gone.neighborhood()) {
            self.running.remove(&position);
            self.stale.remove(&position);
            if let Some(layers) = self.light.move_into(&mut self.changes.garbage, position) {
                self.changes.dropped.push((position, layers));
                is_still_wanted |= self.areas.iter().any(|area| area.has_column(position));
            }
        }
        // A guest can come back for a column that its host has just taken away.
        if is_still_wanted {
            self.wanted = Area::merge(&self.areas, map.bounds());
        }
    }

    fn relight(&mut self, position: ColumnPos, layers: Layers, field: &LightField) {
        for chunk in layers.iter().map(|layer| position.chunk(layer)) {
            if let Some(light) = self.light.chunk_mut(chunk) {
                let old = light.clone();
                field.write(chunk, light);
                self.changes.relit.extend(difference(chunk, &old, light));
            }
        }
    }
}

/// A run that makes `lit` cover `wanted` without leaving a gap.
fn missing(lit: Option<Layers>, wanted: Layers) -> Option<Layers> {
    lit.map_or(Some(wanted), |lit| beyond(lit, wanted).reduce(Layers::hull))
}

/// The runs from each end of `inner` out to the ends of `outer`.
fn beyond(inner: Layers, outer: Layers) -> impl Iterator<Item = Layers> {
    let below = Layers { bottom: outer.bottom, top: inner.bottom - 1 };
    let above = Layers { bottom: inner.top + 1, top: outer.top };
    [below, above].into_iter().filter(|run| !run.is_empty())
}

fn difference(position: ChunkPos, old: &ChunkLight, new: &ChunkLight) -> Option<CellBox> {
    let changed = old.0.iter().zip(&new.0).filter(|(old, new)| old != new);
    changed.filter_map(|(old, new)| old.difference(new).bounds(position)).reduce(CellBox::hull)
}
