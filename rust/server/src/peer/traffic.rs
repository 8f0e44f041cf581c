//! Messages from and to the guests. They take turns, so that none can starve the others.

use std::time::Duration;

use loam_map::Edit;
use loam_protocol::{
    GridId, MAX_PLAYER_NAME_BYTES, Message, Multicast, Notice, Outgoing, PeerId, Route, ToHost,
    Unreliable, Verdict,
};

use super::intake::{MALFORMED, ProtocolBreach};
use super::member::{Peer, Standing};
use super::packets::check_route;
use super::relayed_edit::RelayedEdit;
use super::request_queue::DueRequest;
use super::roster::Peers;
use super::rounds::Urgency;
use super::strain::Strain;
use crate::grid::Grid;
use crate::items::Holdings;

impl Peers {
    /// What the link is to do.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        let is_holding = self.rounds.is_large_game();
        let connections = (self.all.iter_mut())
            .filter_map(|(&id, peer)| Some((id, peer.connection.as_mut()?)))
            .filter(move |(_, connection)| !is_holding || connection.urgency == Urgency::Now);
        let queued = connections.flat_map(|(id, connection)| {
            let is_connected = connection.parting.is_none();
            connection.urgency = Urgency::default();
            connection.outbox.drain(..).filter(move |_| is_connected).map(move |out| (id, out))
        });
        self.farewells.drain(..).chain(queued)
    }

    /// Takes a message of a guest's. One that breaks the protocol gets the guest removed.
    pub(crate) fn receive(
        &mut self,
        peer: PeerId,
        bytes: &[u8],
        route: Route,
        grids: &[Grid],
        now: Duration,
    ) {
        let outcome = match route {
            Route::Main => {
                ToHost::decode(bytes).map(|it| self.receive_reliable(peer, it, grids, now))
            }
            Route::Side => Multicast::decode(bytes).map(|it| self.receive_side_packet(peer, it)),
            Route::Unreliable => {
                Unreliable::decode(bytes).map(|it| self.receive_unreliable(peer, it, now))
            }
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
            match guest.next_due(&self.rules, &self.registry, grids, self.stepped_at) {
                Ok(Some(DueRequest::Packet(packet))) => self.pass_on(id, &packet),
                Ok(due) => {
                    // After channel 0's packets, such as a spawn, that came with them.
                    self.pass_on_side_packets(id);
                    if let Some(due) = due {
                        return Some((id, due));
                    }
                    let idle = self.guest(id).filter(|guest| guest.is_idle());
                    match idle.and_then(|it| it.connection.as_ref()?.parting.clone()) {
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
        self.relay_edits(id, grid, false);
    }

    /// As [`Self::relay`], for edits that the host has worked out, which their authors are sent too.
    pub(crate) fn relay_to_all(&mut self, id: GridId, grid: &mut Grid) {
        self.relay_edits(id, grid, true);
    }

    /// Tells a guest of any `verdict`, and of what has become of its inventories.
    pub(crate) fn follow_inventories(
        &mut self,
        peer: PeerId,
        verdict: Option<Verdict>,
        holdings: Option<Holdings>,
    ) {
        if let Some(peer) = self.all.get_mut(&peer).filter(|peer| peer.has_joined()) {
            peer.follow_inventories(verdict, holdings, &self.rules, self.stepped_at);
        }
    }

    /// Whether a guest has room for what it can do without.
    pub(crate) fn keeps_up(&self, peer: PeerId) -> bool {
        let connection = self.all.get(&peer).and_then(|it| it.connection.as_ref());
        connection.is_some_and(|it| it.has_room_for_objects())
    }

    fn relay_edits(&mut self, id: GridId, grid: &mut Grid, tells_authors: bool) {
        for (author, edit) in grid.unrelayed.drain(..) {
            let (relayed, cells) = (RelayedEdit::new(id, author, &edit), edit.cells());
            for peer in grid.claims.guests_holding(cells) {
                let Some(guest) = self.all.get_mut(&peer) else { continue };
                let urgency =
                    if peer == author { Urgency::Now } else { guest.urgency_of(id, cells) };
                if let Some((subscription, to)) = guest.feed(id)
                    && (tells_authors || peer != author || matches!(edit, Edit::Patch(_)))
                {
                    to.send_by(urgency, |to| subscription.relay(&relayed, to));
                }
            }
        }
    }

    /// Sends each guest the other players' newest moves, and what is ready in the grids.
    pub(crate) fn stream(&mut self, grids: &mut [Grid], link_backlog: impl Fn(PeerId) -> usize) {
        let strain = self.strain();
        let is_round = self.rounds.step(self.stepped_at, self.all.len() - 1, strain);
        if is_round {
            self.player_moves.begin_round(self.rounds.stride());
        }
        if grids.iter().any(|grid| !grid.outdated_tiles.is_empty()) {
            let guests = self.all.values_mut().filter(|it| it.connection.is_some());
            guests.for_each(|guest| guest.note_outdated_tiles(grids, self.stepped_at));
        }
        if self.rounds.is_large_game() && !is_round {
            return;
        }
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
                for some in
                    self.player_moves.news(player, eye, watches).chunks(Unreliable::MAX_SIGHTINGS)
                {
                    connection.push(Unreliable::encoded_sightings(some));
                }
            }
            let is_full = self.player_moves.full_round(guest.player.peer).is_some()
                || (strain == Strain::None && guest.is_waiting());
            if is_full {
                connection.send_waiting_edits(link_backlog(guest.player.peer));
            }
            if is_full || connection.urgency == Urgency::Round {
                connection.urgency = Urgency::Now;
            }
            guest.connection = Some(connection);
            if is_full {
                guest.stream(grids, strain, self.stepped_at);
            }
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
                if guest.standing == Standing::Challenged {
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
            Unreliable::Move(moved) => guest.moves.report(guest.checked_move(moved)?, now),
            Unreliable::Multicast(packet) => {
                check_route(&packet, Route::Unreliable)?;
                if guest.requests.admit_packet(&packet, &self.rules) {
                    self.pass_on(peer, &packet);
                }
            }
            Unreliable::Sightings(_) | Unreliable::Packet(_) => return Err(MALFORMED),
        }
        Ok(())
    }
}
