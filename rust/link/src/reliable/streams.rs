//! Each stream's own order, so that a lost segment holds up no other stream.
//!
//! laminar has streams too, but sets memory aside for each that a peer names, and cannot bound what
//! waits in all of them together.

use std::collections::{BTreeMap, VecDeque};

use super::MAX_UNDELIVERED_SEGMENTS;
use super::header::Segment;
use crate::{Cause, StreamId};

const STREAM_COUNT: usize = 1 << StreamId::BITS;

/// For each stream, the place of its next segment.
pub struct NextPlaces([u16; STREAM_COUNT]);

impl Default for NextPlaces {
    fn default() -> Self {
        Self([0; STREAM_COUNT])
    }
}

impl NextPlaces {
    /// Gives the next place in `stream`, and moves on past it.
    pub fn take(&mut self, stream: StreamId) -> u16 {
        let place = self.of(stream);
        self.0[usize::from(stream)] = place.wrapping_add(1);
        place
    }

    fn of(&self, stream: StreamId) -> u16 {
        self.0[usize::from(stream)]
    }
}

/// Puts the segments that arrive in the order of their streams.
#[derive(Default)]
pub struct StreamSorter {
    next: NextPlaces,
    /// The segments that follow a gap in their stream.
    early: BTreeMap<(StreamId, u16), Vec<u8>>,
    due: VecDeque<(StreamId, Vec<u8>)>,
}

impl StreamSorter {
    pub fn push(&mut self, Segment { stream, place, bytes }: Segment) -> Result<(), Cause> {
        let is_repeat =
            u64::from(place.wrapping_sub(self.next.of(stream))) >= MAX_UNDELIVERED_SEGMENTS;
        if is_repeat {
            return Ok(());
        }
        self.early.insert((stream, place), bytes.to_vec());
        while let Some(bytes) = self.early.remove(&(stream, self.next.of(stream))) {
            self.next.take(stream);
            self.due.push_back((stream, bytes));
        }
        if self.early.len() as u64 > MAX_UNDELIVERED_SEGMENTS {
            return Err(Cause::violation("the streams have gaps that were never sent"));
        }
        Ok(())
    }

    pub fn pop(&mut self) -> Option<(StreamId, Vec<u8>)> {
        self.due.pop_front()
    }
}
