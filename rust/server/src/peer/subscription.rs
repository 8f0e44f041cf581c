//! One peer's share in one grid: what it holds, what it is owed, and what it can undo.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use loam_map::{Area, ChunkPos, ColumnPos, Layers, Map};
use loam_objects::ObjectId;
use loam_protocol::{
    BiomeSource, Day, GridId, GridUpdate, PackedTints, PeerId, RequestId, SIMULATION, Sky,
    TileNews, ToGuest,
};
use loam_sim::Weather;
use rustc_hash::{FxHashMap, FxHashSet};

use super::connection::Connection;
use super::object_feed::{ObjectFeed, VisibleObjects};
use super::relayed_edit::RelayedEdit;
use super::strain::Strain;
use crate::far::{TileFeed, TintFeed};
use crate::grid::{Grid, History};

const CHANGES_PER_MESSAGE: usize = 2048;
/// A guest is told the time once in this many ticks.
const TICKS_PER_CLOCK: u64 = 20;
/// How far down its list a guest's terrain is packed ahead.
const LOOK_AHEAD_COLUMNS: usize = 48;
/// How far down it is packed while new terrain is held back.
const STRAINED_COLUMNS: usize = 4;

/// The guest that is being sent what is ready.
#[derive(Clone, Copy)]
pub(crate) struct Recipient {
    pub peer: PeerId,
    /// Whether its player is in this grid.
    pub is_inside: bool,
    pub strain: Strain,
}

#[derive(Default)]
pub(crate) struct Subscription {
    pub history: History,
    pub tiles: TileFeed,
    pub tints: TintFeed,
    /// The areas that a guest has last asked for, while its rate holds that up.
    pub new_areas: Option<Vec<Area>>,
    /// The sky that the guest was last told.
    pub sky: Option<Sky>,
    /// The time of day that it was last told.
    day: Option<Day>,
    /// What it was last told of the biomes.
    biomes: Option<Arc<BiomeSource>>,
    grid: GridId,
    objects: ObjectFeed,
    /// The lowest layer that the guest holds of each column.
    held: FxHashMap<ColumnPos, i32>,
    /// Each with the layer that it must reach, the nearest first.
    unsent: VecDeque<(ColumnPos, i32)>,
    /// Held columns that the guest has missed edits of.
    outdated: BTreeSet<ColumnPos>,
    /// The newest sync that is not yet answered. Its answer covers the older ones too.
    sync: Option<RequestId>,
    /// The tick and the rain that the guest was last told.
    clock: (u64, f32),
}

impl Subscription {
    /// A guest gets tiles only round the areas that it asks for.
    pub fn new(grid: GridId, is_guest: bool) -> Self {
        let mut this = Self { grid, ..Self::default() };
        if is_guest {
            this.tiles.confine(&[], 0);
        }
        this
    }

    /// Replaces what the guest `peer` wants. What it has flown past is dropped before it is ever sent.
    pub fn want(&mut self, peer: PeerId, areas: &[Area], grid: &mut Grid, to: &mut Connection) {
        let wanted = grid.want(peer, areas);
        self.objects.watch(if wanted.is_empty() { &[] } else { areas });
        let kept: FxHashSet<ColumnPos> = wanted.iter().map(|&(position, _)| position).collect();
        let forgotten = self.held.extract_if(|position, _| !kept.contains(position));
        let forgotten: Vec<ColumnPos> = forgotten.map(|(position, _)| position).collect();
        if !forgotten.is_empty() {
            self.outdated.retain(|position| kept.contains(position));
            self.send(GridUpdate::Forget(forgotten), to);
        }
        let wanted = wanted.iter().map(|&(position, layers)| (position, layers.bottom));
        let lacks =
            |(position, bottom): &_| self.held.get(position).is_none_or(|held| held > bottom);
        self.unsent = wanted.filter(lacks).collect();
    }

