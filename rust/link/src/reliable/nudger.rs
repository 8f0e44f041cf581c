//! The resend timer that laminar lacks.
//!
//! laminar notices a loss only through the packets sent after it, so a lost last message would
//! stay lost. When the stream stalls, a nudge of blank packets supplies those later packets.

use std::time::{Duration, Instant};

/// Allows for the peer's delay in reporting.
const MARGIN: Duration = Duration::from_millis(20);

/// The wait doubles with each nudge that brings no progress, up to eight times as long.
const MAX_DOUBLINGS: u32 = 3;

#[derive(Default)]
pub struct ResendTimer {
    /// When the wait for progress began. `None` while every segment is delivered.
    waiting_since: Option<Instant>,
    doublings: u32,
    /// Whether the last nudge had no answer. While nothing gets through, more would only pile up.
    is_unanswered: bool,
}

impl ResendTimer {
    pub fn handle_segment_sent(&mut self, now: Instant) {
        self.waiting_since.get_or_insert(now);
    }

    pub fn handle_answer(&mut self) {
        self.is_unanswered = false;
    }

    pub fn handle_progress(&mut self, now: Instant, has_undelivered: bool) {
        self.waiting_since = has_undelivered.then_some(now);
        self.doublings = 0;
    }

    pub fn poll_nudge(&mut self, now: Instant, round_trip: Duration) -> bool {
        let is_due = self.due_at(round_trip).is_some_and(|due_at| now >= due_at);
        if is_due {
            self.waiting_since = Some(now);
            self.doublings = (self.doublings + 1).min(MAX_DOUBLINGS);
            self.is_unanswered = true;
        }
        is_due
    }

    pub fn due_at(&self, round_trip: Duration) -> Option<Instant> {
        let since = self.waiting_since.filter(|_| !self.is_unanswered)?;
        Some(since + (round_trip + round_trip / 4 + MARGIN) * (1 << self.doublings))
    }
}
