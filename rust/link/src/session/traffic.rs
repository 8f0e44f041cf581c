//! A live session's frames: what each that arrives does, and which to send next.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::inbox::SessionInbox;
use super::outbox::SessionOutbox;
use super::reporter::Reporter;
use crate::cipher::MAX_FRAME_BYTES;
use crate::congestion::Congestion;
use crate::frame::{Bundle, Frame};
use crate::reliable::{ReliableStreams, ResendTimer};
use crate::transport::TIMEOUT;
use crate::unreliable::UnreliableOutbox;
use crate::{Cause, PeerId};

/// A datagram takes more messages while it has at least this much room left.
const USEFUL_ROOM_BYTES: usize = 200;
/// The most frames of a bundle, which keeps its packets within the reach of one acknowledgement.
const MAX_BUNDLED_FRAMES: usize = 8;

pub struct FrameExchange {
    pub outbox: SessionOutbox,
    pub unreliable: UnreliableOutbox,
    reliable: ReliableStreams,
    nudger: ResendTimer,
    reporter: Reporter,
    congestion: Congestion,
    /// The frames that leave next, in this order.
    ready: VecDeque<Vec<u8>>,
    /// The guest's id, which is repeated to it until it is heard from.
    welcome: Option<PeerId>,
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
            reliable: ReliableStreams::new(now),
            nudger: ResendTimer::default(),
            reporter: Reporter::new(now),
            congestion: Congestion::new(now),
            ready: VecDeque::new(),
            welcome,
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
        self.outbox.is_empty() && !self.reliable.has_undelivered()
    }

    pub fn handle_frame(
        &mut self,
        now: Instant,
        number: u64,
        frame: Frame,
        frame_bytes: usize,
        inbox: &mut SessionInbox,
    ) -> Result<(), Cause> {
        self.welcome = None;
        self.reporter.handle_datagram(now, number, frame_bytes);
        self.take_in(now, number, frame, inbox)?;
        if self.reporter.is_urgent() {
            self.report(now, inbox)?;
        }
        Ok(())
    }

    fn take_in(
        &mut self,
        now: Instant,
        number: u64,
        frame: Frame,
        inbox: &mut SessionInbox,
    ) -> Result<(), Cause> {
        match frame {
            Frame::Bundle(bundle) => {
                return bundle.frames().try_for_each(|it| self.take_in(now, number, it, inbox));
            }
            Frame::Packet(packet) => self.handle_packet(now, packet, inbox)?,
            Frame::Report(report, packet) => {
                if self.congestion.handle_report(now, &report)? {
                    self.confirmed_at = now;
                    self.nudger.handle_answer();
                }
                if self.reliable.handle_report(&report)? {
                    self.nudger.handle_progress(now, self.reliable.has_undelivered());
                }
                if !packet.is_empty() {
                    self.handle_packet(now, packet, inbox)?;
                }
            }
            Frame::Unreliable(fragment) => inbox.push_unreliable(number, fragment),
            Frame::Welcome(_) | Frame::Goodbye(_) => {}
        }
        self.reporter.count_frame();
        Ok(())
    }

    fn handle_packet(
        &mut self,
        now: Instant,
        packet: &[u8],
        inbox: &mut SessionInbox,
    ) -> Result<(), Cause> {
        let header = self.reliable.handle_packet(now, packet)?;
        if header.segment.is_some() {
            self.reporter.handle_segment(now);
        }
        while let Some((stream, segment)) = self.reliable.poll_segment() {
            inbox.push_segment(stream, &segment)?;
        }
        Ok(())
    }

    /// Gives the next datagram's frame. Each is to be sealed once, in this order, so that
    /// `congestion` and the cipher give it the same number.
    pub fn poll_frame(
        &mut self,
        now: Instant,
        inbox: &SessionInbox,
    ) -> Result<Option<Vec<u8>>, Cause> {
        if now >= self.reporter.due_at() {
            self.report(now, inbox)?;
        }
        if self.nudger.poll_nudge(now, self.congestion.round_trip()) {
            self.reliable.nudge(now)?;
        }
        if self.ready.is_empty() {
            while self.has_room()
                && let Some(blank) = self.reliable.poll_blank()
            {
                self.emit(Frame::Packet(&blank));
            }
        }
        let is_alone = self.ready.is_empty();
        while self.has_room() && self.congestion.may_send(now) && self.emit_message(now)? {}
        if is_alone && !self.ready.is_empty() && self.has_room() && self.reporter.is_nearly_due(now)
        {
            self.report(now, inbox)?;
        }
        let frame = self.bundle();
        frame.iter().for_each(|frame| self.congestion.handle_sent(now, frame.len()));
        Ok(frame)
    }

    /// Whether the next datagram has room for more than is ready.
    fn has_room(&self) -> bool {
        self.ready.len() < MAX_BUNDLED_FRAMES
            && self.size_of(self.ready.len()) + USEFUL_ROOM_BYTES <= MAX_FRAME_BYTES
    }

    /// The size of a bundle of the first `count` frames that are ready.
    fn size_of(&self, count: usize) -> usize {
        Bundle::size_of(self.ready.iter().take(count).map(Vec::len))
    }

    /// Takes as many frames as fit a datagram. A guest that is still joining reads no bundles.
    fn bundle(&mut self) -> Option<Vec<u8>> {
        let most = if self.welcome.is_some() { 1 } else { MAX_BUNDLED_FRAMES };
        let counts = 1..=self.ready.len().min(most);
        let count = counts.rev().find(|&it| it == 1 || self.size_of(it) <= MAX_FRAME_BYTES)?;
        Some(Bundle::join(self.ready.drain(..count).collect()))
    }

    fn report(&mut self, now: Instant, inbox: &SessionInbox) -> Result<(), Cause> {
        if let Some(id) = self.welcome {
            self.emit(Frame::Welcome(id));
        }
        let allowed_segments = self.reliable.allow(inbox.room_bytes());
        let report =
            self.reporter.report(now, self.reliable.delivered_segments(), allowed_segments);
        self.reliable.send_blank(now)?;
        let blank = self.reliable.poll_blank().unwrap_or_default();
        self.emit(Frame::Report(report, &blank));
        Ok(())
    }

    /// Emits a frame of those that the pacer is charged for, and tells whether any waited. Resends
    /// go before new segments, since everything behind them is held up.
    fn emit_message(&mut self, now: Instant) -> Result<bool, Cause> {
        self.reliable.resend_lost(now)?;
        let frame = if (self.is_unreliable_turn || !self.has_segment())
            && let Some(frame) = self.unreliable.pop(|it| Frame::Unreliable(it).encode())
        {
            self.is_unreliable_turn = false;
            frame
        } else if let Some(packet) = self.next_segment(now) {
            self.is_unreliable_turn = true;
            Frame::Packet(&packet).encode()
        } else {
            return Ok(false);
        };
        self.congestion.charge(now, frame.len());
        self.ready.push_back(frame);
        Ok(true)
    }

    fn next_segment(&mut self, now: Instant) -> Option<Vec<u8>> {
        if !self.reliable.has_packet()
            && self.has_segment()
            && let Some((stream, segment)) = self.outbox.pop_segment()
        {
            self.reliable.send_segment(now, stream, &segment);
            self.nudger.handle_segment_sent(now);
        }
        self.reliable.poll_packet()
    }

    fn has_segment(&self) -> bool {
        self.reliable.has_packet() || (!self.outbox.is_empty() && self.reliable.takes_segment())
    }

    fn emit(&mut self, frame: Frame) {
        self.ready.push_back(frame.encode());
    }

    pub fn poll_timeout(&self) -> Instant {
        let is_waiting =
            self.has_segment() || !self.unreliable.is_empty() || self.reliable.may_have_lost();
        let send_at = self.congestion.next_send_at().filter(|_| is_waiting);
        let nudge_at = self.nudger.due_at(self.congestion.round_trip());
        [send_at, nudge_at]
            .into_iter()
            .flatten()
            .fold(self.reporter.due_at().min(self.expires_at()), Instant::min)
    }
}
