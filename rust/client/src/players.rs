//! The other players: smooth motion from poses that arrive unevenly.

use std::collections::VecDeque;
use std::time::Duration;

use loam_protocol::{GridId, Move, PeerId, Pose};
use rustc_hash::FxHashMap;

/// Players are shown at least this far in the past, so that the next pose has usually arrived.
const MIN_DELAY_S: f64 = 0.1;
/// Those whose poses come seldom are shown further in the past, so that they glide too.
const MAX_DELAY_S: f64 = 8.0;
/// How many seconds a delay may shrink and grow by in a second.
const DELAY_PACE: (f64, f64) = (-1.0, 0.5);
/// When the next pose is late, a player keeps its speed for this long and then waits.
const MAX_GUESS_S: f64 = 0.1;
/// A step longer than this many cells is a teleport, and is not glided along.
const TELEPORT_CELLS: f64 = 32.0;
/// How much of the gap each later pose closes, should the route have become slower.
const CLOCK_DRIFT: f64 = 0.005;
const KEPT_POSES: usize = 32;

/// The motion of everyone in the game but oneself.
#[derive(Default)]
pub struct RemotePlayers(FxHashMap<PeerId, Track>);

struct Track {
    /// The poses, with the sender's time in seconds, the oldest first.
    poses: VecDeque<(f64, Pose)>,
    /// The grid that the poses are in.
    grid: GridId,
    /// Our clock less theirs, by the quickest pose so far.
    clock_offset_s: f64,
    /// Moves from before this time of the sender's are stale.
    first_ms: u64,
    delay: Delay,
}

/// How far in the past a player is shown. It changes gradually, so that the player never jumps.
struct Delay {
    /// When the last pose arrived, and what the delay was then.
    start: (Duration, f64),
    goal_s: f64,
    last_gap_s: f64,
}

impl Delay {
    const SHORTEST: Self =
        Self { start: (Duration::ZERO, MIN_DELAY_S), goal_s: MIN_DELAY_S, last_gap_s: 0.0 };

    fn seconds_at(&self, now: Duration) -> f64 {
        let (elapsed_s, from_s) = (now.saturating_sub(self.start.0).as_secs_f64(), self.start.1);
        from_s + (self.goal_s - from_s).clamp(DELAY_PACE.0 * elapsed_s, DELAY_PACE.1 * elapsed_s)
    }

    /// One long gap is taken for a loss, and two in a row for the new pace.
    fn note_gap(&mut self, gap_s: f64, now: Duration) {
        self.start = (now, self.seconds_at(now));
        let usual_s = gap_s.min(std::mem::replace(&mut self.last_gap_s, gap_s));
        self.goal_s = (1.1 * usual_s).clamp(MIN_DELAY_S, MAX_DELAY_S);
    }
}

impl RemotePlayers {
    /// Adds a player.
    pub fn add(&mut self, peer: PeerId) {
        self.0.insert(
            peer,
            Track {
                poses: VecDeque::new(),
                grid: GridId::MAIN,
                clock_offset_s: f64::INFINITY,
                first_ms: 0,
                delay: Delay::SHORTEST,
            },
        );
    }

    /// Removes a player.
    pub fn remove(&mut self, peer: PeerId) {
        self.0.remove(&peer);
    }

    /// Leaves a player with no pose until one arrives that was sent at `first_ms` or later.
    pub fn forget_poses(&mut self, peer: PeerId, first_ms: u64) {
        if let Some(player) = self.0.get_mut(&peer) {
            player.poses.clear();
            player.first_ms = player.first_ms.max(first_ms);
        }
    }

