//! One peer's events, until they are polled.
//!
//! Reliable messages wait as the bytes of the stream, so a flood of tiny ones takes no more
//! memory here than it took on the wire.

use std::collections::VecDeque;
use std::io::Read;

use super::limits::{LENGTH_BYTES, MAX_WAITING_UNRELIABLE, check_length};
use crate::{Cause, Event, PeerId, PublicKey};

/// Room beyond the longest message, so that the stream flows on between one poll and the next.
const SLACK_BYTES: usize = 4 << 20;

pub struct SessionInbox {
    peer: PeerId,
    max_message_bytes: usize,
    connected: Option<Event>,
    stream: VecDeque<u8>,
    /// How much of the stream's front is whole messages.
    whole_bytes: usize,
    unreliable: VecDeque<Vec<u8>>,
    newest_unreliable: Option<u64>,
    state: InboxState,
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
            stream: VecDeque::new(),
            whole_bytes: 0,
            unreliable: VecDeque::new(),
            newest_unreliable: None,
            state: InboxState::Open,
        }
    }

    pub fn room_bytes(&self) -> usize {
        (self.max_message_bytes + SLACK_BYTES).saturating_sub(self.stream.len())
    }

    pub fn is_spent(&self) -> bool {
        matches!(self.state, InboxState::Spent)
    }

    pub fn push_segment(&mut self, segment: &[u8]) -> Result<(), Cause> {
        if self.is_spent() {
            return Ok(());
        }
        self.stream.extend(segment);
        while let Some(length_bytes) = self.length_at(self.whole_bytes) {
            check_length(length_bytes, self.max_message_bytes)?;
            let end = self.whole_bytes + LENGTH_BYTES + length_bytes;
            if end > self.stream.len() {
                break;
            }
            self.whole_bytes = end;
        }
        Ok(())
    }

    pub fn push_unreliable(&mut self, datagram_number: u64, message: &[u8]) {
        if self.is_spent() || Some(datagram_number) <= self.newest_unreliable {
            return;
        }
        self.newest_unreliable = Some(datagram_number);
        if self.unreliable.len() == MAX_WAITING_UNRELIABLE {
            self.unreliable.pop_front();
        }
        self.unreliable.push_back(message.to_vec());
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
        self.connected = None;
        self.stream = VecDeque::new();
        self.whole_bytes = 0;
        self.unreliable = VecDeque::new();
    }

    pub fn has_event(&self) -> bool {
        self.connected.is_some()
            || self.whole_bytes > 0
            || !self.unreliable.is_empty()
            || matches!(self.state, InboxState::Closed(_))
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        let peer = self.peer;
        if let Some(connected) = self.connected.take() {
            Some(connected)
        } else if let Some(bytes) = self.pop_message() {
            Some(Event::Message { peer, bytes })
        } else if let Some(bytes) = self.unreliable.pop_front() {
            Some(Event::Unreliable { peer, bytes })
        } else if let InboxState::Closed(cause) = &self.state {
            let cause = cause.clone();
            self.abandon();
            Some(Event::Disconnected { peer, cause })
        } else {
            None
        }
    }

    fn pop_message(&mut self) -> Option<Vec<u8>> {
        if self.whole_bytes == 0 {
            return None;
        }
        let mut message = vec![0; self.length_at(0)?];
        self.whole_bytes -= LENGTH_BYTES + message.len();
        self.stream.drain(..LENGTH_BYTES);
        self.stream.read_exact(&mut message).ok()?;
        Some(message)
    }

    fn length_at(&self, offset: usize) -> Option<usize> {
        (self.stream.len() >= offset + LENGTH_BYTES).then(|| {
            u32::from_be_bytes(std::array::from_fn(|index| self.stream[offset + index])) as usize
        })
    }
}
