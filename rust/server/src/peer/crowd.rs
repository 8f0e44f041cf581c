//! Which players' moves each guest is sent.
//!
//! A guest hears of the players near it often, and of all the others in turn. Nothing is remembered
//! of what it was sent: the turn of all makes up for any move that was skipped or lost.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use glam::{DVec3, IVec2, Vec3};
use loam_map::Position;
use loam_protocol::{GridId, Message, Move, PeerId, Player, Sighting};
use rustc_hash::FxHashMap;

use super::rounds::NEAR_CELLS;

/// In a game of up to this many players, every move goes to everyone, exactly.
const FEW_PLAYERS: usize = 16;
/// In a larger one, all have their turn within about this many full rounds, but no fewer and no more than
/// so many in one.
const FULL_ROUNDS_PER_TURN: usize = 56;
const TURNS_PER_ROUND: [usize; 2] = [4, 8];
/// Players within this many cells are in view.
const VIEW_CELLS: i32 = 128;
/// The nearest players are sent in every round: this many, within this distance. The wait doubles
/// each time that either does, and the others are sent only in full rounds.
const INNER_RING: (usize, f64) = (16, NEAR_CELLS);
/// This many of those are sent exactly, within this distance.
const EXACT_RING: (usize, f64) = (4, 16.0);

/// Each player's newest move.
#[derive(Default)]
pub(crate) struct PlayerMoves {
    newest: BTreeMap<PeerId, ReportedMove>,
    /// Those of `newest` as this round began.
    players: Vec<ReportedMove>,
    /// The indices and places of `players`, by the square of [`VIEW_CELLS`] that each is in.
    squares: FxHashMap<(GridId, IVec2), Vec<(u32, DVec3)>>,
    round: u64,
    /// One in this many of a guest's rounds is full.
    stride: u64,
}

#[derive(Clone)]
struct ReportedMove {
    /// The first round that can have it.
    round: u64,
    exact: Move,
    /// Its rough and its exact [`Sighting`], each encoded once for all who are sent it in a round.
    encoded: [OnceCell<Vec<u8>>; 2],
}

impl PlayerMoves {
    pub fn record(&mut self, moved: Move) {
        let reported =
            ReportedMove { round: self.round + 1, exact: moved, encoded: Default::default() };
        self.newest.insert(moved.peer, reported);
    }

    pub fn remove(&mut self, peer: PeerId) {
        self.newest.remove(&peer);
    }

    pub fn begin_round(&mut self, stride: u64) {
        (self.round, self.stride) = (self.round + 1, stride);
        self.players.clear();
        self.players.extend(self.newest.values().cloned());
        self.squares.retain(|_, players| players.drain(..).len() > 0);
        for (ReportedMove { exact: Move { grid, pose, .. }, .. }, index) in
            self.players.iter().zip(0..)
        {
            let square = self.squares.entry((*grid, square_of(pose.position))).or_default();
            square.push((index, pose.position.point()));
        }
    }

    /// How many full rounds `guest` has had, if this is one. Guests have theirs in turn, so that all rounds
    /// cost the host the same.
    pub fn full_round(&self, guest: PeerId) -> Option<u64> {
        let (own, stride) = (self.round + u64::from(guest), self.stride.max(1));
        own.is_multiple_of(stride).then_some(own / stride)
    }

    /// This round's encoded [`Sighting`]s for `guest`, whose player is at `eye` if it has one, in the grids that it
    /// `watches`.
    pub fn news(
        &self,
        guest: &Player,
        eye: Option<Position>,
        watches: impl Fn(GridId) -> bool,
    ) -> Vec<&[u8]> {
        let is_few = self.players.len() <= FEW_PLAYERS;
        let mut news: Vec<(&ReportedMove, bool)> = Vec::new();
        let full_round = self.full_round(guest.peer);
        if let Some((grid, eye)) = guest.grid.zip(eye).filter(|_| !is_few) {
            let reach = full_round.map_or(INNER_RING.1, |_| VIEW_CELLS.into());
            let others =
                self.within(reach, grid, eye).filter(|(_, it)| it.exact.peer != guest.peer);
            for (rank, (distance, player)) in others.enumerate() {
                let ring = (rank / INNER_RING.0).max((distance / INNER_RING.1) as usize);
                if self.is_due(player, ring, full_round) {
                    news.push((player, rank < EXACT_RING.0 && distance < EXACT_RING.1));
                }
            }
        }
        let in_turn = full_round.into_iter().flat_map(|number| self.in_turn(number));
        let is_new = |player: &&ReportedMove| is_few && player.round == self.round;
        for player in self.players.iter().take(FEW_PLAYERS).filter(is_new).chain(in_turn) {
            let Move { peer, grid, .. } = player.exact;
            let is_told = news.iter().any(|(told, _)| told.exact.peer == peer);
            if peer != guest.peer && !is_told && watches(grid) {
                news.push((player, is_few));
            }
        }
        news.into_iter().map(|(player, is_exact)| player.sighting(is_exact)).collect()
    }

    /// The players within `reach` of `eye` with their distances, the nearest first.
    fn within(
        &self,
        reach: f64,
        grid: GridId,
        eye: Position,
    ) -> impl Iterator<Item = (f64, &ReportedMove)> {
        let [low, high] =
            [-1.0, 1.0].map(|it| square_of(eye.shifted(Vec3::splat(it * reach as f32))));
        let around = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| IVec2::new(x, z)));
        let (point, mut near) = (eye.point(), Vec::new());
        for &(index, place) in around.filter_map(|at| self.squares.get(&(grid, at))).flatten() {
            let squared = place.distance_squared(point);
            if squared < reach * reach {
                near.push((squared as u64) << 32 | u64::from(index));
            }
        }
        near.sort_unstable();
        near.into_iter()
            .map(|both| (((both >> 32) as f64).sqrt(), &self.players[both as u32 as usize]))
    }

    /// Whether it is the turn of a player in that `ring`, and the player has moved since its last.
    fn is_due(&self, player: &ReportedMove, ring: usize, full_round: Option<u64>) -> bool {
        if ring == 0 {
            return player.round == self.round;
        }
        let period = (ring as u64 + 1).next_power_of_two().div_ceil(self.stride);
        full_round.is_some_and(|it| (it + u64::from(player.exact.peer)).is_multiple_of(period))
            && player.round + period * self.stride > self.round
    }

    /// The players whose turn it is. Among few, that only serves newcomers and mends losses.
    fn in_turn(&self, full_round: u64) -> impl Iterator<Item = &ReportedMove> {
        let (stride, count) = match self.players.len() {
            ..=FEW_PLAYERS => (FEW_PLAYERS, 1),
            players => {
                let [least, most] = TURNS_PER_ROUND;
                let count = (players / FULL_ROUNDS_PER_TURN).clamp(least, most);
                (players.div_ceil(count), count)
            }
        };
        self.players.iter().skip(full_round as usize % stride).step_by(stride).take(count)
    }
}

impl ReportedMove {
    fn sighting(&self, is_exact: bool) -> &[u8] {
        self.encoded[usize::from(is_exact)].get_or_init(|| match is_exact {
            true => Sighting::Exact(self.exact).encode(),
            false => Sighting::Rough(self.exact.into()).encode(),
        })
    }
}

fn square_of(position: Position) -> IVec2 {
    IVec2::new(position.cell.x, position.cell.z).div_euclid(IVec2::splat(VIEW_CELLS))
}
