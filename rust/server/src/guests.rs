//! Who is connected, and what they have asked for.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use loam_map::{Area, Edit, Map};
use loam_protocol::{
    HOST, MAX_PENDING_REQUESTS, MAX_PLAYER_NAME_BYTES, Message, Move, Moves, Notice, Outgoing,
    PeerId, RequestId, ToGuest, ToHost, fitting_areas,
};

use crate::guest::Guest;
use crate::parcels::Parcels;

/// What the host shows to its guests and allows them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GuestRules {
    /// The host's own player name.
    pub host_name: String,
    /// The most cells in the box of a guest's edit. 0 is no limit but the world's own.
    pub max_edit_cells: u64,
}

impl Default for GuestRules {
    fn default() -> Self {
        Self { host_name: String::new(), max_edit_cells: 65_536 }
    }
}

/// What a guest asks that must wait its turn behind its earlier edits.
enum Request {
    Edit(RequestId, Edit),
    Sync(RequestId),
    /// Its connection has ended. What it asked for before that still counts.
    Leave,
}

#[derive(Default)]
pub(crate) struct Guests {
    pub rules: GuestRules,
    pub notices: VecDeque<Notice>,
    /// The areas of the guests whose wants have changed. One that left wants nothing.
    pub wants: BTreeMap<PeerId, Vec<Area>>,
    connected: BTreeMap<PeerId, Guest>,
    requests: BTreeMap<PeerId, VecDeque<Request>>,
    last_served: PeerId,
    /// The newest of each player since the last step.
    moves: BTreeMap<PeerId, Move>,
    farewells: Vec<(PeerId, Outgoing)>,
}

