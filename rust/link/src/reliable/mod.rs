//! Ordered streams of segments each way, by laminar.
//!
//! Only the part of laminar that is sound is used: one connection's unfragmented, reliable,
//! ordered packets. Its socket has no handshake and sets aside megabytes for any stranger, and it
//! joins fragments in the order they arrive, which corrupts them. Even the sound part needs help:
//!
//! - It trusts its input, so every packet is screened first ([`header`], [`ledger`]).
//! - It acknowledges only in reliable packets, so blank ones are sent to carry acknowledgements.
//! - It has no resend timer, so a stalled stream is nudged ([`nudger`]).
//! - It resends whatever was not acknowledged in time, needed or not ([`ledger`]).
//! - Its streams cannot be bounded together, so all of ours go in one of its own ([`streams`]).

mod connection;
mod header;
mod ledger;
mod nudger;
mod streams;

use std::collections::VecDeque;
use std::time::Instant;

use connection::{LaminarConnection, MAX_UNSETTLED_PACKETS};
pub use header::{MAX_SEGMENT_BYTES, PacketHeader};
use header::{ORDERED_HEADER_BYTES, Segment};
use ledger::SentPackets;
pub use nudger::ResendTimer;
use streams::{NextPlaces, StreamSorter};

use crate::frame::Report;
use crate::{Cause, StreamId};

/// How far the segments may run ahead of a gap. laminar would hold 32,768 segments for a peer.
const MAX_UNDELIVERED_SEGMENTS: u64 = 2048;

/// A nudge takes the 33 later packets that make laminar resend. Only their numbers matter, so these
/// are never sent.
const SKIPPED_PACKETS: usize = 32;
/// Those that follow fill two datagrams, each of which the peer answers at once.
const NUDGE_PACKETS: usize = 16;

pub struct ReliableStreams {
    connection: LaminarConnection,
    ledger: SentPackets,
    /// The packets yet to be sent. laminar's packets must leave in the order it made them, or it
    /// takes the overtaken for lost.
    waiting: VecDeque<(PacketHeader, Vec<u8>)>,
    outgoing: Progress,
    sent_segments: u64,
    places: NextPlaces,
    incoming: Progress,
    sorter: StreamSorter,
    /// The sequence number of any one packet from the peer.
    heard_sequence: u16,
}

/// How far one direction has come, and may go, in segments of all streams.
struct Progress {
    delivered: u64,
    allowed: u64,
}

impl Progress {
    const START: Self = Self { delivered: 0, allowed: MAX_UNDELIVERED_SEGMENTS };

    /// The full index of the segment with this 16-bit id, unless laminar takes it for an old one.
    fn index_of(&self, id: u16) -> Option<u64> {
        let ahead = id.wrapping_sub(self.delivered as u16);
        (ahead <= 1 << 15).then_some(self.delivered + u64::from(ahead))
    }
}

