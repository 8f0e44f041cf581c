//! Godot's log, as the place where `tracing` events go.
//!
//! An event prints as `target: message`, escaped, since a player, a peer or a Luau script may have
//! had a hand in its text.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use godot::global::{PrintLevel, PrintRecord, PrintSource, print_custom};
use godot::prelude::*;
use loam_logging::Line;
use loam_runtime::one_line;
use tracing::Level;

/// The most lines that wait for the next frame. Further ones are only counted.
const MAX_WAITING_LINES: usize = 4096;

static WAITING: Mutex<WaitingLines> = Mutex::new(WaitingLines { lines: Vec::new(), left_out: 0 });

#[derive(Default)]
struct WaitingLines {
    lines: Vec<Line>,
    left_out: usize,
}

/// Logs `source: text` as an error.
pub fn error(source: &str, text: impl Display) {
    tracing::error!(source, "{text}");
}

/// Logs `source: text` as a warning.
pub fn warning(source: &str, text: impl Display) {
    tracing::warn!(source, "{text}");
}

/// Prints `source: text`. The `source` keeps the text from passing for a line of the engine's or
/// the game's.
pub fn print(source: &str, text: impl Display) {
    tracing::info!(source, "{text}");
}

/// Sends this library's events to Godot's log from now on.
pub fn install() {
    loam_logging::install(print_or_keep);
}

/// Prints the lines that were kept for the main thread. Call it once a frame.
pub fn print_waiting() {
    let WaitingLines { lines, left_out } = mem::take(&mut *waiting());
    lines.iter().for_each(print_now);
    if left_out > 0 {
        warning("Loam", format_args!("{left_out} more lines of this frame's log were left out"));
    }
}

/// A script's `Logger` hears each line at once, and may call into Loam. That is not safe on one of
/// Loam's own threads, nor in the middle of a step, which is where spans end. So those lines wait.
fn print_or_keep(line: Line) {
    let is_own_thread = thread::current().name().is_some_and(|name| name.starts_with("loam-"));
    if !is_own_thread && *line.metadata.level() <= Level::INFO {
        return print_now(&line);
    }
    let mut waiting = waiting();
    if waiting.lines.len() < MAX_WAITING_LINES {
        waiting.lines.push(line);
    } else {
        waiting.left_out += 1;
    }
}

fn print_now(Line { metadata, source, text }: &Line) {
    let message = one_line(format_args!("{source}: {text}"));
    let level = match *metadata.level() {
        Level::ERROR => PrintLevel::Error,
        Level::WARN => PrintLevel::Warn,
        _ => return godot_print!("{message}"),
    };
    let source = Some(PrintSource {
        function: metadata.module_path().unwrap_or_default(),
        file: metadata.file().unwrap_or_default(),
        line: metadata.line().unwrap_or_default(),
    });
    print_custom(PrintRecord {
        level,
        message: &message,
        rationale: None,
        source,
        editor_notify: false,
    });
}

fn waiting() -> MutexGuard<'static, WaitingLines> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}
