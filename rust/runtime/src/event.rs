//! What a world tells its game.

use std::fmt;

use loam_client::HandshakeError;
use loam_link::Cause;
use loam_map::{Cell, CellBox, ChunkPos, ColumnPos, Layers, Position};
use loam_objects::ObjectEvent;
use loam_protocol::{EditRecord, Packet, PeerId, Player, Rights};
use loam_server::{DroppedData, SaveReport};

use crate::{PathId, WaitId};

/// Something that happened during a step.
#[derive(Debug)]
pub enum Event {
    /// Another peer's edit was applied, or the host accepted one of this guest's.
    Edited(EditRecord),
    /// The host refused one of this guest's edits, and it has been taken back.
    EditRefused(EditRecord),
    /// A block that had data has ended. Only the host is told.
    DataDropped(DroppedData),
    /// Loaded blocks changed within this box.
    AreaChanged(CellBox),
    /// These chunks have their blocks and light.
    Loaded(ColumnPos, Layers),
    /// These chunks no longer have.
    Unloaded(ColumnPos, Layers),
    /// What was waited for is done.
    Finished(WaitId),
    /// A peer waits for the host's game to [let it in](loam_server::Server::let_in).
    PeerAuthenticating(Player),
    /// A peer that was waiting so is gone.
    PeerTurnedAway(PeerId),
    /// A guest, perhaps this one, has other rights.
    RightsChanged(PeerId, Rights),
    /// A peer is in the game.
    PeerJoined(Player),
    /// A peer is gone. Only the host learns why, in words that may be that peer's own.
    PeerLeft(PeerId, String),
    /// Another peer's game sent this, reliably or not.
    Packet(Packet, bool),
    /// The host has put this guest's player here, and heeds its moves only from there.
    Placed(Position),
    /// Whether a chunk that this guest asked about is the same as the host's.
    Audited(ChunkPos, bool),
    /// This guest has lost its host. The world is of no more use.
    Disconnected(Parting),
    /// Something happened in a tick. Only the host is told.
    Simulated(loam_sim::Event),
    /// Something happened to an object.
    Object(ObjectEvent),
    /// The cells of a path that was asked for, or none if there is no way.
    Path(PathId, Vec<Cell>),
    /// A commit has ended, or a saved chunk is damaged.
    Save(SaveReport),
    /// A worker hit a bug, and some part of the world will never arrive.
    Failed(String),
}

/// Why a guest is not, or is no longer, with its host. It displays as a sentence for a player.
#[derive(Debug)]
pub enum Parting {
    /// The connection failed or ended.
    Link(Cause),
    /// The host's game did not let it in, and gave this reason.
    Unauthorized(String),
    /// The two could not agree, or the host broke the protocol.
    Protocol(HandshakeError),
}

impl fmt::Display for Parting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Link(cause) => cause.fmt(f),
            Self::Unauthorized(reason) => f.write_str(reason),
            Self::Protocol(error) => error.fmt(f),
        }
    }
}
