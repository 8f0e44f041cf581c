//! The main thread's time for one step.

use std::time::{Duration, Instant};

/// Work that can wait goes on until this is spent. Each kind does a little whatever is left, so
/// that none is starved by those before it.
#[derive(Clone, Copy)]
pub struct Budget {
    start: Instant,
    length: Duration,
}

impl Budget {
    pub fn starting_now(msec: f32) -> Self {
        Self {
            start: Instant::now(),
            length: Duration::try_from_secs_f32(msec / 1000.0).unwrap_or_default(),
        }
    }

    pub fn times(self, factor: f32) -> Self {
        Self { length: self.length.mul_f32(factor), ..self }
    }

    /// Leaves time for work that is still to come, but never over half of the budget.
    pub fn less(self, reserved: Duration) -> Self {
        Self { length: self.length - reserved.min(self.length / 2), ..self }
    }

    pub fn length(self) -> Duration {
        self.length
    }

    pub fn left(self) -> Duration {
        self.length.saturating_sub(self.used())
    }

    pub fn is_spent(self) -> bool {
        self.used() >= self.length
    }

    /// Whether it is too late to begin work that comes in large pieces.
    pub fn is_half_spent(self) -> bool {
        self.used() >= self.length / 2
    }

    pub fn used(self) -> Duration {
        self.start.elapsed()
    }
}
