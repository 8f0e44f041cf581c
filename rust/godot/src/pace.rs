//! How much of a kind of work is done even when a step's budget is spent.

use std::time::Instant;

/// The work may fall this far behind, so that a burst is spread over steps within their budgets.
const SLACK_SECONDS: f64 = 0.25;
/// The most that one step makes up.
const CATCH_UP_SECONDS: f64 = 0.1;

/// A least rate of work. It goes by the clock, or the world would fall behind a player whose frames are slow.
pub struct Pace {
    per_second: f64,
    owed_seconds: f64,
    counted_at: Instant,
}

impl Pace {
    pub fn new(per_second: f64) -> Self {
        Self { per_second, owed_seconds: 0.0, counted_at: Instant::now() }
    }

    /// How many pieces this step must do, if there are so many.
    pub fn begin_step(&mut self) -> usize {
        let passed = std::mem::replace(&mut self.counted_at, Instant::now()).elapsed();
        let owed = self.owed_seconds + passed.as_secs_f64();
        self.owed_seconds = owed.min(SLACK_SECONDS + CATCH_UP_SECONDS);
        ((self.owed_seconds - SLACK_SECONDS) * self.per_second) as usize
    }

    /// Notes that a piece is done.
    pub fn note_done(&mut self) {
        self.owed_seconds = (self.owed_seconds - 1.0 / self.per_second).max(0.0);
    }

    /// Notes that there is none to do, so that nothing is owed.
    pub fn note_idle(&mut self) {
        self.owed_seconds = 0.0;
    }
}
