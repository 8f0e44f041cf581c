//! The connection to one peer, from the end of the handshake to the last goodbye.

mod inbox;
mod outbox;
mod reporter;
mod traffic;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use inbox::Inbox;
use traffic::Traffic;

use crate::cipher::Cipher;
use crate::datagram::Transmit;
use crate::frame::Frame;
use crate::handshake::Handshaken;
use crate::{Cause, Event, HOST, MAX_MESSAGE_BYTES, MAX_REASON_BYTES, PeerId};

/// A goodbye is repeated until the peer answers with its own, for five seconds at most.
const GOODBYE_INTERVAL: Duration = Duration::from_millis(50);
const GOODBYE_REPEATS: u32 = 100;

/// Each reliable message is preceded in the stream by its length, as a `u32`.
const LENGTH_BYTES: usize = size_of::<u32>();

/// The most unreliable messages that wait in either direction.
const MAX_WAITING_UNRELIABLE: usize = 1024;

pub struct Session {
    address: SocketAddr,
    cipher: Cipher,
    inbox: Inbox,
    phase: Phase,
}

enum Phase {
    Live { traffic: Box<Traffic>, leaving: Option<Leaving> },
    SayingGoodbye { reason: String, repeat_at: Instant, repeats_left: u32 },
    Ended,
}

/// A goodbye that waits for the messages sent before it.
struct Leaving {
    reason: String,
    deadline: Instant,
}

impl Session {
    pub fn with_guest(
        now: Instant,
        guest: Handshaken,
        id: PeerId,
        max_message_bytes: usize,
    ) -> Self {
        let inbox = Inbox::new(id, HOST, guest.key, max_message_bytes);
        Self::new(guest, inbox, Traffic::new(now, Some(id)))
    }

    pub fn with_host(now: Instant, host: Handshaken, own_id: PeerId) -> Self {
        let inbox = Inbox::new(HOST, own_id, host.key, MAX_MESSAGE_BYTES);
        Self::new(host, inbox, Traffic::new(now, None))
    }

