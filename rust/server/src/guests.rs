//! All who are connected: whose turn it is, and what they are told of one another.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use loam_map::{Edit, Map, Position};
use loam_protocol::{
    HOST, Interaction, MAX_PLAYER_NAME_BYTES, Move, Notice, Outgoing, Packet, PeerId, PlayerKey,
    RequestId, Shipment, ToGuest, ToHost, Unreliable,
};
use loam_sim::Simulation;

use crate::GuestRules;
use crate::atlas::Atlas;
use crate::crowd::Crowd;
use crate::guest::{Errand, Guest, Wish};
use crate::loader::{Claimant, Loader};
use crate::stream::Stream;
use crate::walker::Verdict;

#[derive(Default)]
pub(crate) struct Guests {
    pub rules: GuestRules,
    pub notices: VecDeque<Notice>,
    pub crowd: Crowd,
    /// The plain colours that they have asked for.
    pub colors: Vec<Vec<[u8; 3]>>,
    pub interactions: Vec<(PeerId, Interaction)>,
    connected: BTreeMap<PeerId, Guest>,
    /// Those whose next request may be due.
    asking: BTreeSet<PeerId>,
    last_served: PeerId,
    /// Who was first to be sent terrain in the last step. The workers' room goes to the first.
    last_first: PeerId,
    /// The last words for those who were removed.
    farewells: Vec<(PeerId, Outgoing)>,
    /// Those whose terrain is yet to be released.
    gone: Vec<PeerId>,
    stepped_at: Duration,
}

