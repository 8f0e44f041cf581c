//! Keeping what must outlast unloading and closing.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use loam_map::{BlockData, Chunk, ChunkPos, ColumnPos, Layers, Map, Tile, TilePos};
use loam_store::{Commit, Origin, Reply, Store, StoreError, StoredColumn, WorldData, WorldStore};
use rustc_hash::FxHashSet;

use crate::archive::Archive;
use crate::drops::Drops;
use crate::guest_land::GuestLand;

/// This many new chunks are stored at once, due or not, so that they do not fill the memory.
const MAX_UNSAVED_CHUNKS: usize = 1 << 16;

/// A save for a server to go on with.
pub struct Save {
    /// The file.
    pub store: Store,
    /// What the game had stored in it by name.
    pub world_data: WorldData,
    /// The world in the file.
    pub world: WorldStore,
    /// The world's own named records.
    pub records: WorldData,
}

/// Numbers a commit. A later one has a higher number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommitId(u64);

/// News of the save.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveReport {
    /// This commit and all before it are on disk, or none since the last that was. The error is
    /// the cause; the changes are kept, and go with the next commit.
    Committed(CommitId, Result<(), String>),
    /// A chunk cannot be read, for this reason. The generator's stands in for it.
    Damaged(ChunkPos, String),
    /// The world's data of this name cannot be read, and counts as absent.
    DamagedData(String),
    /// Land cannot be loaded for this reason, such as a lock. It is tried again until it can.
    Unreadable(String),
}

/// The save cannot be read just now. If that lasts, a [`SaveReport`] gives the cause.
pub(crate) struct Unreadable;

/// What the save has for the far view.
pub(crate) enum TileReply {
    /// From [`Keeper::survey`].
    Surveyed(TilePos, Vec<ColumnPos>),
    /// From [`Keeper::read_tile`].
    Read(u64, TilePos, Option<Tile>),
}

/// The archive, the world's data, and the save that they go to, if there is one.
#[derive(Default)]
pub(crate) struct Keeper {
    pub archive: Archive,
    pub drops: Drops,
    pub guest_land: GuestLand,
    pub reports: VecDeque<SaveReport>,
    /// The reads that failed, each with its number, for the loader to ask again.
    pub unread: Vec<(u64, ColumnPos)>,
    /// With none, commits are made only on request.
    pub autosave_interval: Option<Duration>,
    store: Option<WorldStore>,
    file: Option<Store>,
    /// To be changed only through [`Self::set_world_data`].
    pub game: loam_sim::GameData,
    /// More of that for the next commit, which is not kept here.
    pub slow_data: Vec<(String, BlockData)>,
    unsaved_names: BTreeSet<String>,
    generated: Vec<(ChunkPos, Chunk, Origin)>,
    generated_columns: FxHashSet<ColumnPos>,
    unanswered_commits: usize,
    committed_at: Option<Duration>,
    arrived: VecDeque<(u64, StoredColumn)>,
    tile_replies: VecDeque<TileReply>,
}

impl Keeper {
    pub fn new(save: Option<Save>) -> Self {
        let Some(Save { store, world_data, world, records }) = save else { return Self::default() };
        let WorldData { mut values, damaged } = world_data;
        values.extend(records.values.into_iter().map(|(name, it)| (format!("\0{name}"), it)));
        let reports =
            damaged.into_iter().chain(records.damaged).map(SaveReport::DamagedData).collect();
        Self {
            store: Some(world),
            file: Some(store),
            game: loam_sim::GameData { values, ..Default::default() },
            reports,
            ..Self::default()
        }
    }

    pub fn has_save(&self) -> bool {
        self.store.is_some()
    }

    pub fn world_data(&self, name: &str) -> Option<&BlockData> {
        self.game.values.get(name)
    }

    pub fn set_world_data(&mut self, name: &str, data: BlockData) {
        let old = if data.is_empty() {
            self.game.values.remove(name)
        } else {
            self.game.values.insert(name.into(), data.clone())
        };
        if self.store.is_some() && old.unwrap_or_default() != data {
            self.unsaved_names.insert(name.into());
        }
    }

    /// Asks the save, if there is one, for those layers. Gives the number they will arrive with.
    pub fn read(&mut self, position: ColumnPos, layers: Layers, map: &Map) -> Option<u64> {
        // A script may not make the same chunks twice, so the read has to find the first ones.
        if self.generated_columns.contains(&position) || self.generated.len() >= MAX_UNSAVED_CHUNKS
        {
            let chunks = self.take_generated();
            self.store.as_mut()?.add_land(map.table().clone(), chunks);
        }
        let id = self.store.as_mut()?.read(position, layers);
        self.archive.begin_read(position, layers);
        Some(id)
    }

    /// Those layers as the save has them, if there is one. It waits for the disk.
    pub fn read_now(
        &mut self,
        position: ColumnPos,
        layers: Layers,
    ) -> Result<Option<StoredColumn>, Unreadable> {
        let Some(awaited) = self.store.as_mut().map(|store| store.read(position, layers)) else {
            return Ok(None);
        };
        loop {
            match self.store.as_ref().and_then(WorldStore::wait).ok_or(Unreadable)? {
                (id, Reply::Read(column)) if id == awaited => return Ok(Some(column)),
                (id, reply) => {
                    self.take_reply(id, reply);
                    if id == awaited {
                        return Err(Unreadable);
                    }
                }
            }
        }
    }

