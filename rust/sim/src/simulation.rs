//! The simulation of one world: what it is told, and how a tick begins.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use loam_jobs::{Lane, LongJob, Pool, Priority, Ticket, spread};
use loam_map::{Area, Block, Cell, CellBox, Chunk, ChunkPos, Edit, Map, Value};
use loam_objects::ObjectId;
use serde::{Deserialize, Serialize};

use crate::active::{Active, Claims};
use crate::agenda::Agenda;
use crate::commit::{Commit, Finale};
use crate::jobs::{Job, Outcome};
use crate::luau::{FailedCalls, FailureLog, Interpreter, WaitingCalls};
use crate::nature::Nature;
use crate::objects::{Objects, TakenItems};
use crate::scene::{Scene, Stage};
use crate::schedule::{Schedule, is_delay};
use crate::systems::collapse::{Piece, Removals};
use crate::systems::weather::Puddles;
use crate::waiting_edits::WaitingEdits;
use crate::{Event, ScheduleError, Settings, Untold, Weather, WorldValues};

/// Its owner [begins](Self::begin) a tick, and then [advances](Self::advance) it until it is over,
/// editing the map meanwhile as it likes.
pub struct Simulation {
    pub(crate) stage: Stage,
    pub(crate) state: State,
    pub(crate) agenda: Agenda,
    pub(crate) objects: Objects,
    pub(crate) removals: Removals,
    pub(crate) interpreter: Interpreter,
    pub(crate) failures: FailureLog,
    /// How often the world's script has been run in this tick. Each time gets other random numbers.
    pub(crate) script_batches: i64,
    pub(crate) output: Output,
    /// Those for the next tick. With none, the world is static.
    settings: Option<Arc<Settings>>,
    claims: Claims,
    phase: Phase,
    lane: Lane<Vec<Outcome>>,
}

/// What a simulation needs besides the blocks to go on where it was. Saves hold it as JSON, so a
/// field may be added but not renamed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub(crate) schedule: Schedule,
    pub(crate) pieces: Vec<Piece>,
    pub(crate) puddles: Puddles,
    pub(crate) last_object: ObjectId,
    /// By the name of a type, the properties that all of its objects have been given once.
    pub(crate) given_properties: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
    pub(crate) taken: TakenItems,
    pub(crate) calls: WaitingCalls,
    pub(crate) failed_calls: FailedCalls,
    /// The rate that schedules and objects' messages are counted in.
    pub(crate) tick_rate: Option<u32>,
}

/// What is waiting for the simulation's owner.
#[derive(Default)]
pub(crate) struct Output {
    pub events: VecDeque<Event>,
    /// From the save. They become events with the first tick, by when the game is listening.
    pub untold: Vec<Untold>,
    pub edits: WaitingEdits,
    pub world_data: BTreeMap<String, Value>,
    /// With what each was before.
    pub changed: Vec<(ChunkPos, Chunk)>,
}

/// How far a tick has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// None is running.
    Idle,
    /// The workers have it.
    Waiting,
    /// There is more for the main thread to do.
    Busy,
}

enum Phase {
    Idle,
    Working(Work, Finale),
    Committing(Box<Commit>),
}

/// The workers' part of a tick. Dropping it stops their scripts, so closing does not wait for those.
struct Work {
    job: Arc<LongJob>,
    _ticket: Ticket,
}

impl Drop for Work {
    fn drop(&mut self) {
        self.job.cancel();
    }
}

impl State {
    /// One that does not say which rate it counts in was saved with these `settings`.
    pub fn saved_with(self, settings: impl FnOnce() -> Option<Settings>) -> Self {
        Self { tick_rate: self.tick_rate.or_else(|| Some(settings()?.tick_rate)), ..self }
    }
}

impl Simulation {
    /// One that has run `tick` ticks, and does nothing until it has settings.
    pub fn new(seed: i64, tick: u64, mut state: State, map: &Map, pool: &Pool) -> Self {
        let settings = Arc::<Settings>::default();
        let tick_rate =
            state.tick_rate.unwrap_or(settings.tick_rate).clamp(1, Settings::MAX_TICK_RATE);
        state.tick_rate = Some(tick_rate);
        let (nature, scripts) = (Arc::new(Nature::new(map.table(), &settings)), Arc::default());
        Self {
            stage: Stage {
                tick,
                tick_rate,
                seed,
                settings,
                nature,
                scripts,
                active: Active::default(),
                top: map.bounds().cells().max().y,
                objects: Arc::default(),
                changed: Arc::default(),
            },
            objects: Objects::default(),
            state,
            agenda: Agenda::default(),
            removals: Removals::default(),
            interpreter: Interpreter::default(),
            failures: FailureLog::default(),
            script_batches: 0,
            output: Output::default(),
            settings: None,
            claims: Claims::default(),
            phase: Phase::Idle,
            lane: Lane::new(pool),
        }
    }

    /// Those for the next tick.
    pub fn settings(&self) -> Option<&Settings> {
        self.settings.as_deref()
    }

