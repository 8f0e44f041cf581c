//! All the peers: who comes and goes, whose turn it is, and what they are told of one another.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use loam_map::{BlockType, Edit, Position};
use loam_protocol::{
    Admission, GridId, HOST, MAX_PLAYER_NAME_BYTES, Message, Move, Notice, Outgoing, PackedEdit,
    Packet, PeerId, PlayerKey, Pose, Rights, ToGuest, ToHost, Unreliable, VERSION, Welcome,
};

use super::GuestRules;
use super::connection::Connection;
use super::crowd::Crowd;
use super::member::{Breach, MALFORMED, Peer, Standing};
use super::move_validator::MoveVerdict;
use super::request_queue::Due;
use crate::grid::Grid;

/// A guest that leaves with more requests than this waiting has a long queue.
const LONG_QUEUE: usize = 1024;
/// While this many long queues outlast their guests, newcomers are turned away, so that joining and
/// leaving cannot fill the memory.
const MAX_LONG_QUEUES_LEFT: usize = 8;

/// Something to tell the game, or to do once it has been told all before.
pub(crate) enum Pending {
    Notice(GridId, Notice),
    /// Ends the tick that may be giving something to this peer's object, which is about to go.
    FinishTick(PeerId),
    /// Delivers the messages that are on their way to and from players, up to this many times over.
    Settle(u8),
    /// Tells the game of the messages that settling has delivered, and whether there were any.
    HearPlayers(u8, bool),
    /// Ends the object of a peer that has no player any more, and forgets the peer if it has left.
    Retire(PeerId),
}

impl Pending {
    /// A handler of `interact` may have the player pick something up, and so on.
    pub const SETTLE: Self = Self::Settle(4);
}

/// The host's own player and its guests.
pub struct Peers {
    pub(crate) pending: VecDeque<Pending>,
    pub(crate) all: BTreeMap<PeerId, Peer>,
    /// Where the host's own player was put, until the game has been told.
    own_placement: Option<(GridId, Position)>,
    rules: GuestRules,
    crowd: Crowd,
    /// The connections that wait for an earlier guest of the same number to be gone.
    returning: BTreeMap<PeerId, PlayerKey>,
    /// The guests whose next request may be due.
    asking: BTreeSet<PeerId>,
    last_served: PeerId,
    /// Who was first to be sent terrain in the last step. The workers' room goes to the first.
    last_first: PeerId,
    /// The last words for the guests that were removed.
    farewells: Vec<(PeerId, Outgoing)>,
    stepped_at: Duration,
}

impl Peers {
    pub(crate) fn new() -> Self {
        Self {
            pending: [Pending::Notice(GridId::MAIN, Notice::Entered(HOST))].into(),
            all: [(HOST, Peer::new(HOST, Rights::Builder, None))].into(),
            own_placement: None,
            rules: GuestRules::default(),
            crowd: Crowd::default(),
            returning: BTreeMap::new(),
            asking: BTreeSet::new(),
            last_served: 0,
            last_first: 0,
            farewells: Vec::new(),
            stepped_at: Duration::ZERO,
        }
    }

    /// Sets what guests are shown and allowed.
    pub fn set_rules(&mut self, rules: GuestRules) {
        if std::mem::replace(&mut self.rules, rules).rights != self.rules.rights {
            let ordinary = self.all.iter().filter(|(_, peer)| !peer.has_own_rights);
            for peer in ordinary.map(|(&peer, _)| peer).collect::<Vec<_>>() {
                self.change_rights(peer, self.rules.rights);
            }
        }
    }

    /// What `peer` may change, if there is such a peer.
    pub fn rights(&self, peer: PeerId) -> Option<Rights> {
        Some(self.all.get(&peer)?.player.rights)
    }

    /// Gives a guest rights of its own, for the rest of its visit.
    pub fn set_rights(&mut self, peer: PeerId, rights: Rights) {
        if let Some(guest) = self.guest(peer) {
            guest.has_own_rights = true;
            self.change_rights(peer, rights);
        }
    }

