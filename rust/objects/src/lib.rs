//! Creatures, items and buildings as data: what they are, where they are, and their saved form.
//!
//! Hosts and guests both keep a [`Population`]. This crate never steps an [`Object`]: the
//! simulation does.
//!
//! Read [`Object`] and [`Population`] first, and then [`Change`] for what a guest is sent.

mod change;
mod facts;
mod object;
mod population;
mod saved;

pub use change::{Change, ObjectEvent};
pub use facts::{Facts, Kind, MAX_VALUE_BYTES, weight_of};
pub use object::{Letter, Motion, Object, Planning, Walk};
pub use population::Population;
pub use saved::{from_bytes, to_bytes};

/// Names an object in its world for good. The first is 1.
pub type ObjectId = u64;
