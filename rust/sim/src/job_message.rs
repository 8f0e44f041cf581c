//! What the terrain's jobs ask of the main thread.

use loam_map::{Block, Cell};

use crate::effect::Effect;
use crate::event::Event;
use crate::moves::{BlockMove, Moves};
use crate::seen_cells::SeenCells;

/// What a job asks of the main thread.
pub(crate) enum JobMessage {
    BlockMove(BlockMove),
    Moves(Box<Moves>),
    /// Puts the second block in the cell, if that still holds the first.
    Swap(Cell, Block, Block),
    /// The sapling here is ready to be a tree.
    Grow(Cell),
    /// Rain falls on each cell of a pond.
    Rain(Vec<Cell>),
    /// Cells that are connected to nothing that holds them up.
    Loosen(Vec<Cell>),
    Script(Box<Effect>),
    Rule(Box<RuleCall>),
    Tell(Box<Event>),
}

/// A rule's call for one cell, which is yet to take effect.
pub(crate) struct RuleCall {
    pub rule: usize,
    pub cell: Cell,
    /// The call's effects and the cells that they write, or `None` if the call is yet to be made.
    pub made: Option<(Vec<Effect>, SeenCells)>,
}