    /// Passes on an edit of cells that the guest holds some of. If the guest is behind, or the edit
    /// is too large, it gets fresh columns instead.
    pub fn relay(&mut self, edit: &RelayedEdit, to: &mut Connection) {
        let (cells, is_simulated) = (edit.cells, edit.author == SIMULATION);
        let is_keeping_up = to.has_room_for_edit(is_simulated)
            && !(is_simulated && self.outdated.contains(&ColumnPos::of(cells.min())));
        if !(is_keeping_up && edit.send(to)) {
            let holds = |at: &_| self.held.get(at).is_some_and(|&low| low <= cells.layers().top);
            self.outdated.extend(cells.columns().filter(holds));
        }
    }

    pub fn holds_any(&self) -> bool {
        !(self.held.is_empty() && self.unsent.is_empty())
    }

    pub fn ask_to_sync(&mut self, request: RequestId) {
        self.sync = Some(request);
        self.objects.begin_sync();
    }

    /// Has the guest told of an object afresh, since it may have changed its own copy.
    pub fn resend_object(&mut self, id: ObjectId) {
        self.objects.resend(id);
    }

    pub fn answer_audit(&self, chunk: ChunkPos, map: &Map, to: &mut Connection) {
        let is_current = self.held.get(&chunk.column()).is_some_and(|&low| low <= chunk.layer())
            && !self.outdated.contains(&chunk.column())
            && !to.edit_sender.blocks(chunk.cells());
        if let Some(hash) = map.chunk_hash(chunk).filter(|_| is_current) {
            self.send(GridUpdate::Audited(chunk, hash), to);
        }
    }

    /// Whether the guest waits for a sync, or for more terrain than a step of its walk brings.
    pub fn is_waiting(&self) -> bool {
        self.sync.is_some() || self.unsent.len() > LOOK_AHEAD_COLUMNS
    }

    /// Sends the guest what is ready.
    pub fn stream(
        &mut self,
        guest: Recipient,
        grid: &mut Grid,
        to: &mut Connection,
        now: Duration,
    ) {
        // In this order: the link has room for little, and what is near matters most.
        if guest.is_inside || self.sync.is_some() || self.holds_any() {
            self.send_sky(grid, to);
            self.send_biomes(grid, to);
        }
        self.send_objects(guest, grid, to, now);
        self.send_tints(grid, to);
        self.send_terrain(guest, grid, to);
        if grid.info.is_open && guest.strain < Strain::FarView {
            self.send_tiles(grid, to, now);
        }
        // The answer tells the guest which columns it keeps, so it comes after any new areas.
        let is_synced =
            self.new_areas.is_none() && self.outdated.is_empty() && self.objects.is_synced();
        if let Some(request) = self.sync.take_if(|_| is_synced) {
            let answer = ToGuest::Grid(self.grid, GridUpdate::Synced(request));
            to.send_among_edits(|it| it.send_after_all(answer));
        }
    }

    /// What has become of the tiles that the host itself wants. Call it once after each step.
    pub fn take_own_tiles(&mut self, grid: &mut Grid, now: Duration) -> Vec<TileNews> {
        self.tiles.note_outdated(&grid.outdated_tiles, &grid.far, now);
        let mut news: Vec<_> = self.tiles.take_outdated().map(TileNews::Outdated).collect();
        self.tiles.deliver(&mut grid.far, &grid.map, &mut grid.persistence, now, |update, _| {
            news.push(TileNews::Fresh(update.position, update.version.tile.clone()));
            true
        });
        news.extend(self.tiles.take_outdated().map(TileNews::Outdated));
        news
    }

    fn send(&self, update: GridUpdate, to: &mut Connection) {
        to.send(&ToGuest::Grid(self.grid, update));
    }

    fn send_sky(&mut self, grid: &Grid, to: &mut Connection) {
        let Weather { tick, rain, .. } = grid.simulation.weather();
        let slack = if self.sync.is_some() { 1 } else { TICKS_PER_CLOCK };
        if tick >= self.clock.0 + slack || rain.to_bits() != self.clock.1.to_bits() {
            self.clock = (tick, rain);
            self.send(GridUpdate::Clock(tick, rain), to);
        }
        if self.sky.replace(grid.info.sky) != Some(grid.info.sky) {
            self.send(GridUpdate::Sky(grid.info.sky), to);
        }
        if let Some(day) =
            grid.info.day.filter(|&it| self.day.is_none_or(|told| told.is_outdated_by(it)))
        {
            self.day = Some(day);
            self.send(GridUpdate::Day(day), to);
        }
    }

