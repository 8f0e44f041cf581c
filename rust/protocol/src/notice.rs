//! What the state machines on both ends give out.

use std::sync::Arc;

use loam_items::Refusal;
use loam_map::{Block, BlockData, ChunkPos, Edit, Map, PatchCause, Position};
use loam_objects::ObjectEvent;

use crate::{Digging, GridId, ItemRecord, Move, Packet, PeerId, Player, Rights};

/// Something that the game is told, alike on a host and on a guest. Each comes with the grid that it
/// concerns, or else with the main one.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The host applied an edit.
    Edited(EditRecord),
    /// The host refused one of this peer's edits.
    EditRefused(EditRecord),
    /// A peer waits for the host's game to let it in.
    Authenticating(Player),
    /// A peer that was waiting to be let in is gone.
    TurnedAway(PeerId),
    /// A guest has other rights.
    Rights(PeerId, Rights),
    /// A peer is in the game.
    Joined(Player),
    /// A peer is about to go. What its game sent is to be dealt with now.
    Leaving(PeerId),
    /// A peer is gone. Only the host learns why, in words that may be that peer's own.
    Left(PeerId, String),
    /// Another player moved.
    Moved(Move),
    /// Another peer has had no player since this [time](Move::time_ms).
    Vanished(PeerId, u64),
    /// A player, perhaps this peer's, has come into the grid.
    Entered(PeerId),
    /// A player, perhaps this peer's, has gone out of the grid.
    Exited(PeerId),
    /// The host has put this peer's player here, and heeds its moves only from there.
    Placed(Position),
    /// The host has given this peer's player this turn about Y, in radians.
    Turned(f32),
    /// The host has opened the grid, or closed it.
    GridChanged,
    /// The host did not add the colours that an edit of this guest's needs, so that was not made.
    ColorsRefused,
    /// Another peer's game sent this.
    Packet(Packet),
    /// Whether this guest's host passes packets on between guests.
    Relaying(bool),
    /// Whoever runs the server has said this to all.
    Announced(String),
    /// Whether this guest's copy of a chunk that it asked about is the same as the host's.
    Audited(ChunkPos, bool),
    /// Something happened to an object.
    Object(ObjectEvent),
    /// A request about items was granted.
    ItemsGranted(ItemRecord),
    /// The host refused one of this guest's requests about items.
    ItemsRefused(ItemRecord, Refusal),
    /// What a player digs from here on, if anything.
    Digging(PeerId, Option<Digging>),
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
    /// The data of the block before.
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
    State,
    Use,
}

impl Notice {
    /// What the game is told when the player of `peer` goes from one grid, or none, to another.
    pub fn of_move(
        peer: PeerId,
        from: Option<GridId>,
        to: Option<GridId>,
    ) -> impl Iterator<Item = (GridId, Self)> {
        let exited = from.map(|grid| (grid, Self::Exited(peer)));
        let entered = to.map(|grid| (grid, Self::Entered(peer)));
        exited.into_iter().chain(entered).filter(move |_| from != to)
    }
}

impl EditRecord {
    /// Which kind of edit it was.
    pub fn kind(&self) -> EditKind {
        match *self.edit.base() {
            Edit::Block { .. } | Edit::Linked(_) => EditKind::Block,
            Edit::Use { .. } => EditKind::Use,
            Edit::Level { .. } => EditKind::Level,
            Edit::State { .. } => EditKind::State,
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
        let main = edit.main_cell(map.table());
        let cell = main.filter(|&it| map.get(it).is_some()).or_else(|| edit.base().single_cell());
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
    /// Sends these bytes in the main stream.
    Reliable(Vec<u8>),
    /// As [`Self::Reliable`], for a message that was encoded once for many peers.
    Shared(Arc<[u8]>),
    /// Sends these bytes in the side stream of this number.
    Side(u8, Vec<u8>),
    /// Sends these bytes once.
    Unreliable {
        /// The queue that they wait in.
        lane: u8,
        /// Whether they are lost if newer ones of the lane have arrived.
        is_ordered: bool,
        /// The message.
        bytes: Vec<u8>,
    },
    /// Ends the connection, for this reason.
    Disconnect(String),
}
