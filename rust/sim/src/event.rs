//! What a simulation tells its game.

use std::sync::Arc;

use loam_map::{Block, Cell, CellBox, Value};
use loam_objects::{ObjectEvent, ObjectId};
use serde::{Deserialize, Serialize};

/// Something that happened in a tick.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The tick of this number is over. Its other events came first.
    Ticked(u64),
    /// A scheduled message came due, or a script sent a message to a cell.
    BlockMessage(Cell, Arc<str>, Value),
    /// A block lost its support, was washed away, or had no room to fall.
    Dropped(Cell, Block),
    /// A piece that had fallen has landed, and is within this box.
    Collapsed(CellBox),
    /// A tree whose trunk was cut at this cell has toppled.
    TreeFelled(Cell),
    /// A call has failed, and changed nothing. This names the script and the line.
    ScriptFailed(String),
    /// Something happened to an object.
    Object(ObjectEvent),
    /// A limit was met, and something was refused or lost.
    Warning(String),
    /// A script printed a line.
    Printed(String),
}

/// A message that the game was yet to hear when the world was saved. Saves hold it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PendingMessage {
    /// A message to a cell.
    Block(Cell, Arc<str>, Value),
    /// A message to an object.
    Object(ObjectId, Arc<str>, Value),
    /// A message that its object never dealt with.
    Undelivered(ObjectId, Arc<str>, Value),
}

impl PendingMessage {
    pub(crate) fn of(event: &Event) -> Option<Self> {
        match event {
            Event::BlockMessage(cell, message, payload) => {
                Some(Self::Block(*cell, message.clone(), payload.clone()))
            }
            Event::Object(ObjectEvent::Message(id, message, payload)) => {
                Some(Self::Object(*id, message.clone(), payload.clone()))
            }
            Event::Object(ObjectEvent::Undelivered(id, message, payload)) => {
                Some(Self::Undelivered(*id, message.clone(), payload.clone()))
            }
            _ => None,
        }
    }
}

impl From<PendingMessage> for Event {
    fn from(untold: PendingMessage) -> Self {
        match untold {
            PendingMessage::Block(cell, message, payload) => {
                Self::BlockMessage(cell, message, payload)
            }
            PendingMessage::Object(id, message, payload) => {
                Self::Object(ObjectEvent::Message(id, message, payload))
            }
            PendingMessage::Undelivered(id, message, payload) => {
                Self::Object(ObjectEvent::Undelivered(id, message, payload))
            }
        }
    }
}
