//! Luau in a sandbox: limited in work, time and memory, and the same on every thread.
//!
//! Each call finds its script as the top level left it, and takes effect whole or not at all. Plain
//! [`Value`](loam_map::Value)s go in and come out unchanged.
//!
//! This crate knows nothing of what scripts are for. Its user says what a call can reach by
//! implementing [`CallContext`] and [`ScriptApi`].
//!
//! Read `context.rs` first, and then [`Interpreter`].

mod atoms;
mod context;
mod failure;
mod frozen;
mod interpreter;
mod library;
mod meter;
mod operators;
mod reading;
mod sandbox;
mod source;
mod stride;
mod values;
mod vectors;

pub use context::{CallContext, ContextGuard, Methods, ScriptApi, context};
pub use failure::{Failure, FailureSite};
pub use interpreter::{CallOutcome, Interpreter, Visit};
pub use meter::Meter;
pub use reading::read;
pub use source::{Compiled, Script};
pub use values::Plain;
pub use vectors::Vector;
