//! The save file: one SQLite database, which `docs/save-format.md` describes.
//!
//! This crate stores what it is handed, a whole [`Commit`] or none of it. It never decides what or
//! when to save, and never generates a chunk.
//!
//! Read [`SaveFile`] first, and then [`Store`], which writes one from its own thread.
//! `database.rs` has the order of steps that keeps the file whole.

mod codec;
mod database;
mod definition;
mod disk;
mod edits;
mod error;
mod file;
#[doc(hidden)]
pub mod fuzzing;
mod lock;
mod names;
mod repair;
mod rows;
mod service;
mod side_files;
mod stamp;
mod store;
mod stored_layers;
mod survey;
mod tiles;
mod world_data;
mod writer;

pub use codec::{StoredChunk, StoredColumn};
pub use definition::Definition;
pub use error::StoreError;
pub use file::{FORMAT, SaveFile};
pub use store::{Reply, Store};
pub use survey::Summary;
pub use world_data::WorldData;
pub use writer::{Commit, Encoder, Origin};
