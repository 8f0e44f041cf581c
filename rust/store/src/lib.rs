//! The save file: one SQLite database, which `docs/save-format.md` describes.
//!
//! This crate stores what it is handed, a whole [`Commit`] or none of it. It never decides what or
//! when to save, and never generates a chunk.
//!
//! Read [`SaveFile`] first, then [`Store`], which writes one from its own thread, and then
//! [`WorldStore`], which reads one of its worlds. `database.rs` has the order of steps that keeps
//! the file whole.

mod block_numbers;
mod codec;
mod commit;
mod database;
mod definition;
mod disk;
mod edits;
mod error;
mod file;
#[doc(hidden)]
pub mod fuzzing;
mod inspection;
mod key;
mod lock;
mod migration;
mod players;
mod regions;
mod repair;
mod rows;
mod service;
mod side_files;
mod stamp;
mod store;
mod stored_layers;
mod tiles;
mod unwritten;
mod values;
mod world_store;
mod writer;

pub use codec::{StoredChunk, StoredColumn};
pub use commit::{Commit, Origin, WorldChanges};
pub use definition::{Definition, WorldDefinition};
pub use error::StoreError;
pub use file::{FORMAT, SaveFile};
pub use inspection::{SavedGame, SavedWorld, Summary, WorldSummary};
pub use key::MAX_WORLDS;
pub use players::SavedPlayer;
pub use regions::{RegionList, StoredRecords};
pub use store::Store;
pub use values::WorldData;
pub use world_store::{Reply, WorldStore};
