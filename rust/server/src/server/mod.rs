//! The parts of the authority, put together.

mod edits;
mod objects;
mod saving;
mod script;
mod ticks;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{Area, BlockTable, BlockType, Changes, Map, Position, TableError, TilePos};
use loam_protocol::{
    HOST, Message, Move, Notice, Outgoing, Packet, PeerId, PlayerKey, Pose, RequestId, Rights,
    TileNews, ToGuest, ToHost, Unreliable,
};
use loam_sim::Simulation;

pub use edits::ServerEditError;
use ticks::Pace;

use crate::GuestRules;
use crate::atlas::{Atlas, Feed};
use crate::data_guard::DataGuard;
use crate::guest::{MALFORMED, Wish};
use crate::guests::{Guests, breach_of_protocol};
use crate::history::History;
use crate::keeper::{Keeper, Save};
use crate::loader::{Claimant, Loader, ScriptTask, Source};
use crate::parcels::Parcels;

/// Past this many, the world's script is called without waiting for a tick, which may be paused.
const MAX_WAITING_CALLS: usize = 1 << 16;

/// The owner of a world.
///
/// Each frame: give it what has arrived, [decide](Self::decide) each
/// [request](Self::next_request), [step](Self::step) it, and send what it [has](Self::drain_outgoing).
pub struct Server {
    map: Map,
    seed: i64,
    daylight: f32,
    loader: Loader,
    keeper: Keeper,
    data_guard: DataGuard,
    parcels: Parcels,
    guests: Guests,
    simulation: Simulation,
    pace: Pace,
    atlas: Atlas,
    /// What is loaded on nobody's account.
    upkeep_areas: Vec<Area>,
    /// The host's own, as are the next three.
    history: History,
    tiles: Feed,
    tile_news: VecDeque<TileNews>,
    own_player: Option<Pose>,
    /// The peers that have objects, in order.
    placed: Vec<PeerId>,
    /// What the game is being asked about.
    undecided: Option<(PeerId, RequestId, Wish)>,
    /// The guest whose leaving was the last notice. Its object stays while the game deals with that.
    told_leaver: Option<PeerId>,
    /// How many of the notices that are waiting the world's script has been told of already.
    notices_told_to_script: usize,
    /// Whether no game listens, so that only Luau can take what is handed out.
    is_unattended: bool,
}

impl Server {
    /// A world that is yet to load anything into `map`.
    pub fn new(map: Map, seed: i64, source: Source, save: Option<Save>, pool: &Pool) -> Self {
        let mut keeper = Keeper::new(save);
        saving::resume(&mut keeper);
        Self {
            simulation: ticks::resume(seed, &map, &mut keeper, pool),
            pace: Pace::default(),
            atlas: Atlas::new(source.clone(), pool),
            loader: Loader::new(source, map.bounds(), pool),
            map,
            seed,
            daylight: 1.0,
            keeper,
            data_guard: DataGuard::default(),
            parcels: Parcels::new(pool),
            guests: Guests::default(),
            upkeep_areas: Vec::new(),
            history: History::default(),
            tiles: Feed::default(),
            tile_news: VecDeque::new(),
            own_player: None,
            placed: Vec::new(),
            undecided: None,
            told_leaver: None,
            notices_told_to_script: 0,
            is_unattended: false,
        }
    }

    /// The blocks.
    #[inline]
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// The world's seed.
    pub fn seed(&self) -> i64 {
        self.seed
    }

    /// Sets what the host itself wants loaded.
    pub fn want(&mut self, areas: &[Area]) {
        let wanted = self.loader.claim(Claimant::Peer(HOST), areas);
        self.keeper.store_guest_land(wanted.into_iter().map(|(column, _)| column));
        self.simulation.terrain_mut().claim(HOST, areas);
    }

    /// Asks for tiles for the host itself, the most wanted first. They are valid, and not too many.
    pub fn want_tiles(&mut self, tiles: &[TilePos], now: Duration) {
        self.tiles.want(tiles, &self.atlas, now).expect("the host's own view keeps to the limits");
    }

    /// Withdraws that.
    pub fn drop_tiles(&mut self, tiles: &[TilePos]) {
        self.tiles.withdraw(tiles);
    }

    /// The next news of those tiles.
    pub fn poll_tile(&mut self) -> Option<TileNews> {
        self.tile_news.pop_front()
    }