    /// The players' numbers, in order.
    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        let mut peers = Vec::from_iter(self.0.keys().copied());
        peers.sort_unstable();
        peers.into_iter()
    }

    /// Takes a pose that arrived at `now`, unless a newer one has.
    pub fn record(&mut self, moved: Move, now: Duration) {
        let Some(player) = self.0.get_mut(&moved.peer) else { return };
        let sent_s = moved.time_ms as f64 / 1000.0;
        if moved.time_ms < player.first_ms
            || player.poses.back().is_some_and(|&(newest_s, _)| newest_s >= sent_s)
        {
            return;
        }
        if std::mem::replace(&mut player.grid, moved.grid) != moved.grid {
            player.poses.clear();
        }
        let offset_s = now.as_secs_f64() - sent_s;
        let later_by_s = (offset_s - player.clock_offset_s).max(0.0);
        player.clock_offset_s = player.clock_offset_s.min(offset_s) + later_by_s * CLOCK_DRIFT;
        match player.poses.back() {
            Some(&(last_s, _)) => player.delay.note_gap(sent_s - last_s, now),
            None => player.delay = Delay::SHORTEST,
        }
        player.poses.push_back((sent_s, moved.pose));
        // With some to spare, since the clocks' offset can grow.
        let shown_s = player.shown_s(now) - MIN_DELAY_S;
        let passed =
            player.poses.iter().skip(1).take_while(|&&(sent_s, _)| sent_s < shown_s).count();
        player.poses.drain(..passed.max(player.poses.len().saturating_sub(KEPT_POSES)));
    }

    /// The pose to show in `grid` at `now`, once one has arrived from there.
    pub fn pose(&self, peer: PeerId, grid: GridId, now: Duration) -> Option<Pose> {
        let player = self.0.get(&peer).filter(|player| player.grid == grid)?;
        let shown_s = player.shown_s(now);
        let next = player.poses.partition_point(|&(sent_s, _)| sent_s <= shown_s);
        let &(from_s, from) = player.poses.get(next.saturating_sub(1))?;
        let Some(&(to_s, to)) = player.poses.get(next) else {
            let guess = from.velocity * (shown_s - from_s).min(MAX_GUESS_S) as f32;
            return Some(Pose { position: from.position.shifted(guess), ..from });
        };
        let step = to.position.point() - from.position.point();
        if next == 0 || step.length() > TELEPORT_CELLS {
            return Some(from);
        }
        let share = ((shown_s - from_s) / (to_s - from_s)) as f32;
        Some(Pose {
            position: from.position.shifted(step.as_vec3() * share),
            rotation: from.rotation.slerp(to.rotation, share),
            velocity: from.velocity.lerp(to.velocity, share),
        })
    }
}

impl Track {
    /// The sender's time that is shown at `now`.
    fn shown_s(&self, now: Duration) -> f64 {
        now.as_secs_f64() - self.clock_offset_s - self.delay.seconds_at(now)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use loam_map::{Cell, Position};

    use super::*;

    #[test]
    fn a_player_who_is_seldom_heard_of_glides_and_catches_up_once_near() {
        let mut players = RemotePlayers::default();
        players.add(2);
        let mut shown = Vec::new();
        for time_ms in (0..20_000).step_by(50) {
            let now = Duration::from_millis(time_ms);
            if time_ms % 1500 == 0 || time_ms > 15_000 {
                let velocity = Vec3::X * 4.0;
                let position = Position::default().shifted(velocity * now.as_secs_f32());
                let pose = Pose { position, velocity, ..Pose::default() };
                players.record(
                    Move { peer: 2, time_ms, placements: 0, grid: GridId::MAIN, pose },
                    now,
                );
            }
            shown.push(players.pose(2, GridId::MAIN, now).unwrap().position.point().x);
        }
        let steps = Vec::from_iter(shown.windows(2).map(|pair| pair[1] - pair[0]));
        assert!(steps[160..300].iter().all(|step| (step - 0.2).abs() < 0.001), "{steps:?}");
        assert!(steps[300..].iter().all(|step| (0.19..0.41).contains(step)), "{steps:?}");
        assert!((shown[399] - 4.0 * 19.85).abs() < 0.001);
    }

    #[test]
    fn a_steady_walk_stays_steady_through_jitter_and_loss() {
        let start = Position { cell: Cell::X * 1_000_000, offset: Vec3::ZERO };
        let mut players = RemotePlayers::default();
        players.add(2);
        let mut shown = Vec::new();
        for now_ms in (5000..9000).step_by(10) {
            for sent in (0..80).filter(|sent| sent % 7 != 3) {
                if 5000 + sent * 50 + sent % 4 * 10 == now_ms {
                    let position = start.shifted(Vec3::X * sent as f32 * 0.2);
                    let pose = Pose { position, velocity: Vec3::X * 4.0, ..Pose::default() };
                    players.record(
                        Move {
                            peer: 2,
                            time_ms: sent * 50,
                            placements: 0,
                            grid: Default::default(),
                            pose,
                        },
                        Duration::from_millis(now_ms),
                    );
                }
            }
            shown.push(
                players
                    .pose(2, GridId::MAIN, Duration::from_millis(now_ms))
                    .unwrap()
                    .position
                    .point()
                    .x,
            );
        }
        let steps = shown[20..].windows(2).map(|pair| pair[1] - pair[0]);
        assert!(
            steps.clone().all(|step| (step - 0.04).abs() < 0.006),
            "{:?}",
            steps.collect::<Vec<_>>()
        );
    }
}
