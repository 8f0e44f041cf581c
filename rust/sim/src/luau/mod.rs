//! The game's own logic, in sandboxed interpreters.
//!
//! Each call finds its script as the top level left it, so nothing can depend on which thread ran
//! what. All that it does comes out as [`Effect`]s, which take effect together or not at all.

mod api;
mod atoms;
mod context;
mod failures;
mod frozen;
mod handles;
mod interpreter;
mod library;
mod meter;
mod minds;
mod operators;
mod reading;
mod retries;
mod rules;
mod scripts;
mod values;
mod vectors;
mod world_script;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::{BlockData, BlockId, Cell, Edit, Value};

use context::Context;
pub(crate) use failures::{Failure, FailureLog};
pub(crate) use interpreter::{CallOutcome, Interpreter};
pub(crate) use minds::Minds;
pub(crate) use retries::FailedCalls;
pub(crate) use rules::{RuleCall, are_rules_due, run_rules};
pub(crate) use scripts::Scripts;
pub(crate) use world_script::WaitingCalls;

use crate::objects::turn::Deed;

/// The world's data by name, as the bytes of [`Value`]s.
pub type WorldValues = BTreeMap<String, BlockData>;

pub(crate) enum Effect {
    Edit(Edit),
    Send(Cell, Arc<str>, Value),
    /// For the block of this type, in this many seconds.
    Schedule(Cell, BlockId, f64, Arc<str>),
    WorldData(String, Value),
    Object(Deed),
    Print(String),
    Failure(Failure),
}