    /// Extends the block table, here and on the guests.
    pub fn add_block_type(&mut self, block_type: BlockType) -> Result<(), TableError> {
        self.add_block_types(vec![block_type])
    }

    /// The same for the plain colours among `names` that it lacks.
    pub fn add_colors(&mut self, names: &[String]) -> Result<(), TableError> {
        self.add_block_types(self.map.table().missing_colors(names)?)
    }

    /// Sets the strength of sky light that guests follow.
    pub fn set_daylight(&mut self, daylight: f32) {
        if std::mem::replace(&mut self.daylight, daylight) != daylight {
            self.guests.tell_joined(&ToGuest::Daylight(daylight));
        }
    }

    /// Sets what guests are shown and allowed.
    pub fn set_rules(&mut self, rules: GuestRules) {
        self.keeper.guest_land.budget_bytes = rules.max_land_bytes;
        self.guests.set_rules(rules);
    }

    /// What a guest may change, if it is one.
    pub fn rights(&self, peer: PeerId) -> Option<Rights> {
        self.guests.rights(peer)
    }

    /// Gives a guest rights of its own, for the rest of its visit.
    pub fn set_rights(&mut self, peer: PeerId, rights: Rights) {
        self.guests.set_rights(peer, rights);
    }

    /// Admits a guest that is [authenticating](Notice::Authenticating).
    pub fn let_in(&mut self, peer: PeerId) {
        self.guests.let_in(peer, self.seed, &self.map, self.daylight);
    }

    /// Passes the pose of the host's own player on.
    pub fn report_move(&mut self, moved: Move) {
        self.guests.crowd.record(moved);
    }

    /// Puts a guest's player at `position`, from where its moves are then checked.
    pub fn place(&mut self, peer: PeerId, position: Position) {
        self.guests.place(peer, position);
    }

