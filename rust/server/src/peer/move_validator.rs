//! Where the host believes a guest's player to be.

use std::collections::VecDeque;
use std::time::Duration;

use glam::{DVec3, Vec3};
use loam_map::{Hit, Map, Position, Ray, RayTargets};
use loam_protocol::{Move, Pose};

/// A move into the ground waits this long for the edit that may have dug the way.
const PATIENCE: Duration = Duration::from_millis(600);
const MAX_WAITING_MOVES: usize = 64;
/// For uneven frames: a player may be this much too fast, and save up this long a distance.
const SPEED_MARGIN: f64 = 1.1;
const SPARE_SECONDS: f64 = 0.5;
/// A guest's clock may catch up by this much, as after an outage.
const MAX_LAG_SECONDS: f64 = 5.0;
/// An edit may have been made this long before the newest move.
const EDIT_LAG_SECONDS: f64 = 1.0;
/// In cells a second. Falling is not the player's doing, so it has a limit of its own.
const FALL_SPEED: f64 = 100.0;
/// Feet rest on the ground, so it is a point just above them that must stay out of it.
const PROBE: Vec3 = Vec3::new(0.0, 0.1, 0.0);
/// How far a player may go to get out of a block that was put on it.
const ESCAPE_CELLS: f64 = 2.5;

/// What came of a guest's move.
pub(crate) enum MoveVerdict {
    Accepted(Move),
    /// The player is to be put back here.
    Refused(Position),
    /// The guest has had no player since this time of its own.
    Vanished(u64),
}

#[derive(Default)]
pub(crate) struct MoveValidator {
    accepted: Option<Move>,
    /// The moves that are yet to be judged, with when each arrived, the oldest first.
    waiting: VecDeque<(Duration, Move)>,
    /// Where the guest says that it edits from.
    stand: Option<Position>,
    placements: u8,
    /// When the guest last said that it has no player, and whether that is yet to be judged. Its
    /// position is kept, so that vanishing is no way round the speed limit.
    vanished: Option<(u64, bool)>,
    /// How many cells further the player could have gone.
    spare_cells: f64,
    /// Time on the host's clock that the guest's has not used, and when that was reckoned.
    spare_time: (f64, Duration),
}

impl MoveValidator {
    fn position(&self) -> Option<Position> {
        let is_present = |moved: &Move| self.vanished.is_none_or(|(then, _)| moved.time_ms > then);
        self.accepted.filter(is_present).map(|moved| moved.pose.position)
    }

    /// Where the guest's edits are made from.
    pub fn origin(&self, max_speed: f64) -> Option<Position> {
        let is_plausible = |&stand: &Position| {
            let is_near = |at| effort(at, stand, max_speed) <= max_speed * EDIT_LAG_SECONDS;
            max_speed == 0.0 || self.position().is_some_and(is_near)
        };
        self.stand.filter(is_plausible).or(self.position())
    }

    /// Takes a move to be [judged](Self::judge), unless it is stale.
    pub fn report(&mut self, moved: Move, now: Duration) {
        let newest = self.waiting.back().map(|&(_, newest)| newest).or(self.accepted);
        if moved.placements == self.placements
            && self.vanished.is_none_or(|(then, _)| then < moved.time_ms)
            && newest.is_none_or(|newest| newest.time_ms < moved.time_ms)
            && self.waiting.len() < MAX_WAITING_MOVES
        {
            self.waiting.push_back((now, moved));
        }
    }

    pub fn report_stand(&mut self, moved: Move, now: Duration) {
        self.stand = Some(moved.pose.position).filter(|_| moved.placements == self.placements);
        self.report(moved, now);
    }

    /// Notes that the guest has had no player since `time_ms`, unless a later move has overtaken that.
    pub fn report_vanished(&mut self, time_ms: u64) {
        let newest = self.waiting.back().map(|&(_, newest)| newest).or(self.accepted);
        if newest.is_none_or(|newest| newest.time_ms <= time_ms) {
            (self.vanished, self.stand) = (Some((time_ms, true)), None);
            self.waiting.clear();
        }
    }

