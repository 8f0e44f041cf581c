//! The system's requests to stop, such as SIGTERM and Ctrl+C, as a flag to poll.
//!
//! The usual crates for this cannot remove their handlers, which a library must do before it is
//! unloaded, and `ctrlc` lets Windows end the process at once when its console closes.
//!
//! Read [`StopSignals`].

#![expect(unsafe_code, reason = "handlers are installed through the system's C interface")]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

/// `timeout`, systemd and a closing terminal each send two signals at once, which count as one.
const REPEAT_MILLISECONDS: u64 = 1000;

/// When the first request came, in milliseconds since 1970, or 0.
static REQUESTED_AT: AtomicU64 = AtomicU64::new(0);

/// While it exists, SIGTERM, SIGINT, SIGHUP and Windows' console events only set a flag. Another
/// one, a second or more later, ends the process as usual, in case it hangs.
///
/// A signal that has a handler already is left as it is, and so is SIGHUP under `nohup`.
pub struct StopSignals {
    _handlers: system::Handlers,
}

impl StopSignals {
    /// Begins to catch them.
    pub fn catch() -> io::Result<Self> {
        Ok(Self { _handlers: system::Handlers::install()? })
    }

    /// Whether one has come.
    pub fn is_requested(&self) -> bool {
        REQUESTED_AT.load(Ordering::Relaxed) != 0
    }
}

/// Sets the flag, and gives whether the process should end at once. It is safe in a signal
/// handler: it reads the clock and one atomic.
fn note_request() -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(1, |it| it.as_millis() as u64);
    let first = REQUESTED_AT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
    first.is_err_and(|first| now.abs_diff(first) >= REPEAT_MILLISECONDS)
}
