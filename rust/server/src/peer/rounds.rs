//! When guests are sent what can wait. The cost of a guest is mostly that of its datagrams, so in a
//! large game all that can wait leaves together, and less often the busier the host is.

use std::time::Duration;

/// Up to this many guests, only moves wait for a round.
const SMALL_GAME: usize = 32;
/// The length of a round in a small game, and what it grows to with so many guests.
const SMALL_ROUND: Duration = Duration::from_millis(30);
const LARGE_ROUNDS: [(usize, Duration); 2] =
    [(400, Duration::from_millis(45)), (usize::MAX, Duration::from_millis(90))];
/// A large game's round takes at least this many steps, so that a host whose steps come late spends
/// most of them on its guests' own requests.
const MIN_STEPS: u32 = 3;

#[derive(Default)]
pub(super) struct Rounds {
    began_at: Duration,
    steps: u32,
    is_holding: bool,
}

impl Rounds {
    /// Counts a step of the host's, and tells whether a round begins with it.
    pub fn step(&mut self, now: Duration, guests: usize) -> bool {
        let large = LARGE_ROUNDS.iter().find(|&&(most, _)| guests > SMALL_GAME && guests <= most);
        let (length, steps) = large.map_or((SMALL_ROUND, 0), |&(_, length)| (length, MIN_STEPS));
        self.steps = self.steps.saturating_add(1);
        let is_round = now >= self.began_at + length && self.steps >= steps;
        if is_round {
            (self.began_at, self.steps) = (now, 0);
        }
        self.is_holding = large.is_some() && !is_round;
        is_round
    }

    /// Whether terrain, objects and the edits of others have to wait for a later step.
    pub fn is_holding(&self) -> bool {
        self.is_holding
    }
}
