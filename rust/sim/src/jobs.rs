//! The workers' part of a tick.

use std::sync::Arc;

use loam_map::{Block, Cell, Chunk, ChunkPos, ColumnPos, Mask};
use loam_objects::ObjectId;

use crate::Event;
use crate::agenda::Duties;
use crate::luau::{self, Effect, Interpreter, RuleCall};
use crate::moves::{Move, Moves};
use crate::objects::Errand;
use crate::objects::turn::{self, Turn};
use crate::scene::{Scene, Stage};
use crate::systems::{collapse, fluids, gravity, growth, levelling, weather};
use crate::workspace::Workspace;

/// What a job asks of the main thread.
pub(crate) enum Message {
    Move(Move),
    Moves(Box<Moves>),
    /// Puts the second block in the cell, if that still holds the first.
    Swap(Cell, Block, Block),
    /// The sapling here is ready to be a tree.
    Grow(Cell),
    /// Rain falls on each of these.
    Rain(Vec<Cell>),
    /// These are connected to nothing that holds them up.
    Loosen(Vec<Cell>),
    Script(Box<Effect>),
    Rule(Box<RuleCall>),
    Tell(Box<Event>),
}

pub(crate) enum Job {
    /// All the systems that are due in one chunk, one after another.
    Chunk(ChunkPos, Duties),
    /// The bodies of fluid in these chunks. No two jobs change the same.
    Level(Vec<ChunkPos>),
    /// What was held up by these cells.
    Search(ChunkPos, Box<Mask>),
    Rain(ColumnPos),
    /// Some objects, each with whether it gets its messages.
    Turns(Vec<(ObjectId, bool)>),
    Route(Errand),
}

pub(crate) enum Outcome {
    Chunk(ChunkOutcome),
    /// For each body of fluid, its lowest cell and its moves.
    Levelled(Vec<(Cell, Vec<Message>)>),
    Messages(Vec<Message>),
    Turns(Vec<Turn>),
    Route(Errand),
}

pub(crate) struct ChunkOutcome {
    pub position: ChunkPos,
    /// What it was given, in case it has to be done again.
    pub duties: Duties,
    pub left: Duties,
    pub before: Chunk,
    pub after: Chunk,
    pub messages: Vec<Message>,
}

impl Job {
    pub fn run(self, scene: &Arc<Scene>, interpreter: &Interpreter) -> Outcome {
        match self {
            Self::Chunk(position, duties) => {
                match run_chunk(position, duties, scene, interpreter) {
                    Some(outcome) => Outcome::Chunk(outcome),
                    None => Outcome::Messages(Vec::new()),
                }
            }
            Self::Level(chunks) => Outcome::Levelled(levelling::level(&chunks, scene)),
            Self::Search(position, removed) => {
                Outcome::Messages(collapse::search(position, &removed, scene))
            }
            Self::Turns(ids) => Outcome::Turns(turn::take_all(&ids, scene, interpreter)),
            Self::Route(errand) => Outcome::Route(errand.run(scene)),
            Self::Rain(column) => Outcome::Messages(weather::find_ponds(column, scene)),
        }
    }
}

impl Duties {
    /// Whether `chunk`, which is at `position`, has any to do in this tick.
    pub fn are_due(&self, position: ChunkPos, chunk: &Chunk, stage: &Stage) -> bool {
        self.loose.is_some()
            || (self.flow_until > 0 && fluids::are_due(chunk, stage))
            || ((self.growth || self.decay) && growth::is_due(position, stage))
            || (self.rules && luau::are_rules_due(stage))
    }
}

pub(crate) fn run_chunk(
    position: ChunkPos,
    duties: Duties,
    scene: &Arc<Scene>,
    interpreter: &Interpreter,
) -> Option<ChunkOutcome> {
    let before = scene.chunk(position)?.clone();
    let (mut work, mut left) =
        (Workspace::new(scene, position, before.clone()), Duties { loose: None, ..duties });
    if let Some(cells) = duties.loose {
        gravity::settle(cells, &mut work);
    }
    if duties.flow_until > 0 {
        fluids::flow(&mut work);
    }
    if growth::is_due(position, &scene.stage) {
        left.growth = duties.growth && growth::grow(&mut work);
        left.decay = duties.decay && growth::decay(&mut work);
    }
    if duties.rules && luau::are_rules_due(&scene.stage) {
        left.rules = luau::run_rules(&mut work, scene, interpreter);
    }
    let Workspace { chunk: mut after, messages, .. } = work;
    if !after.is_snapshot_of(&before) {
        after.compact();
    }
    Some(ChunkOutcome { position, duties, left, before, after, messages })
}
