//! A live session's frames: what each that arrives does, and which to send next.

use std::time::{Duration, Instant};

use super::inbox::SessionInbox;
use super::outbox::SessionOutbox;
use super::reporter::Reporter;
use crate::cipher::MAX_PLAINTEXT_BYTES;
use crate::congestion::Congestion;
use crate::frame::{FRAME_HEADER_BYTES, Frame};
use crate::reliable::{MAX_SEGMENT_BYTES, SEGMENT_HEADER_BYTES, SegmentReceiver, SegmentSender};
use crate::transport::TIMEOUT;
use crate::unreliable::UnreliableOutbox;
use crate::{Cause, PeerId};

/// A new segment is begun only where there is this much room, since the peer allows them by number.
const USEFUL_ROOM_BYTES: usize = 200;

pub struct FrameExchange {
    pub outbox: SessionOutbox,
    pub unreliable: UnreliableOutbox,
    sender: SegmentSender,
    receiver: SegmentReceiver,
    reporter: Reporter,
    congestion: Congestion,
    /// The guest's id, which is repeated to it before each report until it is heard from.
    welcome: Option<PeerId>,
    is_welcome_next: bool,
    /// When the peer last reported a datagram newer than any before. Only that shows that both
    /// directions work.
    confirmed_at: Instant,
    /// Reliable and unreliable messages alternate, so that neither can starve the other.
    is_unreliable_turn: bool,
}

impl FrameExchange {
    pub fn new(now: Instant, welcome: Option<PeerId>) -> Self {
        Self {
            outbox: SessionOutbox::default(),
            unreliable: UnreliableOutbox::default(),
            sender: SegmentSender::default(),
            receiver: SegmentReceiver::default(),
            reporter: Reporter::new(now),
            congestion: Congestion::new(now),
            welcome,
            is_welcome_next: true,
            confirmed_at: now,
            is_unreliable_turn: true,
        }
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.congestion.measured_round_trip()
    }

    pub fn expires_at(&self) -> Instant {
        self.confirmed_at + TIMEOUT
    }

    pub fn is_all_delivered(&self) -> bool {
        self.outbox.is_empty() && !self.sender.has_undelivered()
    }

    pub fn handle_datagram(
        &mut self,
        now: Instant,
        number: u64,
        frames: &[Frame],
        plaintext_bytes: usize,
        inbox: &mut SessionInbox,
    ) -> Result<(), Cause> {
        self.welcome = None;
        self.reporter.handle_datagram(now, number, plaintext_bytes);
        for &frame in frames {
            match frame {
                Frame::Segment(segment) => {
                    let deliver = |bytes: &[u8]| inbox.push_segment(segment.stream, bytes);
                    let is_in_order = self.receiver.handle_segment(segment, deliver)?;
                    self.reporter.handle_segment(now, is_in_order);
                }
                Frame::Report(report, later) => {
                    if self.congestion.handle_report(now, &report)? {
                        self.confirmed_at = now;
                    }
                    self.sender.handle_report(now, &report, later, self.congestion.round_trip())?;
                }
                Frame::Unreliable(fragment) => inbox.push_unreliable(number, fragment),
                Frame::Welcome(_) | Frame::Goodbye(_) => {}
            }
        }
        Ok(())
    }

    /// Gives the next datagram's plaintext. Each is to be sealed once, in this order, so that
    /// `congestion` and the cipher give it the same number.
    pub fn poll_datagram(
        &mut self,
        now: Instant,
        inbox: &SessionInbox,
    ) -> Result<Option<Vec<u8>>, Cause> {
        let is_due = now >= self.reporter.due_at();
        // A guest that is still joining reads nothing else, so a welcome goes alone.
        if let Some(id) = self.welcome.filter(|_| is_due && self.is_welcome_next) {
            self.is_welcome_next = false;
            return Ok(Some(self.dispatch(now, Frame::Welcome(id).encode())));
        }
        let is_probe = self.sender.find_losses(now, self.congestion.round_trip());
        let has_message = self.has_message() && (is_probe || self.congestion.may_send(now));
        if !(is_due || has_message) {
            return Ok(None);
        }
        let mut plaintext = Vec::with_capacity(MAX_PLAINTEXT_BYTES);
        if is_probe {
            self.write_segment(now, &mut plaintext)?;
        } else if is_due || (self.welcome.is_none() && self.reporter.is_nearly_due(now)) {
            self.write_report(now, inbox, &mut plaintext);
        }
        let report_bytes = if is_probe { 0 } else { plaintext.len() };
        while has_message && self.write_message(now, &mut plaintext)? {}
        self.congestion.charge(now, plaintext.len() - report_bytes);
        Ok(Some(self.dispatch(now, plaintext)))
    }

    pub fn poll_timeout(&self) -> Instant {
        let send_at = self.has_message().then(|| self.congestion.next_send_at()).flatten();
        [send_at, self.sender.poll_timeout(self.congestion.round_trip())]
            .into_iter()
            .flatten()
            .fold(self.reporter.due_at().min(self.expires_at()), Instant::min)
    }

    fn dispatch(&mut self, now: Instant, plaintext: Vec<u8>) -> Vec<u8> {
        self.congestion.handle_sent(now, plaintext.len());
        plaintext
    }

    fn write_report(&mut self, now: Instant, inbox: &SessionInbox, out: &mut Vec<u8>) {
        self.is_welcome_next = true;
        let allowed_segments = self.receiver.allow(inbox.room_bytes());
        let report = self.reporter.report(now, self.receiver.delivered(), allowed_segments);
        Frame::Report(report, &self.receiver.later()).write(out);
    }

    /// Writes the segment or the fragment whose turn it is. Tells whether there was one that fits.
    fn write_message(&mut self, now: Instant, out: &mut Vec<u8>) -> Result<bool, Cause> {
        let is_unreliable =
            !self.unreliable.is_empty() && (self.is_unreliable_turn || !self.has_segment());
        let is_written = match is_unreliable {
            true => {
                self.unreliable.pop(room_in(out), |it| Frame::Unreliable(it).write(out)).is_some()
            }
            false => self.write_segment(now, out)?,
        };
        if is_written {
            self.is_unreliable_turn = !is_unreliable;
        }
        Ok(is_written)
    }

    /// Lost segments go before new ones, since everything behind them is held up.
    fn write_segment(&mut self, now: Instant, out: &mut Vec<u8>) -> Result<bool, Cause> {
        let room_bytes = room_in(out).saturating_sub(SEGMENT_HEADER_BYTES).min(MAX_SEGMENT_BYTES);
        let datagram = self.congestion.sent_datagrams();
        let segment = match self.sender.next_lost_bytes() {
            Some(bytes) if bytes <= room_bytes => Some(self.sender.resend(now, datagram)?),
            None if room_bytes >= USEFUL_ROOM_BYTES && self.has_segment() => {
                let next = self.outbox.pop_segment(room_bytes);
                next.map(|(stream, bytes)| self.sender.send(now, datagram, stream, bytes))
            }
            _ => None,
        };
        Ok(segment.map(|segment| Frame::Segment(segment).write(out)).is_some())
    }

    fn has_message(&self) -> bool {
        self.has_segment() || !self.unreliable.is_empty()
    }

    fn has_segment(&self) -> bool {
        self.sender.next_lost_bytes().is_some()
            || (!self.outbox.is_empty() && self.sender.takes_segment())
    }
}

/// The longest body that a further frame of `plaintext` can have.
fn room_in(plaintext: &[u8]) -> usize {
    MAX_PLAINTEXT_BYTES.saturating_sub(plaintext.len() + FRAME_HEADER_BYTES)
}
