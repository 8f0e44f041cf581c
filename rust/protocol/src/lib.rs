//! The messages between a host and its guests, and their bounded encoding.
//!
//! This crate says what can be said. It keeps no state and never touches a socket.
//!
//! Read [`ToHost`] and [`ToGuest`] first. One reliable, ordered stream each way carries them, so
//! requests, terrain and edits cannot overtake each other. The rest is [`Unreliable`].

mod codec;
mod limits;
mod messages;
mod notice;
mod packet;
mod pose;
mod terrain;

pub use codec::{DecodeError, Message};
pub use limits::TerrainLimits;
pub use messages::{
    MAX_PENDING_REQUESTS, MAX_PLAYER_NAME_BYTES, Player, PlayerKey, RequestId, ToGuest, ToHost,
    Unreliable, VERSION, Welcome,
};
pub use notice::{EditRecord, Notice, Outgoing};
pub use packet::Packet;
pub use pose::{Move, Pose};
pub use terrain::{PackedChunks, Terrain};

/// The host is [`HOST`]; guests have higher numbers.
pub type PeerId = u32;

/// The peer that owns the world.
pub const HOST: PeerId = 1;
/// The author of the edits that the host's scripts make on their own authority.
pub const NOBODY: PeerId = 0;
