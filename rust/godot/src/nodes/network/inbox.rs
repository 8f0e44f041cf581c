//! The packets that wait for Godot's multiplayer to take them.

use std::collections::VecDeque;

use loam_protocol::{Packet, PeerId, TransferMode};

/// Only a peer that nobody polls comes near this. What arrives past it is dropped.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct PacketInbox {
    packets: VecDeque<Packet>,
    bytes: usize,
}

impl PacketInbox {
    pub fn push(&mut self, packet: Packet) {
        if self.bytes < MAX_BYTES {
            self.bytes += weight_of(&packet);
            self.packets.push_back(packet);
        }
    }

    pub fn pop(&mut self) -> Option<Packet> {
        self.packets.pop_front().inspect(|packet| self.bytes -= weight_of(packet))
    }

    pub fn next(&self) -> Option<&Packet> {
        self.packets.front()
    }

    pub fn len(&self) -> usize {
        self.packets.len()
    }

    pub fn has_reliable(&self) -> bool {
        self.packets.iter().rev().any(|packet| packet.delivery.mode == TransferMode::Reliable)
    }

    pub fn remove_from(&mut self, peer: PeerId) {
        self.packets.retain(|packet| packet.peer != peer);
        self.bytes = self.packets.iter().map(weight_of).sum();
    }
}

fn weight_of(packet: &Packet) -> usize {
    size_of::<Packet>() + packet.bytes.len()
}
