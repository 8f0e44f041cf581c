//! The limits on messages that a session's inbox and outbox share.

use crate::Cause;

/// Each reliable message is preceded in the stream by its length, as a `u32`.
pub const LENGTH_BYTES: usize = size_of::<u32>();

/// The most unreliable messages that wait in either direction.
pub const MAX_WAITING_UNRELIABLE: usize = 1024;

/// Refuses a reliable message that is longer than its receiver allows.
pub fn check_length(length_bytes: usize, max_bytes: usize) -> Result<(), Cause> {
    if length_bytes > max_bytes {
        return Err(Cause::violation(format!(
            "a message of {length_bytes} bytes is over the limit of {max_bytes}"
        )));
    }
    Ok(())
}
