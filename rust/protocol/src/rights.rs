//! What a guest may change.

use serde::{Deserialize, Serialize};

/// What a guest may change. The numbers are public.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rights {
    /// Nothing.
    Visitor,
    /// One ordinary block at a time, near its player.
    #[default]
    Player,
    /// Anything within the host's limits.
    Builder,
}

impl Rights {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Visitor, Self::Player, Self::Builder];
}
