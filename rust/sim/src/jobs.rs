//! The jobs of a tick that read only the past, and so can all run at once.

use std::sync::Arc;

use loam_map::{Block, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Mask};
use tracing::trace_span;

use crate::awake_chunks::ChunkTasks;
use crate::draft::Draft;
use crate::job_message::JobMessage;
use crate::luau::{self, Interpreter};
use crate::moves::BlockMove;
use crate::objects::DueTurn;
use crate::snapshot::{Snapshot, TickInputs};
use crate::spawning;
use crate::systems::collapse::{self, FallingPiece};
use crate::systems::{fluids, gravity, growth, weather};
use crate::turns::{self, RouteSearch, Turns};
use crate::workspace::Workspace;

pub(crate) enum Job {
    /// All the systems that are due in one chunk, one after another.
    Chunk(ChunkPos, ChunkTasks),
    /// Looks for what was held up by these cells of a chunk.
    SupportSearch(ChunkPos, Box<Mask>),
    Rain(ColumnPos),
    Turns(Vec<DueTurn>),
    Route(RouteSearch),
    /// The spawn rules that are due.
    Spawning,
}

pub(crate) enum JobOutcome {
    Chunk(ChunkOutcome),
    Loosened(Vec<FallingPiece>),
    Messages(Vec<JobMessage>),
    Turns(Turns),
    Route(RouteSearch),
}

pub(crate) struct ChunkOutcome {
    pub position: ChunkPos,
    /// The tasks that the job was given, in case it has to be done again.
    pub tasks: ChunkTasks,
    pub left: ChunkTasks,
    pub before: Chunk,
    /// The chunk's next state with a box round what has changed, if anything has.
    pub after: Option<(Chunk, CellBox)>,
    /// Whether a sea has poured fluid out in the chunk.
    pub is_breach: bool,
    pub moves: Vec<BlockMove>,
    pub saplings: Vec<Cell>,
    pub messages: Vec<JobMessage>,
}

impl ChunkOutcome {
    pub fn put_in(&self, draft: &mut Draft) {
        if let Some((chunk, cells)) = &self.after {
            draft.put(self.position, chunk.clone(), *cells);
        }
    }
}

impl Job {
    pub fn run(self, snapshot: &Arc<Snapshot>, interpreter: &Interpreter) -> JobOutcome {
        let _span = match self {
            Self::Chunk(..) => trace_span!("chunk"),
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
            Self::SupportSearch(position, removed) => {
                JobOutcome::Loosened(collapse::search(position, &removed, snapshot))
            }
            Self::Turns(due) => JobOutcome::Turns(turns::take_all(&due, snapshot, interpreter)),
            Self::Route(search) => JobOutcome::Route(search.run(snapshot)),
            Self::Spawning => JobOutcome::Messages(spawning::run(snapshot)),
            Self::Rain(column) => JobOutcome::Messages(weather::find_ponds(column, snapshot)),
        }
    }
}

impl ChunkTasks {
    /// Whether the chunk at `position` has any of these tasks to do in this tick. Its `blocks` matter only
    /// to fluids.
    pub fn are_due(&self, position: ChunkPos, blocks: &[Block], inputs: &TickInputs) -> bool {
        self.loose.is_some()
            || fluids::are_due(blocks, self.flow_until, inputs)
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
    let is_breach = tasks.flow_until > 0 && fluids::flow(&mut work);
    if growth::is_due(position, &snapshot.inputs) {
        left.growth = tasks.growth && growth::grow(&mut work);
        left.decay = tasks.decay && growth::decay(&mut work);
    }
    if tasks.rules && luau::are_rules_due(&snapshot.inputs) {
        left.rules = luau::run_rules(&mut work, snapshot, interpreter);
    }
    let Workspace { mut chunk, moves, saplings, messages, .. } = work;
    let after = before.changed_cells(&chunk, position).map(|cells| {
        chunk.compact();
        (chunk, cells)
    });
    Some(ChunkOutcome {
        position,
        tasks,
        left,
        before,
        after,
        is_breach,
        moves,
        saplings,
        messages,
    })
}
