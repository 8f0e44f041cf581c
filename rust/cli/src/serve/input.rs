//! Lines from standard input, read on a thread so that the game never waits for one.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

/// A longer line is given cut short, and the rest is skipped.
pub const MAX_LINE_BYTES: usize = 4096;
/// Reading fails in the background, and works again once the process is brought to the front.
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Gives the lines, up to the end of the input.
pub fn read_lines() -> io::Result<Receiver<Vec<u8>>> {
    let (sender, lines) = sync_channel(0);
    // It is never joined, since a read cannot be called off.
    thread::Builder::new().name("loam-console".into()).spawn(move || send_lines(&sender))?;
    Ok(lines)
}

fn send_lines(sender: &SyncSender<Vec<u8>>) {
    loam_signals::keep_running_in_background();
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    let mut is_skipping = false;
    loop {
        let room = MAX_LINE_BYTES + 1 - line.len();
        match input.by_ref().take(room as u64).read_until(b'\n', &mut line) {
            Ok(_) if line.is_empty() => return,
            Ok(_) => {
                let (is_cut, whole) = (!line.ends_with(b"\n"), std::mem::take(&mut line));
                if std::mem::replace(&mut is_skipping, is_cut) {
                    // An input with no line breaks may never end.
                    thread::sleep(RETRY_INTERVAL / 50);
                } else if sender.send(whole).is_err() {
                    return;
                }
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => thread::sleep(RETRY_INTERVAL),
        }
    }
}
