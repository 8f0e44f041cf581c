//! One guest's stream: what it holds, what it is owed, and how much it may be sent.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use loam_map::{CellBox, ChunkPos, ColumnPos, Layers, Map};
use loam_protocol::{
    Courier, LINK_BACKLOG_BYTES, Message, Outgoing, Packet, PeerId, RequestId, SIMULATION,
    Shipment, ToGuest, Unreliable,
};
use loam_sim::{Simulation, Weather};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::atlas::{Atlas, Feed};
use crate::keeper::Keeper;
use crate::parcels::Parcels;
use crate::watcher::{Sights, Watcher};

/// Terrain stops while the guest has this much unread.
const TERRAIN_WINDOW_BYTES: usize = 512 << 10;
/// Past this much, other peers' edits stop too, and their columns are sent afresh later.
const EDIT_WINDOW_BYTES: usize = 4 << 20;
/// The same for what ticks change, which must not hold players' edits up.
const SIMULATION_WINDOW_BYTES: usize = TERRAIN_WINDOW_BYTES + (128 << 10);
const CHANGES_PER_MESSAGE: usize = 2048;
/// A guest is told the time once in this many ticks.
const TICKS_PER_CLOCK: u64 = 20;
/// How far down its list a guest's terrain is packed ahead.
const LOOK_AHEAD_COLUMNS: usize = 48;
const CREDIT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Stream {
    pub outbox: Vec<Outgoing>,
    pub tiles: Feed,
    pub watcher: Watcher,
    courier: Courier<ToGuest>,
    /// The lowest layer it holds of each column.
    held: FxHashMap<ColumnPos, i32>,
    /// With the layer that each must reach, the nearest first.
    unsent: VecDeque<(ColumnPos, i32)>,
    /// Held columns that it has missed edits of.
    outdated: BTreeSet<ColumnPos>,
    /// The newest [`Sync`](loam_protocol::ToHost::Sync) not yet answered. It answers the older too.
    sync: Option<RequestId>,
    /// The tick and the rain that it was last told.
    clock: (u64, f32),
    unread_bytes: usize,
    /// What the link has yet to send, which a guest cannot lie about as it can with credit.
    link_backlog: usize,
    /// When it last gave credit, or had nothing to read.
    kept_up_at: Duration,
}

impl Stream {
    pub fn new(now: Duration) -> Self {
        let mut stream = Self { kept_up_at: now, ..Self::default() };
        stream.tiles.confine(&[], 0);
        stream
    }

    pub fn send(&mut self, message: &ToGuest) {
        let bytes = message.encode();
        self.unread_bytes += bytes.len();
        self.link_backlog += bytes.len();
        self.outbox.push(Outgoing::Reliable(bytes));
    }

