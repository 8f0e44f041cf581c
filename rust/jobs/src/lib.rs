//! Prioritised, cancellable, bounded work on a pool of threads.
//!
//! A job is a closure over snapshots that returns a value. This crate never shares state between
//! jobs and never calls back: the main thread collects results when it is ready for them.
//!
//! Read [`Pool`], and then [`JobQueue`].

mod long_job;
mod pool;
mod queue;

pub use long_job::LongJob;
pub use pool::{Pool, Priority, is_worker, spread};
pub use queue::{JobQueue, Ticket};
