//! What a simulation tells its game.

use std::sync::Arc;

use loam_map::{Block, Cell, CellBox, Value};
use loam_objects::ObjectEvent;

/// Something that happened in a tick.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The tick of this number is over. Its other events came first.
    Ticked(u64),
    /// A schedule came due, or a script sent this to a cell.
    BlockMessage(Cell, Arc<str>, Value),
    /// This block lost its support, was washed away, or had no room to fall.
    Dropped(Cell, Block),
    /// A piece that had fallen has landed, and is within this box.
    Collapsed(CellBox),
    /// A tree whose trunk was cut at this cell has toppled.
    TreeFelled(Cell),
    /// A script has failed, and is turned off. This names it and the line.
    ScriptFailed(String),
    /// Something happened to an object.
    Object(ObjectEvent),
    /// A limit was met, and something is being dropped. Each is told once.
    Warning(String),
    /// A script printed this.
    Printed(String),
}
