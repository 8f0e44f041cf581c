//! Messages that wait for their turn on the wire.

use std::collections::VecDeque;
use std::io::Read;

use super::limits::{LENGTH_BYTES, MAX_WAITING_UNRELIABLE, check_length};
use crate::reliable::MAX_SEGMENT_BYTES;
use crate::{Cause, MAX_BACKLOG_BYTES, MAX_MESSAGE_BYTES, MAX_UNRELIABLE_BYTES};

/// What an empty stream keeps of the memory that a burst made it take.
const KEPT_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct SessionOutbox {
    stream: VecDeque<u8>,
    unreliable: VecDeque<Vec<u8>>,
}

impl SessionOutbox {
    pub fn backlog_bytes(&self) -> usize {
        self.stream.len()
    }

    pub fn has_unreliable(&self) -> bool {
        !self.unreliable.is_empty()
    }

    pub fn push(&mut self, message: &[u8]) -> Result<(), Cause> {
        check_length(message.len(), MAX_MESSAGE_BYTES)?;
        if self.stream.len() + LENGTH_BYTES + message.len() > MAX_BACKLOG_BYTES {
            return Err(Cause::Closed(format!(
                "The connection is too slow: it fell more than {} MiB behind.",
                MAX_BACKLOG_BYTES >> 20
            )));
        }
        self.stream.extend((message.len() as u32).to_be_bytes());
        self.stream.extend(message);
        Ok(())
    }

    pub fn push_unreliable(&mut self, message: &[u8]) {
        if message.len() > MAX_UNRELIABLE_BYTES {
            return;
        }
        if self.unreliable.len() == MAX_WAITING_UNRELIABLE {
            self.unreliable.pop_front();
        }
        self.unreliable.push_back(message.to_vec());
    }

    /// Cuts a segment off the stream, with no regard to where messages begin and end.
    pub fn pop_segment(&mut self) -> Vec<u8> {
        let mut segment = vec![0; self.stream.len().min(MAX_SEGMENT_BYTES)];
        self.stream.read_exact(&mut segment).expect("the stream holds at least this much");
        if self.stream.is_empty() {
            self.stream.shrink_to(KEPT_BYTES);
        }
        segment
    }

    pub fn pop_unreliable(&mut self) -> Option<Vec<u8>> {
        self.unreliable.pop_front()
    }
}
