//! Not telling of the same failure too often.

use loam_script::{Failure, FailureSite};
use rustc_hash::FxHashMap;

use crate::clock::Clock;

/// A function that keeps failing at one line is told of once in this many seconds of ticks.
const REPORT_SECONDS: f64 = 60.0;

/// The tick in which a failure at each site was last told of.
#[derive(Default)]
pub(crate) struct FailureLog(FxHashMap<FailureSite, u64>);

impl FailureLog {
    /// Whether `failure` is to be told of.
    pub fn admit(&mut self, failure: &Failure, clock: Clock) -> bool {
        let is_recent = |&tick: &u64| clock.tick < tick + clock.ticks_in(REPORT_SECONDS).0;
        let is_news = !self.0.get(&failure.site).is_some_and(is_recent);
        if is_news {
            self.0.insert(failure.site.clone(), clock.tick);
        }
        is_news
    }
}
