//! What the game's Luau can see and do, in the sandboxes of `loam_script`.
//!
//! All that a call does comes out as effects, which are made together or not at all.

mod api;
mod arguments;
mod context;
mod game;
mod handle_cache;
mod handles;
mod inventories;
mod object_scripts;
mod rules;
mod senses;

pub use api::states_value;
pub(crate) use context::{Context, Interpreter};
pub(crate) use object_scripts::ObjectScripts;
pub(crate) use rules::{are_rules_due, call_rule_again, run_rules};
