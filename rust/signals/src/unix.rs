//! Signals on Linux and macOS.

use std::{io, mem, ptr};

use libc::{SA_RESTART, SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

/// Each signal with the disposition that its handler replaces. A shell script starts its
/// background jobs with SIGINT ignored, and may still stop them with it.
const CAUGHT: [(c_int, sighandler_t); 4] =
    [(SIGHUP, SIG_DFL), (SIGINT, SIG_DFL), (SIGINT, SIG_IGN), (SIGTERM, SIG_DFL)];

/// Each signal that is caught, with the disposition to restore on drop.
pub struct Handlers(Vec<(c_int, sighandler_t)>);

impl Handlers {
    pub fn install() -> io::Result<Self> {
        let mut handlers = Self(Vec::new());
        for (signal, old) in CAUGHT {
            if replace(signal, old, own_handler())? {
                handlers.0.push((signal, old));
            }
        }
        Ok(handlers)
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        for &(signal, old) in &self.0 {
            // It fails only for a number that is no signal.
            let _ = replace(signal, own_handler(), old);
        }
    }
}

/// Blocks SIGTTIN in this thread.
pub fn block_terminal_stop() {
    // SAFETY: `sigemptyset` makes the set valid, and it outlives the calls.
    unsafe {
        let mut set: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGTTIN);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
    }
}

fn own_handler() -> sighandler_t {
    handle as extern "C" fn(c_int) as sighandler_t
}

extern "C" fn handle(signal: c_int) {
    if crate::flag::note_request() {
        // SAFETY: POSIX allows both calls in a signal handler.
        unsafe {
            libc::signal(signal, SIG_DFL);
            libc::raise(signal);
        }
    }
}

/// Gives `signal` the handler `new`, if it has the handler `old`. Returns whether it had.
fn replace(signal: c_int, old: sighandler_t, new: sighandler_t) -> io::Result<bool> {
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: all zeroes is a valid `sigaction`, it outlives the calls, and `new` is a constant or
    // `handle`, which does only what a signal handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        check(libc::sigaction(signal, ptr::null(), &mut action))?;
        if action.sa_sigaction != old {
            return Ok(false);
        }
        (action.sa_sigaction, action.sa_flags) = (new, SA_RESTART);
        check(libc::sigaction(signal, &action, ptr::null_mut())).map(|()| true)
    }
}
