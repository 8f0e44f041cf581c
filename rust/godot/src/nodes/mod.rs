//! What a developer puts in a scene.

mod body;
mod heartbeat;
mod network;
mod objects;
mod scenes;
mod simulation;
mod viewer;
mod world;
mod world_link;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use objects::Handles;

/// The time that worlds run on. Unlike a game's own, it neither pauses nor scales.
pub fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
