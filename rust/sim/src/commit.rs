//! The main thread's part of a tick, a slice at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{Cell, Chunk, ChunkPos, Edit, Map, Mask, Value};
use rustc_hash::FxHashSet;

use crate::basis::Verdict;
use crate::draft::Draft;
use crate::jobs::{ChunkOutcome, Message, Outcome, run_chunk};
use crate::luau::{Effect, RuleCall};
use crate::objects::Errand;
use crate::objects::turn::Turn;
use crate::scene::{Scene, Stage};
use crate::schedule::Entry;
use crate::systems::collapse::Piece;
use crate::systems::{felling, growth};
use crate::{Event, Simulation, WorldValues};

const CHUNKS_PER_SLICE: usize = 32;
/// Each move of a batch counts, and a slice ends with the batch that reaches this.
const MESSAGES_PER_SLICE: usize = 2048;
/// Scripts' effects, likewise.
pub(crate) const EFFECTS_PER_SLICE: usize = 2048;
/// A chunk that was edited during its job has that done again on the spot, so that steady editing
/// does not freeze it. Past this many in one tick, they wait for the next.
const MAX_REDONE: usize = 16;

pub(crate) struct Commit {
    chunks: VecDeque<ChunkOutcome>,
    /// Those of the chunks that are in.
    messages: Mail,
    /// Those of the area jobs, which come after them.
    later: Mail,
    loosened: Vec<Piece>,
    rule_calls: VecDeque<RuleCall>,
    turns: VecDeque<Turn>,
    errands: Vec<Errand>,
    redone: usize,
    finale: Finale,
    /// Once all else is done, how many calls the world's script has to get before `tick`.
    script_calls: Option<usize>,
}

/// What is left for the very end of a tick.
pub(crate) struct Finale {
    /// Cells that may have been part of a trunk.
    pub cuts: Vec<(ChunkPos, Box<Mask>)>,
}

/// Messages in the lists that jobs made, since a flood has too many to copy. No list is empty.
#[derive(Default)]
struct Mail(VecDeque<std::vec::IntoIter<Message>>);

impl Mail {
    fn add(&mut self, messages: Vec<Message>) {
        self.0.extend((!messages.is_empty()).then(|| messages.into_iter()));
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn take(&mut self) -> Option<Message> {
        let first = self.0.front_mut()?;
        let message = first.next();
        if first.len() == 0 {
            self.0.pop_front();
        }
        message
    }
}

impl Commit {
    pub fn new(outcomes: Vec<Outcome>, finale: Finale) -> Box<Self> {
        let (mut chunks, mut later, mut bodies) =
            (VecDeque::new(), Mail::default(), FxHashSet::default());
        let (mut turns, mut errands) = (VecDeque::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Outcome::Chunk(outcome) => chunks.push_back(outcome),
                // Two jobs may have come upon the same body.
                Outcome::Levelled(levelled) => {
                    let first = levelled.into_iter().filter(|&(lowest, _)| bodies.insert(lowest));
                    first.for_each(|(_, moves)| later.add(moves));
                }
                Outcome::Messages(messages) => later.add(messages),
                Outcome::Turns(taken) => turns.extend(taken),
                Outcome::Route(errand) => errands.push(errand),
            }
        }
        Box::new(Self {
            chunks,
            messages: Mail::default(),
            later,
            loosened: Vec::new(),
            rule_calls: VecDeque::new(),
            turns,
            errands,
            redone: 0,
            finale,
            script_calls: None,
        })
    }

