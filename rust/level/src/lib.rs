//! Hand-built cells that lie over a generator's land.
//!
//! A [`Level`] speaks names, so it fits any library. Read it first. `laying.rs` puts it on the land, and a [`Foundation`]
//! lets a later version of it reach land that has been played in.

mod far;
mod foundation;
mod laying;
mod level;
mod named_chunk;
mod packing;
mod pasting;

pub use foundation::{Foundation, PackedFoundation};
pub use level::{Level, LevelError};
pub use packing::PackedChunk;
pub use pasting::Pose;
