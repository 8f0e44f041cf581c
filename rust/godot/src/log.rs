//! Godot's log, for any text that a player, a peer or a Luau script may have had a hand in.

use std::fmt::Display;

use godot::prelude::*;
use loam_runtime::one_line;

pub fn error(source: &str, text: impl Display) {
    godot_error!("{source}: {}", one_line(text));
}

pub fn warning(source: &str, text: impl Display) {
    godot_warn!("{source}: {}", one_line(text));
}

/// The `source` keeps the text from passing for a line of the engine's or the game's.
pub fn print(source: &str, text: impl Display) {
    godot_print!("{source}: {}", one_line(text));
}
