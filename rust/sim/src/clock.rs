//! Seconds as ticks.

use crate::Simulation;

/// Turns seconds from now into ticks.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub tick: u64,
    /// Ticks a second.
    pub rate: u32,
}

/// The remainder of what comes in the very next tick, at any rate.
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

    /// The same length of time as `old` has for `ticks` and a `remainder`.
    pub fn convert_length(self, old: Self, ticks: u64, remainder: f32) -> (u64, f32) {
        self.ticks_in(ticks as f64 / f64::from(old.rate) + f64::from(remainder))
    }

    /// The same moment as `old` has for `tick` and a `remainder`. One that has passed stays.
    pub fn convert_moment(self, old: Self, tick: u64, remainder: f32) -> (u64, f32) {
        if tick <= old.tick {
            return (tick, remainder);
        }
        let (ticks, remainder) = self.convert_length(old, tick - old.tick, remainder);
        (self.tick + ticks, remainder)
    }
}

impl Simulation {
    /// Between ticks. All that is waiting stays as many seconds away as it was.
    pub(crate) fn set_tick_rate(&mut self, rate: u32) {
        let old = self.stage.clock();
        if rate != old.rate {
            (self.stage.tick_rate, self.state.tick_rate) = (rate, Some(rate));
            let new = self.stage.clock();
            self.state.schedule.convert(old, new);
            self.convert_mail(old, new);
        }
    }
}
