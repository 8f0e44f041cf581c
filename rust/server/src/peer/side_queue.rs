//! A guest's reliable packets on channels other than 0, and how fast those are let through.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};
use std::time::Duration;

use loam_protocol::Multicast;

use super::rate_limit::RateLimit;
use super::request_queue::{FLOODED, MAX_QUEUED_PACKET_BYTES};

/// How much of the rate a channel spends in its turn.
const TURN_BYTES: usize = 1024;

/// The channels share one rate. Each pays for its next packet a turn at a time, so that a long one
/// holds up no other channel.
#[derive(Default)]
pub(crate) struct SideQueue {
    /// The channels that have packets waiting, by their stream.
    channels: BTreeMap<u8, Channel>,
    queued_bytes: usize,
    /// Whose turn it is, and how much it may still spend.
    turn: (u8, usize),
    rate: RateLimit,
}

#[derive(Default)]
struct Channel {
    packets: VecDeque<Multicast>,
    paid_bytes: usize,
}

impl SideQueue {
    /// Queues `packet`. The error says how that breaks the protocol.
    pub fn push(&mut self, packet: Multicast) -> Result<(), &'static str> {
        self.queued_bytes += packet.cost_bytes();
        self.channels.entry(packet.delivery.stream()).or_default().packets.push_back(packet);
        if self.queued_bytes <= MAX_QUEUED_PACKET_BYTES { Ok(()) } else { Err(FLOODED) }
    }

    /// The next packet that is paid for.
    pub fn pop(&mut self, bytes_per_second: f64) -> Option<Multicast> {
        loop {
            let stream = self.whose_turn()?;
            let channel = self.channels.get_mut(&stream)?;
            let cost_bytes = channel.packets.front()?.cost_bytes();
            let payment = (cost_bytes - channel.paid_bytes).min(self.turn.1);
            if !self.rate.spend(payment as f64, bytes_per_second) {
                return None;
            }
            self.turn.1 -= payment;
            channel.paid_bytes += payment;
            if channel.paid_bytes == cost_bytes {
                self.queued_bytes -= std::mem::take(&mut channel.paid_bytes);
                let packet = channel.packets.pop_front();
                if channel.packets.is_empty() {
                    self.channels.remove(&stream);
                }
                return packet;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.channels.is_empty()
    }

    pub fn len(&self) -> usize {
        self.channels.values().map(|channel| channel.packets.len()).sum()
    }

    pub fn refill(&mut self, elapsed: Duration) {
        self.rate.refill(elapsed);
    }

    fn whose_turn(&mut self) -> Option<u8> {
        let (stream, left_bytes) = self.turn;
        if left_bytes == 0 || !self.channels.contains_key(&stream) {
            let later = self.channels.range((Excluded(stream), Unbounded)).next();
            self.turn = (*later.or(self.channels.first_key_value())?.0, TURN_BYTES);
        }
        Some(self.turn.0)
    }
}
