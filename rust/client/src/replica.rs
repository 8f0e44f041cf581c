//! A guest's copy of the world.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use loam_map::{
    Area, Block, BlockTable, BlockType, Cell, CellBox, Changes, ChunkPos, Edit, EditError, Map,
    TableError, TilePos,
};
use loam_objects::Population;
use loam_protocol::{
    DecodeError, Dock, EditRecord, Interaction, MAX_PENDING_REQUESTS, Message, Move, Notice,
    Outgoing, Packet, PeerId, Player, RequestId, Rewind, Rights, SIMULATION, Shipment, Terrain,
    TerrainLimits, TileNews, ToGuest, ToHost, TooBulky, Unreliable, Welcome,
};

use crate::outbox::Outbox;
use crate::prediction::Prediction;
use crate::tiles::Tiles;

/// Unpacking more columns and tiles than this in one frame would be felt.
const COLUMNS_PER_STEP: usize = 24;

/// A guest: it holds what the host has sent, asks for edits, and shows them at once.
pub struct Replica {
    peer: PeerId,
    seed: i64,
    daylight: f32,
    rights: Rights,
    clock: (u64, f32),
    /// The types that this game knows, in its own order. The map's table is in the host's.
    library: Option<Arc<BlockTable>>,
    limits: TerrainLimits,
    maps: Prediction,
    tiles: Tiles,
    population: Population,
    dock: Dock,
    last_request: RequestId,
    synced: RequestId,
    /// An interaction has no answer, so it is known to be over only by a sync of this number or more.
    next_sync_after_interaction: RequestId,
    columns_this_step: usize,
    notices: VecDeque<Notice>,
    outbox: Outbox,
}

