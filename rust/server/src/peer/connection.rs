//! One guest's streams, and how much it may be sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use loam_protocol::{
    EditReceiver, EditSender, LINK_BACKLOG_BYTES, Message, Outgoing, Packet, PeerId, Route,
    TerrainLimits, ToGuest, Unreliable,
};

use super::rounds::Urgency;

/// Terrain stops while the guest has this much unread.
const TERRAIN_WINDOW_BYTES: usize = 512 << 10;
/// Past this much, other peers' edits stop too, and their columns are sent afresh later.
const EDIT_WINDOW_BYTES: usize = 4 << 20;
/// What ticks change stops earlier than that, since it must not hold players' edits up.
const SIMULATION_WINDOW_BYTES: usize = TERRAIN_WINDOW_BYTES + (128 << 10);
const CREDIT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Connection {
    pub outbox: Vec<Outgoing>,
    pub edit_sender: EditSender<ToGuest>,
    pub edit_receiver: EditReceiver,
    /// When the most urgent message in the outbox has to leave.
    pub urgency: Urgency,
    /// The limits that the guest joined under.
    pub limits: TerrainLimits,
    /// Why the connection has ended. The guest stays until all that it asked for has had its turn.
    pub parting: Option<String>,
    pub connected_at: Duration,
    /// How many packets of each peer have gone into the side streams.
    side_packets: BTreeMap<PeerId, u64>,
    /// What the guest has yet to read of the main stream.
    unread_bytes: usize,
    /// What the link has yet to send, which a guest cannot lie about as it can with credit.
    link_backlog: usize,
    /// When the guest last gave credit, or had nothing to read.
    kept_up_at: Duration,
}

impl Connection {
    pub fn new(limits: TerrainLimits, now: Duration) -> Self {
        Self { limits, connected_at: now, kept_up_at: now, ..Self::default() }
    }

    pub fn send(&mut self, message: &ToGuest) {
        let bytes = message.encode();
        self.note_sent(bytes.len());
        self.push(Outgoing::Reliable(bytes));
    }

    /// Sends a [`ToGuest`] that was encoded for many guests.
    pub fn send_shared(&mut self, bytes: Arc<[u8]>) {
        self.note_sent(bytes.len());
        self.push(Outgoing::Shared(bytes));
    }

    /// Gives what `send` sends this `urgency`. All else has to leave at once.
    pub fn send_by(&mut self, urgency: Urgency, send: impl FnOnce(&mut Self)) {
        let (before, count) = (self.urgency, self.outbox.len());
        send(self);
        self.urgency = if self.outbox.len() > count { before.max(urgency) } else { before };
    }

    pub fn push(&mut self, outgoing: Outgoing) {
        self.outbox.push(outgoing);
        self.urgency = Urgency::Now;
    }

    /// Sends the message that `order` gives, unless that waits behind a large paste.
    pub fn send_among_edits(
        &mut self,
        order: impl FnOnce(&mut EditSender<ToGuest>) -> Option<ToGuest>,
    ) {
        if let Some(message) = order(&mut self.edit_sender) {
            self.send(&message);
        }
    }

    /// Sends the edits that waited. `link_backlog` is what the link has yet to send.
    pub fn send_waiting_edits(&mut self, link_backlog: usize) {
        self.link_backlog = link_backlog;
        while self.has_room()
            && let Some(message) = self.edit_sender.next_waiting()
        {
            self.send(&message);
        }
    }

    /// Sends a packet whose `peer` is its sender.
    pub fn send_packet(&mut self, packet: Packet) {
        let delivery = packet.delivery;
        match delivery.route() {
            Route::Main => self.send(&ToGuest::Packet(packet)),
            Route::Side => {
                *self.side_packets.entry(packet.peer).or_default() += 1;
                self.push(delivery.outgoing(&packet));
            }
            Route::Unreliable => self.push(delivery.outgoing(&Unreliable::Packet(packet))),
        }
    }

    pub fn tell_of_leaving(&mut self, peer: PeerId) {
        let side_packets = self.side_packets.remove(&peer).unwrap_or_default();
        self.send(&ToGuest::Left(peer, side_packets));
    }

    pub fn credit(&mut self, bytes: usize, now: Duration) {
        self.unread_bytes = self.unread_bytes.saturating_sub(bytes);
        if bytes > 0 {
            self.kept_up_at = now;
        }
    }

    /// Whether the guest has left what it was sent unread for a minute. While it `is_excused`, that
    /// minute does not begin.
    pub fn has_stalled(&mut self, now: Duration, is_excused: bool) -> bool {
        if self.unread_bytes == 0 || is_excused {
            self.kept_up_at = now;
        }
        now > self.kept_up_at + CREDIT_TIMEOUT
    }

    /// Whether credit and the link allow more of what can wait, such as terrain.
    pub fn has_room(&self) -> bool {
        self.unread_bytes < TERRAIN_WINDOW_BYTES && self.link_backlog < LINK_BACKLOG_BYTES
    }

    /// Objects get more room than terrain, which would otherwise take it all.
    pub fn has_room_for_objects(&self) -> bool {
        self.unread_bytes < SIMULATION_WINDOW_BYTES && self.link_backlog < 2 * LINK_BACKLOG_BYTES
    }

    pub fn has_room_for_edit(&self, is_simulated: bool) -> bool {
        let backlog = self.unread_bytes.max(self.link_backlog) + self.edit_sender.backlog_bytes();
        backlog < if is_simulated { SIMULATION_WINDOW_BYTES } else { EDIT_WINDOW_BYTES }
    }

    fn note_sent(&mut self, bytes: usize) {
        self.unread_bytes += bytes;
        self.link_backlog += bytes;
    }
}