    pub fn next_arrival(&mut self) -> Option<(u64, StoredColumn)> {
        while let Some((id, reply)) = self.store.as_ref()?.poll() {
            self.take_reply(id, reply);
        }
        while let Some((id, outcome)) = self.file.as_ref()?.poll() {
            self.take_outcome(id, outcome);
        }
        self.arrived.pop_front()
    }

    /// Asks the save which columns of `region` it has changes in. Returns whether there is a save.
    pub fn survey(&mut self, region: TilePos) -> bool {
        self.store.as_mut().map(|store| store.survey(region)).is_some()
    }

    /// Asks the save, if there is one, for a tile. Gives the number that it will arrive with.
    pub fn read_tile(&mut self, position: TilePos) -> Option<u64> {
        Some(self.store.as_mut()?.read_tile(position))
    }

    /// Of those that came in with the last [arrivals](Self::next_arrival).
    pub fn next_tile_reply(&mut self) -> Option<TileReply> {
        self.tile_replies.pop_front()
    }

    /// A chunk is stored as it was first made, so that it stays so when the generator changes.
    /// Those that only guests want are stored while there is a budget for them.
    pub fn note_generated(&mut self, position: ChunkPos, chunk: &Chunk, is_for_guests: bool) {
        if self.store.is_some() && (!is_for_guests || self.guest_land.admit(position, chunk)) {
            self.generated.push((position, chunk.clone(), Origin::Generated));
            self.generated_columns.insert(position.column());
        }
    }

    /// Stores what that budget left out of `columns`, which the host wants too, or somebody edits.
    #[inline]
    pub fn store_guest_land(&mut self, columns: impl Iterator<Item = ColumnPos>) {
        if !self.guest_land.has_unstored() {
            return;
        }
        for column in columns {
            for (position, chunk) in self.guest_land.take_unstored(column) {
                // The save may have a newer one by now.
                if !self.archive.is_altered(position) {
                    self.note_generated(position, &chunk, false);
                }
            }
        }
    }

    pub fn note_damaged(&mut self, position: ChunkPos, cause: String) {
        if self.archive.note_damaged(position) {
            self.reports.push_back(SaveReport::Damaged(position, cause));
        }
    }

    /// Whether to autosave now. A slow disk puts it off.
    pub fn is_due(&self, now: Duration) -> bool {
        let since = now.saturating_sub(self.committed_at.unwrap_or(now));
        self.autosave_interval.is_some_and(|it| since >= it) && self.unanswered_commits == 0
    }

    /// Whether to autosave now. If so, the interval starts again.
    pub fn take_due(&mut self, now: Duration) -> bool {
        let is_due = self.is_due(now);
        if is_due || self.committed_at.is_none() {
            self.committed_at = Some(now);
        }
        is_due
    }

    /// Hands this moment of the world to the save, if there is one.
    pub fn commit(
        &mut self,
        map: &Map,
        tiles: impl FnOnce() -> Vec<(TilePos, Tile)>,
        is_loading: impl Fn(ColumnPos) -> bool,
    ) -> Option<CommitId> {
        let mut changes = self.store.as_ref()?.changes();
        (changes.tiles, changes.chunks) = (tiles(), self.take_generated());
        changes.records = std::mem::take(&mut self.slow_data);
        let mut commit = Commit { table: map.table().clone(), ..Commit::default() };
        for name in std::mem::take(&mut self.unsaved_names) {
            let value = self.game.values.get(&name).cloned().unwrap_or_default();
            match name.strip_prefix('\0') {
                Some(name) => changes.records.push((name.into(), value)),
                None => commit.world_data.push((name, value)),
            }
        }
        self.archive.hand_over(&mut changes, map, is_loading);
        commit.worlds.push(changes);
        self.unanswered_commits += 1;
        Some(CommitId(self.file.as_mut()?.commit(commit)))
    }

    /// Waits for the disk until every commit is answered, and gives the last one's outcome.
    pub fn wait_for_commits(&mut self) -> Result<(), String> {
        let mut outcome = Ok(());
        while self.unanswered_commits > 0 {
            let reply = self.file.as_ref().and_then(Store::wait);
            let (id, result) = reply.ok_or("the save's thread hit a bug in Loam")?;
            outcome = result.clone().map_err(|error| error.to_string());
            self.take_outcome(id, result);
        }
        outcome
    }

    fn take_generated(&mut self) -> Vec<(ChunkPos, Chunk, Origin)> {
        self.generated_columns.clear();
        std::mem::take(&mut self.generated)
    }

    fn take_outcome(&mut self, id: u64, outcome: Result<(), StoreError>) {
        self.unanswered_commits -= 1;
        let outcome = outcome.map_err(|error| error.to_string());
        self.reports.push_back(SaveReport::Committed(CommitId(id), outcome));
    }

    fn take_reply(&mut self, id: u64, reply: Reply) {
        match reply {
            Reply::Read(column) => self.arrived.push_back((id, column)),
            Reply::Unread(position, cause) => {
                self.unread.push((id, position));
                self.reports.extend(cause.map(|cause| SaveReport::Unreadable(cause.to_string())));
            }
            Reply::Tile(at, tile) => self.tile_replies.push_back(TileReply::Read(id, at, tile)),
            Reply::Surveyed(region, columns) => {
                self.tile_replies.push_back(TileReply::Surveyed(region, columns))
            }
        }
    }
}
