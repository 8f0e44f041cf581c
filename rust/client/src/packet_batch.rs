//! Joining the copies of a packet. Godot sends a broadcast as one packet for each peer.

use std::collections::BTreeMap;

use loam_protocol::{Multicast, Packet, PeerId};

/// The packets that the game has sent since the guest last said anything else.
#[derive(Default)]
pub(crate) struct PacketBatch {
    multicasts: Vec<Multicast>,
    /// For each recipient, the index after its last packet. Its next joins none before that, so
    /// that it gets them in order.
    next: BTreeMap<PeerId, usize>,
}

impl PacketBatch {
    pub fn push(&mut self, packet: Packet) {
        let next = self.next.entry(packet.peer).or_default();
        match self.multicasts[*next..].iter_mut().position(|it| it.merge(&packet)) {
            Some(skipped) => *next += skipped + 1,
            None => {
                self.multicasts.push(packet.into());
                *next = self.multicasts.len();
            }
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Multicast> {
        self.next.clear();
        self.multicasts.drain(..)
    }
}
