//! Messages from and to the guests. They take turns, so that none can starve the others.

use std::cell::LazyCell;

use std::time::Duration;

use loam_map::Edit;
use loam_protocol::{
    GridId, HOST, MAX_PLAYER_NAME_BYTES, Message, Move, Notice, Outgoing, PackedEdit, Packet,
    PeerId, ToHost, Unreliable,
};

use super::intake::{MALFORMED, ProtocolBreach};
use super::member::{Peer, Standing};
use super::request_queue::DueRequest;
use super::roster::Peers;
use crate::grid::Grid;

impl Peers {
    /// Sends one of the game's own packets. They are all that goes to a guest who is authenticating.
    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        if let Some(Peer { standing, connection: Some(connection), .. }) = self.guest(packet.peer)
            && !matches!(standing, Standing::Challenged | Standing::Welcomed)
        {
            let is_reliable = is_reliable || *standing != Standing::Joined;
            connection.send_packet(Packet { peer: HOST, ..packet }, is_reliable);
        }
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

    /// The next request whose turn has come, but for packets, which are passed on. Guests take turns.
    pub(crate) fn next_due(&mut self, grids: &[Grid]) -> Option<(PeerId, DueRequest)> {
        loop {
            let later = self.asking.range(self.last_served.saturating_add(1)..).next();
            let id = *later.or(self.asking.first())?;
            self.last_served = id;
            let Some(guest) = self.all.get_mut(&id).filter(|it| it.connection.is_some()) else {
                self.asking.remove(&id);
                continue;
            };
            match guest.next_due(&self.rules, grids) {
                Ok(Some(DueRequest::Packet(packet))) => self.pass_on(id, packet, true),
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

    fn expel(&mut self, peer: PeerId, breach: ProtocolBreach) {
        self.kick(peer, &format!("Your game broke the protocol: {breach}."));
    }

    fn receive_reliable(
        &mut self,
        peer: PeerId,
        message: ToHost,
        grids: &[Grid],
        now: Duration,
    ) -> Result<(), ProtocolBreach> {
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
    ) -> Result<(), ProtocolBreach> {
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