    pub fn send_unreliable(&mut self, message: &Unreliable) {
        self.outbox.push(Outgoing::Unreliable(message.encode()));
    }

    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        if is_reliable || packet.bytes.len() > Packet::MAX_UNRELIABLE_BYTES {
            self.send(&ToGuest::Packet(packet));
        } else {
            self.send_unreliable(&Unreliable::Packet(packet));
        }
    }

    pub fn credit(&mut self, bytes: usize, now: Duration) {
        self.unread_bytes = self.unread_bytes.saturating_sub(bytes);
        if bytes > 0 {
            self.kept_up_at = now;
        }
    }

    /// Gives the guest its whole minute to read from `now` on.
    pub fn restart_clock(&mut self, now: Duration) {
        self.kept_up_at = now;
    }

    /// Whether the guest has left what it was sent unread for a minute.
    pub fn has_stalled(&mut self, now: Duration) -> bool {
        if self.unread_bytes == 0 {
            self.kept_up_at = now;
        }
        now > self.kept_up_at + CREDIT_TIMEOUT
    }

    /// Replaces what it wants. What it has flown past is dropped before it is ever sent.
    pub fn want(&mut self, wanted: &[(ColumnPos, Layers)]) {
        let kept: FxHashSet<ColumnPos> = wanted.iter().map(|&(position, _)| position).collect();
        let forgotten = self.held.extract_if(|position, _| !kept.contains(position));
        let forgotten: Vec<ColumnPos> = forgotten.map(|(position, _)| position).collect();
        if !forgotten.is_empty() {
            self.outdated.retain(|position| kept.contains(position));
            self.send(&ToGuest::Forget(forgotten));
        }
        let wanted = wanted.iter().map(|&(position, layers)| (position, layers.bottom));
        let lacks =
            |(position, bottom): &_| self.held.get(position).is_none_or(|held| held > bottom);
        self.unsent = wanted.filter(lacks).collect();
    }

    /// Passes on an edit of `cells`, if it holds any of them. One that is too large for a
    /// `shipment` goes as fresh columns.
    pub fn relay<'a>(
        &mut self,
        author: PeerId,
        cells: CellBox,
        shipment: impl FnOnce() -> Option<&'a Shipment>,
    ) {
        let holds =
            |position: &_| self.held.get(position).is_some_and(|&low| low <= cells.layers().top);
        if !cells.columns().any(|position| holds(&position)) {
            return;
        }
        let backlog = self.unread_bytes.max(self.link_backlog) + self.courier.backlog_bytes();
        let is_keeping_up = match author {
            SIMULATION => {
                backlog < SIMULATION_WINDOW_BYTES
                    && !self.outdated.contains(&ColumnPos::of(cells.min()))
            }
            _ => backlog < EDIT_WINDOW_BYTES,
        };
        match is_keeping_up.then(shipment).flatten() {
            Some(shipment) => {
                let message = self.courier.send_edit(author, shipment);
                message.iter().for_each(|message| self.send(message));
            }
            None => self.outdated.extend(cells.columns().filter(holds)),
        }
    }

    /// Tells the guest that its edit of `cells` was applied.
    pub fn accept(&mut self, request: RequestId, cells: CellBox) {
        let message = self.courier.send_change(ToGuest::Accepted(request), cells);
        message.iter().for_each(|message| self.send(message));
    }

    pub fn tell_weather(&mut self, Weather { tick, rain, .. }: Weather) {
        let slack = if self.sync.is_some() { 1 } else { TICKS_PER_CLOCK };
        if tick >= self.clock.0 + slack || rain.to_bits() != self.clock.1.to_bits() {
            self.clock = (tick, rain);
            self.send(&ToGuest::Clock(tick, rain));
        }
    }

    /// Objects go before terrain, which would otherwise take all the room.
    pub fn send_objects(
        &mut self,
        simulation: &Simulation,
        peer: PeerId,
        map: &Map,
        now: Duration,
    ) {
        let sights = Sights {
            population: simulation.objects().population(),
            distance: simulation.objects().object_settings().map_or(0, |it| it.view_distance),
            bounds: map.bounds(),
            own: simulation.objects().player(peer),
        };
        if self.unread_bytes < SIMULATION_WINDOW_BYTES && self.link_backlog < 2 * LINK_BACKLOG_BYTES
        {
            for changes in self.watcher.news(&sights, now).chunks(CHANGES_PER_MESSAGE) {
                self.send(&ToGuest::Objects(changes.to_vec()));
            }
        }
    }

    pub fn ask_to_sync(&mut self, request: RequestId) {
        self.sync = Some(request);
        self.watcher.begin_sync();
    }

    pub fn answer_sync(&mut self) {
        if let Some(request) =
            self.sync.take_if(|_| self.outdated.is_empty() && self.watcher.is_synced())
        {
            let message = self.courier.send_after_all(ToGuest::Synced(request));
            message.iter().for_each(|message| self.send(message));
        }
    }

    pub fn answer_audit(&mut self, chunk: ChunkPos, map: &Map) {
        let is_current = self.held.get(&chunk.column()).is_some_and(|&low| low <= chunk.layer())
            && !self.outdated.contains(&chunk.column())
            && !self.courier.blocks(chunk.cells());
        if let Some(hash) = map.chunk_hash(chunk).filter(|_| is_current) {
            self.send(&ToGuest::Audited(chunk, hash));
        }
    }

    /// Sends the edits that waited. `link_backlog` is what the link has yet to send.
    pub fn send_cargo(&mut self, link_backlog: usize) {
        self.link_backlog = link_backlog;
        while self.has_room()
            && let Some(message) = self.courier.next_waiting()
        {
            self.send(&message);
        }
    }

    /// Sends the tiles that are ready, and tells of those that are outdated.
    pub fn send_tiles(&mut self, atlas: &mut Atlas, map: &Map, keeper: &mut Keeper, now: Duration) {
        let mut tiles = std::mem::take(&mut self.tiles);
        tiles.take_outdated().into_iter().for_each(|at| self.send(&ToGuest::Outdated(at)));
        tiles.deliver(atlas, map, keeper, now, |update, atlas| {
            let message =
                self.has_room().then(|| ToGuest::Tile(update.position, update.packed(atlas)));
            message.map(|message| self.send(&message)).is_some()
        });
        tiles.take_outdated().into_iter().for_each(|at| self.send(&ToGuest::Outdated(at)));
        self.tiles = tiles;
    }

    /// Sends the terrain that is ready.
    pub fn send_terrain(&mut self, map: &Map, parcels: &mut Parcels) {
        let top = map.bounds().layers().top;
        let outdated = self.outdated.iter().map(|&at| (at, Layers { bottom: self.held[&at], top }));
        let unsent = self.unsent.iter().map(|&(position, bottom)| {
            (
                position,
                Layers { bottom, top: self.held.get(&position).map_or(top, |held| held - 1) },
            )
        });
        let next: Vec<_> = outdated.chain(unsent).take(LOOK_AHEAD_COLUMNS).collect();

        for (position, layers) in next {
            // It has the edits that are yet to be sent, which must not be applied to it again.
            if self.courier.blocks(position.cells(layers)) {
                continue;
            }
            let Some(terrain) = parcels.get(position, layers, map).filter(|_| self.has_room())
            else {
                continue;
            };
            self.send(&ToGuest::Terrain(terrain));
            if layers.top == top && self.outdated.remove(&position) {
                continue;
            }
            self.held.insert(position, layers.bottom);
            if let Some(index) = self.unsent.iter().position(|&(unsent, _)| unsent == position) {
                self.unsent.remove(index);
            }
        }
    }

    /// Whether credit and the link allow more of what can wait.
    fn has_room(&self) -> bool {
        self.unread_bytes < TERRAIN_WINDOW_BYTES && self.link_backlog < LINK_BACKLOG_BYTES
    }
}
