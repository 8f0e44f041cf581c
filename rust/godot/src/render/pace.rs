//! How many meshes are submitted even when a step's budget is spent.

use std::time::Instant;

/// It is a rate, or the view would fall behind a player whose frames are slow.
const MESHES_PER_SECOND: f64 = 360.0;
/// It may fall this far behind, so that a step that is long already is not made longer.
const SLACK: f64 = 18.0;
const MOST_PER_STEP: f64 = 24.0;

pub struct Pace {
    owed: f64,
    counted_at: Instant,
}

impl Pace {
    pub fn new() -> Self {
        Self { owed: 0.0, counted_at: Instant::now() }
    }

    /// How many this step must submit, if there are so many.
    pub fn begin_step(&mut self) -> usize {
        let passed = std::mem::replace(&mut self.counted_at, Instant::now()).elapsed();
        self.owed =
            (self.owed + passed.as_secs_f64() * MESHES_PER_SECOND).min(SLACK + MOST_PER_STEP);
        (self.owed - SLACK) as usize
    }

    /// Notes that `delivery` is submitted. With none to submit, nothing is owed.
    pub fn count<T>(&mut self, delivery: Option<T>) -> Option<T> {
        self.owed = if delivery.is_some() { (self.owed - 1.0).max(0.0) } else { 0.0 };
        delivery
    }
}
