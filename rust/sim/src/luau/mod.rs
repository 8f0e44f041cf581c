//! The game's own logic, in sandboxed interpreters.
//!
//! Each call finds its script as the top level left it, so nothing can depend on which thread ran
//! what. All that it does comes out as effects, which take effect together or not at all.

mod api;
mod atoms;
mod context;
mod frozen;
mod game;
mod handles;
mod interpreter;
mod library;
mod meter;
mod methods;
mod object_scripts;
mod operators;
mod reading;
mod rules;
mod values;
mod vectors;

pub(crate) use context::Context;
pub(crate) use interpreter::{CallOutcome, Interpreter};
pub(crate) use library::REPLACED_BUILTINS;
pub(crate) use object_scripts::ObjectScripts;
pub(crate) use rules::{are_rules_due, call_rule_again, run_rules};
pub(crate) use values::Plain;
