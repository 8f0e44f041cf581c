//! The workers' part of a tick.

use std::sync::Arc;

use loam_map::{Cell, Chunk, ChunkPos, ColumnPos, Mask};
use loam_objects::ObjectId;
use tracing::trace_span;

use crate::awake_chunks::ChunkTasks;
use crate::job_message::JobMessage;
use crate::luau::{self, Interpreter};
use crate::snapshot::{Snapshot, TickInputs};
use crate::spawning;
use crate::systems::{collapse, fluids, gravity, growth, levelling, weather};
use crate::turns::{self, RouteSearch, Turn};
use crate::workspace::Workspace;

pub(crate) enum Job {
    /// All the systems that are due in one chunk, one after another.
    Chunk(ChunkPos, ChunkTasks),
    /// Levels the bodies of fluid in these chunks. No two jobs change the same body.
    Level(Vec<ChunkPos>),
    /// Looks for what was held up by these cells of a chunk.
    SupportSearch(ChunkPos, Box<Mask>),
    Rain(ColumnPos),
    /// The turns of some objects, each with whether it gets its messages.
    Turns(Vec<(ObjectId, bool)>),
    Route(RouteSearch),
    /// The spawn rules that are due.
    Spawning,
}

pub(crate) enum JobOutcome {
    Chunk(ChunkOutcome),
    /// For each body of fluid, its lowest cell and its moves.
    Levelled(Vec<(Cell, Vec<JobMessage>)>),
    Messages(Vec<JobMessage>),
    Turns(Vec<Turn>),
    Route(RouteSearch),
}

pub(crate) struct ChunkOutcome {
    pub position: ChunkPos,
    /// The tasks that the job was given, in case it has to be done again.
    pub tasks: ChunkTasks,
    pub left: ChunkTasks,
    pub before: Chunk,
    pub after: Chunk,
    pub messages: Vec<JobMessage>,
}

impl Job {
    pub fn run(self, snapshot: &Arc<Snapshot>, interpreter: &Interpreter) -> JobOutcome {
        let _span = match self {
            Self::Chunk(..) => trace_span!("chunk"),
            Self::Level(_) => trace_span!("levelling"),
            Self::SupportSearch(..) => trace_span!("cave_ins"),
            Self::Rain(_) => trace_span!("rain"),
            Self::Turns(_) => trace_span!("turns"),
            Self::Route(_) => trace_span!("route"),
            Self::Spawning => trace_span!("spawning"),
        }
        .entered();
        match self {
            Self::Chunk(position, tasks) => {
                match run_chunk(position, tasks, snapshot, interpreter) {
                    Some(outcome) => JobOutcome::Chunk(outcome),
                    None => JobOutcome::Messages(Vec::new()),
                }
            }
            Self::Level(chunks) => JobOutcome::Levelled(levelling::level(&chunks, snapshot)),
            Self::SupportSearch(position, removed) => {
                JobOutcome::Messages(collapse::search(position, &removed, snapshot))
            }
            Self::Turns(ids) => JobOutcome::Turns(turns::take_all(&ids, snapshot, interpreter)),
            Self::Route(search) => JobOutcome::Route(search.run(snapshot)),
            Self::Spawning => JobOutcome::Messages(spawning::run(snapshot)),
            Self::Rain(column) => JobOutcome::Messages(weather::find_ponds(column, snapshot)),
        }
    }
}

impl ChunkTasks {
    /// Whether `chunk`, which is at `position`, has any of these tasks to do in this tick.
    pub fn are_due(&self, position: ChunkPos, chunk: &Chunk, inputs: &TickInputs) -> bool {
        self.loose.is_some()
            || (self.flow_until > 0 && fluids::are_due(chunk, inputs))
            || ((self.growth || self.decay) && growth::is_due(position, inputs))
            || (self.rules && luau::are_rules_due(inputs))
    }
}

pub(crate) fn run_chunk(
    position: ChunkPos,
    tasks: ChunkTasks,
    snapshot: &Arc<Snapshot>,
    interpreter: &Interpreter,
) -> Option<ChunkOutcome> {
    let before = snapshot.chunk(position)?.clone();
    let (mut work, mut left) =
        (Workspace::new(snapshot, position, before.clone()), ChunkTasks { loose: None, ..tasks });
    if let Some(cells) = tasks.loose {
        gravity::settle(cells, &mut work);
    }
    if tasks.flow_until > 0 {
        fluids::flow(&mut work);
    }
    if growth::is_due(position, &snapshot.inputs) {
        left.growth = tasks.growth && growth::grow(&mut work);
        left.decay = tasks.decay && growth::decay(&mut work);
    }
    if tasks.rules && luau::are_rules_due(&snapshot.inputs) {
        left.rules = luau::run_rules(&mut work, snapshot, interpreter);
    }
    let Workspace { chunk: mut after, messages, .. } = work;
    if !after.is_snapshot_of(&before) {
        after.compact();
    }
    Some(ChunkOutcome { position, tasks, left, before, after, messages })
}