    /// Sets them.
    pub fn set_settings(&mut self, settings: Option<Settings>) {
        if self.settings.is_none() {
            // Nothing was watched meanwhile, so all that is active has to arrive afresh.
            self.stage.active = Active::default();
            self.claims.reconsider();
        }
        self.settings = settings.map(Arc::new);
    }

    /// How many ticks are over.
    pub fn tick(&self) -> u64 {
        self.stage.tick - u64::from(self.progress() != Progress::Idle)
    }

    /// Where it rains.
    pub fn weather(&self) -> Weather {
        Weather {
            seed: self.stage.seed,
            tick: self.tick(),
            rain: self.settings().map_or(0.0, |it| it.rain),
        }
    }

    /// For the save.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// For the save too, since a game may close in the middle of hearing a tick's messages.
    pub fn untold(&self) -> Vec<Untold> {
        self.output
            .untold
            .iter()
            .cloned()
            .chain(self.output.events.iter().filter_map(Untold::of))
            .chain(self.players_mail())
            .collect()
    }

    /// Takes in those of a save.
    pub fn restore_untold(&mut self, untold: Vec<Untold>) {
        self.output.untold = untold;
    }

    /// Whether there is anything to [poll](Self::poll_event).
    pub fn has_events(&self) -> bool {
        !self.output.events.is_empty()
    }

    /// How many chunks have something to do, or something falling through them.
    pub fn awake_count(&self) -> usize {
        let is_watched = self.settings().is_some_and(|it| it.cave_ins || it.tree_felling);
        let falling =
            self.state.pieces.iter().filter(|piece| piece.is_in(&self.stage.active)).count();
        self.agenda.count() + falling + if is_watched { self.removals.len() } else { 0 }
    }

    /// Sets the areas that `peer` has loaded, margins and all. It runs in the middle of those.
    pub fn claim(&mut self, peer: u32, areas: &[Area]) {
        self.claims.set(peer, areas);
    }

    /// Has the block at `cell` sent `message` in `delay` seconds of ticks.
    pub fn schedule(
        &mut self,
        cell: Cell,
        delay: f64,
        message: Arc<str>,
        map: &Map,
    ) -> Result<(), ScheduleError> {
        is_delay(delay).then_some(()).ok_or(ScheduleError::BadDelay)?;
        self.state.schedule.add(cell, self.stage.clock().after(delay), message, map)
    }

    /// Takes note of an edit of one cell of `map`, which held the first block and holds the second.
    #[inline]
    pub fn note_cell(&mut self, cell: Cell, blocks: [Block; 2], map: &Map) {
        self.removals.note_cell(cell, blocks, map.table());
        self.note_changed(ChunkPos::of(cell), CellBox::of(cell), map);
    }

    /// The same for a chunk.
    pub fn note_chunk(&mut self, position: ChunkPos, chunks: [&Chunk; 2], map: &Map) {
        if let Some(cells) = chunks[0].difference(chunks[1]).bounds(position) {
            self.removals.note_chunk(position, chunks, map.table());
            self.note_changed(position, cells, map);
        }
    }

    /// For each frame. Without settings, it forgets the edits that it was told of.
    pub fn rest_if_off(&mut self) {
        if self.settings.is_none() {
            self.removals.clear();
            self.agenda = Agenda::default();
        }
    }

    /// Starts a tick, if none is running and it has settings. `is_altered` says which chunks are
    /// no longer as they were generated.
    pub fn begin(&mut self, map: &Map, is_altered: &dyn Fn(ChunkPos) -> bool) {
        let (Phase::Idle, Some(settings)) = (&self.phase, self.settings.clone()) else { return };
        self.set_tick_rate(settings.ticks_per_second());
        self.stage.tick += 1;
        self.script_batches = 0;
        self.output.events.extend(self.output.untold.drain(..).map(Event::from));
        let has_new_nature = self.adopt(settings, map);
        let mut arrivals =
            self.claims.settle(&mut self.stage.active, self.stage.settings.distance, map);
        arrivals.iter().for_each(|&(column, layers)| self.state.schedule.wake(column, layers));
        self.wake_objects(&arrivals);
        if has_new_nature {
            (self.agenda, arrivals) = (Agenda::default(), self.stage.active.columns().collect());
        }
        self.agenda.wake_arrivals(&arrivals, is_altered, map, &self.stage);
        self.agenda.wake_touched(map, &self.stage);

        let (jobs, finale) = self.plan(map);
        self.phase = if jobs.is_empty() {
            Phase::Committing(Commit::new(Vec::new(), finale))
        } else {
            let scene = Arc::new(Scene::new(map.shared(), self));
            let job = Arc::new(LongJob::begin());
            let whole = job.clone();
            let run = move |part: Job| match whole.is_cancelled() {
                true => Outcome::Messages(Vec::new()),
                false => Interpreter::of_this_thread(&whole, |own| part.run(&scene, own)),
            };
            let _ticket = self.lane.spawn(Priority::Tick, move || spread(jobs, run));
            Phase::Working(Work { job, _ticket }, finale)
        };
    }

