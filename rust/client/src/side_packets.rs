//! Keeping the side streams' packets between their sender's joining and its leaving, which the main
//! stream tells of.

use std::collections::BTreeMap;

use loam_protocol::{Packet, PeerId};

use crate::ProtocolError;

/// As much as a host can have waiting for one guest.
const MAX_EARLY_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct SidePackets {
    senders: BTreeMap<PeerId, Sender>,
    /// The packets that have overtaken their sender's joining.
    early: Vec<Packet>,
    early_bytes: usize,
}

#[derive(Default)]
struct Sender {
    received: u64,
    /// How many packets it sent in all, once it has left.
    total: Option<u64>,
}

impl SidePackets {
    /// Gives `packet` back if its sender is in the game, and otherwise keeps it until then.
    pub fn admit(&mut self, packet: Packet) -> Result<Option<Packet>, ProtocolError> {
        if let Some(sender) = self.senders.get_mut(&packet.peer) {
            sender.received += 1;
            return Ok(Some(packet));
        }
        self.early_bytes += weight_of(&packet);
        self.early.push(packet);
        if self.early_bytes > MAX_EARLY_BYTES { Err(ProtocolError::OutOfPlace) } else { Ok(None) }
    }

    /// Notes that `peer` is in the game, and gives what it has sent already.
    pub fn join(&mut self, peer: PeerId) -> Vec<Packet> {
        let packets: Vec<_> = self.early.extract_if(.., |packet| packet.peer == peer).collect();
        self.early_bytes -= packets.iter().map(weight_of).sum::<usize>();
        self.senders.insert(peer, Sender { received: packets.len() as u64, total: None });
        packets
    }

    /// Notes that `peer` has left, after sending `total` packets.
    pub fn leave(&mut self, peer: PeerId, total: u64) {
        self.senders.entry(peer).and_modify(|sender| sender.total = Some(total));
    }

    /// Whether `peer` has left, and some of its packets are yet to come.
    pub fn is_leaving(&self, peer: PeerId) -> bool {
        self.senders.get(&peer).is_some_and(|sender| sender.total.is_some())
    }

    /// Forgets `peer` if it has left and all its packets have come. Returns whether that is so.
    pub fn take_gone(&mut self, peer: PeerId) -> bool {
        let is_gone = |sender: &Sender| sender.total.is_some_and(|total| sender.received >= total);
        self.senders.get(&peer).is_some_and(is_gone) && self.senders.remove(&peer).is_some()
    }
}

fn weight_of(packet: &Packet) -> usize {
    size_of::<Packet>() + packet.bytes.len()
}
