//! What a player's own machine does: keep a replica, predict edits, and choose what to mesh.
//!
//! These are state machines with no sockets, no clock and no Godot in them. A host has a [`View`]
//! of its server's own map, and only a guest has a [`Replica`].
//!
//! Read [`Replica`] and [`View`] first. A [`Horizon`] is the view beyond that.

mod cover;
mod handshake;
mod horizon;
mod mesh_job;
mod occlusion;
mod outbox;
mod players;
mod prediction;
mod replica;
mod tiles;
mod view;

pub use handshake::{Handshake, HandshakeError};
pub use horizon::{Horizon, Lookout};
pub use players::Players;
pub use replica::{ProtocolError, Replica, ReplicaEditError};
pub use view::{Delivery, View};
