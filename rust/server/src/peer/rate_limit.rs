//! Holding a guest to a rate.

use std::time::Duration;

/// A guest may be this far ahead of its rate, so that a burst is not held up.
const BURST_SECONDS: f64 = 4.0;

/// How far ahead of a rate a guest is. Any one thing is affordable, and a dear one is paid for by
/// waiting afterwards.
#[derive(Default)]
pub(crate) struct RateLimit {
    ahead_seconds: f64,
}

impl RateLimit {
    /// Spends `cost` if the guest is not too far ahead, and returns whether it was not. A rate of 0 is no limit.
    pub fn spend(&mut self, cost: f64, per_second: f64) -> bool {
        let has_any = self.ahead_seconds < BURST_SECONDS;
        if has_any {
            self.owe(cost, per_second);
        }
        has_any || per_second == 0.0
    }

    /// Adds a cost that was not known when the request was let through.
    pub fn owe(&mut self, cost: f64, per_second: f64) {
        if per_second > 0.0 {
            self.ahead_seconds += cost / per_second;
        }
    }

    pub fn refill(&mut self, elapsed: Duration) {
        self.ahead_seconds = (self.ahead_seconds - elapsed.as_secs_f64()).max(0.0);
    }
}
