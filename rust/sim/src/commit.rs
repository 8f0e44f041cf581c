//! The main thread's part of a tick, a slice at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{Cell, Chunk, ChunkPos, Edit, Map, Mask, Value};
use rustc_hash::FxHashSet;

use crate::draft::Draft;
use crate::jobs::{ChunkOutcome, Message, Outcome, run_chunk};
use crate::luau::Effect;
use crate::objects::Errand;
use crate::objects::turn::Turn;
use crate::scene::Scene;
use crate::systems::collapse::Piece;
use crate::systems::{felling, growth};
use crate::{Event, Simulation, WorldValues};

const CHUNKS_PER_SLICE: usize = 32;
/// Each move of a batch counts, and a slice ends with the batch that reaches this.
const MESSAGES_PER_SLICE: usize = 2048;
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
    turns: Vec<Turn>,
    errands: Vec<Errand>,
    redone: usize,
    finale: Finale,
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
    pub fn new(outcomes: Vec<Outcome>, finale: Finale) -> Self {
        let (mut chunks, mut later, mut bodies) =
            (VecDeque::new(), Mail::default(), FxHashSet::default());
        let (mut turns, mut errands) = (Vec::new(), Vec::new());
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
        Self {
            chunks,
            messages: Mail::default(),
            later,
            loosened: Vec::new(),
            turns,
            errands,
            redone: 0,
            finale,
        }
    }

    /// Does one slice, and gives itself back unless that was the last.
    pub fn advance(
        mut self,
        sim: &mut Simulation,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> Option<Self> {
        let is_last = self.chunks.is_empty() && self.messages.is_empty() && self.later.is_empty();
        if is_last {
            sim.commit_objects(
                std::mem::take(&mut self.turns),
                std::mem::take(&mut self.errands),
                map,
            );
        }
        let stage = sim.stage.clone();
        let mut draft = Draft::new(map, &stage);
        if is_last {
            self.finish(sim, &mut draft);
        } else if self.chunks.is_empty() {
            let mut delivered = 0;
            while delivered < MESSAGES_PER_SLICE
                && let Some(message) = self.messages.take().or_else(|| self.later.take())
            {
                delivered += if let Message::Moves(all) = &message { all.count() } else { 1 };
                self.deliver(message, sim, &mut draft);
            }
        } else {
            for _ in 0..CHUNKS_PER_SLICE {
                let Some(outcome) = self.chunks.pop_front() else { break };
                self.put_in(outcome, sim, &mut draft);
            }
        }
        let (chunks, events) = draft.finish();
        sim.output.events.extend(events);
        sim.replace(chunks, map);
        if is_last {
            sim.conclude(map, values);
        }
        (!is_last).then_some(self)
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
                None => sim.output.edits.push_back(Edit::Block { cell, block: new }),
            },
            Message::Grow(cell) => growth::plant_tree(cell, draft),
            Message::Rain(pond) => sim.state.puddles.rain_on(&pond, draft),
            Message::Loosen(cells) => self.loosened.push(Piece::new(&cells, false)),
            Message::Script(effect) => sim.take_effect(*effect, draft.map),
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
            Effect::Edit(edit) => self.output.edits.push_back(edit),
            Effect::Send(cell, message, payload) => self.send(cell, message, payload),
            // Its block may have been unloaded since, and then the message dies with it.
            Effect::Schedule(cell, delay, message) => _ = self.schedule(cell, delay, message, map),
            Effect::WorldData(key, value) => self.output.world_data.push((key, value)),
            Effect::Object(deed) => self.take_deed(deed),
            Effect::Print(text) => self.output.events.push_back(Event::Printed(text)),
            Effect::Failure(failure) => {
                let is_news = Arc::make_mut(&mut self.stage.scripts).turn_off(&failure);
                self.output.events.extend(is_news.then_some(Event::ScriptFailed(failure.message)));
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

    fn conclude(&mut self, map: &mut Map, values: &mut WorldValues) {
        let tick = self.stage.tick;
        for (cell, message) in self.state.schedule.take_due(tick, &self.stage.active, map) {
            self.send(cell, message, Value::Nil);
        }
        self.tell_script("tick", || vec![Value::Int(tick as i64)]);
        self.run_script(map, values);
        self.output.events.push_back(Event::Ticked(tick));
    }
}
