//! The flag that the handlers set.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

/// Signals this close together count as one: `timeout`, systemd and a closing terminal each send
/// two at once.
const REPEAT_MILLISECONDS: u64 = 1000;

/// When the first request came, in milliseconds since 1970, or 0.
static REQUESTED_AT: AtomicU64 = AtomicU64::new(0);

/// Sets the flag, and gives whether the process should end at once. It is safe in a signal
/// handler: it reads the clock and one atomic.
pub fn note_request() -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(1, |it| it.as_millis() as u64);
    let first = REQUESTED_AT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
    first.is_err_and(|first| now.abs_diff(first) >= REPEAT_MILLISECONDS)
}

/// Whether a request to stop has come.
pub fn is_set() -> bool {
    REQUESTED_AT.load(Ordering::Relaxed) != 0
}
