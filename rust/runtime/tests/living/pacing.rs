//! Ticks keep to game time, whatever the frames do.

use std::time::Duration;

use loam_runtime::{Frame, GameTime};
use loam_sim::Settings;

use crate::lab::{Lab, blueprint, rule};

/// A world whose every tick gives a worker something to do.
struct Running {
    lab: Lab,
    time: GameTime,
}

impl Running {
    fn new(tick_rate: u32) -> Self {
        let rules = vec![rule("brick", "return { update = function() end }")];
        let mut lab =
            Lab::open(blueprint(), None, 1, Settings { tick_rate, rules, ..Settings::default() });
        lab.set(loam_map::Cell::ZERO, "brick");
        lab.grid().is_paused = false;
        Self { lab, time: GameTime { is_lockstep: true, ..GameTime::default() } }
    }

    /// How many ticks end in `count` frames, each of which stands for that many `seconds`.
    fn frames(&mut self, count: u32, seconds: f64) -> u64 {
        let before = self.lab.grid().simulation().tick();
        for _ in 0..count {
            self.time.advance(Duration::from_secs_f64(seconds));
            self.lab.run(Frame::new(Duration::ZERO, Duration::ZERO).at(self.time));
        }
        self.lab.grid().simulation().tick() - before
    }
}

#[test]
fn the_rate_is_the_same_at_any_frame_rate() {
    for (rate, fps) in [(20, 2), (20, 10), (20, 20), (20, 144), (240, 60), (1, 30)] {
        let mut world = Running::new(rate);
        world.frames(1, 0.0);
        let ticks = world.frames(3 * fps, 1.0 / f64::from(fps));
        assert!(ticks.abs_diff(3 * u64::from(rate)) <= 1, "{ticks} at {rate} Hz and {fps} fps");
    }
}

#[test]
fn a_pause_is_not_made_up_for() {
    let mut world = Running::new(20);
    world.frames(1, 0.0);
    world.lab.grid().is_paused = true;
    assert_eq!(world.frames(50, 0.1), 0);
    world.lab.grid().is_paused = false;
    assert!((20..=21).contains(&world.frames(10, 0.1)));
}

#[test]
fn a_frame_that_has_run_out_of_time_leaves_only_a_few_ticks_to_make_up() {
    let mut world = Running::new(20);
    world.frames(1, 0.0);
    world.time.advance(Duration::from_secs(60));
    let mut frame = Frame::new(Duration::ZERO, Duration::ZERO)
        .at(GameTime { is_lockstep: false, ..world.time });
    let spent = std::cell::Cell::new(Duration::ZERO);
    let slowly = || spent.replace(spent.get() + Duration::from_millis(10));
    while frame.poll(&mut world.lab.game, slowly).is_some() {}
    assert!(world.lab.grid().simulation().tick() < 10);
    assert!((25..=27).contains(&world.frames(10, 0.1)));
}
