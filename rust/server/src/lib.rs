//! The authority over a world: what is loaded, the order of edits, what is saved, and who is
//! sent what.
//!
//! It is a state machine with no sockets, no clock and no Godot in it. Time and messages go in,
//! and messages and notices come out. Single player is a server with no guests.
//!
//! Read [`Server`] first, then `loader.rs`, `guests.rs` and `stream.rs`.

mod allowance;
mod archive;
mod atlas;
mod crowd;
mod data_guard;
mod drops;
mod fetched;
mod guest;
mod guest_land;
mod guests;
mod history;
mod keeper;
mod late_changes;
mod loader;
mod parcels;
mod requests;
mod rules;
mod server;
mod stream;
mod walker;
mod watcher;

pub use archive::ArchiveFull;
pub use drops::DroppedData;
pub use keeper::{CommitId, Save, SaveReport};
pub use loader::{ScriptTask, Source};
pub use rules::GuestRules;
pub use server::{Server, ServerEditError};
