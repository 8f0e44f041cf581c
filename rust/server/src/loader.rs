//! Loading what is wanted, nearest first, and unloading the rest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use loam_jobs::{Lane, Pool, Priority, Ticket};
use loam_map::{Area, Cell, Chunk, ChunkPos, ColumnPos, Layers, Map, WorldBounds};
use loam_protocol::{HOST, PeerId};
use loam_store::StoredColumn;
use loam_terrain::Generator;
use rustc_hash::FxHashMap;

use crate::fetched::Fetched;
use crate::keeper::{Keeper, Unreadable};

/// Once this many edits that waited have been applied, other columns wait for the next step.
const REPLAYED_EDITS_PER_STEP: usize = 512;

/// Where new chunks come from.
#[derive(Clone)]
pub struct Source {
    /// Runs on the workers.
    pub generator: Arc<dyn Generator>,
    /// Whether each chunk then goes to a script on the main thread, as a [`ScriptTask`].
    pub is_scripted: bool,
}

/// A generated chunk for a script to rework.
#[derive(Clone, Debug)]
pub struct ScriptTask {
    /// The cell that its lowest stands for.
    pub origin: Cell,
    /// How many cells apart its own are: 1, or more for the far view.
    pub step: i32,
    /// Its blocks.
    pub chunk: Chunk,
}

/// On whose account terrain is loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claimant {
    /// It has asked for it.
    Peer(PeerId),
    /// The host checks that guest's moves against it.
    Escort(PeerId),
    /// The host has to see a cell to judge that guest's edit.
    Judge(PeerId),
    /// Tiles are being made from it, or too many edits wait for it.
    Upkeep,
}

pub(crate) struct Loader {
    source: Source,
    bounds: WorldBounds,
    claims: BTreeMap<Claimant, Claim>,
    holders: FxHashMap<ColumnPos, Holders>,
    /// Columns that lost their last holder since the last step.
    released: Vec<ColumnPos>,
    /// Columns whose next layers are being read, generated or scripted.
    underway: FxHashMap<ColumnPos, Underway>,
    lane: Lane<Fetched>,
    unscripted: VecDeque<Fetched>,
    /// Whose turn was the last, so that no claim waits for another to be done.
    last_served: Claimant,
}

/// How many claims a column is in.
#[derive(Default)]
struct Holders {
    all: u32,
    /// Those that are on no guest's account.
    own: u32,
}

/// What one claimant wants.
struct Claim {
    columns: Vec<ColumnPos>,
    /// With the layer that each must reach, the nearest first.
    unloaded: VecDeque<(ColumnPos, i32)>,
}

enum Underway {
    /// The save is asked, under this number.
    Reading(u64),
    /// With a worker, or with the script after that.
    Working(#[expect(dead_code, reason = "dropping it cancels the job")] Ticket),
}

impl Loader {
    pub fn new(source: Source, bounds: WorldBounds, pool: &Pool) -> Self {
        Self {
            source,
            bounds,
            claims: BTreeMap::new(),
            holders: FxHashMap::default(),
            released: Vec::new(),
            underway: FxHashMap::default(),
            lane: Lane::new(pool),
            unscripted: VecDeque::new(),
            last_served: Claimant::Peer(0),
        }
    }

    /// Replaces what `claimant` wants with `areas`, and gives their columns, the nearest first.
    pub fn claim(&mut self, claimant: Claimant, areas: &[Area]) -> Vec<(ColumnPos, Layers)> {
        let wanted = Area::merge(areas, self.bounds);
        let claim = Claim {
            columns: wanted.iter().map(|&(position, _)| position).collect(),
            unloaded: wanted.iter().map(|&(position, layers)| (position, layers.bottom)).collect(),
        };
        let own = u32::from(matches!(claimant, Claimant::Peer(HOST) | Claimant::Upkeep));
        for &position in &claim.columns {
            let holders = self.holders.entry(position).or_default();
            (holders.all, holders.own) = (holders.all + 1, holders.own + own);
        }
        let old = if wanted.is_empty() {
            self.claims.remove(&claimant)
        } else {
            self.claims.insert(claimant, claim)
        };
        for position in old.into_iter().flat_map(|old| old.columns) {
            let holders = self.holders.entry(position).or_default();
            (holders.all, holders.own) = (holders.all - 1, holders.own - own);
            if holders.all == 0 {
                self.holders.remove(&position);
                self.released.push(position);
            }
        }
        wanted
    }