    /// From here on, only moves that start from `position` count.
    pub fn place(&mut self, position: Position) {
        self.placements = self.placements.wrapping_add(1);
        let pose = Pose { position, ..Pose::default() };
        let time_ms = self.accepted.map_or(0, |moved| moved.time_ms);
        self.accepted = Some(Move {
            peer: 0,
            time_ms,
            placements: self.placements,
            grid: Default::default(),
            pose,
        });
        self.waiting.clear();
        self.stand = None;
    }

    /// Decides on the oldest move, if there is one that need not wait.
    pub fn judge(&mut self, map: &Map, max_speed: f64, now: Duration) -> Option<MoveVerdict> {
        if let Some((time_ms, is_news @ true)) = &mut self.vanished {
            *is_news = false;
            return Some(MoveVerdict::Vanished(*time_ms));
        }
        let &(arrived_at, moved) = self.waiting.front()?;
        if let Some(last) = self.accepted.filter(|_| max_speed > 0.0) {
            let (from, to) = (last.pose.position, moved.pose.position);
            if !is_passable(map, from.shifted(PROBE), to.shifted(PROBE)) {
                return (now >= arrived_at + PATIENCE).then_some(MoveVerdict::Refused(from));
            }
            let seconds = self.spend_time((moved.time_ms - last.time_ms) as f64 / 1000.0, now);
            let saved = self.spare_cells.min((max_speed * SPARE_SECONDS).max(1.0));
            let left = saved + max_speed * SPEED_MARGIN * seconds - effort(from, to, max_speed);
            self.spare_cells = left.max(0.0);
            if left < 0.0 {
                return Some(MoveVerdict::Refused(from));
            }
        } else {
            (self.spare_cells, self.spare_time) = (f64::INFINITY, (SPARE_SECONDS, now));
        }
        self.waiting.pop_front();
        self.accepted = Some(moved);
        Some(MoveVerdict::Accepted(moved))
    }

    /// As much of the `claimed` seconds as can really have passed.
    fn spend_time(&mut self, claimed: f64, now: Duration) -> f64 {
        let (mut spare, reckoned_at) = self.spare_time;
        // Moves that queued up behind a stalled host share all of its stall.
        if now > reckoned_at {
            spare = spare.min(MAX_LAG_SECONDS) + (now - reckoned_at).as_secs_f64();
        }
        let seconds = claimed.min(spare);
        self.spare_time = (spare - seconds, now);
        seconds
    }
}

/// The length of a move, with a fall counting for less.
fn effort(from: Position, to: Position, max_speed: f64) -> f64 {
    let step = to.point() - from.point();
    step.with_y(step.y.max(step.y * (max_speed / FALL_SPEED).min(1.0))).length()
}

/// Moves are samples of a path that may have turned a corner. So this tries the straight line, and
/// then the axes one by one in each order. What is not loaded is not in the way.
fn is_passable(map: &Map, from: Position, to: Position) -> bool {
    const ORDERS: [[usize; 3]; 6] =
        [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let step = to.point() - from.point();
    let Some(hit) = first_hit(map, from, step) else { return true };
    if hit.distance == 0.0 {
        let is_rising = step.y >= 0.0 && step.with_y(0.0).length() < 0.01;
        return is_rising || (step.length() <= ESCAPE_CELLS && !is_buried(map, to));
    }
    ORDERS.iter().any(|order| {
        let legs = order.map(|axis| DVec3::AXES[axis] * step[axis]);
        let walk = |at: Position, leg: DVec3| {
            first_hit(map, at, leg).is_none().then(|| at.shifted(leg.as_vec3()))
        };
        legs.into_iter().try_fold(from, walk).is_some()
    })
}

fn is_buried(map: &Map, position: Position) -> bool {
    first_hit(map, position, DVec3::Y * 1e-6).is_some()
}

fn first_hit(map: &Map, origin: Position, step: DVec3) -> Option<Hit> {
    let targets = RayTargets::SOLID;
    Ray { origin, direction: step.try_normalize()?, distance: step.length(), targets }.cast(map)
}
