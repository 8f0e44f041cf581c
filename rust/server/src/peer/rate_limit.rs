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

/// A rate for what cannot wait. The further ahead a guest is, the likelier each thing is lost. A
/// sharp limit would cut off the same part of every frame's packets, and some nodes would freeze.
pub(crate) struct LossyLimit {
    limit: RateLimit,
    random: fastrand::Rng,
}

impl Default for LossyLimit {
    fn default() -> Self {
        Self { limit: RateLimit::default(), random: fastrand::Rng::with_seed(0) }
    }
}

impl LossyLimit {
    /// Spends `cost` unless the thing is lost, and returns whether it is not. A rate of 0 is no limit.
    pub fn spend(&mut self, cost: f64, per_second: f64) -> bool {
        let chance = 2.0 * (1.0 - self.limit.ahead_seconds / BURST_SECONDS);
        per_second == 0.0 || (self.random.f64() < chance && self.limit.spend(cost, per_second))
    }

    pub fn refill(&mut self, elapsed: Duration) {
        self.limit.refill(elapsed);
    }
}
