//! What the state machines on both ends give out.

use loam_map::{Block, BlockData, ChunkPos, Edit, Map, PatchCause, Position};
use loam_objects::ObjectEvent;

use crate::{Move, Packet, PeerId, Player, Rights};

/// Something that the game is told, alike on a host and on a guest.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The host applied an edit.
    Edited(EditRecord),
    /// The host refused one of this peer's edits.
    EditRefused(EditRecord),
    /// A peer waits for the host's game to let it in.
    Authenticating(Player),
    /// A peer that was waiting so is gone.
    TurnedAway(PeerId),
    /// A guest has other rights.
    Rights(PeerId, Rights),
    /// A peer is in the game.
    Joined(Player),
    /// A peer is gone. Only the host learns why, in words that may be that peer's own.
    Left(PeerId, String),
    /// Another player moved.
    Moved(Move),
    /// The host has put this guest's player here.
    Placed(Position),
    /// Another peer's game sent this, reliably or not.
    Packet(Packet, bool),
    /// Whether this guest's copy of a chunk that it asked about is the same as the host's.
    Audited(ChunkPos, bool),
    /// An object has come near this guest, or gone.
    Object(ObjectEvent),
}

/// An edit, with who made it and what it replaces.
#[derive(Clone, Debug, PartialEq)]
pub struct EditRecord {
    /// The edit.
    pub edit: Edit,
    /// Who asked for it, or [`NOBODY`](crate::NOBODY).
    pub author: PeerId,
    /// For a single cell that is loaded, the block before.
    pub previous: Option<Block>,
    /// That block's data.
    pub previous_data: Option<BlockData>,
}

/// What a game is told that an edit is. The numbers are public, and Luau sees the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the kinds of `LoamEdit`")]
pub enum EditKind {
    Block,
    Level,
    Data,
    Fill,
    Brush,
    Paste,
    Undo,
    Redo,
}

impl EditRecord {
    /// What it is.
    pub fn kind(&self) -> EditKind {
        match self.edit {
            Edit::Block { .. } => EditKind::Block,
            Edit::Level { .. } => EditKind::Level,
            Edit::Data { .. } => EditKind::Data,
            Edit::Box { .. } | Edit::Sphere { .. } => EditKind::Fill,
            Edit::Stroke(_) => EditKind::Brush,
            Edit::Paste { .. } => EditKind::Paste,
            Edit::Patch(ref patch) => match patch.cause() {
                PatchCause::Paste | PatchCause::Simulation => EditKind::Paste,
                PatchCause::Smooth => EditKind::Brush,
                PatchCause::Undo => EditKind::Undo,
                PatchCause::Redo => EditKind::Redo,
            },
        }
    }

    /// Describes `edit`, which has not yet been applied to `map`.
    #[inline]
    pub fn new(edit: &Edit, author: PeerId, map: &Map) -> Self {
        let cell = edit.single_cell();
        let previous_data = cell.and_then(|cell| map.data(cell)).cloned();
        Self {
            edit: edit.clone(),
            author,
            previous: cell.and_then(|cell| map.get(cell)),
            previous_data,
        }
    }
}

/// Something for the link to do for one peer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outgoing {
    /// Sends these bytes in the ordered stream.
    Reliable(Vec<u8>),
    /// Sends these bytes once.
    Unreliable(Vec<u8>),
    /// Ends the connection, for this reason.
    Disconnect(String),
}
