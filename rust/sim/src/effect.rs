//! What scripts and objects' turns ask the main thread to do.

use std::sync::Arc;

use loam_map::{BlockId, Cell, Edit, Value};
use loam_objects::ObjectId;
use loam_script::Failure;

use crate::game_data::HostRequest;
use crate::objects::ObjectEffect;

/// One change that a call asks for. A call's effects are made together or not at all.
pub(crate) enum Effect {
    Edit(Edit),
    /// Sends a message to a cell.
    Send(Cell, Arc<str>, Value),
    /// Schedules a message for the block of this type, in this many seconds.
    Schedule(Cell, BlockId, f64, Arc<str>),
    Request(HostRequest),
    Object(ObjectEffect),
    /// Queues the search of an object whose route is too long to find within its turn.
    FindRoute(ObjectId),
    Print(String),
    Failure(Failure),
}

impl Effect {
    pub fn as_edit(&self) -> Option<&Edit> {
        if let Self::Edit(edit) = self { Some(edit) } else { None }
    }
}
