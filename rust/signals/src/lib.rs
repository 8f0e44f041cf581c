//! The system's requests to stop, such as SIGTERM and Ctrl+C, as a flag to poll.
//!
//! The usual crates for this cannot remove their handlers, which a library must do before it is
//! unloaded, and `ctrlc` lets Windows end the process at once when its console closes.
//!
//! Read [`StopSignals`].

#![expect(unsafe_code, reason = "handlers are installed through the system's C interface")]

mod flag;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;

/// While it exists, SIGTERM, SIGINT, SIGHUP and Windows' console events only set a flag. Another
/// one, a second or more later, ends the process as usual, in case it hangs.
///
/// A signal that has a handler already is left as it is, and so is SIGHUP under `nohup`.
pub struct StopSignals {
    _handlers: system::Handlers,
}

/// Has this thread's reads of the terminal fail while the process is in the background. They would
/// otherwise stop the whole process.
pub fn keep_running_in_background() {
    #[cfg(unix)]
    system::block_terminal_stop();
}

impl StopSignals {
    /// Begins to catch the requests to stop.
    pub fn catch() -> io::Result<Self> {
        Ok(Self { _handlers: system::Handlers::install()? })
    }

    /// Whether a request to stop has come.
    pub fn is_requested(&self) -> bool {
        flag::is_set()
    }
}
