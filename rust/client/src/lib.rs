//! What a player's own machine does: keep replicas, predict edits, and choose what to mesh.
//!
//! These are state machines with no sockets, no clock and no Godot in them. A host has a [`View`]
//! of its own maps, and only a [`Guest`] has a [`Replica`] of each.
//!
//! Read [`Guest`] and [`View`] first. A [`FarView`] is the view beyond that.

mod cover;
mod error;
mod far_view;
mod guest;
mod guest_table;
mod handshake;
mod inventories;
mod mesh_job;
mod occlusion;
mod outbox;
mod packet_batch;
mod players;
mod postponed;
mod prediction;
mod replica;
mod side_packets;
mod tiles;
mod tint_view;
mod view;
mod whereabouts;

pub use error::{GuestEditError, ProtocolError};
pub use far_view::{FarView, FarViewer};
pub use guest::Guest;
pub use handshake::{Handshake, HandshakeError};
pub use inventories::GuestItems;
pub use occlusion::{Occlusion, Onlooker, SightChanges};
pub use players::RemotePlayers;
pub use replica::Replica;
pub use tint_view::TintView;
pub use view::{MeshDelivery, View};
