//! What goes in the two ordered streams.

use loam_map::{Area, ColumnPos, Edit, WorldBounds};
use serde::{Deserialize, Serialize};

use crate::{Message, PeerId, Terrain};

/// Peers talk only if theirs are equal. Raise it with any change to the messages.
pub const VERSION: u32 = 1;
/// The longest player name.
pub const MAX_PLAYER_NAME_BYTES: usize = 64;
/// The most requests that a guest may have unanswered.
pub const MAX_PENDING_REQUESTS: usize = 1 << 17;
/// The most columns that a guest may ask for, counting each area on its own.
const MAX_WANTED_COLUMNS: u64 = 1 << 16;

/// Numbers a guest's requests. The host answers its edits in order.
pub type RequestId = u64;

/// From a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToHost {
    /// Takes up the [`Welcome`], under this name.
    Join(String),
    /// Replaces all that the guest wants to hold. See [`fitting_areas`].
    Want(Vec<Area>),
    /// Asks for an edit.
    Edit(RequestId, Edit),
    /// Asks for [`ToGuest::Synced`].
    Sync(RequestId),
    /// The guest has dealt with this many more bytes of the stream.
    Credit(u32),
}

/// From the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToGuest {
    /// Comes first. It must stay the first variant, so that any version can read it.
    Version(u32),
    /// Comes second.
    Welcome(Welcome),
    /// Answers [`ToHost::Join`]. The guest is in, and the rest may follow.
    Admitted {
        /// The strength of sky light.
        daylight: f32,
        /// Who is there already, by number and name.
        players: Vec<(PeerId, String)>,
    },
    /// The block table has grown by these names.
    NewBlocks(Vec<String>),
    /// The guest holds these chunks from here on.
    Terrain(Terrain),
    /// The guest no longer holds these columns.
    Forget(Vec<ColumnPos>),
    /// Another peer's edit, to be applied to what the guest holds.
    Edited(PeerId, Edit),
    /// The guest's oldest unanswered edit was applied at this point.
    Accepted(RequestId),
    /// The guest's oldest unanswered edit was refused.
    Refused(RequestId),
    /// All that the host had applied when it read this [`ToHost::Sync`] has been sent.
    Synced(RequestId),
    /// A peer of this name is in the game.
    Joined(PeerId, String),
    /// A peer is gone.
    Left(PeerId),
    /// The strength of sky light.
    Daylight(f32),
}

/// What a guest needs to know to decide that it can join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The world's seed.
    pub seed: i64,
    /// The world's cells.
    pub bounds: WorldBounds,
    /// The names in the block table, in order, after air.
    pub blocks: Vec<String>,
    /// Those of them that the host itself has no type for, so that a guest needs none either.
    pub placeholders: Vec<String>,
}

impl Message for ToHost {}
impl Message for ToGuest {}

/// As many of `areas`, from the first, as one guest may ask for.
pub fn fitting_areas(areas: &[Area]) -> &[Area] {
    let mut columns = 0;
    let fitting = areas.iter().take_while(|area| {
        area.is_valid() && {
            columns += area.column_bound();
            columns <= MAX_WANTED_COLUMNS
        }
    });
    &areas[..fitting.count()]
}
