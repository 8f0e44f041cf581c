//! All who are connected: whose turn it is, and what they are told of one another.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use loam_map::{BlockType, Edit, Map, Position};
use loam_protocol::{
    HOST, Interaction, MAX_PLAYER_NAME_BYTES, Move, Notice, Outgoing, Packet, PeerId, PlayerKey,
    RequestId, Rights, Shipment, ToGuest, ToHost, Unreliable, VERSION,
};
use loam_sim::Simulation;

use crate::GuestRules;
use crate::atlas::Atlas;
use crate::crowd::Crowd;
use crate::guest::{Admission, Errand, Guest, Wish};
use crate::loader::{Claimant, Loader};
use crate::stream::Stream;
use crate::walker::Verdict;

/// A guest that leaves with more requests than this waiting has a long queue.
const LONG_QUEUE: usize = 1024;
/// While this many long queues outlast their guests, newcomers are turned away, so that joining and
/// leaving cannot fill the memory.
const MAX_LONG_QUEUES_LEFT: usize = 8;

#[derive(Default)]
pub(crate) struct Guests {
    rules: GuestRules,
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

    pub fn set_rules(&mut self, rules: GuestRules) {
        if std::mem::replace(&mut self.rules, rules).rights != self.rules.rights {
            let ordinary = self.connected.iter().filter(|(_, guest)| !guest.has_own_rights);
            for peer in ordinary.map(|(&peer, _)| peer).collect::<Vec<_>>() {
                self.change_rights(peer, self.rules.rights);
            }
        }
    }

    pub fn rights(&self, peer: PeerId) -> Option<Rights> {
        Some(self.connected.get(&peer)?.player.rights)
    }

    pub fn set_rights(&mut self, peer: PeerId, rights: Rights) {
        self.connected.entry(peer).and_modify(|guest| guest.has_own_rights = true);
        self.change_rights(peer, rights);
    }

    pub fn connect(&mut self, peer: PeerId, key: PlayerKey, seed: i64, map: &Map, now: Duration) {
        let has_left_long_queue =
            |it: &&Guest| it.parting.is_some() && it.requests.len() > LONG_QUEUE;
        if self.connected.values().filter(has_left_long_queue).count() >= MAX_LONG_QUEUES_LEFT {
            let reason = "The host is busy with the edits of guests who have left. Try again soon.";
            return self.farewells.push((peer, Outgoing::Disconnect(reason.into())));
        }
        let mut guest = Guest::new(peer, key, &self.rules, now);
        guest.stream.send(&ToGuest::Version(VERSION));
        if self.rules.authenticates {
            guest.stream.send(&ToGuest::Authenticate);
        } else {
            guest.welcome(seed, map);
        }
        self.connected.insert(peer, guest);
    }

    /// Admits `peer`, if it was waiting for the game to decide.
    pub fn let_in(&mut self, peer: PeerId, seed: i64, map: &Map, daylight: f32) {
        if let Some(guest) = self.connected.get_mut(&peer)
            && guest.admission == Admission::Authenticating
        {
            guest.welcome(seed, map);
            self.admit(peer, daylight);
        }
    }

    /// Sends one of the game's own packets. They are all that goes to a guest who is authenticating.
    pub fn send_packet(&mut self, peer: PeerId, packet: Packet, is_reliable: bool) {
        match self.connected.get_mut(&peer) {
            Some(guest) if guest.has_joined() => guest.stream.send_packet(packet, is_reliable),
            Some(guest) if guest.admission == Admission::Authenticating => {
                guest.stream.send_packet(packet, true)
            }
            _ => {}
        }
    }

    pub fn stream_of(&mut self, peer: PeerId) -> Option<&mut Stream> {
        Some(&mut self.joined_mut(peer)?.stream)
    }

    pub fn peers(&self) -> Vec<PeerId> {
        self.connected.keys().copied().collect()
    }

    /// Forgets `peer`, whose connection has ended, once its requests are decided.
    pub fn let_go(&mut self, peer: PeerId, cause: String) {
        let Some(guest) = self.connected.get_mut(&peer) else { return };
        if !guest.has_joined() {
            return self.remove(peer, &cause);
        }
        guest.parting = Some(cause);
        self.asking.insert(peer);
    }

