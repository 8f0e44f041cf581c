//! Creatures, items and buildings as data: what they are, where they are, and their saved form.
//!
//! Hosts and guests both keep a [`Population`]. This crate never steps an [`Object`]: the
//! simulation does.
//!
//! Read [`Object`] and [`Population`] first, then [`Change`] for what a guest is sent, and
//! [`StoredObjects`] for how objects stay in a save until they are needed.

mod change;
mod facts;
mod object;
mod population;
mod region_index;
mod region_read;
mod saved;
mod set;
mod stored;

pub use change::{Change, ObjectEvent};
pub use facts::{Kind, MAX_VALUE_BYTES, ObjectInfo, Rider, weight_of};
pub use object::{Follow, Impulse, Motion, Object, ObjectMessage, Planning, Walk};
pub use population::Population;
pub use region_read::RegionRead;
pub use saved::{MAX_SAVED_NUMBER, from_bytes, to_bytes};
pub use set::{Address, ObjectSet};
pub use stored::{RecordDecoder, StoredObjects};

/// Names an object in its world for good. The first is 1.
pub type ObjectId = u64;
