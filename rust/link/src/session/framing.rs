//! How reliable messages lie in a stream, and how much of them an inbox has to hold.

use std::collections::VecDeque;

use crate::{Cause, MAIN_STREAM, MAX_SIDE_MESSAGE_BYTES, StreamId};

/// Each reliable message is preceded in its stream by its length, as a `u32`.
pub const LENGTH_BYTES: usize = size_of::<u32>();

/// An inbox's room beyond the main stream's longest message. It holds the side streams' unfinished
/// messages, and lets all streams flow on between one poll and the next.
pub const SLACK_BYTES: usize = 4 << 20;

/// The side streams' long messages that are under way come to no more than this. Otherwise their
/// beginnings could fill the inbox, and none would ever end.
pub const MAX_UNFINISHED_BYTES: usize = 3 << 20;

/// A message up to this long never waits for room: one on every stream still fits the slack.
pub const SHORT_MESSAGE_BYTES: usize = 2 << 10;

const _: () = assert!(MAX_UNFINISHED_BYTES + 256 * SHORT_MESSAGE_BYTES < SLACK_BYTES);

/// What a drained stream keeps of the memory that a burst made it take.
const KEPT_BYTES: usize = 4 << 10;

/// Refuses a message that is longer than `max_bytes`, or than its stream allows.
pub fn check_length(length_bytes: usize, stream: StreamId, max_bytes: usize) -> Result<(), Cause> {
    let max_bytes =
        if stream == MAIN_STREAM { max_bytes } else { max_bytes.min(MAX_SIDE_MESSAGE_BYTES) };
    if length_bytes > max_bytes {
        return Err(Cause::violation(format!(
            "a message of {length_bytes} bytes is over the limit of {max_bytes}"
        )));
    }
    Ok(())
}

/// The length of the message that begins at `offset`, once `stream` holds all four bytes of it.
pub fn length_at(stream: &VecDeque<u8>, offset: usize) -> Option<usize> {
    (stream.len() >= offset + LENGTH_BYTES)
        .then(|| u32::from_be_bytes(std::array::from_fn(|index| stream[offset + index])) as usize)
}

/// Gives back the memory of a stream that is mostly drained.
pub fn trim(stream: &mut VecDeque<u8>) {
    if stream.capacity() > 4 * stream.len() + KEPT_BYTES {
        stream.shrink_to(stream.len().max(KEPT_BYTES));
    }
}
