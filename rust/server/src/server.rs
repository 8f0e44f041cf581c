//! The parts of the authority, put together.

use std::sync::Arc;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{
    Area, BlockData, BlockTable, BlockType, Changes, ColumnPos, Edit, EditError,
    MAX_COLUMN_DATA_BYTES, Map, Position, TableError,
};
use loam_protocol::{
    EditRecord, HOST, Message, Move, Notice, Outgoing, Packet, PeerId, PlayerKey, RequestId,
    ToGuest, ToHost, Unreliable, VERSION, Welcome,
};

use crate::GuestRules;
use crate::archive::ArchiveFull;
use crate::guests::Guests;
use crate::keeper::{CommitId, Keeper, Save, SaveReport};
use crate::loader::{Claimant, Loader, ScriptTask, Source};
use crate::parcels::Parcels;

const MALFORMED: &str = "it sent a malformed message";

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
    parcels: Parcels,
    guests: Guests,
    /// The edit that the game is being asked about.
    undecided: Option<(PeerId, RequestId, Edit)>,
}

/// Why the server did not apply an edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ServerEditError {
    /// The edit itself is at fault.
    #[error(transparent)]
    Invalid(#[from] EditError),
    /// Too much is waiting already.
    #[error(transparent)]
    Full(#[from] ArchiveFull),
}

impl Server {
    /// A world that is yet to load anything into `map`.
    pub fn new(map: Map, seed: i64, source: Source, save: Option<Save>, pool: &Pool) -> Self {
        Self {
            loader: Loader::new(source, map.bounds(), pool),
            map,
            seed,
            daylight: 1.0,
            keeper: Keeper::new(save),
            parcels: Parcels::new(pool),
            guests: Guests::default(),
            undecided: None,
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
        self.loader.claim(Claimant::Peer(HOST), areas);
    }

    /// Applies `edit` now where the map is loaded, and elsewhere when it is.
    #[inline]
    pub fn edit(&mut self, edit: &Edit, author: PeerId) -> Result<(), ServerEditError> {
        edit.check(self.map.bounds(), self.map.table())?;
        self.check_room_for_data(edit)?;
        self.keeper.archive.defer(edit, &self.map)?;
        self.map.apply(edit);
        if !self.guests.is_empty() {
            self.parcels.follow(edit);
            self.guests.relay(author, edit);
        }
        Ok(())
    }

    /// Extends the block table, here and on the guests.
    pub fn add_block_type(&mut self, block_type: BlockType) -> Result<(), TableError> {
        let mut table = BlockTable::clone(self.map.table());
        table.add(block_type.clone())?;
        self.map.set_table(Arc::new(table));
        self.guests.tell_all(&ToGuest::NewBlocks(vec![block_type]));
        Ok(())
    }

    /// What the game has stored under `name`.
    pub fn world_data(&self, name: &str) -> Option<&BlockData> {
        self.keeper.world_data(name)
    }

    /// Stores `data` under `name`, or nothing if it is empty. It is saved with the blocks.
    pub fn set_world_data(&mut self, name: &str, data: BlockData) {
        self.keeper.set_world_data(name, data);
    }

    /// Sets the time between commits. With none, they are made only on request.
    pub fn set_autosave_interval(&mut self, interval: Option<Duration>) {
        self.keeper.autosave_interval = interval;
    }

    /// Starts saving this moment of the world. `None` if it has no save.
    pub fn save(&mut self) -> Option<CommitId> {
        self.keeper.commit(&self.map, |position| self.loader.is_loading(position))
    }

    /// As [`Self::save`], but it waits for the disk. The error is the cause.
    pub fn save_and_wait(&mut self) -> Result<(), String> {
        self.save();
        self.keeper.wait_for_commits()
    }

    /// The next news of the save.
    pub fn poll_save_report(&mut self) -> Option<SaveReport> {
        self.keeper.reports.pop_front()
    }

    /// Sets the strength of sky light that guests follow.
    pub fn set_daylight(&mut self, daylight: f32) {
        if std::mem::replace(&mut self.daylight, daylight) != daylight {
            self.guests.tell_joined(&ToGuest::Daylight(daylight));
        }
    }

    /// Sets what guests are shown and allowed.
    pub fn set_rules(&mut self, rules: GuestRules) {
        self.guests.rules = rules;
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
        if let Some(stream) = self.guests.stream_of(packet.peer) {
            stream.send_packet(Packet { peer: HOST, ..packet }, is_reliable);
        }
    }

    /// A peer has connected, and has proved that `key` is its own.
    pub fn handle_connect(&mut self, peer: PeerId, key: PlayerKey, now: Duration) {
        if self.guests.is_empty() {
            // Nothing kept them current while nobody was there.
            self.parcels.clear();
        }
        let blocks = self.map.table().types()[1..].to_vec();
        let placeholders =
            blocks.iter().filter(|it| it.is_placeholder).map(|it| it.name.clone()).collect();
        let (seed, bounds, limits) = (self.seed, self.map.bounds(), self.guests.rules.terrain);
        let stream = self.guests.connect(peer, key, now);
        stream.send(&ToGuest::Version(VERSION));
        stream.send(&ToGuest::Welcome(Welcome { seed, bounds, blocks, placeholders, limits }));
    }

    /// A message of `peer`'s ordered stream. A guest that breaks the protocol is dropped.
    pub fn handle_message(&mut self, peer: PeerId, bytes: &[u8], now: Duration) {
        let message = ToHost::decode(bytes).map_err(|_| MALFORMED);
        let outcome = message.and_then(|it| self.guests.receive(peer, it, self.daylight, now));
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
    }

    /// The next edit of a guest that is within the rules. It waits for [`Self::decide`].
    pub fn next_request(&mut self) -> Option<EditRecord> {
        loop {
            self.undecided = self.undecided.take().or_else(|| self.guests.next_edit(&self.map));
            let &(peer, _, ref edit) = self.undecided.as_ref()?;
            if edit.check(self.map.bounds(), self.map.table()).is_ok() {
                return Some(EditRecord::new(edit, peer, &self.map));
            }
            self.decide(false);
        }
    }

    /// Applies or refuses the last [request](Self::next_request).
    pub fn decide(&mut self, is_allowed: bool) {
        let Some((peer, id, edit)) = self.undecided.take() else { return };
        let record = EditRecord::new(&edit, peer, &self.map);
        let is_applied = is_allowed && self.edit(&edit, peer).is_ok();
        if let Some(stream) = self.guests.stream_of(peer) {
            stream.send(&if is_applied { ToGuest::Accepted(id) } else { ToGuest::Refused(id) });
        }
        if is_applied {
            self.guests.notices.push_back(Notice::Edited(record));
        }
    }

    /// The next chunk for the generator's script, if it has one.
    pub fn next_script_task(&mut self) -> Option<ScriptTask> {
        self.loader.next_script_task()
    }

    /// Takes back what the script made of it.
    pub fn finish_script_task(&mut self, task: ScriptTask) {
        self.loader.finish_script_task(task, &mut self.map, &mut self.keeper);
    }

    /// Loads, unloads and streams, and returns all that has happened to the map since the last
    /// step. `link_backlog` gives the bytes that the link has yet to send to a peer.
    pub fn step(&mut self, now: Duration, link_backlog: impl Fn(PeerId) -> usize) -> Changes {
        self.guests.step(&self.map, &mut self.loader, now);
        self.keeper.archive.note_edits(&self.map);
        if self.keeper.is_due(now) {
            self.save();
        }
        for position in self.loader.step(&mut self.map, &mut self.keeper) {
            self.parcels.forget(position);
        }
        self.parcels.collect();
        self.guests.stream(&self.map, &mut self.parcels, link_backlog);
        self.map.take_changes()
    }

    /// How many columns are yet to be loaded.
    pub fn backlog(&self) -> usize {
        self.loader.backlog()
    }

    /// The next thing to tell the game.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.guests.notices.pop_front()
    }

    /// What the link is to do.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        self.guests.drain_outgoing()
    }

    fn conclude(&mut self, peer: PeerId, outcome: Result<(), &str>, now: Duration) {
        match outcome {
            Ok(()) => self.guests.judge_moves(peer, &self.map, now),
            Err(breach) => self.kick(peer, &format!("Your game broke the protocol: {breach}.")),
        }
    }

    #[inline]
    fn check_room_for_data(&self, edit: &Edit) -> Result<(), EditError> {
        let Edit::Data { cell, data } = edit else { return Ok(()) };
        let in_column = self.map.column(ColumnPos::of(*cell)).map_or(0, |it| it.data_bytes());
        let replaced = self.map.data(*cell).map_or(0, |old| old.len());
        if data.len() > replaced && in_column - replaced + data.len() > MAX_COLUMN_DATA_BYTES {
            return Err(EditError::TooMuchData(data.len()));
        }
        Ok(())
    }
}
