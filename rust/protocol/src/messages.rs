//! What goes in the two ordered streams, and what goes beside them.

use loam_map::{Area, BlockType, ChunkPos, ColumnPos, Edit, Position, WorldBounds};
use serde::{Deserialize, Serialize};

use crate::{Message, Move, Packet, PeerId, Terrain, TerrainLimits};

/// Peers talk only if theirs are equal. Raise it with any change to the messages.
pub const VERSION: u32 = 2;
/// The longest player name.
pub const MAX_PLAYER_NAME_BYTES: usize = 64;
/// The most requests that a guest may have unanswered.
pub const MAX_PENDING_REQUESTS: usize = 1 << 17;

/// Numbers a guest's requests. The host answers its edits in order.
pub type RequestId = u64;

/// From a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToHost {
    /// Takes up the [`Welcome`], under this name.
    Join(String),
    /// Replaces all that the guest wants to hold. It must be within the [`Welcome`]'s limits.
    Want(Vec<Area>),
    /// Asks for an edit.
    Edit(RequestId, Edit),
    /// Asks for [`ToGuest::Synced`].
    Sync(RequestId),
    /// The guest has dealt with this many more bytes of the stream.
    Credit(u32),
    /// Where the guest's player stood as it made the edits that follow.
    Stand(Move),
    /// The game's own.
    Packet(Packet),
    /// Asks for [`ToGuest::Audited`].
    Audit(ChunkPos),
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
        /// What the host's own player is called.
        host_name: String,
        /// Who else is there already.
        guests: Vec<Player>,
    },
    /// The block table has grown by these types.
    NewBlocks(Vec<BlockType>),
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
    /// A peer is in the game.
    Joined(Player),
    /// A peer is gone.
    Left(PeerId),
    /// The strength of sky light.
    Daylight(f32),
    /// The guest's player is to be here: it moved in a way that it cannot, or the game moved it.
    Place(Position),
    /// The game's own.
    Packet(Packet),
    /// The [hash](loam_map::Map::chunk_hash) that the guest's copy of a chunk has at this point.
    /// There is no answer about a chunk that it does not hold, or is yet to be sent afresh.
    Audited(ChunkPos, u64),
}

/// From either. It may be lost, but never comes twice or after a newer one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unreliable {
    /// From a guest, its own player's. From the host, the others'.
    Moves(Vec<Move>),
    /// The game's own.
    Packet(Packet),
}

/// Somebody in the game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// Its number for this visit.
    pub peer: PeerId,
    /// What it calls itself.
    pub name: String,
    /// What it proved to hold, which is the same at every visit.
    pub key: PlayerKey,
}

/// A player's public key.
pub type PlayerKey = [u8; 32];

/// What a guest needs to know to decide that it can join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The world's seed.
    pub seed: i64,
    /// The world's cells.
    pub bounds: WorldBounds,
    /// The block table, in order, after air. A guest goes by its own types of those names.
    pub blocks: Vec<BlockType>,
    /// Those of them that the host itself has no type for, so that a guest needs none either.
    pub placeholders: Vec<String>,
    /// What the guest may ask for.
    pub limits: TerrainLimits,
}

impl Message for ToHost {}
impl Message for ToGuest {}
impl Message for Unreliable {}
