//! Prioritised, cancellable, bounded work on a pool of threads.
//!
//! A job is a closure over snapshots that returns a value. This crate never shares state between
//! jobs and never calls back: the main thread collects results when it is ready for them.
//!
//! Read [`Pool`], and then [`Lane`].

mod lane;
mod long_job;
mod pool;

pub use lane::{Lane, Ticket};
pub use long_job::LongJob;
pub use pool::{Pool, Priority, spread};