    fn new(peer: Handshaken, inbox: Inbox, traffic: Traffic) -> Self {
        Self {
            address: peer.address,
            cipher: peer.cipher,
            inbox,
            phase: Phase::Live { traffic: Box::new(traffic), leaving: None },
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn is_open(&self) -> bool {
        self.open_traffic().is_some()
    }

    /// Whether there is nothing left to send or to poll.
    pub fn is_spent(&self) -> bool {
        matches!(self.phase, Phase::Ended) && self.inbox.is_spent()
    }

    pub fn backlog_bytes(&self) -> usize {
        self.open_traffic().map_or(0, |traffic| traffic.outbox.backlog_bytes())
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.open_traffic()?.round_trip()
    }

    fn open_traffic(&self) -> Option<&Traffic> {
        match &self.phase {
            Phase::Live { traffic, leaving: None } => Some(traffic),
            _ => None,
        }
    }

    pub fn send(&mut self, now: Instant, message: &[u8]) {
        if let Phase::Live { traffic, leaving: None } = &mut self.phase
            && let Err(cause) = traffic.outbox.push(message)
        {
            self.abort(now, cause);
        }
    }

    pub fn send_unreliable(&mut self, message: &[u8]) {
        if let Phase::Live { traffic, leaving: None } = &mut self.phase {
            traffic.outbox.push_unreliable(message);
        }
    }

    /// Gives no more events, and says goodbye once all is delivered or `deadline` has come.
    pub fn leave(&mut self, deadline: Instant, reason: &str) {
        self.inbox.abandon();
        if let Phase::Live { leaving, .. } = &mut self.phase {
            let leaving =
                leaving.get_or_insert_with(|| Leaving { reason: reason.to_owned(), deadline });
            leaving.deadline = leaving.deadline.min(deadline);
        }
    }

    pub fn handle_sealed(&mut self, now: Instant, number: u64, ciphertext: &[u8]) {
        // Anyone can send what does not decrypt, so it says nothing about the peer.
        let Some(plaintext) = self.cipher.open(number, ciphertext) else {
            return;
        };
        match (Frame::decode(&plaintext), &mut self.phase) {
            (Some(Frame::Goodbye(reason)), Phase::Live { .. }) => {
                self.inbox.close(Cause::Closed(reason.to_owned()));
                self.phase = Phase::goodbye(now, "", 1);
            }
            (Some(Frame::Goodbye(_)), _) => self.phase = Phase::Ended,
            (Some(frame), Phase::Live { traffic, .. }) => {
                let handled =
                    traffic.handle_frame(now, number, frame, plaintext.len(), &mut self.inbox);
                if let Err(cause) = handled {
                    self.abort(now, cause);
                }
            }
            (None, Phase::Live { .. }) => {
                self.abort(now, Cause::violation("a frame could not be read"))
            }
            (_, Phase::SayingGoodbye { .. } | Phase::Ended) => {}
        }
    }

    /// Ends it with no goodbye, since the peer is known not to be listening.
    pub fn end(&mut self, reason: &str) {
        self.inbox.close(Cause::Closed(reason.to_owned()));
        self.phase = Phase::Ended;
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        let Phase::Live { traffic, leaving } = &self.phase else {
            return;
        };
        if let Some(Leaving { reason, deadline }) = leaving
            && (traffic.is_all_delivered() || now >= *deadline)
        {
            self.phase = Phase::goodbye(now, reason, GOODBYE_REPEATS);
        } else if now >= traffic.expires_at() {
            self.inbox.close(Cause::TimedOut);
            self.phase = Phase::Ended;
        }
    }

    /// Ends the session without waiting for anything to be delivered, and tells both sides why.
    fn abort(&mut self, now: Instant, cause: Cause) {
        self.phase = Phase::goodbye(now, &cause.to_string(), GOODBYE_REPEATS);
        self.inbox.close(cause);
    }

    pub fn poll_transmit(&mut self, now: Instant) -> Option<Transmit> {
        let frame = match &mut self.phase {
            Phase::Live { traffic, .. } => match traffic.poll_frame(now, &self.inbox) {
                Ok(frame) => frame?,
                Err(cause) => {
                    self.abort(now, cause);
                    return self.poll_transmit(now);
                }
            },
            Phase::SayingGoodbye { reason, repeat_at, repeats_left } if now >= *repeat_at => {
                let goodbye = Frame::Goodbye(reason).encode();
                *repeat_at = now + GOODBYE_INTERVAL;
                *repeats_left -= 1;
                if *repeats_left == 0 {
                    self.phase = Phase::Ended;
                }
                goodbye
            }
            Phase::SayingGoodbye { .. } | Phase::Ended => return None,
        };
        Some(Transmit { to: self.address, bytes: self.cipher.seal(&frame) })
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        match &self.phase {
            Phase::Live { traffic, leaving: None } => Some(traffic.poll_timeout()),
            Phase::Live { traffic, leaving: Some(leaving) } => {
                Some(traffic.poll_timeout().min(leaving.deadline))
            }
            Phase::SayingGoodbye { repeat_at, .. } => Some(*repeat_at),
            Phase::Ended => None,
        }
    }

    pub fn has_event(&self) -> bool {
        self.inbox.has_event()
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        self.inbox.poll_event()
    }
}

impl Phase {
    fn goodbye(now: Instant, reason: &str, repeats: u32) -> Self {
        Self::SayingGoodbye {
            reason: reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].to_owned(),
            repeat_at: now,
            repeats_left: repeats,
        }
    }
}

/// Refuses a reliable message that is longer than its receiver allows.
fn check_length(length_bytes: usize, max_bytes: usize) -> Result<(), Cause> {
    if length_bytes > max_bytes {
        return Err(Cause::violation(format!(
            "a message of {length_bytes} bytes is over the limit of {max_bytes}"
        )));
    }
    Ok(())
}