impl Guests {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.connected.is_empty()
    }

    pub fn connect(&mut self, peer: PeerId, now: Duration) -> &mut Guest {
        self.connected.entry(peer).or_insert_with(|| Guest::new(now))
    }

    pub fn get_mut(&mut self, peer: PeerId) -> Option<&mut Guest> {
        self.connected.get_mut(&peer)
    }

    pub fn peers(&self) -> Vec<PeerId> {
        self.connected.keys().copied().collect()
    }

    /// Forgets `peer`, whose connection has ended, once its requests are decided.
    pub fn let_go(&mut self, peer: PeerId) {
        self.requests.entry(peer).or_default().push_back(Request::Leave);
    }

    /// Forgets `peer` at once. With a `reason`, it is this side that ends the connection.
    pub fn remove(&mut self, peer: PeerId, reason: Option<&str>) {
        let Some(guest) = self.connected.remove(&peer) else { return };
        self.requests.remove(&peer);
        self.moves.remove(&peer);
        self.wants.insert(peer, Vec::new());
        self.farewells.extend(reason.map(|reason| (peer, Outgoing::Disconnect(reason.into()))));
        if guest.name.is_some() {
            self.tell_joined(&ToGuest::Left(peer));
            self.notices.push_back(Notice::Left(peer));
        }
    }

    /// The error says how the message breaks the protocol.
    pub fn receive(
        &mut self,
        peer: PeerId,
        message: ToHost,
        daylight: f32,
        now: Duration,
    ) -> Result<(), &'static str> {
        let Some(guest) = self.connected.get_mut(&peer) else { return Ok(()) };
        match (message, guest.name.is_some()) {
            (ToHost::Credit(bytes), _) => guest.credit(bytes as usize, now),
            (ToHost::Join(name), false) if name.len() <= MAX_PLAYER_NAME_BYTES => {
                self.admit(peer, name, daylight);
            }
            (ToHost::Join(_), _) => return Err("it joined twice, or with too long a name"),
            (_, false) => return Err("it asked for something before joining"),
            (ToHost::Want(areas), true) if fitting_areas(&areas).len() == areas.len() => {
                self.wants.insert(peer, areas);
            }
            (ToHost::Want(_), true) => return Err("it asked for too much terrain"),
            (ToHost::Edit(_, Edit::Data { .. }), true) => {
                return Err("it tried to write block data");
            }
            (ToHost::Edit(id, edit), true) => self.enqueue(peer, Request::Edit(id, edit))?,
            (ToHost::Sync(id), true) => self.enqueue(peer, Request::Sync(id))?,
        }
        Ok(())
    }

    pub fn record_move(&mut self, moved: Move) {
        let has_joined = self.connected.get(&moved.peer).is_some_and(|guest| guest.name.is_some());
        if has_joined {
            self.notices.push_back(Notice::Moved(moved));
        }
        if has_joined || moved.peer == HOST {
            self.moves.insert(moved.peer, moved);
        }
    }

    /// The next edit asked for. The guests take turns.
    pub fn next_edit(&mut self) -> Option<(PeerId, RequestId, Edit)> {
        loop {
            let later = self.requests.range(self.last_served.saturating_add(1)..).next();
            let peer = *later.or(self.requests.first_key_value())?.0;
            self.last_served = peer;
            match self.requests.get_mut(&peer)?.pop_front() {
                Some(Request::Edit(id, edit)) => return Some((peer, id, edit)),
                Some(Request::Sync(id)) => self.connected.get_mut(&peer)?.ask_to_sync(id),
                Some(Request::Leave) => self.remove(peer, None),
                None => drop(self.requests.remove(&peer)),
            }
        }
    }

    /// Tells everyone but its `author` who holds the place.
    pub fn relay(&mut self, author: PeerId, edit: &Edit) {
        let message = ToGuest::Edited(author, edit.clone());
        for (_, guest) in self.connected.iter_mut().filter(|(peer, _)| **peer != author) {
            guest.relay(&message, edit.cells());
        }
    }

    pub fn tell_all(&mut self, message: &ToGuest) {
        for guest in self.connected.values_mut() {
            guest.send(message);
        }
    }

    pub fn tell_joined(&mut self, message: &ToGuest) {
        for guest in self.connected.values_mut().filter(|guest| guest.name.is_some()) {
            guest.send(message);
        }
    }

    pub fn drop_lapsed(&mut self, now: Duration) {
        let lapsed =
            self.connected.iter_mut().filter_map(|(&peer, guest)| Some((peer, guest.lapse(now)?)));
        for (peer, reason) in lapsed.collect::<Vec<_>>() {
            self.remove(peer, Some(reason));
        }
    }

    /// Sends each guest the others' newest poses, and terrain.
    pub fn stream(&mut self, map: &Map, parcels: &mut Parcels, backlog: impl Fn(PeerId) -> usize) {
        let moves = std::mem::take(&mut self.moves);
        for (&peer, guest) in self.connected.iter_mut().filter(|(_, guest)| guest.name.is_some()) {
            let others: Vec<Move> =
                moves.values().filter(|moved| moved.peer != peer).copied().collect();
            let batches = others.chunks(Moves::MAX).map(|batch| Moves(batch.to_vec()).encode());
            guest.outbox.extend(batches.map(Outgoing::Unreliable));
            guest.stream(map, parcels, backlog(peer));
        }
    }

    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        let outboxes = self.connected.iter_mut();
        let queued =
            outboxes.flat_map(|(&peer, guest)| guest.outbox.drain(..).map(move |out| (peer, out)));
        queued.chain(self.farewells.drain(..))
    }

    fn admit(&mut self, peer: PeerId, name: String, daylight: f32) {
        let guests =
            self.connected.iter().filter_map(|(&id, guest)| Some((id, guest.name.clone()?)));
        let players = [(HOST, self.rules.host_name.clone())].into_iter().chain(guests).collect();
        self.tell_joined(&ToGuest::Joined(peer, name.clone()));
        self.notices.push_back(Notice::Joined(peer, name.clone()));

        let Some(guest) = self.connected.get_mut(&peer) else { return };
        guest.name = Some(name);
        guest.send(&ToGuest::Admitted { daylight, players });
    }

    fn enqueue(&mut self, peer: PeerId, request: Request) -> Result<(), &'static str> {
        let queue = self.requests.entry(peer).or_default();
        queue.push_back(request);
        // Twice the limit leaves a guest that keeps to it room for its syncs.
        if queue.len() > 2 * MAX_PENDING_REQUESTS {
            Err("it has too many requests unanswered")
        } else {
            Ok(())
        }
    }
}