impl ReliableStreams {
    pub fn new(now: Instant) -> Self {
        Self {
            connection: LaminarConnection::new(now),
            ledger: SentPackets::default(),
            waiting: VecDeque::new(),
            outgoing: Progress::START,
            sent_segments: 0,
            places: NextPlaces::default(),
            incoming: Progress::START,
            sorter: StreamSorter::default(),
            heard_sequence: 0,
        }
    }

    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) -> Result<PacketHeader, Cause> {
        let header = PacketHeader::decode(packet)
            .ok_or_else(|| Cause::violation("a packet could not be read"))?;
        let index = header.segment.and_then(|id| self.incoming.index_of(id));
        if index.is_some_and(|index| index >= self.incoming.allowed) {
            return Err(Cause::violation("more was sent than there was room for"));
        }
        self.ledger.handle_acknowledgement(header.acknowledged)?;
        self.heard_sequence = header.sequence;
        // laminar is shown only its own header, so that a segment behind a gap is not held twice.
        let (own, payload) = packet.split_at(packet.len().min(ORDERED_HEADER_BYTES));
        self.connection.receive(now, own);
        self.incoming.delivered = self.connection.delivered_segments();
        if let Some(segment) = index.and(Segment::decode(payload)) {
            self.sorter.push(segment)?;
        }
        Ok(header)
    }

    /// Gives the peer's segments, each stream's in order.
    pub fn poll_segment(&mut self) -> Option<(StreamId, Vec<u8>)> {
        self.sorter.pop()
    }

    pub fn delivered_segments(&self) -> u64 {
        self.incoming.delivered
    }

    /// Lets the peer send as many more segments as fit the room, and gives its new total.
    pub fn allow(&mut self, room_bytes: usize) -> u64 {
        let room_segments = ((room_bytes / MAX_SEGMENT_BYTES) as u64).min(MAX_UNDELIVERED_SEGMENTS);
        self.incoming.allowed = self.incoming.allowed.max(self.incoming.delivered + room_segments);
        self.incoming.allowed
    }

    /// Tells whether more of our segments have been delivered.
    pub fn handle_report(&mut self, report: &Report) -> Result<bool, Cause> {
        if report.delivered_segments > self.sent_segments {
            return Err(Cause::violation("a segment that was never sent was reported"));
        }
        let is_progress = report.delivered_segments > self.outgoing.delivered;
        self.outgoing.delivered = self.outgoing.delivered.max(report.delivered_segments);
        self.outgoing.allowed = (self.outgoing.allowed.max(report.allowed_segments))
            .min(self.outgoing.delivered + MAX_UNDELIVERED_SEGMENTS);
        Ok(is_progress)
    }

    pub fn has_undelivered(&self) -> bool {
        self.outgoing.delivered < self.sent_segments
    }

    pub fn takes_segment(&self) -> bool {
        self.sent_segments < self.outgoing.allowed && self.has_spare_packets()
    }

    fn has_spare_packets(&self) -> bool {
        self.ledger.unsettled_packets() < MAX_UNSETTLED_PACKETS / 2
    }

    pub fn send_segment(&mut self, now: Instant, stream: StreamId, bytes: &[u8]) {
        let segment = Segment { stream, place: self.places.take(stream), bytes };
        self.connection.send_segment(now, segment.encode());
        self.sent_segments += 1;
        let sent_bytes = self.collect_packets();
        self.ledger.earn_resends(sent_bytes);
    }

    pub fn send_blank(&mut self, now: Instant) -> Result<(), Cause> {
        if self.ledger.unsettled_packets() >= MAX_UNSETTLED_PACKETS {
            return Err(Cause::violation("packets were not acknowledged"));
        }
        self.connection.send_blank(now);
        self.collect_packets();
        Ok(())
    }

    /// Sends blank packets that are late enough for their acknowledgement to expose every earlier loss.
    pub fn nudge(&mut self, now: Instant) -> Result<(), Cause> {
        if self.has_spare_packets() {
            let earlier = self.waiting.len();
            (0..SKIPPED_PACKETS).try_for_each(|_| self.send_blank(now))?;
            self.waiting.truncate(earlier);
            (0..NUDGE_PACKETS).try_for_each(|_| self.send_blank(now))?;
        }
        Ok(())
    }

    pub fn may_have_lost(&self) -> bool {
        self.waiting.is_empty() && self.ledger.has_overdue()
    }

    /// Has laminar resend the overdue segments that the peer still lacks, and nothing else.
    pub fn resend_lost(&mut self, now: Instant) -> Result<(), Cause> {
        if !self.may_have_lost() {
            return Ok(());
        }
        while let Some((sequence, segment)) = self.ledger.pop_overdue() {
            if segment.is_none_or(|index| index < self.outgoing.delivered) {
                let excuse = PacketHeader::encode_blank(self.heard_sequence, sequence);
                self.connection.receive(now, &excuse);
            }
        }
        self.connection.resend(now);
        let resent_bytes = self.collect_packets();
        self.ledger.spend_resends(resent_bytes)
    }

    /// Takes over the packets that laminar just made, and gives their size.
    fn collect_packets(&mut self) -> usize {
        let mut total_bytes = 0;
        while let Some(packet) = self.connection.poll_packet() {
            let header =
                PacketHeader::decode(&packet).expect("laminar's own packets pass the screen");
            self.ledger.push(header.segment.and_then(|id| self.outgoing.index_of(id)));
            total_bytes += packet.len();
            self.waiting.push_back((header, packet));
        }
        total_bytes
    }

    pub fn has_packet(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn poll_packet(&mut self) -> Option<Vec<u8>> {
        self.waiting.pop_front().map(|(_, packet)| packet)
    }

    /// Gives the next packet only if it is blank, and so too small to need pacing.
    pub fn poll_blank(&mut self) -> Option<Vec<u8>> {
        let (_, packet) = self.waiting.pop_front_if(|(header, _)| header.segment.is_none())?;
        Some(packet)
    }
}
