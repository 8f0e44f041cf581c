//! A job that may take too long to keep its threads to itself, or to be waited for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::pool::run_lesser_job;

/// How long a job keeps its threads to itself before it gives way.
const HEAD_START: Duration = Duration::from_millis(100);

/// What a long job and its owner share. The job looks at it every few milliseconds.
pub struct LongJob {
    /// When it first gives way, if ever.
    yields_at: Option<Instant>,
    is_cancelled: AtomicBool,
}

impl LongJob {
    /// Starts the clock of a job that begins now.
    pub fn begin() -> Self {
        Self { yields_at: Some(Instant::now() + HEAD_START), ..Self::unyielding() }
    }

    /// A job that never gives way, since it holds what other jobs may wait for.
    pub fn unyielding() -> Self {
        Self { yields_at: None, is_cancelled: AtomicBool::new(false) }
    }

    /// Asks the job to end as soon as it can.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the job's result is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// On a worker, runs waiting jobs of lower priority than a tick's for about `time`.
    pub fn give_way(&self, time: Duration) {
        let now = Instant::now();
        if self.yields_at.is_some_and(|first| now > first) {
            while now.elapsed() < time && !self.is_cancelled() && run_lesser_job() {}
        }
    }
}