/// How a host broke the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    /// Bytes that are no message.
    #[error("The host sent {0}.")]
    Malformed(#[from] DecodeError),
    /// A message that does not follow from the earlier ones.
    #[error("The host sent a message that is out of place.")]
    OutOfPlace,
    /// An edit that no host would accept.
    #[error("The host sent an impossible edit: {0}.")]
    Edit(#[from] EditError),
    /// Block names that make no table.
    #[error("The host sent an impossible block type: {0}.")]
    Table(#[from] TableError),
}

/// Why a guest did not ask for an edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplicaEditError {
    /// The edit itself is at fault.
    #[error(transparent)]
    Invalid(#[from] EditError),
    /// It cannot be sent.
    #[error(transparent)]
    Bulky(#[from] TooBulky),
    /// Too many are unanswered.
    #[error(
        "{MAX_PENDING_REQUESTS} edits are waiting for the host, which is the limit: await flush()"
    )]
    Busy,
}

impl Replica {
    pub(crate) fn new(peer: PeerId, welcome: &Welcome, library: Option<Arc<BlockTable>>) -> Self {
        Self {
            peer,
            seed: welcome.seed,
            daylight: 1.0,
            rights: Rights::default(),
            clock: (0, 0.0),
            library,
            limits: welcome.limits,
            maps: Prediction::new(Map::new(welcome.bounds, Arc::default())),
            tiles: Tiles::default(),
            population: Population::default(),
            dock: Dock::default(),
            last_request: 0,
            synced: 0,
            next_sync_after_interaction: 0,
            columns_this_step: 0,
            notices: VecDeque::new(),
            outbox: Outbox::default(),
        }
    }

    /// The blocks, with this guest's unanswered edits.
    #[inline]
    pub fn map(&self) -> &Map {
        self.maps.shown()
    }

    /// This guest's number.
    pub fn peer(&self) -> PeerId {
        self.peer
    }

    /// The world's seed.
    pub fn seed(&self) -> i64 {
        self.seed
    }

    /// The host's strength of sky light.
    pub fn daylight(&self) -> f32 {
        self.daylight
    }

    /// What the host lets this guest change.
    pub fn rights(&self) -> Rights {
        self.rights
    }

    /// Whether it has asked for anything that the host may not have dealt with yet.
    pub fn has_open_requests(&self) -> bool {
        self.maps.unanswered_count() > 0 || !self.has_synced(self.next_sync_after_interaction)
    }

    /// The host's tick as of at most a second ago, and the share of its sky that rains.
    pub fn clock(&self) -> (u64, f32) {
        self.clock
    }

    /// The objects near it.
    pub fn population(&self) -> &Population {
        &self.population
    }

    /// Has its player do something to one of those.
    pub fn interact(&mut self, interaction: Interaction) {
        self.next_sync_after_interaction = self.last_request + 1;
        self.outbox.send(&ToHost::Interact(interaction));
    }

    /// How much terrain the host lets it ask for.
    pub fn limits(&self) -> TerrainLimits {
        self.limits
    }

    /// Learns a type, for when the host adds it.
    pub fn add_block_type(&mut self, block_type: BlockType) -> Result<(), TableError> {
        self.library.as_mut().map_or(Ok(()), |it| Arc::make_mut(it).add(block_type).map(drop))
    }

    /// Asks the host to add these plain colours. It has, if it will, by the next [sync](Self::sync).
    pub fn ask_for_colors(&mut self, colors: Vec<[u8; 3]>) {
        self.outbox.send(&ToHost::Colors(colors));
    }

    /// Asks the host for `areas`, which are within its [limits](Self::limits), in place of all
    /// that it asked for before.
    pub fn want(&mut self, areas: &[Area]) {
        self.outbox.send(&ToHost::Want(areas.to_vec()));
    }

    /// Asks the host for these tiles, the most wanted first, and to keep them current.
    pub fn want_tiles(&mut self, tiles: &[TilePos]) {
        self.tiles.want(tiles);
        self.outbox.send(&ToHost::WantTiles(tiles.to_vec()));
    }

    /// Withdraws that.
    pub fn drop_tiles(&mut self, tiles: &[TilePos]) {
        self.tiles.withdraw(tiles);
        self.outbox.send(&ToHost::DropTiles(tiles.to_vec()));
    }

    /// The next news of those tiles.
    pub fn poll_tile(&mut self) -> Option<TileNews> {
        self.tiles.news.pop_front()
    }

    /// Asks the host for `edit`, and shows it unless it smooths.
    pub fn edit(&mut self, edit: &Edit) -> Result<(), ReplicaEditError> {
        edit.check(self.map().bounds(), self.map().table())?;
        edit.smoothing().map_or(Ok(()), |stroke| stroke.check_loaded(self.map()))?;
        let shipment = Shipment::new(edit)?;
        let seen = edit.single_cell().and_then(|cell| self.map().get(cell));
        let seen = seen.filter(|&seen| !self.map().table()[seen].stops_bodies());
        let id = self.predict(edit.clone())?;
        match (edit, seen) {
            (&Edit::Block { cell, block }, Some(seen)) if block != Block::AIR => {
                self.outbox.send_build(id, cell, block, seen.id());
            }
            _ => self.outbox.send_edit(id, &shipment),
        }
        Ok(())
    }

    /// Asks the host to undo or redo this guest's last edit.
    pub fn rewind(&mut self, way: Rewind) -> Result<(), ReplicaEditError> {
        let id = self.predict(way.outline(CellBox::of(Cell::ZERO)))?;
        self.outbox.send_rewind(id, way);
        Ok(())
    }

    /// Asks the host to say when all that it has now is sent. See [`Self::has_synced`].
    pub fn sync(&mut self) -> RequestId {
        self.last_request += 1;
        self.outbox.send_sync(self.last_request);
        self.last_request
    }

    /// Whether all requests before that [sync](Self::sync) are answered, and all edits that the
    /// host had applied by then have arrived.
    pub fn has_synced(&self, request: RequestId) -> bool {
        self.synced >= request
    }

    /// Asks the host what `chunk` should be, for a [`Notice::Audited`].
    pub fn audit(&mut self, chunk: ChunkPos) {
        self.outbox.send(&ToHost::Audit(chunk));
    }

    /// Notes the pose of this guest's player, which its edits are made from, and sends it if it
    /// `is_due`.
    pub fn report_move(&mut self, moved: Move, is_due: bool) {
        self.outbox.report_move(moved, is_due);
    }

    /// Sends one of the game's own packets.
    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        self.outbox.send_packet(packet, is_reliable);
    }

    /// Whether further messages should wait for the next step.
    pub fn has_had_enough(&self) -> bool {
        self.columns_this_step >= COLUMNS_PER_STEP
    }

    /// A message of the host's ordered stream.
    pub fn handle_message(&mut self, bytes: &[u8]) -> Result<(), ProtocolError> {
        self.outbox.uncredited_bytes += bytes.len();
        match ToGuest::decode(bytes)? {
            ToGuest::NewBlocks(types) => self.add_blocks(types)?,
            ToGuest::Terrain(terrain) => self.receive_terrain(&terrain)?,
            ToGuest::Forget(columns) => columns.into_iter().for_each(|at| self.maps.forget(at)),
            ToGuest::Part(bytes) => self.dock.take_part(&bytes)?,
            ToGuest::Tile(position, packed) => {
                self.tiles.receive(position, &packed, self.maps.confirmed())?;
                self.columns_this_step += 1;
            }
            ToGuest::Outdated(position) => self.tiles.note_outdated(position),
            ToGuest::Edited(author, edit) => {
                let edit = self.dock.take_edit(edit)?;
                edit.check(self.map().bounds(), self.map().table())?;
                if author != SIMULATION {
                    self.notices.push_back(Notice::Edited(self.record(&edit, author)));
                }
                self.maps.apply(&edit);
            }
            ToGuest::Accepted(id) => {
                let edit = self.maps.answer(id).ok_or(ProtocolError::OutOfPlace)?;
                // What it could not predict has come as a patch.
                if edit.smoothing().is_none() && !matches!(edit, Edit::Patch(_)) {
                    self.notices.push_back(Notice::Edited(self.record(&edit, self.peer)));
                    self.maps.confirm(&edit);
                }
            }
            ToGuest::Refused(id) => {
                let edit = self.maps.answer(id).ok_or(ProtocolError::OutOfPlace)?;
                self.notices.push_back(Notice::EditRefused(self.record(&edit, self.peer)));
                self.maps.take_back(&edit);
            }
            ToGuest::Clock(tick, rain) => self.clock = (tick, rain),
            ToGuest::Objects(changes) => {
                for (id, change) in changes {
                    let event =
                        change.apply(id, &mut self.population).ok_or(ProtocolError::OutOfPlace)?;
                    self.notices.extend(event.map(Notice::Object));
                }
            }
            ToGuest::Synced(id) => self.synced = id,
            ToGuest::Joined(player) => self.notices.push_back(Notice::Joined(player)),
            ToGuest::Left(peer) => self.notices.push_back(Notice::Left(peer, String::new())),
            ToGuest::Rights(peer, rights) => {
                if peer == self.peer {
                    self.rights = rights;
                }
                self.notices.push_back(Notice::Rights(peer, rights));
            }
            ToGuest::Daylight(daylight) => self.set_daylight(daylight),
            ToGuest::Place(position) if position.is_valid() => {
                self.outbox.note_placed();
                self.notices.push_back(Notice::Placed(position));
            }
            ToGuest::Packet(packet) => self.notices.push_back(Notice::Packet(packet, true)),
            ToGuest::Audited(chunk, hash) => {
                let is_equal = self.maps.confirmed().chunk_hash(chunk) == Some(hash);
                self.notices.push_back(Notice::Audited(chunk, is_equal));
            }
            ToGuest::Place(_)
            | ToGuest::Version(_)
            | ToGuest::Authenticate
            | ToGuest::Welcome(_)
            | ToGuest::Admitted { .. } => {
                return Err(ProtocolError::OutOfPlace);
            }
        }
        Ok(())
    }

    /// An unreliable message of the host.
    pub fn handle_unreliable(&mut self, bytes: &[u8]) -> Result<(), ProtocolError> {
        match Unreliable::decode(bytes)? {
            Unreliable::Moves(moves) => {
                let valid = moves.into_iter().filter(|moved| moved.pose.is_valid());
                self.notices.extend(valid.map(Notice::Moved));
            }
            Unreliable::Packet(packet) => self.notices.push_back(Notice::Packet(packet, false)),
        }
        Ok(())
    }

    /// Makes the map show the messages handled so far. Call it before anyone reads the map.
    pub fn settle(&mut self) {
        self.maps.settle();
    }

    /// Grants credit, and returns all that has happened to the map since the last step.
    /// `link_backlog` is the bytes that the link has yet to send.
    pub fn step(&mut self, now: Duration, link_backlog: usize) -> Changes {
        self.outbox.send_cargo(link_backlog);
        self.columns_this_step = 0;
        self.outbox.grant_credit(now);
        self.maps.take_changes()
    }

    /// Sends the large pastes that are waiting, however full the link is, as before leaving.
    pub fn send_all_cargo(&mut self) {
        self.outbox.send_all_cargo();
    }

    /// The next thing to tell the game.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// What the link is to send to the host.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = Outgoing> {
        self.outbox.drain()
    }

    /// Takes over the stream, of which `read_bytes` went into being admitted.
    pub(crate) fn start(
        &mut self,
        daylight: f32,
        rights: Rights,
        players: impl Iterator<Item = Player>,
        read_bytes: usize,
    ) {
        self.set_daylight(daylight);
        self.rights = rights;
        self.notices.extend(players.map(Notice::Joined));
        self.outbox.uncredited_bytes = read_bytes;
    }

    /// A type that this game lacks becomes a placeholder.
    pub(crate) fn add_blocks(&mut self, types: Vec<BlockType>) -> Result<(), ProtocolError> {
        let mut table = BlockTable::clone(self.map().table());
        for hosts in types {
            let own = self.library.as_ref().map(|library| match library.block(&hosts.name) {
                Some(block) => library[block].clone(),
                None => BlockType::placeholder(&hosts.name),
            });
            // These two decide what an edit does, which has to be the same for all.
            let BlockType { indestructible, is_plain, .. } = hosts;
            table.add(BlockType { indestructible, is_plain, ..own.unwrap_or(hosts) })?;
        }
        self.maps.set_table(Arc::new(table));
        Ok(())
    }

    fn predict(&mut self, edit: Edit) -> Result<RequestId, ReplicaEditError> {
        if self.maps.unanswered_count() >= MAX_PENDING_REQUESTS {
            return Err(ReplicaEditError::Busy);
        }
        self.last_request += 1;
        self.maps.predict(self.last_request, edit);
        Ok(self.last_request)
    }

    fn set_daylight(&mut self, daylight: f32) {
        if daylight.is_finite() {
            self.daylight = daylight;
        }
    }

    fn receive_terrain(&mut self, terrain: &Terrain) -> Result<(), ProtocolError> {
        let &Terrain { column, layers, .. } = terrain;
        let (bounds, table) = (self.map().bounds(), self.map().table());
        let leaves_no_gap = layers.top >= self.map().loaded_layers(column).bottom - 1;
        if !(bounds.has_column(column)
            && !layers.is_empty()
            && bounds.layers().covers(layers)
            && leaves_no_gap)
        {
            return Err(ProtocolError::OutOfPlace);
        }
        let mut chunks = terrain.chunks.unpack(layers.iter().count(), table)?;
        for edit in &terrain.edits {
            edit.check(bounds, table)?;
            for layer in edit.cells().layers().intersection(layers).iter() {
                let chunk = &mut chunks[(layers.top - layer) as usize];
                edit.apply(chunk, column.chunk(layer), bounds, table);
            }
        }
        self.maps.receive(column, layers, chunks);
        self.columns_this_step += 1;
        Ok(())
    }

    fn record(&self, edit: &Edit, author: PeerId) -> EditRecord {
        EditRecord::new(edit, author, self.maps.confirmed())
    }
}
