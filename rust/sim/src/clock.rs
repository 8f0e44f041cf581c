//! Seconds as ticks.

/// Turns seconds from now into ticks.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub tick: u64,
    /// Ticks a second.
    pub rate: u32,
}

/// The remainder for a message that comes in the very next tick, at any rate.
pub(crate) const AT_ONCE: f32 = -1.0;

impl Clock {
    /// How many whole ticks `seconds` are, and the seconds that this leaves over. It is never 0
    /// ticks, so that nothing is due in its own.
    pub fn ticks_in(self, seconds: f64) -> (u64, f32) {
        let rate = f64::from(self.rate);
        let ticks = ((seconds * rate).round() as u64).clamp(1, 1 << 52);
        (ticks, ((seconds - ticks as f64 / rate) as f32).clamp(AT_ONCE, 1.0))
    }

    /// The tick that is `seconds` from now, and the seconds that this leaves over.
    pub fn after(self, seconds: f64) -> (u64, f32) {
        let (ticks, remainder) = self.ticks_in(seconds);
        (self.tick + ticks, remainder)
    }

    /// How many seconds `ticks` and a `remainder` come to.
    pub fn seconds_in(self, ticks: u64, remainder: f32) -> f64 {
        ticks as f64 / f64::from(self.rate) + f64::from(remainder)
    }

    /// Counts in this clock the moment that `old` has as `tick` and a `remainder`. A past one stays.
    pub fn convert_moment(self, old: Self, tick: u64, remainder: f32) -> (u64, f32) {
        if tick <= old.tick {
            return (tick, remainder);
        }
        self.after(old.seconds_in(tick - old.tick, remainder))
    }
}
