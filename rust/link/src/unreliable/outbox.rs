//! Unreliable messages that wait for their turn on the wire, and which to lose when too many do.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};
use std::time::{Duration, Instant};

use super::{Fragment, MAX_FRAGMENT_BYTES, MAX_WAITING_BYTES, MAX_WAITING_MESSAGES, Split};
use crate::{Lane, MAX_SIDE_MESSAGE_BYTES};

/// A message that is this much older than its lane's newest may be skipped, so that a lane that
/// gets more than the path carries stays fresh.
const STALE_AFTER: Duration = Duration::from_millis(50);

/// Its chance of being sent halves with each further span of this. A sharp limit would cut off the
/// same part of every frame's messages, and what those describe would never be heard of.
const HALF_LIFE: Duration = Duration::from_millis(25);

/// The lanes take turns, a fragment each.
pub struct UnreliableOutbox {
    /// The lanes that have something to send.
    lanes: BTreeMap<Lane, LaneQueue>,
    last_lane: Lane,
    next_number: u32,
    random: fastrand::Rng,
}

#[derive(Default)]
struct LaneQueue {
    messages: VecDeque<Waiting>,
    bytes: usize,
}

struct Waiting {
    number: u32,
    queued_at: Instant,
    bytes: Vec<u8>,
    sent_fragments: u16,
}

impl Default for UnreliableOutbox {
    fn default() -> Self {
        // Seeded, so that a run on virtual time can be replayed.
        let random = fastrand::Rng::with_seed(0);
        Self { lanes: BTreeMap::new(), last_lane: Lane::default(), next_number: 0, random }
    }
}

impl UnreliableOutbox {
    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn push(&mut self, now: Instant, lane: Lane, message: &[u8]) {
        if message.len() > MAX_SIDE_MESSAGE_BYTES {
            return;
        }
        let (number, bytes) = (self.next_number, message.to_vec());
        self.next_number = number.wrapping_add(1);
        let queue = self.lanes.entry(lane).or_default();
        queue.bytes += bytes.len();
        queue.messages.push_back(Waiting { number, queued_at: now, bytes, sent_fragments: 0 });
        self.limit(MAX_WAITING_MESSAGES, |queue| queue.messages.len());
        self.limit(MAX_WAITING_BYTES, |queue| queue.bytes);
    }

    /// Has `send` send the next fragment, if one waits and fits the room.
    pub fn pop<T>(&mut self, room_bytes: usize, send: impl FnOnce(Fragment) -> T) -> Option<T> {
        let later = self.lanes.range((Excluded(self.last_lane), Unbounded)).next();
        let lane = *later.or(self.lanes.first_key_value())?.0;
        let queue = self.lanes.get_mut(&lane)?;
        queue.skip_stale(&mut self.random);

        let message = queue.messages.front_mut()?;
        let count = message.bytes.len().div_ceil(MAX_FRAGMENT_BYTES) as u16;
        let index = message.sent_fragments;
        let split = (count > 1).then_some(Split { message: message.number, index, count });
        let bytes = message.bytes.chunks(MAX_FRAGMENT_BYTES).nth(index.into()).unwrap_or_default();
        let fragment = Fragment { lane, split, bytes };
        let sent = (fragment.encoded_bytes() <= room_bytes).then(|| send(fragment))?;
        self.last_lane = lane;
        message.sent_fragments += 1;
        if message.sent_fragments >= count {
            self.remove_oldest(lane);
        }
        Some(sent)
    }

    /// Loses the oldest messages of the largest lanes, until all come to at most `max_size`.
    fn limit(&mut self, max_size: usize, size_of: impl Fn(&LaneQueue) -> usize) {
        while self.lanes.values().map(&size_of).sum::<usize>() > max_size
            && let Some((&lane, _)) = self.lanes.iter().max_by_key(|(_, queue)| size_of(queue))
        {
            self.remove_oldest(lane);
        }
    }

    fn remove_oldest(&mut self, lane: Lane) {
        if let Some(queue) = self.lanes.get_mut(&lane) {
            queue.remove_oldest();
            if queue.messages.is_empty() {
                self.lanes.remove(&lane);
            }
        }
    }
}

impl LaneQueue {
    /// Never skips the newest message, or one that has been begun.
    fn skip_stale(&mut self, random: &mut fastrand::Rng) {
        while let Some((oldest, newest)) = self.messages.front().zip(self.messages.back()) {
            let overdue = (newest.queued_at - oldest.queued_at).saturating_sub(STALE_AFTER);
            let chance = || 0.5_f64.powf(overdue.div_duration_f64(HALF_LIFE));
            if oldest.sent_fragments > 0 || overdue.is_zero() || random.f64() < chance() {
                return;
            }
            self.remove_oldest();
        }
    }

    fn remove_oldest(&mut self) {
        self.bytes -= self.messages.pop_front().map_or(0, |message| message.bytes.len());
    }
}