    /// The key of `peer` in hexadecimal, if it has one. It can be read until the game has been told
    /// that the peer has left.
    pub fn key(&self, peer: PeerId) -> Option<&str> {
        Some(&*self.all.get(&peer)?.key).filter(|key| !key.is_empty())
    }

    /// Each player and the grid that it is in, in the order of their numbers.
    pub fn locations(&self) -> impl Iterator<Item = (PeerId, GridId)> {
        let joined = self.all.iter().filter(|(_, peer)| peer.has_joined());
        joined.filter_map(|(&id, peer)| Some((id, peer.player.grid?)))
    }

    /// Where the host's own player has been put since the last call. Its poses count again after this.
    pub fn take_own_placement(&mut self) -> Option<(GridId, Position)> {
        self.own_placement.take()
    }

    /// Takes the pose of the host's own player, and passes it on if it `is_due`.
    pub fn report_own_move(&mut self, moved: Move, is_due: bool) {
        if self.own_placement.is_none() {
            self.own().pose = Some(moved.pose);
            if is_due {
                self.crowd.record(moved);
            }
        }
    }

    /// Notes that the host has had no player of its own since `time_ms`.
    pub fn report_own_vanished(&mut self, time_ms: u64) {
        self.vanish(HOST, time_ms);
    }