    /// Returns the columns that it unloaded.
    pub fn step(&mut self, map: &mut Map, keeper: &mut Keeper) -> Vec<ColumnPos> {
        let mut released = std::mem::take(&mut self.released);
        released.retain(|position| !self.holders.contains_key(position));
        let mut unloaded = Vec::new();
        for &position in &released {
            self.underway.remove(&position);
            if let Some(column) = map.unload(position) {
                keeper.archive.keep(position, &column);
                keeper.guest_land.take_unstored(position);
                unloaded.push(column);
            }
        }
        if !unloaded.is_empty() {
            self.lane.discard(unloaded);
        }
        self.unscripted.retain(|fetched| self.underway.contains_key(&fetched.position));

        while let Some((id, stored)) = keeper.next_arrival() {
            if matches!(self.underway.get(&stored.position), Some(&Underway::Reading(awaited)) if awaited == id)
            {
                self.fetch(stored.position, stored.layers, Some(stored), map);
            }
        }
        for (id, position) in keeper.unread.drain(..) {
            if matches!(self.underway.get(&position), Some(&Underway::Reading(awaited)) if awaited == id)
            {
                self.underway.remove(&position);
            }
        }
        let mut replayed = 0;
        while replayed < REPLAYED_EDITS_PER_STEP
            && let Some(mut fetched) = self.lane.collect()
        {
            if self.source.is_scripted && fetched.unscripted().is_some() {
                self.unscripted.push_back(fetched);
            } else {
                replayed += self.admit(fetched, map, keeper);
            }
        }
        self.start_more(map, keeper);
        released
    }

    /// The chunks of a column that are not loaded, for a look at their data. It waits for the disk.
    pub fn peek(
        &self,
        position: ColumnPos,
        map: &Map,
        keeper: &mut Keeper,
    ) -> Result<Vec<(ChunkPos, Chunk)>, Unreadable> {
        let layers = Layers { top: map.loaded_layers(position).bottom - 1, ..self.bounds.layers() };
        if layers.is_empty() {
            return Ok(Vec::new());
        }
        let stored = keeper.read_now(position, layers)?;
        let fetched = Fetched::new(position, layers, stored, &*self.source.generator, self.bounds);
        Ok(fetched.preview(map, &keeper.archive))
    }

    pub fn is_loading(&self, position: ColumnPos) -> bool {
        self.underway.contains_key(&position)
    }

    /// How many columns are yet to be loaded, counting some twice where claims overlap.
    pub fn backlog(&self) -> usize {
        self.claims.values().map(|claim| claim.unloaded.len()).sum()
    }

    pub fn next_script_task(&mut self) -> Option<ScriptTask> {
        let (position, chunk) = self.unscripted.front_mut()?.unscripted()?;
        Some(ScriptTask { origin: position.origin(), step: 1, chunk: chunk.clone() })
    }

    pub fn finish_script_task(&mut self, task: ScriptTask, map: &mut Map, keeper: &mut Keeper) {
        let Some(next) = self.unscripted.front_mut() else { return };
        let Some((_, chunk)) = next.unscripted().filter(|&(at, _)| at.origin() == task.origin)
        else {
            return;
        };
        *chunk = task.chunk;
        next.note_scripted();
        if let Some(done) = self.unscripted.pop_front_if(|next| next.unscripted().is_none()) {
            self.admit(done, map, keeper);
        }
    }

    fn admit(&mut self, fetched: Fetched, map: &mut Map, keeper: &mut Keeper) -> usize {
        self.underway.remove(&fetched.position);
        let is_for_guests = self.holders.get(&fetched.position).is_some_and(|it| it.own == 0);
        fetched.admit(map, keeper, is_for_guests)
    }

    /// Gives each claim one column in turn, while the workers have room.
    fn start_more(&mut self, map: &Map, keeper: &mut Keeper) {
        for claim in self.claims.values_mut() {
            claim.unloaded.retain(|&(position, layer)| !map.reaches(position, layer));
        }
        let mut turns: VecDeque<(Claimant, usize)> =
            self.claims.keys().map(|&claimant| (claimant, 0)).collect();
        turns.rotate_left(
            turns.iter().take_while(|(claimant, _)| *claimant <= self.last_served).count(),
        );

        // A script is slow, and what queues for it cannot be reordered when a viewer moves.
        const MAX_AHEAD_OF_SCRIPT: usize = 16;
        let limit =
            if self.source.is_scripted { MAX_AHEAD_OF_SCRIPT } else { self.lane.capacity() };
        while let Some((claimant, next)) = turns.pop_front().filter(|_| self.underway.len() < limit)
        {
            let Some(&(position, bottom)) = self.claims[&claimant].unloaded.get(next) else {
                continue;
            };
            if !self.underway.contains_key(&position) {
                let layers = Layers { bottom, top: map.loaded_layers(position).bottom - 1 };
                match keeper.read(position, layers, map) {
                    Some(id) => self.underway.extend([(position, Underway::Reading(id))]),
                    None => self.fetch(position, layers, None, map),
                }
                self.last_served = claimant;
            }
            turns.push_back((claimant, next + 1));
        }
    }

    fn fetch(
        &mut self,
        position: ColumnPos,
        layers: Layers,
        stored: Option<StoredColumn>,
        map: &Map,
    ) {
        let (generator, bounds) = (self.source.generator.clone(), map.bounds());
        let job = move || Fetched::new(position, layers, stored, &*generator, bounds);
        self.underway.insert(position, Underway::Working(self.lane.spawn(Priority::Generate, job)));
    }
}