    /// Forgets `peer` at once, and ends its connection if that is still there.
    pub fn remove(&mut self, peer: PeerId, reason: &str) {
        let Some(guest) = self.connected.remove(&peer) else { return };
        self.crowd.remove(peer);
        self.gone.push(peer);
        let goodbye = Outgoing::Disconnect(reason.into());
        let last_words = guest.stream.outbox.into_iter().chain([goodbye]);
        self.farewells.extend(last_words.map(|outgoing| (peer, outgoing)));
        if guest.admission == Admission::Authenticating {
            self.notices.push_back(Notice::TurnedAway(peer));
        } else if guest.admission == Admission::Joined {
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
            ToHost::Join(name)
                if matches!(guest.admission, Admission::Challenged | Admission::Welcomed)
                    && name.len() <= MAX_PLAYER_NAME_BYTES =>
            {
                guest.player.name = name;
                if !self.rules.is_admitting {
                    self.remove(peer, "The host is not letting anyone in.");
                } else if guest.admission == Admission::Challenged {
                    guest.admission = Admission::Authenticating;
                    self.notices.push_back(Notice::Authenticating(guest.player.clone()));
                } else {
                    self.admit(peer, daylight);
                }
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
        let guest = self.connected.get_mut(&peer).filter(|guest| guest.has_joined());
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
                Ok(None) => match guest.parting.clone().filter(|_| guest.is_idle()) {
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

    /// Tells all who have been sent the block table that it has grown by `types`.
    pub fn tell_new_blocks(&mut self, types: &[BlockType]) {
        for message in ToGuest::new_blocks(types) {
            for guest in self.connected.values_mut() {
                if matches!(guest.admission, Admission::Welcomed | Admission::Joined) {
                    guest.stream.send(&message);
                }
            }
        }
    }

    pub fn tell_joined(&mut self, message: &ToGuest) {
        let joined = self.connected.values_mut().filter(|guest| guest.has_joined());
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
            guest.claim(map, loader, simulation, &self.rules);
            self.asking.extend((!guest.is_idle()).then_some(peer));
            if let Some(reason) = guest.lapse(now) {
                self.remove(peer, reason);
            }
        }
        for peer in self.gone.drain(..) {
            for claimant in [Claimant::Peer, Claimant::Escort, Claimant::Judge] {
                loader.claim(claimant(peer), &[]);
            }
            simulation.terrain_mut().claim(peer, &[]);
        }
    }

    /// Sends each guest the others' newest poses, and has `send_world` send it the rest.
    pub fn stream(&mut self, mut send_world: impl FnMut(PeerId, &mut Stream)) {
        let is_round = self.crowd.begin_round(self.stepped_at);
        let mut turns: Vec<_> = self
            .connected
            .iter_mut()
            .filter(|(_, it)| it.has_joined() && it.parting.is_none())
            .collect();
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
        self.connected.get_mut(&peer).filter(|guest| guest.has_joined())
    }

    fn change_rights(&mut self, peer: PeerId, rights: Rights) {
        let Some(guest) = self.connected.get_mut(&peer) else { return };
        if std::mem::replace(&mut guest.player.rights, rights) != rights && guest.has_joined() {
            self.tell_joined(&ToGuest::Rights(peer, rights));
            self.notices.push_back(Notice::Rights(peer, rights));
        }
    }

    fn admit(&mut self, peer: PeerId, daylight: f32) {
        let joined = self.connected.values().filter(|guest| guest.has_joined());
        let guests = joined.map(|guest| guest.player.clone()).collect();
        let Some(guest) = self.connected.get_mut(&peer) else { return };
        let (player, host_name) = (guest.player.clone(), self.rules.host_name.clone());
        guest.stream.send(&ToGuest::Admitted {
            daylight,
            rights: player.rights,
            host_name,
            guests,
        });
        self.tell_joined(&ToGuest::Joined(player.clone()));
        self.notices.push_back(Notice::Joined(player));
        self.connected.entry(peer).and_modify(|guest| guest.admission = Admission::Joined);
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