    fn send_biomes(&mut self, grid: &Grid, to: &mut Connection) {
        let biomes = &grid.loader.source.biomes;
        if self.biomes.as_ref().map(Arc::as_ptr) != biomes.as_ref().map(Arc::as_ptr) {
            self.biomes.clone_from(biomes);
            self.send(GridUpdate::Biomes(biomes.clone()), to);
        }
    }

    fn send_objects(&mut self, guest: Recipient, grid: &Grid, to: &mut Connection, now: Duration) {
        let objects = grid.simulation.objects();
        let visible = VisibleObjects {
            population: objects.population(),
            distance: objects.object_settings().map_or(0, |it| it.view_distance),
            bounds: grid.info.bounds,
            own: objects.player(guest.peer),
            ride: objects.ride(guest.peer),
            neglects_distant: guest.strain >= Strain::DistantThings,
        };
        if to.has_room_for_objects() {
            for changes in self.objects.news(&visible, now).chunks(CHANGES_PER_MESSAGE) {
                self.send(GridUpdate::Objects(changes.to_vec()), to);
            }
        }
    }

    fn send_tints(&mut self, grid: &Grid, to: &mut Connection) {
        while to.has_room()
            && let Some((position, page)) = self.tints.next(&grid.tints)
        {
            self.send(GridUpdate::Tints(position, PackedTints::new(&page)), to);
        }
    }

    fn send_terrain(&mut self, guest: Recipient, grid: &mut Grid, to: &mut Connection) {
        if !grid.loader.unmade.is_empty() {
            self.unsent.retain(|&(at, bottom)| {
                let is_lost = grid.loader.unmade.contains(&at)
                    && !grid.map.reaches(at, bottom)
                    && to.has_room();
                if is_lost {
                    to.send(&ToGuest::Grid(self.grid, GridUpdate::Unmade(at)));
                }
                !is_lost
            });
        }
        let top = grid.info.bounds.layers().top;
        let outdated = self.outdated.iter().map(|&at| (at, Layers { bottom: self.held[&at], top }));
        let unsent = self.unsent.iter().map(|&(at, bottom)| {
            (at, Layers { bottom, top: self.held.get(&at).map_or(top, |held| held - 1) })
        });
        let most =
            if guest.strain < Strain::NewTerrain { LOOK_AHEAD_COLUMNS } else { STRAINED_COLUMNS };
        let next: Vec<_> = outdated.chain(unsent).take(most).collect();
        for (position, layers) in next {
            // The column has edits that are yet to be sent, which must not be applied to it again.
            if to.edit_sender.blocks(position.cells(layers)) {
                continue;
            }
            let terrain = grid.packed_columns.get(position, layers, &grid.map);
            let Some(terrain) = terrain.filter(|_| to.has_room()) else { continue };
            self.send(GridUpdate::Terrain(terrain), to);
            if layers.top == top && self.outdated.remove(&position) {
                continue;
            }
            self.held.insert(position, layers.bottom);
            grid.claims.note_held(guest.peer, position, layers.bottom);
            if let Some(index) = self.unsent.iter().position(|&(unsent, _)| unsent == position) {
                self.unsent.remove(index);
            }
        }
    }

    fn send_tiles(&mut self, grid: &mut Grid, to: &mut Connection, now: Duration) {
        let id = self.grid;
        let outdated = |position| ToGuest::Grid(id, GridUpdate::Outdated(position));
        self.tiles.take_outdated().for_each(|position| to.send(&outdated(position)));
        self.tiles.deliver(&mut grid.far, &grid.map, &mut grid.persistence, now, |update, far| {
            let has_room = to.has_room();
            if has_room {
                to.send(&ToGuest::Grid(id, GridUpdate::Tile(update.position, update.packed(far))));
            }
            has_room
        });
        self.tiles.take_outdated().for_each(|position| to.send(&outdated(position)));
    }
}
