//! When a grid's ticks are due.

use std::time::Duration;

/// Ticks that have been overdue for longer than this are given up.
const MAX_LAG: Duration = Duration::from_millis(250);
/// After a script has held up the main thread, frames get this many times as long before the next tick.
const REST_PER_STALL: u32 = 4;
const MAX_REST: Duration = Duration::from_secs(4);

/// The moment that ticks are run at.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickTime {
    /// The time by the wall.
    pub real: Duration,
    /// The time that ticks keep to. It is the same throughout a frame.
    pub game: Duration,
    /// How long the frame may still wait for the workers, if ticks are overdue.
    pub patience: Duration,
    /// Whether the game waits for its frames however long they take, as when it records a movie. A tick
    /// is then overdue until it is over.
    pub is_lockstep: bool,
}

/// What ticks still need of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickWork {
    /// Whether there is more to do at once, if the frame has time.
    pub has_more: bool,
    /// Whether the next tick is due already, so that the rate drops unless the frame makes time.
    pub is_overdue: bool,
}

impl TickTime {
    /// A game that goes by the wall's clock, and never waits.
    pub fn at(now: Duration) -> Self {
        Self { real: now, game: now, ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct TickPacer {
    /// In game time. `None` until the first tick.
    next_tick_at: Option<Duration>,
    frame_at: Duration,
    /// In real time.
    rest_until: Duration,
    /// The length of a tick, while there are to be any.
    period: Option<Duration>,
    /// The frame in which the last tick began.
    begun_at: Duration,
    /// Whether the workers had the last tick, and the one before, for more than a frame.
    were_slow: [bool; 2],
}

impl TickPacer {
    /// Moves on to `time`. `stall` is how long scripts have held up the thread since the last call.
    pub fn follow(&mut self, time: TickTime, rate: Option<u32>, stall: Duration) {
        if !stall.is_zero() {
            self.rest_until = time.real + MAX_REST.min(stall * REST_PER_STALL);
        }
        let rate = rate.filter(|_| time.real >= self.rest_until);
        self.period = rate.map(|rate| Duration::from_secs(1) / rate);
        let earliest = match self.period {
            None => time.game,
            Some(_) if time.game == self.frame_at => Duration::ZERO,
            Some(_) => self.frame_at.saturating_sub(MAX_LAG),
        };
        self.next_tick_at = self.next_tick_at.map(|at| at.max(earliest));
        self.frame_at = time.game;
    }

    pub fn is_due(&self) -> bool {
        self.period.is_some() && self.next_tick_at.is_none_or(|at| at <= self.frame_at)
    }

    pub fn note_begun(&mut self) {
        let due_at = self.next_tick_at.unwrap_or(self.frame_at);
        self.next_tick_at = self.period.map(|period| due_at + period);
        (self.begun_at, self.were_slow) = (self.frame_at, [false, self.were_slow[0]]);
    }

    /// Notes that the workers still have the tick.
    pub fn note_waiting(&mut self) {
        self.were_slow[0] |= self.frame_at != self.begun_at;
    }

    /// Whether it is the frames that hold ticks back. Waiting for slow workers would only slow the frames too.
    pub fn is_worth_waiting(&self) -> bool {
        self.is_due() && self.were_slow == [false; 2]
    }
}
