//! Routes over a snapshot of the blocks.
//!
//! This crate finds ways. It never moves anything or loads a chunk, and it keeps nothing between
//! calls, so any number of searches can run at once. What is not loaded is in the way.
//!
//! Read [`Terrain::step`], which is the rules of walking, then `terrain/climbing.rs` and
//! `terrain/flying.rs`, and then [`Search`].

mod agent;
mod footing;
mod search;
mod special;
mod terrain;

pub use agent::Agent;
pub use footing::Footings;
pub use search::{Search, SearchStatus};
pub use terrain::{Stand, Terrain};
