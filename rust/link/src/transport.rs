//! What a user of this crate sees, whichever network carries the bytes.

use std::time::Duration;

use crate::PublicKey;

/// Names a peer. Guests get 2, 3 and so on; an id is never reused, and fits a positive `i32`.
pub type PeerId = u32;

/// The host's id.
pub const HOST: PeerId = 1;

/// Names one of a connection's reliable streams. Each has an order of its own, and neither a loss
/// nor a backlog in one holds up another.
pub type StreamId = u8;

/// The stream that gets at least half of what all carry. The others are side streams.
pub const MAIN_STREAM: StreamId = 0;

/// A queue of unreliable messages. Lanes take turns, so that a busy one starves no other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane {
    /// Tells it from the other lanes of its kind.
    pub number: u8,
    /// Whether a message is lost if a newer one of this lane has arrived.
    pub is_ordered: bool,
}

/// The longest message of the main stream. A guest's must also fit
/// [`HostConfig::max_guest_message_bytes`](crate::HostConfig::max_guest_message_bytes).
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// The longest message of a side stream, and the longest unreliable one.
pub const MAX_SIDE_MESSAGE_BYTES: usize = 1 << 20;

/// The most that may wait to be sent to one peer.
pub const MAX_BACKLOG_BYTES: usize = 64 << 20;

/// The longest reason for a disconnection. A longer one is cut short.
pub const MAX_REASON_BYTES: usize = 512;

/// How long a connection survives with nothing getting there and back.
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// One end of the connections between a host and its guests.
///
/// A peer is known from its [`Event::Connected`] until it is disconnected. Calls that name any
/// other peer are ignored.
pub trait Transport {
    /// Sends a message that arrives once, whole and in the order of its stream.
    ///
    /// Leaving one out would corrupt the conversation. So a message that is too long, or that
    /// takes the backlog past [`MAX_BACKLOG_BYTES`], disconnects the peer, and both sides learn why.
    fn send_on(&mut self, peer: PeerId, stream: StreamId, message: &[u8]);

    /// [Sends](Self::send_on) a message on the main stream.
    fn send(&mut self, peer: PeerId, message: &[u8]) {
        self.send_on(peer, MAIN_STREAM, message);
    }

    /// Sends a message that may be lost, but never arrives twice or in part.
    ///
    /// One longer than [`MAX_SIDE_MESSAGE_BYTES`] is always lost. So is the oldest, when more than
    /// 1,024 or 4 MiB wait to be sent or to be polled. A lane that gets more than the path carries
    /// loses messages at random, and does not fall behind.
    fn send_unreliable(&mut self, peer: PeerId, lane: Lane, message: &[u8]);

    /// Bytes of the main stream that are not yet put on the wire, counting four more for
    /// each message's length.
    fn backlog_bytes(&self, peer: PeerId) -> usize;

    /// As [`backlog_bytes`](Self::backlog_bytes), for all the streams together.
    fn total_backlog_bytes(&self, peer: PeerId) -> usize;

    /// Ends the connection, or gives up making it. The peer gets the messages sent so far, if
    /// that takes under ten seconds, and then [`Cause::Closed`]. This side gets no more events
    /// about it.
    fn disconnect(&mut self, peer: PeerId, reason: &str);

    /// Takes the next event. Peers take turns, so that a busy one cannot starve the others.
    ///
    /// Polling late loses no reliable message: once 4 MiB more than its longest allowed message
    /// waits here, a peer is made to hold back the rest.
    fn poll(&mut self) -> Option<Event>;

    /// Puts what it can on the wire now. Call it once a frame, or messages wait for the next report.
    fn flush(&mut self) {}

    /// Totals since this end was made.
    fn statistics(&self) -> Statistics;
}

/// Something that a peer did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The first event about a peer.
    Connected {
        /// Who connected; on a guest, [`HOST`].
        peer: PeerId,
        /// The id of this end.
        own_id: PeerId,
        /// The key that the peer proved it holds.
        key: PublicKey,
    },
    /// A reliable message arrived.
    Message {
        /// Who sent it.
        peer: PeerId,
        /// The stream that it came on.
        stream: StreamId,
        /// What was sent.
        bytes: Vec<u8>,
    },
    /// An unreliable message arrived.
    Unreliable {
        /// Who sent it.
        peer: PeerId,
        /// What was sent.
        bytes: Vec<u8>,
    },
    /// The last event about a peer. It is a guest's only event if it fails to join.
    Disconnected {
        /// Who is gone.
        peer: PeerId,
        /// Why the connection ended.
        cause: Cause,
    },
}

/// Why a connection ended or was never made. It displays as a sentence for a player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// The host's name is unknown, or it did not answer within five seconds.
    #[error("Could not reach the host: {0}.")]
    Unreachable(String),
    /// The guest's password is not the host's.
    #[error("The password is wrong.")]
    WrongPassword,
    /// The host has all the guests it takes.
    #[error("The game is full.")]
    Full,
    /// The two sides speak different versions of the protocol.
    #[error(
        "The host uses network version {host} and this game uses {guest}; update the older one."
    )]
    WrongVersion {
        /// The host's version.
        host: u16,
        /// The guest's version.
        guest: u16,
    },
    /// Nothing got there and back for ten seconds.
    #[error("The connection timed out.")]
    TimedOut,
    /// The connection was ended on purpose, for this reason. It may be a peer's own words.
    #[error("{}", if .0.is_empty() { "The connection was closed." } else { .0 })]
    Closed(String),
    /// The protocol was broken in this way.
    #[error("The connection broke the rules: {0}.")]
    Violation(String),
}

impl Cause {
    pub(crate) fn violation(what: impl Into<String>) -> Self {
        Self::Violation(what.into())
    }
}

/// How much a [`Transport`] has carried, and how quickly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The size of all datagrams sent, without their UDP and IP headers.
    pub bytes_sent: u64,
    /// The size of all datagrams received, without their UDP and IP headers.
    pub bytes_received: u64,
    /// The mean round trip of the connected peers; zero until one is measured.
    pub round_trip: Duration,
}