impl Guests {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.connected.is_empty()
    }

    pub fn connect(&mut self, peer: PeerId, key: PlayerKey, now: Duration) -> &mut Stream {
        let new = || Guest::new(peer, key, self.rules.terrain, now);
        &mut self.connected.entry(peer).or_insert_with(new).stream
    }

    pub fn stream_of(&mut self, peer: PeerId) -> Option<&mut Stream> {
        Some(&mut self.joined_mut(peer)?.stream)
    }

    pub fn peers(&self) -> Vec<PeerId> {
        self.connected.keys().copied().collect()
    }

    /// Forgets `peer`, whose connection has ended, once its requests are decided.
    pub fn let_go(&mut self, peer: PeerId, cause: String) {
        if let Some(guest) = self.connected.get_mut(&peer) {
            guest.parting = Some(cause);
            self.asking.insert(peer);
        }
    }

    /// Forgets `peer` at once, and ends its connection if that is still there.
    pub fn remove(&mut self, peer: PeerId, reason: &str) {
        let Some(guest) = self.connected.remove(&peer) else { return };
        self.crowd.remove(peer);
        self.gone.push(peer);
        let goodbye = Outgoing::Disconnect(reason.into());
        let last_words = guest.stream.outbox.into_iter().chain([goodbye]);
        self.farewells.extend(last_words.map(|outgoing| (peer, outgoing)));
        if guest.has_joined {
            self.connected.values_mut().for_each(|other| other.sightings.forget(peer));
            self.tell_joined(&ToGuest::Left(peer));
            self.notices.push_back(Notice::Left(peer, reason.into()));
        }
    }

    /// The error says how the message breaks the protocol.
    pub fn receive(
        &mut self,
        peer: PeerId,
        message: ToHost,
        daylight: f32,
        atlas: &Atlas,
        now: Duration,
    ) -> Result<(), &'static str> {
        let Some(guest) = self.connected.get_mut(&peer) else { return Ok(()) };
        match message {
            ToHost::Join(name) if !guest.has_joined && name.len() <= MAX_PLAYER_NAME_BYTES => {
                self.admit(peer, name, daylight);
            }
            message => guest.receive(message, &self.rules, atlas, now)?,
        }
        self.asking.insert(peer);
        Ok(())
    }

    /// As [`Self::receive`]. These can overtake the joining, so before it they are just lost.
    pub fn receive_unreliable(
        &mut self,
        peer: PeerId,
        message: Unreliable,
        now: Duration,
    ) -> Result<(), &'static str> {
        let guest = self.connected.get_mut(&peer).filter(|guest| guest.has_joined);
        let Some(guest) = guest else { return Ok(()) };
        match message {
            Unreliable::Moves(moves) => {
                let &[moved] = &moves[..] else { return Err("it moved several players") };
                guest.walker.report(guest.own(moved)?, now);
            }
            Unreliable::Packet(packet) if guest.requests.admit_packet(&packet, &self.rules) => {
                self.pass_on(peer, packet, false);
            }
            Unreliable::Packet(_) => {}
        }
        Ok(())
    }

    /// Decides on the moves that `peer` has reported.
    pub fn judge_moves(&mut self, peer: PeerId, map: &Map, now: Duration) {
        let max_speed = self.rules.max_speed;
        while let Some(guest) = self.joined_mut(peer) {
            match guest.walker.judge(map, max_speed, now) {
                Some(Verdict::Accepted(moved)) => {
                    self.crowd.record(moved);
                    self.notices.push_back(Notice::Moved(moved));
                }
                Some(Verdict::Refused(position)) => self.place(peer, position),
                None => break,
            }
        }
    }

    pub fn place(&mut self, peer: PeerId, position: Position) {
        if let Some(guest) = self.joined_mut(peer) {
            guest.walker.place(position);
            guest.stream.send(&ToGuest::Place(position));
        }
    }

    /// The next change asked for, once all before it is dealt with. The guests take turns.
    pub fn next_wish(&mut self, map: &Map) -> Option<(PeerId, RequestId, Wish)> {
        loop {
            let later = self.asking.range(self.last_served.saturating_add(1)..).next();
            let peer = *later.or(self.asking.first())?;
            self.last_served = peer;
            let Some(guest) = self.connected.get_mut(&peer) else {
                self.asking.remove(&peer);
                continue;
            };
            match guest.next_errand(&self.rules, map) {
                Ok(Some(Errand::Decide(id, wish))) => return Some((peer, id, wish)),
                Ok(Some(Errand::PassOn(packet))) => self.pass_on(peer, packet, true),
                Ok(Some(Errand::Interact(interaction))) => {
                    self.interactions.push((peer, interaction))
                }
                Ok(Some(Errand::Colors(colors))) => self.colors.push(colors),
                Ok(None) => match guest.parting.take() {
                    Some(cause) => self.remove(peer, &cause),
                    None => drop(self.asking.remove(&peer)),
                },
                Err(breach) => self.remove(peer, &breach_of_protocol(breach)),
            }
        }
    }

    /// Tells everyone who holds the place, and its `author` only if that could not predict it.
    pub fn relay(&mut self, author: PeerId, edit: &Edit) {
        let is_news = |peer: PeerId| peer != author || matches!(edit, Edit::Patch(_));
        let shipment = LazyCell::new(|| Shipment::new(edit).ok());
        for (_, guest) in self.connected.iter_mut().filter(|(peer, _)| is_news(**peer)) {
            guest.stream.relay(author, edit.cells(), || shipment.as_ref());
        }
    }

    /// Counts an edit that the host worked out for `peer` against its rate.
    pub fn charge(&mut self, peer: PeerId, edit: &Edit) {
        if let Some(guest) = self.connected.get_mut(&peer) {
            guest.requests.charge_for_edit(edit, &self.rules);
        }
    }

    pub fn tell_all(&mut self, message: &ToGuest) {
        self.connected.values_mut().for_each(|guest| guest.stream.send(message));
    }

    pub fn tell_joined(&mut self, message: &ToGuest) {
        let joined = self.connected.values_mut().filter(|guest| guest.has_joined);
        joined.for_each(|guest| guest.stream.send(message));
    }

    /// Lets time pass for each guest, and tells `loader` what they now need.
    pub fn step(
        &mut self,
        map: &Map,
        loader: &mut Loader,
        simulation: &mut Simulation,
        now: Duration,
    ) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.stepped_at, now));
        for peer in self.peers() {
            self.judge_moves(peer, map, now);
            let Some(guest) = self.connected.get_mut(&peer) else { continue };
            guest.requests.refill(elapsed);
            guest.claim(loader, simulation, &self.rules);
            self.asking.extend((!guest.requests.is_empty()).then_some(peer));
            if let Some(reason) = guest.lapse(now) {
                self.remove(peer, reason);
            }
        }
        for peer in self.gone.drain(..) {
            loader.claim(Claimant::Peer(peer), &[]);
            loader.claim(Claimant::Escort(peer), &[]);
            simulation.claim(peer, &[]);
        }
    }

    /// Sends each guest the others' newest poses, and has `send_world` send it the rest.
    pub fn stream(&mut self, mut send_world: impl FnMut(PeerId, &mut Stream)) {
        let is_round = self.crowd.begin_round(self.stepped_at);
        let mut turns: Vec<_> = self.connected.iter_mut().filter(|(_, it)| it.has_joined).collect();
        let served = turns.partition_point(|&(&peer, _)| peer <= self.last_first);
        turns.rotate_left(served);
        self.last_first = turns.first().map_or(0, |&(&peer, _)| peer);
        for (&peer, guest) in turns {
            if is_round {
                let news = self.crowd.news(peer, guest.walker.position(), &mut guest.sightings);
                for moves in news.chunks(Move::PER_DATAGRAM) {
                    guest.stream.send_unreliable(&Unreliable::Moves(moves.to_vec()));
                }
            }
            send_world(peer, &mut guest.stream);
            // The answer tells the guest which columns it keeps, so it comes after a new want.
            if !guest.requests.has_want() {
                guest.stream.answer_sync();
            }
        }
    }

    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = (PeerId, Outgoing)> {
        let outboxes = self.connected.iter_mut().map(|(&peer, it)| (peer, &mut it.stream.outbox));
        let queued = outboxes.flat_map(|(peer, all)| all.drain(..).map(move |out| (peer, out)));
        queued.chain(self.farewells.drain(..))
    }

    pub fn joined_mut(&mut self, peer: PeerId) -> Option<&mut Guest> {
        self.connected.get_mut(&peer).filter(|guest| guest.has_joined)
    }

    fn admit(&mut self, peer: PeerId, name: String, daylight: f32) {
        if !self.rules.is_admitting {
            return self.remove(peer, "The host is not letting anyone in.");
        }
        let joined = self.connected.values().filter(|guest| guest.has_joined);
        let guests = joined.map(|guest| guest.player.clone()).collect();
        let Some(guest) = self.connected.get_mut(&peer) else { return };
        guest.player.name = name;
        let (player, host_name) = (guest.player.clone(), self.rules.host_name.clone());
        guest.stream.send(&ToGuest::Admitted { daylight, host_name, guests });
        self.tell_joined(&ToGuest::Joined(player.clone()));
        self.notices.push_back(Notice::Joined(player));
        self.connected.entry(peer).and_modify(|guest| guest.has_joined = true);
    }

    fn pass_on(&mut self, sender: PeerId, mut packet: Packet, is_reliable: bool) {
        let receiver = std::mem::replace(&mut packet.peer, sender);
        if receiver == HOST {
            self.notices.push_back(Notice::Packet(packet, is_reliable));
        } else if self.rules.relays_packets
            && let Some(stream) = self.stream_of(receiver)
        {
            stream.send_packet(packet, is_reliable);
        }
    }
}

/// What a guest is told when it is dropped for `breach`.
pub(crate) fn breach_of_protocol(breach: &str) -> String {
    format!("Your game broke the protocol: {breach}.")
}