    /// Does one slice, and gives itself back unless that was the last.
    pub fn advance(
        mut self: Box<Self>,
        sim: &mut Simulation,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> Option<Box<Self>> {
        if !(self.chunks.is_empty() && self.messages.is_empty() && self.later.is_empty()) {
            sim.draft(map, |sim, draft| self.change_terrain(sim, draft));
            return Some(self);
        }
        if self.script_calls.is_none() {
            let is_done = self.take_rule_calls(sim, map) && sim.take_turns(&mut self.turns, map);
            // The edits were judged by the cells as they are, so nothing may move before they are made.
            if !is_done || !sim.output.edits.is_empty() {
                return Some(self);
            }
            sim.end_turns(std::mem::take(&mut self.errands));
            sim.draft(map, |sim, draft| self.finish(sim, draft));
            sim.send_scheduled(map);
            sim.adopt_world_script();
            sim.retry_call();
        }
        let calls = self.script_calls.get_or_insert(sim.waiting_call_count());
        if *calls > 0 {
            *calls = sim.run_batch(*calls, map, values);
            return Some(self);
        }
        let tick = sim.stage.tick;
        if sim.has_script() {
            sim.call_script("tick", Value::Int(tick as i64), map, values);
        }
        sim.output.events.push_back(Event::Ticked(tick));
        None
    }

    fn change_terrain(&mut self, sim: &mut Simulation, draft: &mut Draft) {
        if self.chunks.is_empty() {
            let mut delivered = 0;
            while delivered < MESSAGES_PER_SLICE
                && let Some(message) = self.messages.take().or_else(|| self.later.take())
            {
                delivered += if let Message::Moves(all) = &message { all.count() } else { 1 };
                self.deliver(message, sim, draft);
            }
        }
        let redone = self.redone;
        for _ in 0..CHUNKS_PER_SLICE {
            let Some(outcome) = self.chunks.pop_front() else { break };
            self.put_in(outcome, sim, draft);
            if self.redone > redone {
                break;
            }
        }
    }

    /// Does a slice of them, and returns whether the slice may go on to something else.
    fn take_rule_calls(&mut self, sim: &mut Simulation, map: &mut Map) -> bool {
        let mut taken = 0;
        while let Some(call) = self.rule_calls.pop_front() {
            let effects = match call.verdict(sim, map) {
                Verdict::Holds => call.into_effects(),
                Verdict::Stale if sim.output.edits.is_empty() => {
                    taken = EFFECTS_PER_SLICE;
                    call.make_again(sim, map)
                }
                Verdict::Stale | Verdict::Early => {
                    self.rule_calls.push_front(call);
                    return false;
                }
            };
            taken += effects.len();
            effects.into_iter().for_each(|effect| sim.take_effect(effect, map));
            if taken >= EFFECTS_PER_SLICE || sim.output.edits.has_large() {
                return false;
            }
        }
        true
    }

    fn put_in(&mut self, mut outcome: ChunkOutcome, sim: &mut Simulation, draft: &mut Draft) {
        let ChunkOutcome { position, duties, .. } = outcome;
        let Some(present) = draft.map.chunk(position) else { return };
        if !present.is_snapshot_of(&outcome.before) {
            self.redone += 1;
            let scene =
                || Arc::new(Scene::new(draft.map.snapshot(position.cells().grown(32)), sim));
            let again = (self.redone <= MAX_REDONE)
                .then(|| run_chunk(position, duties, &scene(), &sim.interpreter));
            let Some(again) = again.flatten() else { return sim.agenda.keep(position, duties) };
            outcome = again;
        }
        sim.agenda.keep(position, outcome.left);
        draft.put(position, outcome.after);
        self.messages.add(outcome.messages);
    }

    fn deliver(&mut self, message: Message, sim: &mut Simulation, draft: &mut Draft) {
        match message {
            // Its chunk may have been left as it was, and must try again if this comes to nothing.
            Message::Move(step) if draft.make(step).is_none() => sim.agenda.touch_cell(step.from),
            Message::Moves(all) if draft.make_all(&all).is_none() => {
                all.each().for_each(|step| self.deliver(Message::Move(step), sim, draft))
            }
            Message::Move(_) | Message::Moves(_) => {}
            Message::Swap(cell, old, new) => match draft.get(cell) {
                Some(present) => draft.set(cell, if present == old { new } else { present }),
                None => sim.output.edits.add(Edit::Block { cell, block: new }, draft.map),
            },
            Message::Grow(cell) => growth::plant_tree(cell, draft),
            Message::Rain(pond) => sim.state.puddles.rain_on(&pond, draft),
            Message::Loosen(cells) => self.loosened.push(Piece::new(&cells, false)),
            Message::Script(effect) => sim.take_effect(*effect, draft.map),
            Message::Rule(call) => self.rule_calls.push_back(*call),
            Message::Tell(event) => draft.events.push(*event),
        }
    }

    fn finish(&mut self, sim: &mut Simulation, draft: &mut Draft) {
        let mut pieces = std::mem::take(&mut sim.state.pieces);
        for (position, cut) in &self.finale.cuts {
            pieces.extend(felling::fell(*position, cut, draft));
        }
        for piece in self.loosened.drain(..) {
            if !pieces.iter().any(|falling| falling.overlaps(&piece)) {
                pieces.push(piece);
            }
        }
        pieces.retain_mut(|piece| {
            let is_falling = piece.fall(draft);
            sim.crush(piece);
            is_falling
        });
        sim.state.pieces = pieces;
        sim.state.puddles.dry(draft);
    }
}

impl Simulation {
    pub(crate) fn take_effect(&mut self, effect: Effect, map: &Map) {
        match effect {
            Effect::Edit(edit) => self.output.edits.add(edit, map),
            Effect::Send(cell, message, payload) => self.send(cell, message, payload),
            Effect::Schedule(cell, block, delay, message) => {
                let due = self.stage.clock().after(delay);
                self.output.edits.add_schedule(Entry::new(cell, block, due, message, map));
            }
            Effect::WorldData(key, value) => _ = self.output.world_data.insert(key, value),
            Effect::Object(deed) => self.take_deed(deed),
            Effect::Print(text) => self.output.events.push_back(Event::Printed(text)),
            Effect::Failure(failure) => {
                if self.failures.admit(&failure, self.stage.clock()) {
                    self.output.events.push_back(Event::ScriptFailed(failure.message));
                }
            }
        }
    }

    fn send(&mut self, cell: Cell, message: Arc<str>, payload: Value) {
        let [x, y, z] = cell.to_array().map(|it| Value::Int(it.into()));
        self.tell_script("block_message", || {
            vec![x, y, z, Value::String(message.clone()), payload.clone()]
        });
        self.output.events.push_back(Event::BlockMessage(cell, message, payload));
    }

    /// Lets `work` change a draft of the terrain, and puts that in.
    fn draft(&mut self, map: &mut Map, work: impl FnOnce(&mut Self, &mut Draft)) {
        let stage = self.stage.clone();
        let mut draft = Draft::new(map, &stage);
        work(self, &mut draft);
        let (chunks, events) = draft.finish();
        self.output.events.extend(events);
        self.replace(chunks, map);
    }

    fn replace(&mut self, chunks: Vec<(ChunkPos, Chunk)>, map: &mut Map) {
        let is_watched = self.stage.settings.cave_ins || self.stage.settings.tree_felling;
        for (cells, before) in map.replace(chunks) {
            let position = ChunkPos::of(cells.min());
            if let Some(after) = map.chunk(position).filter(|_| is_watched) {
                self.removals.note_chunk(position, [&before, after], map.table());
            }
            self.note_changed(position, cells, map);
            self.output.changed.push((position, before));
        }
    }

    fn send_scheduled(&mut self, map: &Map) {
        let Stage { tick, ref active, .. } = self.stage;
        for (cell, message) in self.state.schedule.take_due(tick, active, map) {
            self.send(cell, message, Value::Nil);
        }
    }
}
