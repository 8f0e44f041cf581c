//! Creatures, items, buildings and players on the main thread: making, ordering, moving and ending
//! them. What an object does in a tick is in `turns`.
//!
//! [`Objects`] is the state. [`ObjectsMut`] borrows it with the event queue, which most changes
//! need.

mod changes;
mod effects;
mod mail;
mod order;
mod picked_up;
mod players;
mod portable;
mod riding;
mod settings;
mod stacks;
mod state;
mod table;
mod type_history;

pub use changes::Spawn;
pub(crate) use effects::ObjectEffect;
pub(crate) use mail::{PICKED_UP, is_news, letter_weight, may_carry_goods, undelivered};
pub(crate) use order::{MAX_ALL_MAIL, MAX_OWN_MAIL};
pub use order::{ObjectError, Order};
pub(crate) use picked_up::{PickedUpItems, check_pick_up};
pub(crate) use players::PlayerIds;
pub(crate) use riding::{check_mount, ridden_size};
pub use settings::{ObjectSettings, ObjectType};
pub(crate) use stacks::WaitingStacks;
pub use stacks::{ItemContext, middle_of};
pub(crate) use state::GivenProperties;
pub use state::{Objects, ObjectsMut};
pub(crate) use table::DueTurn;
pub(crate) use type_history::TypeHistory;
