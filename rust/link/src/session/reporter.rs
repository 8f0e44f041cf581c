//! Counting what arrives, and choosing when to tell the peer.
//!
//! Each report takes a blank packet with it, because laminar acknowledges only in reliable packets
//! of its own. Without them, one-way traffic would never be acknowledged.

use std::time::{Duration, Instant};

use crate::frame::Report;

/// laminar's acknowledgements reach back 33 packets, so at this rate each packet is covered four
/// times, and a lost report causes no resend.
const FRAMES_PER_REPORT: u32 = 8;

/// Lets segments that arrive together share a report.
const SEGMENT_DELAY: Duration = Duration::from_millis(1);

/// Keeps an idle session alive. A lone report waits this long for its answer, or the two sides
/// would answer each other without pause.
const IDLE_INTERVAL: Duration = Duration::from_millis(150);

/// A report that is due within this long goes now, if it can share a datagram.
const EARLIEST: Duration = Duration::from_millis(75);

pub struct Reporter {
    seen_datagrams: u64,
    newest_arrived_at: Instant,
    received_bytes: u64,
    unreported_frames: u32,
    due_at: Instant,
}

impl Reporter {
    pub fn new(now: Instant) -> Self {
        Self {
            seen_datagrams: 0,
            newest_arrived_at: now,
            received_bytes: 0,
            unreported_frames: 0,
            due_at: now,
        }
    }

    pub fn handle_datagram(&mut self, now: Instant, number: u64, frame_bytes: usize) {
        if number >= self.seen_datagrams {
            self.seen_datagrams = number.saturating_add(1);
            self.newest_arrived_at = now;
        }
        self.received_bytes += frame_bytes as u64;
    }

    pub fn count_frame(&mut self) {
        self.unreported_frames += 1;
    }

    pub fn handle_segment(&mut self, now: Instant) {
        self.due_at = self.due_at.min(now + SEGMENT_DELAY);
    }

    /// Whether to report before reading another datagram, which could push one that is not yet
    /// acknowledged out of laminar's reach.
    pub fn is_urgent(&self) -> bool {
        self.unreported_frames >= FRAMES_PER_REPORT
    }

    pub fn is_nearly_due(&self, now: Instant) -> bool {
        now + EARLIEST >= self.due_at
    }

    pub fn due_at(&self) -> Instant {
        self.due_at
    }

    pub fn report(
        &mut self,
        now: Instant,
        delivered_segments: u64,
        allowed_segments: u64,
    ) -> Report {
        self.unreported_frames = 0;
        self.due_at = now + IDLE_INTERVAL;
        Report {
            seen_datagrams: self.seen_datagrams,
            held_micros: (now - self.newest_arrived_at).as_micros().try_into().unwrap_or(u32::MAX),
            received_bytes: self.received_bytes,
            delivered_segments,
            allowed_segments,
        }
    }
}
