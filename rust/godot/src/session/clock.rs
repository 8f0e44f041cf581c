//! The two times that a game runs on.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::prelude::*;
use loam_runtime::GameTime;

use crate::scene_index::scene_root;

/// The time of connections and saves. It neither pauses nor scales.
pub fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// The time of the simulation, which is the scene tree's. It moves on at the first call in each frame.
pub fn game_time() -> GameTime {
    thread_local! {
        static LAST: Cell<(Option<u64>, GameTime)> =
            Cell::new((None, GameTime { is_lockstep: has_fixed_fps(), ..GameTime::default() }));
    }
    let (frame, (last_frame, mut time)) =
        (Some(Engine::singleton().get_process_frames()), LAST.get());
    if frame != last_frame {
        let delta = scene_root().map(|it| it.get_process_delta_time());
        time.advance(Duration::try_from_secs_f64(delta.unwrap_or(0.0)).unwrap_or_default());
        LAST.set((frame, time));
    }
    time
}

fn has_fixed_fps() -> bool {
    // Godot keeps its own options out of `OS.get_cmdline_args`.
    let mut options = std::env::args_os().take_while(|it| it != "--" && it != "++");
    options.any(|it| it == "--fixed-fps") || !Engine::singleton().get_write_movie_path().is_empty()
}
