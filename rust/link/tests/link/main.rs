//! The crate as its users see it: on the faulty network, and on loopback sockets.

mod delivery;
mod flow;
mod loopback;
mod sessions;
mod streams;
mod support;
mod unreliable;