    /// Sends a guest one of the game's own packets.
    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        self.guests.send_packet(packet.peer, Packet { peer: HOST, ..packet }, is_reliable);
    }

    /// A peer has connected, and has proved that `key` is its own.
    pub fn handle_connect(&mut self, peer: PeerId, key: PlayerKey, now: Duration) {
        if self.guests.is_empty() {
            // Nothing kept them current while nobody was there.
            self.parcels.clear();
        }
        self.guests.connect(peer, key, self.seed, &self.map, now);
    }

    /// A message of `peer`'s ordered stream. A guest that breaks the protocol is dropped.
    pub fn handle_message(&mut self, peer: PeerId, bytes: &[u8], now: Duration) {
        let message = ToHost::decode(bytes).map_err(|_| MALFORMED);
        let outcome =
            message.and_then(|it| self.guests.receive(peer, it, self.daylight, &self.atlas, now));
        self.conclude(peer, outcome, now);
    }

    /// An unreliable message of `peer`.
    pub fn handle_unreliable(&mut self, peer: PeerId, bytes: &[u8], now: Duration) {
        let message = Unreliable::decode(bytes).map_err(|_| MALFORMED);
        let outcome = message.and_then(|it| self.guests.receive_unreliable(peer, it, now));
        self.conclude(peer, outcome, now);
    }

    /// A peer's connection has ended, for this reason.
    pub fn handle_disconnect(&mut self, peer: PeerId, cause: String) {
        self.guests.let_go(peer, cause);
    }

    /// Ends a guest's connection.
    pub fn kick(&mut self, peer: PeerId, reason: &str) {
        self.undecided.take_if(|&mut (author, ..)| author == peer);
        self.guests.remove(peer, reason);
    }

    /// Ends every guest's connection.
    pub fn kick_all(&mut self, reason: &str) {
        self.guests.peers().into_iter().for_each(|peer| self.kick(peer, reason));
        // The world may close before the notices are polled.
        while self.tell_script_of_notice() {}
    }

    /// The next chunk for the generator's script, if it has one.
    pub fn next_script_task(&mut self) -> Option<ScriptTask> {
        self.loader.next_script_task().or_else(|| self.atlas.next_script_task())
    }

    /// Takes back what the script made of it.
    pub fn finish_script_task(&mut self, task: ScriptTask) {
        match task.step {
            1 => self.loader.finish_script_task(task, &mut self.map, &mut self.keeper),
            _ => self.atlas.finish_script_task(task, &self.map),
        }
    }

    /// Loads, unloads and streams, and returns all that has happened to the map since the last
    /// step. `link_backlog` gives the bytes that the link has yet to send to a peer.
    pub fn step(&mut self, now: Duration, link_backlog: impl Fn(PeerId) -> usize) -> Changes {
        self.guests.step(&self.map, &mut self.loader, &mut self.simulation, now);
        self.simulation.terrain_mut().rest_if_off();
        self.serve_players();
        if self.simulation.script_calls().waiting_call_count() > MAX_WAITING_CALLS {
            self.run_script();
        }
        self.add_guests_colors();
        self.note_edits();
        if self.keeper.take_due(now) {
            self.save();
        }
        for position in self.loader.step(&mut self.map, &mut self.keeper) {
            self.parcels.forget(position);
            self.data_guard.forget(position);
        }
        self.parcels.collect();
        let mut areas = self.atlas.step(&self.map, &mut self.keeper);
        areas.extend(self.keeper.archive.overdue_areas(&self.map));
        if areas != self.upkeep_areas {
            self.loader.claim(Claimant::Upkeep, &areas);
            self.upkeep_areas = areas;
        }
        let outdated = self.atlas.take_outdated();
        self.feed_host(&outdated, now);
        self.guests.stream(|peer, stream| {
            // In this order: the link has room for little, and what is near matters most.
            stream.send_cargo(link_backlog(peer));
            stream.tell_weather(self.simulation.weather());
            stream.send_objects(&self.simulation, peer, &self.map, now);
            stream.send_terrain(&self.map, &mut self.parcels);
            stream.tiles.note_outdated(&outdated, &self.atlas, now);
            stream.send_tiles(&mut self.atlas, &self.map, &mut self.keeper, now);
        });
        self.map.take_changes()
    }

    /// How many columns are yet to be loaded.
    pub fn backlog(&self) -> usize {
        self.loader.backlog()
    }

    /// The next thing to tell the game.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        if let Some(peer) = self.told_leaver.take() {
            self.guests.crowd.forget(peer);
        }
        if self.notices_told_to_script == 0 {
            self.tell_script_of_notice();
        }
        self.notices_told_to_script = self.notices_told_to_script.saturating_sub(1);
        let notice = self.guests.notices.pop_front()?;
        if let Notice::Left(peer, _) = notice {
            self.told_leaver = Some(peer);
        }
        Some(notice)
    }

    /// What the link is to do.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        self.guests.drain_outgoing()
    }

    fn add_block_types(&mut self, types: Vec<BlockType>) -> Result<(), TableError> {
        if !types.is_empty() {
            let mut table = BlockTable::clone(self.map.table());
            types.iter().try_for_each(|kind| table.add(kind.clone()).map(drop))?;
            self.map.set_table(Arc::new(table));
            self.guests.tell_new_blocks(&types);
        }
        Ok(())
    }

    /// Guests get only half of the room, so that none can use up the game's own.
    fn add_guests_colors(&mut self) {
        for request in std::mem::take(&mut self.guests.colors) {
            let names: Vec<String> = request.into_iter().map(BlockType::color_name).collect();
            let missing = self.map.table().missing_colors(&names).unwrap_or_default();
            if self.map.table().color_count() + missing.len() <= BlockTable::MAX_COLORS / 2 {
                // The guest finds out from the table.
                let _ = self.add_block_types(missing);
            }
        }
    }

    fn conclude(&mut self, peer: PeerId, outcome: Result<(), &str>, now: Duration) {
        match outcome {
            Ok(()) => self.guests.judge_moves(peer, &self.map, now),
            Err(breach) => self.kick(peer, &breach_of_protocol(breach)),
        }
    }

    /// Tells the archive and the atlas where the world has been edited.
    fn note_edits(&mut self) {
        self.keeper.archive.note_edits(&self.map);
        let loaded = self.map.changes().edited.keys().map(|chunk| chunk.column());
        self.atlas.note_edited(loaded.chain(self.keeper.archive.take_deferred()));
    }

    fn feed_host(&mut self, outdated: &[TilePos], now: Duration) {
        self.tiles.note_outdated(outdated, &self.atlas, now);
        self.tile_news.extend(self.tiles.take_outdated().into_iter().map(TileNews::Outdated));
        self.tiles.deliver(&mut self.atlas, &self.map, &mut self.keeper, now, |update, _| {
            self.tile_news.push_back(TileNews::Fresh(update.position, update.edition.tile.clone()));
            true
        });
        self.tile_news.extend(self.tiles.take_outdated().into_iter().map(TileNews::Outdated));
    }
}
