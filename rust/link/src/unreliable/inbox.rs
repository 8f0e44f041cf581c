//! Joining fragments, and keeping the messages until they are polled.

use std::collections::{BTreeMap, VecDeque};

use super::{Fragment, MAX_WAITING_BYTES, MAX_WAITING_MESSAGES, Split};
use crate::Lane;

/// Past either of these, the unfinished message that was heard of longest ago is given up.
const MAX_UNFINISHED_MESSAGES: usize = 64;
const MAX_UNJOINED_FRAGMENTS: usize = 2048;

#[derive(Default)]
pub struct UnreliableInbox {
    /// The one that was last heard of is at the back.
    unfinished: VecDeque<Unfinished>,
    /// For each ordered lane, the datagram that finished its newest message.
    newest: BTreeMap<u8, u64>,
    waiting: VecDeque<Vec<u8>>,
    waiting_bytes: usize,
}

struct Unfinished {
    /// The message's number, and how many fragments it has.
    name: (u32, u16),
    fragments: BTreeMap<u16, Vec<u8>>,
}

impl UnreliableInbox {
    /// Takes the fragment of a datagram. A message that comes to over `max_bytes` is lost.
    pub fn push(&mut self, datagram_number: u64, fragment: Fragment, max_bytes: usize) {
        let message = match fragment.split {
            Some(split) => self.join(split, fragment.bytes),
            None => Some(fragment.bytes.to_vec()),
        };
        if let Some(message) = message
            && message.len() <= max_bytes
            && self.is_in_order(fragment.lane, datagram_number)
        {
            self.waiting_bytes += message.len();
            self.waiting.push_back(message);
            while self.waiting.len() > MAX_WAITING_MESSAGES
                || self.waiting_bytes > MAX_WAITING_BYTES
            {
                self.pop();
            }
        }
    }

    pub fn has_message(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        let message = self.waiting.pop_front()?;
        self.waiting_bytes -= message.len();
        Some(message)
    }

    /// Gives the message, if this was the last fragment that it lacked.
    fn join(&mut self, split: Split, bytes: &[u8]) -> Option<Vec<u8>> {
        let name = (split.message, split.count);
        let known = self.unfinished.iter().rposition(|it| it.name == name);
        let known = known.and_then(|index| self.unfinished.remove(index));
        let mut fragments = known.map(|it| it.fragments).unwrap_or_default();
        fragments.insert(split.index, bytes.to_vec());
        if fragments.len() == usize::from(split.count) {
            return Some(Vec::from_iter(fragments.into_values()).concat());
        }
        self.unfinished.push_back(Unfinished { name, fragments });
        while self.unfinished.len() > MAX_UNFINISHED_MESSAGES
            || self.unjoined_fragments() > MAX_UNJOINED_FRAGMENTS
        {
            self.unfinished.pop_front();
        }
        None
    }

    fn unjoined_fragments(&self) -> usize {
        self.unfinished.iter().map(|it| it.fragments.len()).sum()
    }

    /// A lane sends one message after another, so any of a message's datagrams tells its place.
    fn is_in_order(&mut self, lane: Lane, datagram_number: u64) -> bool {
        if !lane.is_ordered {
            return true;
        }
        let newest = self.newest.entry(lane.number).or_default();
        *newest = datagram_number.max(*newest);
        *newest == datagram_number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_never_finish_take_bounded_room() {
        for count in [2, 900] {
            let mut inbox = UnreliableInbox::default();
            for number in 0..10_000 {
                let (message, index) = (number / (count - 1), number % (count - 1));
                let split = Some(Split { message: message.into(), index, count });
                let fragment = Fragment { lane: Lane::default(), split, bytes: &[0; 1000] };
                inbox.push(number.into(), fragment, usize::MAX);
            }
            assert!(inbox.unfinished.len() <= 64 && inbox.unjoined_fragments() <= 2048);
            assert!(!inbox.has_message());
        }
    }
}
