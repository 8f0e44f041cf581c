//! One peer's events, until they are polled.
//!
//! Reliable messages wait as the bytes of their streams, so a flood of tiny ones takes no more
//! memory here than it took on the wire.

use std::collections::{BTreeMap, VecDeque};
use std::io::Read;

use super::framing::{LENGTH_BYTES, SLACK_BYTES, check_length, length_at, trim};
use crate::unreliable::{Fragment, UnreliableInbox};
use crate::{Cause, Event, MAIN_STREAM, PeerId, PublicKey, StreamId};

pub struct SessionInbox {
    peer: PeerId,
    max_message_bytes: usize,
    connected: Option<Event>,
    streams: BTreeMap<StreamId, IncomingStream>,
    /// The size of all the streams.
    stream_bytes: usize,
    unreliable: UnreliableInbox,
    state: InboxState,
}

#[derive(Default)]
struct IncomingStream {
    bytes: VecDeque<u8>,
    /// How much of the stream's front is whole messages.
    whole_bytes: usize,
}

enum InboxState {
    Open,
    /// The session has ended. The cause is given after all earlier events.
    Closed(Cause),
    /// No event will be given again.
    Spent,
}

impl SessionInbox {
    pub fn new(peer: PeerId, own_id: PeerId, key: PublicKey, max_message_bytes: usize) -> Self {
        Self {
            peer,
            max_message_bytes,
            connected: Some(Event::Connected { peer, own_id, key }),
            streams: BTreeMap::new(),
            stream_bytes: 0,
            unreliable: UnreliableInbox::default(),
            state: InboxState::Open,
        }
    }

    pub fn room_bytes(&self) -> usize {
        (self.max_message_bytes + SLACK_BYTES).saturating_sub(self.stream_bytes)
    }

    pub fn is_spent(&self) -> bool {
        matches!(self.state, InboxState::Spent)
    }

    pub fn push_segment(&mut self, id: StreamId, segment: &[u8]) -> Result<(), Cause> {
        if self.is_spent() {
            return Ok(());
        }
        let stream = self.streams.entry(id).or_default();
        stream.bytes.extend(segment);
        self.stream_bytes += segment.len();
        while let Some(length_bytes) = length_at(&stream.bytes, stream.whole_bytes) {
            check_length(length_bytes, id, self.max_message_bytes)?;
            let end = stream.whole_bytes + LENGTH_BYTES + length_bytes;
            if end > stream.bytes.len() {
                break;
            }
            stream.whole_bytes = end;
        }
        Ok(())
    }

    pub fn push_unreliable(&mut self, datagram_number: u64, fragment: Fragment) {
        if !self.is_spent() {
            self.unreliable.push(datagram_number, fragment, self.max_message_bytes);
        }
    }

    /// Makes `cause` the last event, unless there already is one.
    pub fn close(&mut self, cause: Cause) {
        if matches!(self.state, InboxState::Open) {
            self.state = InboxState::Closed(cause);
        }
    }

    /// Drops every event, now and in future.
    pub fn abandon(&mut self) {
        self.state = InboxState::Spent;
        (self.connected, self.streams, self.stream_bytes, self.unreliable) = Default::default();
    }

    pub fn has_event(&self) -> bool {
        self.connected.is_some()
            || self.streams.values().any(|stream| stream.whole_bytes > 0)
            || self.unreliable.has_message()
            || matches!(self.state, InboxState::Closed(_))
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        let peer = self.peer;
        if let Some(connected) = self.connected.take() {
            Some(connected)
        } else if let Some((stream, bytes)) = self.pop_message() {
            Some(Event::Message { peer, stream, bytes })
        } else if let Some(bytes) = self.unreliable.pop() {
            Some(Event::Unreliable { peer, bytes })
        } else if let InboxState::Closed(cause) = &self.state {
            let cause = cause.clone();
            self.abandon();
            Some(Event::Disconnected { peer, cause })
        } else {
            None
        }
    }

    /// The main stream goes first, since what came with it on other streams may build on it.
    fn pop_message(&mut self) -> Option<(StreamId, Vec<u8>)> {
        let (&id, stream) = self.streams.iter_mut().find(|(_, stream)| stream.whole_bytes > 0)?;
        let mut message = vec![0; length_at(&stream.bytes, 0)?];
        stream.whole_bytes -= LENGTH_BYTES + message.len();
        self.stream_bytes -= LENGTH_BYTES + message.len();
        stream.bytes.drain(..LENGTH_BYTES);
        stream.bytes.read_exact(&mut message).ok()?;
        trim(&mut stream.bytes);
        // The main stream is soon used again.
        if stream.bytes.is_empty() && id != MAIN_STREAM {
            self.streams.remove(&id);
        }
        Some((id, message))
    }
}
