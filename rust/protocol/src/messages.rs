//! What goes in the two main streams, and what goes beside them.

use std::sync::Arc;

use loam_items::Rules;
use loam_map::{BlockType, Position};
use loam_objects::ObjectId;
use serde::{Deserialize, Serialize};

use crate::codec::join_list;
use crate::{
    EditMessage, Fingerprint, GridId, GridInfo, GridRequest, GridUpdate, ItemUpdate, Message, Move,
    Multicast, Outgoing, Packet, PeerId, RequestId, Rights, Sighting, TerrainLimits, Transfer,
    WireEdit,
};

/// Peers talk only if their versions are equal. Raise it with any change to the messages.
pub const VERSION: u32 = 13;

/// The longest player name.
pub const MAX_PLAYER_NAME_BYTES: usize = 64;
/// The longest announcement.
pub const MAX_ANNOUNCEMENT_BYTES: usize = 1024;

/// A message from a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToHost {
    /// Takes up the [`Welcome`], or answers [`ToGuest::Authenticate`], under this name.
    Join(String),
    /// Asks something of one grid.
    Grid(GridId, GridRequest),
    /// The guest has dealt with this many more bytes of the stream.
    Credit(u32),
    /// Where the guest's player stood as it made the edits that follow.
    Stand(Move),
    /// The guest has had no player since this [time](Move::time_ms). A later move brings it back.
    Vanish(u64),
    /// The guest's player has got off this object. There is no answer.
    Dismount(ObjectId),
    /// Bytes of the game's own, on its channel 0.
    Packet(Multicast),
    /// Some bytes of a volume, ahead of the edit that pastes it.
    Part(Vec<u8>),
    /// Asks for plain colours to be added to the block table, and for [`ToGuest::ColorsAnswered`].
    Colors(Vec<[u8; 3]>),
    /// Some bytes of the ticket that another server gave the guest, ahead of [`Self::Join`].
    Ticket(Vec<u8>),
    /// The guest has registered a brush or a volume.
    Registered(Fingerprint),
}

/// A message from the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToGuest {
    /// Comes first. It must stay the first variant, so that any version can read it.
    Version(u32),
    /// The host's game decides who comes in. Until the welcome, only its packets go either way.
    Authenticate,
    /// Follows the [`Self::NewBlocks`] that make up the block table.
    Welcome(Welcome),
    /// Answers [`ToHost::Join`]. The guest is in the main grid, and the other messages may follow.
    Admitted(Admission),
    /// The block table has grown by these types. A guest goes by its own types of those names.
    NewBlocks(Vec<BlockType>),
    /// All the colours that the host will add for the oldest [`ToHost::Colors`] have been sent.
    ColorsAnswered,
    /// News of one grid.
    Grid(GridId, GridUpdate),
    /// A grid has been added, opened again or closed.
    GridChanged(GridId, GridInfo),
    /// A peer is in the game.
    Joined(Player),
    /// A peer is gone, once this many of its packets have come by the side streams.
    Left(PeerId, u64),
    /// Another peer's player is now in this grid.
    Entered(PeerId, GridId),
    /// Another peer has had no player since this [time](Move::time_ms).
    Vanished(PeerId, u64),
    /// The guest's player is to be here: it moved in a way that it cannot, or the game moved it.
    Place(GridId, Position),
    /// The guest's player is to have this turn about Y, in radians.
    Turn(f32),
    /// A guest, perhaps this one, has other rights from here on.
    Rights(PeerId, Rights),
    /// Whether the host passes packets on between guests from here on.
    Relaying(bool),
    /// Bytes of the game's own, on its channel 0.
    Packet(Packet),
    /// Some bytes of a volume or a patch, ahead of its edit.
    Part(Vec<u8>),
    /// The game's items, blocks and recipes from here on, if it has items.
    ItemRules(Option<Arc<Rules>>),
    /// News of the guest's inventories and its requests about them.
    Items(ItemUpdate),
    /// Text for the players from whoever runs the server.
    Announcement(String),
    /// The guest is to join another server. It comes last, and may come in place of [`Self::Admitted`].
    Transfer(Transfer),
    /// The host has registered a brush or a volume.
    Registered(Fingerprint),
}

/// A message from either end that may be lost, but never comes twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unreliable {
    /// From a guest, its own player's move.
    Move(Move),
    /// From the host, the other players' moves.
    Sightings(Vec<Sighting>),
    /// From the host, bytes of the game's own.
    Packet(Packet),
    /// From a guest, bytes of the game's own.
    Multicast(Multicast),
}

/// Somebody in the game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// The player's number for this visit.
    pub peer: PeerId,
    /// What the player calls itself.
    pub name: String,
    /// The key that the player proved to hold, which is the same at every visit.
    pub key: PlayerKey,
    /// What the player may change.
    pub rights: Rights,
    /// The grid that the player is in. Only a host with no game in it is in none.
    pub grid: Option<GridId>,
}

/// A player's public key.
pub type PlayerKey = [u8; 32];

/// What a guest needs to know to decide that it can join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The blocks that the host itself has no type for, so that a guest needs none either.
    pub placeholders: Vec<String>,
    /// What the guest may ask for in each grid.
    pub limits: TerrainLimits,
}

/// The game as a guest finds it on being let in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Admission {
    /// The guest's own rights.
    pub rights: Rights,
    /// Whether the host passes packets on between guests.
    pub is_relaying: bool,
    /// Who is there already, the host first.
    pub players: Vec<Player>,
    /// The grids, in the order of their numbers.
    pub grids: Vec<GridInfo>,
}

impl ToGuest {
    /// The messages that add `types` to a guest's table. One would be too long for a large library.
    pub fn new_blocks(types: &[BlockType]) -> impl Iterator<Item = Self> {
        const TYPES_PER_MESSAGE: usize = 32;
        types.chunks(TYPES_PER_MESSAGE).map(|some| Self::NewBlocks(some.to_vec()))
    }
}

impl Unreliable {
    /// The most sightings of a message. It nearly always fits one datagram.
    pub const MAX_SIGHTINGS: usize = 24;

    /// Has the link send this on the lane of moves, which none of the game's channels has.
    pub fn among_moves(&self) -> Outgoing {
        on_lane_of_moves(self.encode())
    }

    /// As [`Self::among_moves`], for up to [`Self::MAX_SIGHTINGS`] that were each encoded beforehand.
    pub fn encoded_sightings(sightings: &[&[u8]]) -> Outgoing {
        on_lane_of_moves(join_list(&Self::Sightings(Vec::new()), sightings.iter().copied()))
    }
}

impl Message for ToHost {}
impl Message for ToGuest {}
impl Message for Unreliable {}
impl Message for Sighting {}

impl EditMessage for ToHost {
    type Label = (GridId, RequestId);

    fn edit((grid, id): Self::Label, edit: WireEdit) -> Self {
        Self::Grid(grid, GridRequest::Edit(id, edit))
    }

    fn part(bytes: Vec<u8>) -> Self {
        Self::Part(bytes)
    }
}

impl EditMessage for ToGuest {
    type Label = (GridId, PeerId);

    fn edit((grid, author): Self::Label, edit: WireEdit) -> Self {
        Self::Grid(grid, GridUpdate::Edited(author, edit))
    }

    fn part(bytes: Vec<u8>) -> Self {
        Self::Part(bytes)
    }
}

fn on_lane_of_moves(bytes: Vec<u8>) -> Outgoing {
    Outgoing::Unreliable { lane: u8::MAX, is_ordered: true, bytes }
}
