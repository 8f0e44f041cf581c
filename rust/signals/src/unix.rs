//! Signals on Linux and macOS.

use std::{io, mem, ptr};

use libc::{SA_RESTART, SIG_DFL, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

const SIGNALS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

pub struct Handlers;

impl Handlers {
    pub fn install() -> io::Result<Self> {
        let handlers = Self;
        SIGNALS.into_iter().try_for_each(|signal| replace(signal, SIG_DFL, own_handler()))?;
        Ok(handlers)
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        for signal in SIGNALS {
            // It fails only for a number that is no signal.
            let _ = replace(signal, own_handler(), SIG_DFL);
        }
    }
}

fn own_handler() -> sighandler_t {
    handle as extern "C" fn(c_int) as sighandler_t
}

extern "C" fn handle(signal: c_int) {
    if crate::note_request() {
        // SAFETY: POSIX allows both calls in a signal handler.
        unsafe {
            libc::signal(signal, SIG_DFL);
            libc::raise(signal);
        }
    }
}

/// Gives `signal` the handler `new`, if it has the handler `old`.
fn replace(signal: c_int, old: sighandler_t, new: sighandler_t) -> io::Result<()> {
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: all zeroes is a valid `sigaction`, it outlives the calls, and `new` is the default or
    // `handle`, which does only what a signal handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        check(libc::sigaction(signal, ptr::null(), &mut action))?;
        if action.sa_sigaction != old {
            return Ok(());
        }
        (action.sa_sigaction, action.sa_flags) = (new, SA_RESTART);
        check(libc::sigaction(signal, &action, ptr::null_mut()))
    }
}
