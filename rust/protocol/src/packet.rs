//! The game's own traffic, such as its remote calls. Loam carries it and never looks inside.

use serde::{Deserialize, Serialize};

use crate::PeerId;

/// Some bytes from one peer's game to another's. The host passes on those between guests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packet {
    /// Whom the packet is for as it is sent, and whom it is from as it is delivered.
    pub peer: PeerId,
    /// The game's own channel number. All channels share one stream.
    pub channel: u32,
    /// What the game sent.
    pub bytes: Vec<u8>,
}

impl Packet {
    /// The longest packet, which leaves room for its envelope in a guest's longest message.
    pub const MAX_BYTES: usize = 1_000_000;
    /// The longest packet that fits one datagram. A longer one goes in the ordered stream.
    pub const MAX_UNRELIABLE_BYTES: usize = 1080;
}