    /// How far the tick has got.
    pub fn progress(&self) -> Progress {
        match self.phase {
            Phase::Idle => Progress::Idle,
            Phase::Working(..) => Progress::Waiting,
            Phase::Committing(_) => Progress::Busy,
        }
    }

    /// Does a fraction of a millisecond of the tick, waiting for the workers if it `may_wait`. After
    /// each call the world is whole, and what it has for its owner must be taken.
    pub fn advance(&mut self, map: &mut Map, values: &mut WorldValues, may_wait: bool) {
        self.follow_table(map);
        self.phase = match std::mem::replace(&mut self.phase, Phase::Idle) {
            Phase::Idle => Phase::Idle,
            Phase::Working(work, finale) => {
                match if may_wait { self.lane.wait() } else { self.lane.collect() } {
                    None if self.lane.outstanding() > 0 => Phase::Working(work, finale),
                    // A job that has hit a bug gives nothing, and the pool tells of it.
                    outcomes => {
                        Phase::Committing(Commit::new(outcomes.unwrap_or_default(), finale))
                    }
                }
            }
            Phase::Committing(commit) => {
                commit.advance(self, map, values).map_or(Phase::Idle, Phase::Committing)
            }
        };
    }

    /// The chunks that it has changed since the last call, as they were before.
    pub fn take_changed(&mut self) -> Vec<(ChunkPos, Chunk)> {
        std::mem::take(&mut self.output.changed)
    }

    /// The next edit that a script has asked for.
    pub fn poll_edit(&mut self) -> Option<Edit> {
        self.output.edits.take(&mut self.state.schedule)
    }

    /// Says how many more edits its owner can keep for chunks that are not loaded, counting each by
    /// its [weight](Edit::weight) for each chunk.
    pub fn set_room_for_unloaded_edits(&mut self, room: usize) {
        self.output.edits.unloaded_room = Some(room);
    }

    /// How long slow scripts have held up this thread since the last call.
    pub fn take_stall(&mut self) -> Duration {
        self.interpreter.take_stall()
    }

    /// The world's data that its script has set since the last call.
    pub fn take_world_data(&mut self) -> Vec<(String, Value)> {
        std::mem::take(&mut self.output.world_data).into_iter().collect()
    }

    /// The next thing to tell the game.
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.output.events.pop_front()?;
        self.note_heard(&event);
        Some(self.readdressed(event))
    }

    /// The same where no game listens, so an item that only a game could take is put back.
    pub fn poll_unheard_event(&mut self) -> Option<Event> {
        let event = self.output.events.pop_front()?;
        self.note_unheard(&event);
        Some(self.readdressed(event))
    }

    /// Adds an [`Event::Warning`].
    pub fn warn(&mut self, text: String) {
        self.output.events.push_back(Event::Warning(text));
    }

    /// A type may be added, and put down, in the middle of a tick.
    pub(crate) fn follow_table(&mut self, map: &Map) {
        if self.stage.nature.type_count() != map.table().types().len() {
            self.stage.nature = Arc::new(Nature::new(map.table(), &self.stage.settings));
        }
    }

    /// Compiles the scripts of the next tick's settings. A tick that is running keeps its rules and
    /// its types of objects.
    pub(crate) fn adopt_scripts(&mut self) {
        let (Phase::Idle, Some(settings)) = (&self.phase, self.settings.clone()) else {
            return self.adopt_world_script();
        };
        match &self.objects.settings {
            Some(objects) => self.stage.objects = objects.clone(),
            None if self.stage.objects.types.is_empty() => {}
            None => self.stage.objects = Arc::default(),
        }
        self.compile(&settings);
    }

    pub(crate) fn adopt_world_script(&mut self) {
        self.compile(&self.stage.settings.clone());
    }

    /// With the rules of `ruling`.
    fn compile(&mut self, ruling: &Settings) {
        let Some(settings) = &self.settings else { return };
        let sources = (&ruling.rules[..], settings.script.as_ref(), &*self.stage.objects);
        if !self.stage.scripts.is_of(sources) {
            let failures = Arc::make_mut(&mut self.stage.scripts).adopt(sources);
            self.output.events.extend(failures.into_iter().map(Event::ScriptFailed));
        }
    }

    #[inline]
    pub(crate) fn note_changed(&mut self, position: ChunkPos, cells: CellBox, map: &Map) {
        self.state.schedule.note_changed(position, map);
        if self.settings.is_some() {
            self.agenda.touch(position, cells);
        }
    }

    /// Returns whether blocks may now do what they did not.
    fn adopt(&mut self, settings: Arc<Settings>, map: &Map) -> bool {
        self.follow_table(map);
        self.adopt_scripts();
        if Arc::ptr_eq(&settings, &self.stage.settings) {
            return false;
        }
        let (old, new) =
            (std::mem::replace(&mut self.stage.settings, settings), &self.stage.settings);
        if old.distance != new.distance {
            self.claims.reconsider();
        }
        self.stage.nature = Arc::new(Nature::new(map.table(), new));
        let switches = |it: &Settings| [it.fluids, it.falling_blocks, it.growth];
        switches(&old) != switches(new) || old.rules != new.rules
    }
}
