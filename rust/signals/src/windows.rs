//! Console events on Windows, which calls their handler on a thread of its own.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

/// Whether a handler is keeping the process alive, and will never return.
static IS_HOLDING: AtomicBool = AtomicBool::new(false);

pub struct Handlers;

impl Handlers {
    pub fn install() -> io::Result<Self> {
        // SAFETY: `handle` has the signature that Windows calls, and is removed on drop.
        match unsafe { SetConsoleCtrlHandler(Some(handle), true.into()) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(Self),
        }
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        // Removing a handler waits for one that is running.
        if !IS_HOLDING.load(Ordering::SeqCst) {
            // SAFETY: it only takes `handle` off the list.
            unsafe { SetConsoleCtrlHandler(Some(handle), false.into()) };
        }
    }
}

extern "system" fn handle(event: u32) -> BOOL {
    if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        return (!crate::flag::note_request()).into();
    }
    // The console is closing, or Windows is. The process is ended when this returns, or else after
    // about five seconds, so the main thread has those to save in.
    IS_HOLDING.store(true, Ordering::SeqCst);
    crate::flag::note_request();
    loop {
        std::thread::sleep(Duration::from_secs(60));
    }
}
