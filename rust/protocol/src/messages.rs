//! What goes in the two ordered streams, and what goes beside them.

use std::sync::Arc;

use loam_map::{
    Area, Block, BlockId, BlockType, Cell, CellBox, ChunkPos, ColumnPos, Edit, Patch, PatchCause,
    Position, TilePos, Value, WorldBounds,
};
use loam_objects::{Change, ObjectId, weight_of};
use serde::{Deserialize, Serialize};

use crate::{
    Message, Move, PackedTile, Packet, PeerId, Rights, Ships, Terrain, TerrainLimits, WireEdit,
};

/// Peers talk only if theirs are equal. Raise it with any change to the messages.
pub const VERSION: u32 = 5;
/// The longest player name.
pub const MAX_PLAYER_NAME_BYTES: usize = 64;
/// The most requests that a guest may have unanswered.
pub const MAX_PENDING_REQUESTS: usize = 1 << 17;

/// Numbers a guest's requests.
pub type RequestId = u64;

/// From a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToHost {
    /// Takes up the [`Welcome`], or answers [`ToGuest::Authenticate`], under this name.
    Join(String),
    /// Replaces all that the guest wants to hold. It must be within the [`Welcome`]'s limits.
    Want(Vec<Area>),
    /// Asks for an edit.
    Edit(RequestId, WireEdit),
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
    /// Some bytes of a volume, ahead of the edit that pastes it.
    Part(Vec<u8>),
    /// Asks for the guest's last edit to be undone or redone.
    Rewind(RequestId, Rewind),
    /// Asks for these tiles, the most wanted first, and to have them kept current.
    WantTiles(Vec<TilePos>),
    /// Withdraws that, whether or not they have come.
    DropTiles(Vec<TilePos>),
    /// The guest's player does something to an object. There is no answer.
    Interact(Interaction),
    /// Asks for these plain colours to be added to the block table, for an edit that is to come.
    Colors(Vec<[u8; 3]>),
    /// Asks for a block in a cell where the guest saw nothing solid, but a block of the last type.
    /// A player's is refused if somebody has built there since.
    Build(RequestId, Cell, Block, BlockId),
}

/// From the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToGuest {
    /// Comes first. It must stay the first variant, so that any version can read it.
    Version(u32),
    /// The host's game decides who comes in. Until the welcome, only its packets go either way.
    Authenticate,
    /// Follows the [`Self::NewBlocks`] that make up the block table.
    Welcome(Welcome),
    /// Answers [`ToHost::Join`]. The guest is in, and the rest may follow.
    Admitted {
        /// The strength of sky light.
        daylight: f32,
        /// The guest's own.
        rights: Rights,
        /// What the host's own player is called.
        host_name: String,
        /// Who else is there already.
        guests: Vec<Player>,
    },
    /// The block table has grown by these types. A guest goes by its own types of those names.
    NewBlocks(Vec<BlockType>),
    /// The guest holds these chunks from here on.
    Terrain(Terrain),
    /// The guest no longer holds these columns.
    Forget(Vec<ColumnPos>),
    /// An edit to be applied to what the guest holds: another peer's, or the patch that one of its
    /// own came to.
    Edited(PeerId, WireEdit),
    /// This edit of the guest's was applied at this point.
    Accepted(RequestId),
    /// This edit of the guest's was refused.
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
    /// Some bytes of a volume or a patch, ahead of its edit.
    Part(Vec<u8>),
    /// A tile that the guest wants, or the pillars that have changed since it was last sent.
    Tile(TilePos, PackedTile),
    /// The world beneath this tile has changed. It is said once, however many edits follow.
    Outdated(TilePos),
    /// How many ticks are over, and the share of the sky that rains.
    Clock(u64, f32),
    /// How the objects near the guest differ from what it last heard.
    Objects(Vec<(ObjectId, Change)>),
    /// A guest, perhaps this one, has other rights from here on.
    Rights(PeerId, Rights),
}

/// What a player does to an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interaction {
    /// Which.
    pub object: ObjectId,
    /// The game's word for it.
    pub action: Arc<str>,
    /// What else the game has to say.
    pub payload: Value,
}

/// A way to go through a peer's own edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rewind {
    /// Back by one.
    Undo,
    /// Forward again.
    Redo,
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
    /// What it may change.
    pub rights: Rights,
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
    /// The blocks that the host itself has no type for, so that a guest needs none either.
    pub placeholders: Vec<String>,
    /// What the guest may ask for.
    pub limits: TerrainLimits,
}

impl ToGuest {
    /// The messages that add `types` to a guest's table. One would be too long for a large library.
    pub fn new_blocks(types: &[BlockType]) -> impl Iterator<Item = Self> {
        const TYPES_PER_MESSAGE: usize = 128;
        types.chunks(TYPES_PER_MESSAGE).map(|some| Self::NewBlocks(some.to_vec()))
    }
}

impl Message for ToHost {}
impl Message for ToGuest {}
impl Message for Unreliable {}

impl Ships for ToHost {
    type Label = RequestId;

    fn edit(id: RequestId, edit: WireEdit) -> Self {
        Self::Edit(id, edit)
    }

    fn part(bytes: Vec<u8>) -> Self {
        Self::Part(bytes)
    }
}

impl Ships for ToGuest {
    type Label = PeerId;

    fn edit(author: PeerId, edit: WireEdit) -> Self {
        Self::Edited(author, edit)
    }

    fn part(bytes: Vec<u8>) -> Self {
        Self::Part(bytes)
    }
}

impl Interaction {
    /// The most that its action and its payload come to.
    pub const MAX_BYTES: usize = 16 << 10;

    /// About how many bytes it takes, if that is within the limit.
    pub fn weight(&self) -> Option<usize> {
        Some(self.action.len() + weight_of(&self.payload)?)
            .filter(|&bytes| bytes <= Self::MAX_BYTES)
    }
}

impl Rewind {
    /// That of the patch which it comes to.
    pub fn cause(self) -> PatchCause {
        match self {
            Self::Undo => PatchCause::Undo,
            Self::Redo => PatchCause::Redo,
        }
    }

    /// Stands for one that would change `cells`, before it is worked out.
    pub fn outline(self, cells: CellBox) -> Edit {
        Edit::Patch(Patch::new(self.cause(), cells, |_| None).into())
    }
}
