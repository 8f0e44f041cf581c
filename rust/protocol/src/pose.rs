//! Where players are.

use glam::{Quat, Vec3};
use loam_map::Position;
use serde::{Deserialize, Serialize};

use crate::{GridId, PeerId};

/// A player's place and motion, in the world's own space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Where the player is.
    pub position: Position,
    /// Which way the player faces.
    pub rotation: Quat,
    /// In cells a second.
    pub velocity: Vec3,
}

/// A player's pose at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// Whose player moved. A host goes by the connection instead.
    pub peer: PeerId,
    /// By that player's own clock, so that delays on the way do not make the motion uneven.
    pub time_ms: u64,
    /// How often the host had placed the player by then, so that moves from before are told apart.
    pub placements: u8,
    /// The grid that the pose is in. A host goes by what it knows instead.
    pub grid: GridId,
    /// The pose.
    pub pose: Pose,
}

impl Pose {
    /// Whether a pose that came from outside is safe to compute with.
    pub fn is_valid(&self) -> bool {
        self.position.is_valid()
            && self.velocity.abs().cmple(Vec3::splat(Position::LIMIT as f32)).all()
            && self.rotation.is_normalized()
    }
}

impl Move {
    /// How many moves always fit one datagram.
    pub const PER_DATAGRAM: usize = 15;
}
