//! Stacks, inventories and recipes, and what a player's request does to them.
//!
//! All of it is a function of its arguments, so a guest predicts with the code that its host
//! decides with. An inventory lives in the data of its block, its player or its object, and so is
//! saved, moved and ended with that.
//!
//! Read [`Inventory`] and [`Rules`] first, then [`Request`] and [`Plan`].

mod inventory;
mod plan;
mod recipe;
mod request;
mod rules;
mod stack;
pub mod stored;
mod transaction;
mod work;

pub use inventory::{Inventory, Layout};
pub use plan::{Plan, Scene, is_still_there};
pub use recipe::Recipe;
pub use request::{Action, Owner, Refusal, Request, RequestKind, Slot, Target};
pub use rules::{BlockRules, ItemType, Rules};
pub use stack::{BadItemData, ItemData, Stack};
pub use transaction::{Inventories, Outcome};

/// The name of an item, a block, a tag or a recipe.
pub type Name = std::sync::Arc<str>;