    /// Sends one of the game's own packets. They are all that goes to a guest who is authenticating.
    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        if let Some(Peer { standing, connection: Some(connection), .. }) = self.guest(packet.peer)
            && !matches!(standing, Standing::Challenged | Standing::Welcomed)
        {
            let is_reliable = is_reliable || *standing != Standing::Joined;
            connection.send_packet(Packet { peer: HOST, ..packet }, is_reliable);
        }
    }

    /// Notes that a guest's connection has ended. It goes once its requests are decided.
    pub fn handle_disconnect(&mut self, peer: PeerId, cause: String) {
        self.returning.remove(&peer);
        match self.guest(peer) {
            Some(Peer { standing: Standing::Joined, connection: Some(connection), .. }) => {
                connection.parting.get_or_insert(cause);
                self.asking.insert(peer);
            }
            _ => self.kick(peer, &cause),
        }
    }

    /// Removes a guest at once, and ends its connection if that is still there.
    pub fn kick(&mut self, peer: PeerId, reason: &str) {
        let Some(guest) = self.guest(peer) else { return };
        // The number of a connection that has ended may be another's by now.
        let connection = guest.connection.take().filter(|it| it.parting.is_none());
        let standing = std::mem::replace(&mut guest.standing, Standing::Left);
        let grid = guest.player.grid.unwrap_or_default();
        if let Some(connection) = connection {
            let last_words =
                connection.outbox.into_iter().chain([Outgoing::Disconnect(reason.into())]);
            self.farewells.extend(last_words.map(|outgoing| (peer, outgoing)));
        }
        if standing != Standing::Joined {
            self.all.remove(&peer);
            if matches!(standing, Standing::Authenticating | Standing::Accepted) {
                self.tell(Notice::TurnedAway(peer));
            }
            return;
        }
        self.crowd.remove(peer);
        for connection in self.all.values_mut().filter_map(|other| other.connection.as_mut()) {
            connection.sent_moves.forget(peer);
        }
        self.tell_guests(&ToGuest::Left(peer));
        self.tell(Notice::Leaving(peer));
        self.pending.extend([Pending::FinishTick(peer), Pending::SETTLE]);
        self.pending.push_back(Pending::Notice(grid, Notice::Exited(peer)));
        self.tell(Notice::Left(peer, reason.into()));
        self.pending.push_back(Pending::Retire(peer));
    }

    /// Removes every guest.
    pub fn kick_all(&mut self, reason: &str) {
        self.returning.clear();
        self.ids().into_iter().for_each(|peer| self.kick(peer, reason));
    }

    /// What the link is to do.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        let connections =
            self.all.iter_mut().filter_map(|(&id, peer)| Some((id, peer.connection.as_mut()?)));
        let queued = connections.flat_map(|(id, connection)| {
            let is_connected = connection.parting.is_none();
            connection.outbox.drain(..).filter(move |_| is_connected).map(move |out| (id, out))
        });
        self.farewells.drain(..).chain(queued)
    }

    pub(crate) fn rules(&self) -> &GuestRules {
        &self.rules
    }

    #[inline]
    pub(crate) fn own(&mut self) -> &mut Peer {
        self.all.get_mut(&HOST).expect("the host is always in its own game")
    }

    pub(crate) fn joined(&mut self, peer: PeerId) -> Option<&mut Peer> {
        self.all.get_mut(&peer).filter(|peer| peer.has_joined())
    }

    pub(crate) fn connect(&mut self, peer: PeerId, key: PlayerKey, grids: &[Grid], now: Duration) {
        let has_left_long_queue = |guest: &&Peer| {
            guest.connection.as_ref().is_some_and(|it| it.parting.is_some())
                && guest.requests.len() > LONG_QUEUE
        };
        if self.all.contains_key(&peer) {
            self.returning.insert(peer, key);
            return;
        }
        if self.all.values().filter(has_left_long_queue).count() >= MAX_LONG_QUEUES_LEFT {
            let reason = "The host is busy with the edits of guests who have left. Try again soon.";
            return self.farewells.push((peer, Outgoing::Disconnect(reason.into())));
        }
        let connection = Connection::new(self.rules.terrain, now);
        let mut guest = Peer::new(peer, self.rules.rights, Some(connection));
        guest.set_key(key);
        guest.send(&ToGuest::Version(VERSION));
        match self.rules.authenticates {
            true => guest.send(&ToGuest::Authenticate),
            false => welcome(&mut guest, grids),
        }
        self.all.insert(peer, guest);
    }

    /// Admits `peer`, if it was waiting for the game to decide.
    pub(crate) fn let_in(&mut self, peer: PeerId, grids: &[Grid]) {
        if let Some(guest) = self.guest(peer).filter(|it| it.standing == Standing::Authenticating) {
            welcome(guest, grids);
            self.accept(peer, grids);
        }
    }

    /// Takes a message of a guest's. One that breaks the protocol gets the guest removed.
    pub(crate) fn receive(
        &mut self,
        peer: PeerId,
        bytes: &[u8],
        is_reliable: bool,
        grids: &[Grid],
        now: Duration,
    ) {
        let outcome = match is_reliable {
            true => ToHost::decode(bytes).map(|it| self.receive_reliable(peer, it, grids, now)),
            false => Unreliable::decode(bytes).map(|it| self.receive_unreliable(peer, it, now)),
        };
        match outcome.unwrap_or(Err(MALFORMED)) {
            Ok(()) => self.judge_moves(peer, grids, now),
            Err(breach) => self.expel(peer, breach),
        }
    }

    /// Puts a player at `position` in `grid`, from where its moves are then checked.
    pub(crate) fn place(&mut self, id: PeerId, grid: GridId, position: Position) {
        let Some(peer) = self.joined(id) else { return };
        let from = peer.player.grid.replace(grid);
        peer.pose = peer.pose.map(|pose| Pose { position, velocity: Default::default(), ..pose });
        peer.moves.place(position);
        peer.subscription(grid);
        peer.send(&ToGuest::Place(grid, position));
        if id == HOST {
            self.own_placement = Some((grid, position));
        }
        if from != Some(grid) {
            self.crowd.remove(id);
            for other in self.all.values_mut().filter(|it| it.has_joined() && it.player.peer != id)
            {
                other.send(&ToGuest::Entered(id, grid));
            }
            let notices = Notice::of_move(id, from, Some(grid));
            self.pending.extend(notices.map(|(grid, notice)| Pending::Notice(grid, notice)));
        }
    }

    /// The next request whose turn has come, but for packets, which are passed on. Guests take turns.
    pub(crate) fn next_due(&mut self, grids: &[Grid]) -> Option<(PeerId, Due)> {
        loop {
            let later = self.asking.range(self.last_served.saturating_add(1)..).next();
            let id = *later.or(self.asking.first())?;
            self.last_served = id;
            let Some(guest) = self.all.get_mut(&id).filter(|it| it.connection.is_some()) else {
                self.asking.remove(&id);
                continue;
            };
            match guest.next_due(&self.rules, grids) {
                Ok(Some(Due::Packet(packet))) => self.pass_on(id, packet, true),
                Ok(Some(due)) => return Some((id, due)),
                Ok(None) => {
                    let parting = guest.connection.as_ref().and_then(|it| it.parting.clone());
                    match parting.filter(|_| guest.is_idle()) {
                        Some(cause) => self.kick(id, &cause),
                        None => drop(self.asking.remove(&id)),
                    }
                }
                Err(breach) => self.expel(id, breach),
            }
        }
    }

    /// Counts an edit that the host worked out for `peer` against its rate.
    pub(crate) fn charge(&mut self, peer: PeerId, edit: &Edit) {
        if let Some(guest) = self.all.get_mut(&peer) {
            guest.requests.charge_for_edit(edit, &self.rules);
        }
    }

    /// Sends a grid's new edits to all who hold their places. An author is sent only what it could
    /// not predict.
    pub(crate) fn relay(&mut self, id: GridId, grid: &mut Grid) {
        for (author, edit) in grid.unrelayed.drain(..) {
            let packed = LazyCell::new(|| PackedEdit::new(&edit).ok());
            for peer in grid.claims.guests_at(edit.cells()) {
                if let Some((subscription, to)) = self.all.get_mut(&peer).and_then(|it| it.feed(id))
                    && (peer != author || matches!(edit, Edit::Patch(_)))
                {
                    subscription.relay(author, edit.cells(), || packed.as_ref(), to);
                }
            }
        }
    }

    /// Tells all who have been sent the block table that it has grown by `types`.
    pub(crate) fn tell_new_blocks(&mut self, types: &[BlockType]) {
        for message in ToGuest::new_blocks(types) {
            let welcomed = self.all.values_mut().filter(|it| it.standing >= Standing::Welcomed);
            welcomed.for_each(|guest| guest.send(&message));
        }
    }

    pub(crate) fn tell_guests(&mut self, message: &ToGuest) {
        self.all.values_mut().filter(|it| it.has_joined()).for_each(|guest| guest.send(message));
    }

    /// Lets time pass for each guest, and tells the grids what they now need.
    pub(crate) fn step(&mut self, grids: &mut [Grid], now: Duration) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.stepped_at, now));
        for (peer, key) in std::mem::take(&mut self.returning) {
            self.connect(peer, key, grids, now);
        }
        for id in self.ids() {
            self.admit_if_alone(id, grids);
            self.judge_moves(id, grids, now);
            let Some(guest) = self.all.get_mut(&id) else { continue };
            guest.requests.refill(elapsed);
            guest.claim(grids, &self.rules);
            self.asking.extend((!guest.is_idle()).then_some(id));
            if let Some(reason) = guest.lapse(now) {
                self.kick(id, reason);
            }
        }
    }

    /// Sends each guest the other players' newest moves, and what is ready in the grids.
    pub(crate) fn stream(&mut self, grids: &mut [Grid], link_backlog: impl Fn(PeerId) -> usize) {
        let is_round = self.crowd.begin_round(self.stepped_at);
        let is_served = |guest: &&mut Peer| {
            guest.has_joined() && guest.connection.as_ref().is_some_and(|it| it.parting.is_none())
        };
        let mut turns: Vec<_> = self.all.values_mut().filter(is_served).collect();
        let served = turns.partition_point(|guest| guest.player.peer <= self.last_first);
        turns.rotate_left(served);
        self.last_first = turns.first().map_or(0, |guest| guest.player.peer);
        for guest in turns {
            let Some(mut connection) = guest.connection.take() else { continue };
            if is_round {
                let (player, eye) = (&guest.player, guest.pose.map(|pose| pose.position));
                let watches = |grid| guest.watches(grid);
                let news = self.crowd.news(player, eye, watches, &mut connection.sent_moves);
                for moves in news.chunks(Move::PER_DATAGRAM) {
                    connection.send_unreliable(&Unreliable::Moves(moves.to_vec()));
                }
            }
            connection.send_waiting_edits(link_backlog(guest.player.peer));
            guest.connection = Some(connection);
            guest.stream(grids, self.stepped_at);
        }
    }

    fn ids(&self) -> Vec<PeerId> {
        self.all.keys().copied().filter(|&peer| peer != HOST).collect()
    }

    /// The peer of that number, if it is a guest that has not been removed.
    fn guest(&mut self, peer: PeerId) -> Option<&mut Peer> {
        self.all.get_mut(&peer).filter(|peer| peer.connection.is_some())
    }

    fn tell(&mut self, notice: Notice) {
        self.pending.push_back(Pending::Notice(GridId::MAIN, notice));
    }

    fn expel(&mut self, peer: PeerId, breach: Breach) {
        self.kick(peer, &format!("Your game broke the protocol: {breach}."));
    }

    fn receive_reliable(
        &mut self,
        peer: PeerId,
        message: ToHost,
        grids: &[Grid],
        now: Duration,
    ) -> Result<(), Breach> {
        let Some(guest) = self.all.get_mut(&peer) else { return Ok(()) };
        match message {
            ToHost::Join(name)
                if matches!(guest.standing, Standing::Challenged | Standing::Welcomed)
                    && name.len() <= MAX_PLAYER_NAME_BYTES =>
            {
                guest.player.name = name;
                if !self.rules.is_admitting {
                    self.kick(peer, "The host is not letting anyone in.");
                } else if guest.standing == Standing::Challenged {
                    guest.standing = Standing::Authenticating;
                    let player = guest.player.clone();
                    self.tell(Notice::Authenticating(player));
                } else {
                    self.accept(peer, grids);
                }
            }
            message => guest.receive(message, &self.rules, grids, now)?,
        }
        self.asking.insert(peer);
        Ok(())
    }

    /// Unreliable messages can overtake the joining, so before it they are just lost.
    fn receive_unreliable(
        &mut self,
        peer: PeerId,
        message: Unreliable,
        now: Duration,
    ) -> Result<(), Breach> {
        let Some(guest) = self.all.get_mut(&peer).filter(|it| it.has_joined()) else {
            return Ok(());
        };
        match message {
            Unreliable::Moves(moves) => {
                let &[moved] = &moves[..] else { return Err("it moved several players") };
                guest.moves.report(guest.own(moved)?, now);
            }
            Unreliable::Packet(packet) if guest.requests.admit_packet(&packet, &self.rules) => {
                self.pass_on(peer, packet, false);
            }
            Unreliable::Packet(_) => {}
        }
        Ok(())
    }

    /// Decides on the moves that a guest has reported.
    fn judge_moves(&mut self, peer: PeerId, grids: &[Grid], now: Duration) {
        let max_speed = self.rules.max_speed;
        while let Some(guest) = self.joined(peer)
            && let Some(grid) = guest.player.grid
            && let Some(verdict) = guest.moves.judge(&grids[grid.index()].map, max_speed, now)
        {
            match verdict {
                MoveVerdict::Accepted(moved) => {
                    guest.pose = Some(moved.pose);
                    self.crowd.record(moved);
                    self.pending.push_back(Pending::Notice(grid, Notice::Moved(moved)));
                }
                MoveVerdict::Refused(position) => self.place(peer, grid, position),
                MoveVerdict::Vanished(time_ms) => self.vanish(peer, time_ms),
            }
        }
    }

    fn vanish(&mut self, id: PeerId, time_ms: u64) {
        let Some(peer) = self.joined(id) else { return };
        let Some(pose) = peer.pose.take() else { return };
        peer.last_position = Some(pose.position);
        self.crowd.remove(id);
        self.tell_guests(&ToGuest::Vanished(id, time_ms));
        self.tell(Notice::Vanished(id, time_ms));
        self.pending.extend([Pending::FinishTick(id), Pending::SETTLE, Pending::Retire(id)]);
    }

    fn change_rights(&mut self, peer: PeerId, rights: Rights) {
        let Some(guest) = self.guest(peer) else { return };
        if std::mem::replace(&mut guest.player.rights, rights) != rights && guest.has_joined() {
            self.tell_guests(&ToGuest::Rights(peer, rights));
            self.tell(Notice::Rights(peer, rights));
        }
    }

    /// Lets a guest in, in place of any other with its key: two would each have that player's things.
    fn accept(&mut self, id: PeerId, grids: &[Grid]) {
        const REPLACED: &str = "You joined the game from somewhere else.";
        let Some(guest) = self.guest(id) else { return };
        guest.standing = Standing::Accepted;
        for other in self.namesakes(id) {
            if other == HOST {
                return self.kick(id, "The host has the same player key as you.");
            }
            if self.joined(other).is_some() {
                self.farewells.push((other, Outgoing::Disconnect(REPLACED.into())));
            }
            self.handle_disconnect(other, REPLACED.into());
        }
        self.admit_if_alone(id, grids);
    }

    /// The other peers that have the key of `peer`, and have got as far as being accepted.
    fn namesakes(&self, peer: PeerId) -> Vec<PeerId> {
        let is_namesake = |(id, other): &(&PeerId, &Peer)| {
            **id != peer
                && other.standing >= Standing::Accepted
                && self.key(peer) == Some(&other.key)
        };
        self.all.iter().filter(is_namesake).map(|(&id, _)| id).collect()
    }

    fn admit_if_alone(&mut self, id: PeerId, grids: &[Grid]) {
        let is_accepted = self.all.get(&id).is_some_and(|it| it.standing == Standing::Accepted);
        if !is_accepted || !self.namesakes(id).is_empty() {
            return;
        }
        self.own().player.name = self.rules.host_name.clone();
        let players = self.all.values().filter(|it| it.has_joined()).map(|it| it.player.clone());
        let (players, player) = (players.collect(), self.all[&id].player.clone());
        self.tell_guests(&ToGuest::Joined(player.clone()));
        let daylight = grids[GridId::MAIN.index()].info.daylight;
        let grids = grids.iter().map(|grid| grid.info.clone()).collect();
        self.all.entry(id).and_modify(|guest| {
            guest.send(&ToGuest::Admitted(Admission { rights: player.rights, players, grids }));
            guest.subscription(GridId::MAIN).daylight = Some(daylight);
            guest.standing = Standing::Joined;
        });
        self.tell(Notice::Joined(player));
        self.tell(Notice::Entered(id));
    }

    fn pass_on(&mut self, sender: PeerId, mut packet: Packet, is_reliable: bool) {
        let receiver = std::mem::replace(&mut packet.peer, sender);
        if receiver == HOST {
            self.tell(Notice::Packet(packet, is_reliable));
        } else if self.rules.relays_packets
            && let Some(connection) = self.joined(receiver).and_then(|it| it.connection.as_mut())
        {
            connection.send_packet(packet, is_reliable);
        }
    }
}

/// Sends a guest the block table and its limits.
fn welcome(guest: &mut Peer, grids: &[Grid]) {
    let types = &grids[GridId::MAIN.index()].map.table().types()[1..];
    let placeholders = types.iter().filter(|it| it.is_placeholder).map(|it| it.name.clone());
    let limits = guest.connection.as_ref().map(|it| it.limits).unwrap_or_default();
    let welcome = Welcome { placeholders: placeholders.collect(), limits };
    for message in ToGuest::new_blocks(types).chain([ToGuest::Welcome(welcome)]) {
        guest.send(&message);
    }
    guest.standing = Standing::Welcomed;
}
