//! The peers in a game: the host's own player and its guests.

mod access;
mod admission;
mod connection;
mod crowd;
mod intake;
mod inventory_feed;
mod item_activity;
mod member;
mod move_validator;
mod object_feed;
mod packets;
mod rate_limit;
mod relayed_edit;
mod request_queue;
mod roster;
mod rounds;
mod rules;
mod side_queue;
mod speed_allowance;
mod strain;
mod subscription;
mod traffic;
mod transit;

pub use access::AccessList;
pub use item_activity::ItemRequest;
pub(crate) use item_activity::{Dig, PickupDelay, QueuedItemMessage};
pub(crate) use member::Peer;
pub use request_queue::EditRequest;
pub(crate) use request_queue::{DueRequest, RequestedChange};
pub use roster::Peers;
pub(crate) use roster::Pending;
pub use rules::GuestRules;
pub use strain::Strain;
