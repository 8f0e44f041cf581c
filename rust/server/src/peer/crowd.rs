//! Which players' moves each guest is sent.

use std::collections::BTreeMap;
use std::time::Duration;

use loam_map::Position;
use loam_protocol::{GridId, Move, PeerId, Player};
use rustc_hash::FxHashMap;

/// Moves are gathered for this long, so that they share datagrams.
const ROUND: Duration = Duration::from_millis(30);
/// Players within this many cells are all sent, up to [`MAX_MOVES_PER_ROUND`].
const NEAR_CELLS: f64 = 64.0;
const MAX_MOVES_PER_ROUND: usize = 4 * Move::PER_DATAGRAM;

/// Each player's newest move. A guest gets one datagram of them a round, or a few in a throng, so
/// its traffic does not grow with the number of players: the further off, the more seldom.
#[derive(Default)]
pub(crate) struct PlayerMoves {
    /// Each move is with the round that it arrived in.
    newest: BTreeMap<PeerId, (u64, Move)>,

    round: u64,
    round_began_at: Duration,
}

/// The last round in which one guest was sent each player.
#[derive(Default)]
pub(crate) struct SentMoves(FxHashMap<PeerId, u64>);

impl PlayerMoves {
    pub fn record(&mut self, moved: Move) {
        self.newest.insert(moved.peer, (self.round + 1, moved));
    }

    pub fn remove(&mut self, peer: PeerId) {
        self.newest.remove(&peer);
    }

    /// Whether it is time for the next round. If so, that begins.
    pub fn begin_round(&mut self, now: Duration) -> bool {
        let is_due = now >= self.round_began_at + ROUND;
        if is_due {
            (self.round, self.round_began_at) = (self.round + 1, now);
        }
        is_due
    }

    /// This round's moves for `guest`, whose player is at `eye` if it has one, in the grids that it `watches`.
    pub fn news(
        &self,
        guest: &Player,
        eye: Option<Position>,
        watches: impl Fn(GridId) -> bool,
        seen: &mut SentMoves,
    ) -> Vec<Move> {
        let mut near = 0;
        let mut news: Vec<(f64, &Move)> = Vec::new();
        for (&other, (arrived, moved)) in &self.newest {
            let last_sent = seen.0.get(&other).copied().unwrap_or(0);
            if other != guest.peer && last_sent < *arrived && watches(moved.grid) {
                let eye = eye.filter(|_| guest.grid == Some(moved.grid));
                let gap = eye.map(|eye| eye.point().distance_squared(moved.pose.position.point()));
                let farness = gap.map_or(2.0, |squared| squared / (NEAR_CELLS * NEAR_CELLS));
                near += usize::from(farness <= 1.0);
                // Past 1,024 cells all are alike, so that nobody waits for ever.
                news.push(((self.round - last_sent) as f64 / farness.clamp(1.0, 256.0), moved));
            }
        }
        let count = near.clamp(Move::PER_DATAGRAM, MAX_MOVES_PER_ROUND);
        if news.len() > count {
            news.select_nth_unstable_by(count, |(a, _), (b, _)| b.total_cmp(a));
            news.truncate(count);
        }
        seen.0.extend(news.iter().map(|(_, moved)| (moved.peer, self.round)));
        news.into_iter().map(|(_, &moved)| moved).collect()
    }
}

impl SentMoves {
    pub fn forget(&mut self, peer: PeerId) {
        self.0.remove(&peer);
    }
}
