//! What is in each packet that laminar might yet resend.
//!
//! laminar resends a packet once one 33 later is acknowledged and it is not. That includes blanks,
//! and segments whose acknowledgement was lost or came late; under reordering such resends breed.
//! Knowing what each packet holds, we can acknowledge the needless ones on the peer's behalf.

use std::collections::VecDeque;

use crate::Cause;

/// How many packets one of laminar's acknowledgements covers.
const REACH: u64 = 33;

/// A peer can cause resends at will by holding back acknowledgements. So each byte of a new
/// segment pays for this many resent, which only a path that loses nearly everything needs.
const RESENDS_PER_BYTE: usize = 16;
const FIRST_RESEND_BYTES: usize = 1 << 20;
const MAX_RESEND_BYTES: usize = 16 << 20;

/// The packets that laminar might yet resend. Packets are counted in 64 bits here; laminar's
/// sequence numbers are the low 16.
pub struct SentPackets {
    /// From the oldest unsettled packet on: the index of its segment, if it holds one.
    segments: VecDeque<Option<u64>>,
    settled_packets: u64,
    /// The number of the newest packet acknowledged, plus one.
    reached_packets: u64,
    resend_budget_bytes: usize,
}

impl Default for SentPackets {
    fn default() -> Self {
        Self {
            segments: VecDeque::new(),
            settled_packets: 0,
            reached_packets: 0,
            resend_budget_bytes: FIRST_RESEND_BYTES,
        }
    }
}

impl SentPackets {
    pub fn unsettled_packets(&self) -> usize {
        self.segments.len()
    }

    pub fn push(&mut self, segment: Option<u64>) {
        self.segments.push_back(segment);
    }

    /// Refuses an acknowledgement from the future, after which laminar would take every packet
    /// for lost as soon as it was sent.
    pub fn handle_acknowledgement(&mut self, sequence: u16) -> Result<(), Cause> {
        let sent_packets = self.settled_packets + self.segments.len() as u64;
        // A peer that has received nothing acknowledges the number before 0.
        let behind = (sent_packets as u16).wrapping_sub(sequence.wrapping_add(1));
        let reached_packets = (sent_packets.checked_sub(behind.into()))
            .filter(|_| behind < 1 << 15)
            .ok_or_else(|| Cause::violation("a packet that was never sent was acknowledged"))?;
        self.reached_packets = self.reached_packets.max(reached_packets);
        Ok(())
    }

    /// Whether acknowledgements have moved on past the oldest packet.
    pub fn has_overdue(&self) -> bool {
        self.settled_packets + REACH < self.reached_packets
    }

    /// Gives the oldest packet's sequence number and the index of its segment, if it is overdue.
    pub fn pop_overdue(&mut self) -> Option<(u16, Option<u64>)> {
        if !self.has_overdue() {
            return None;
        }
        let overdue = (self.settled_packets as u16, self.segments.pop_front()?);
        self.settled_packets += 1;
        Some(overdue)
    }

    pub fn earn_resends(&mut self, sent_bytes: usize) {
        self.resend_budget_bytes =
            (self.resend_budget_bytes + sent_bytes * RESENDS_PER_BYTE).min(MAX_RESEND_BYTES);
    }

    pub fn spend_resends(&mut self, resent_bytes: usize) -> Result<(), Cause> {
        self.resend_budget_bytes = (self.resend_budget_bytes.checked_sub(resent_bytes))
            .ok_or_else(|| Cause::violation("the same data was asked for too many times"))?;
        Ok(())
    }
}
