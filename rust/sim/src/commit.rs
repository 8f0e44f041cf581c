//! The main thread's part of a tick, a slice at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{Cell, CellBox, ChunkPos, Edit, Map, Value};
use loam_objects::Kind;
use rustc_hash::FxHashSet;
use tracing::debug_span;

use crate::commit_turns::{EFFECTS_PER_SLICE, put_in_route, put_in_turns};
use crate::draft::Draft;
use crate::event::Event;
use crate::game_data::GameData;
use crate::job_message::{JobMessage, RuleCall};
use crate::jobs::{ChunkOutcome, JobOutcome, run_chunk};
use crate::luau::{call_rule_again, states_value};
use crate::seen_cells::Verdict;
use crate::systems::collapse::FallingPiece;
use crate::systems::{felling, growth};
use crate::terrain::Cuts;
use crate::turns::{RouteSearch, Turn};
use crate::world::SimWorld;
use crate::world_script::WorldScript;

const CHUNKS_PER_SLICE: usize = 32;
/// A slice ends with the message that reaches this many. Each move of a batch counts as one.
const MESSAGES_PER_SLICE: usize = 2048;
/// A chunk that was edited during its job has that done again on the spot, so that steady editing
/// does not freeze it. Past this many in one tick, they wait for the next.
const MAX_REDONE: usize = 16;

pub(crate) struct TickCommit {
    chunks: VecDeque<ChunkOutcome>,
    /// The messages of the chunks that have been put in.
    messages: MessageQueue,
    /// The messages of the area jobs, which come after those of the chunks.
    later: MessageQueue,
    loosened: Vec<FallingPiece>,
    rule_calls: VecDeque<RuleCall>,
    turns: VecDeque<Turn>,
    searches: Vec<RouteSearch>,
    redone: usize,
    cuts: Cuts,
    /// Once all else is done, how many calls the world's script has to get before `tick`.
    script_calls: Option<usize>,
}

/// Messages in the lists that jobs made, since a flood has too many to copy. No list is empty.
#[derive(Default)]
struct MessageQueue(VecDeque<std::vec::IntoIter<JobMessage>>);

impl MessageQueue {
    fn add(&mut self, messages: Vec<JobMessage>) {
        self.0.extend((!messages.is_empty()).then(|| messages.into_iter()));
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn take(&mut self) -> Option<JobMessage> {
        let first = self.0.front_mut()?;
        let message = first.next();
        if first.len() == 0 {
            self.0.pop_front();
        }
        message
    }
}

impl TickCommit {
    pub fn new(outcomes: Vec<JobOutcome>, cuts: Cuts) -> Box<Self> {
        let (mut chunks, mut later, mut bodies) =
            (VecDeque::new(), MessageQueue::default(), FxHashSet::default());
        let (mut turns, mut searches) = (VecDeque::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                JobOutcome::Chunk(outcome) => chunks.push_back(outcome),
                // Two jobs may have come upon the same body.
                JobOutcome::Levelled(levelled) => {
                    let first = levelled.into_iter().filter(|&(lowest, _)| bodies.insert(lowest));
                    first.for_each(|(_, moves)| later.add(moves));
                }
                JobOutcome::Messages(messages) => later.add(messages),
                JobOutcome::Turns(taken) => turns.extend(taken),
                JobOutcome::Route(search) => searches.push(search),
            }
        }
        Box::new(Self {
            chunks,
            messages: MessageQueue::default(),
            later,
            loosened: Vec::new(),
            rule_calls: VecDeque::new(),
            turns,
            searches,
            redone: 0,
            cuts,
            script_calls: None,
        })
    }

    /// Does one slice, and gives itself back unless that was the last.
    pub fn advance(
        mut self: Box<Self>,
        world: &mut SimWorld,
        map: &mut Map,
        game: &mut GameData,
    ) -> Option<Box<Self>> {
        if !(self.chunks.is_empty() && self.messages.is_empty() && self.later.is_empty()) {
            let _span = debug_span!("tick_terrain").entered();
            with_draft(world, map, |world, draft| self.change_terrain(world, draft));
            return Some(self);
        }
        let tick = world.inputs.tick;
        if self.script_calls.is_none() {
            let _span = debug_span!("tick_effects").entered();
            let is_done =
                self.take_rule_calls(world, map) && put_in_turns(&mut self.turns, world, map);
            // The edits were judged by the cells as they are, so nothing may move before they are made.
            if !is_done || !world.output.edits.is_empty() {
                return Some(self);
            }
            world.objects.table.disturbed = None;
            self.searches.drain(..).for_each(|search| put_in_route(search, world, map));
            with_draft(world, map, |world, draft| self.finish(world, draft));
            for (cell, message) in world.terrain.schedule.take_due(tick, &world.inputs.active, map)
            {
                world.send(cell, message, Value::Nil);
            }
            world.adopt_scripts(true);
            world.calls.retry_one(tick);
        }
        let _span = debug_span!("tick_script").entered();
        let calls = self.script_calls.get_or_insert(world.calls.waiting_call_count());
        let mut script = WorldScript { world, is_ticking: true };
        if *calls > 0 {
            *calls = script.run_batch(*calls, map, game);
            return Some(self);
        }
        if script.world.calls.has_script() {
            script.call("tick", Value::Int(tick as i64), map, game);
        }
        world.output.events.push_back(Event::Ticked(tick));
        None
    }

    fn change_terrain(&mut self, world: &mut SimWorld, draft: &mut Draft) {
        if self.chunks.is_empty() {
            let mut delivered = 0;
            while delivered < MESSAGES_PER_SLICE
                && let Some(message) = self.messages.take().or_else(|| self.later.take())
            {
                delivered += if let JobMessage::Moves(all) = &message { all.count() } else { 1 };
                self.deliver(message, world, draft);
            }
        }
        let redone = self.redone;
        for _ in 0..CHUNKS_PER_SLICE {
            let Some(outcome) = self.chunks.pop_front() else { break };
            self.put_in(outcome, world, draft);
            if self.redone > redone {
                break;
            }
        }
    }

    /// Makes a slice of the rules' calls, and returns whether the slice may go on to something
    /// else.
    fn take_rule_calls(&mut self, world: &mut SimWorld, map: &mut Map) -> bool {
        let mut taken = 0;
        while let Some(call) = self.rule_calls.pop_front() {
            let judge = |(effects, seen): &(Vec<_>, _)| world.judge(effects, seen, None, map);
            let effects = match call.made.as_ref().map_or(Verdict::Stale, judge) {
                Verdict::Holds => call.made.map(|(effects, _)| effects).unwrap_or_default(),
                Verdict::Stale if world.output.edits.is_empty() => {
                    taken = EFFECTS_PER_SLICE;
                    world.lend(map, |snapshot| call_rule_again(&call, snapshot, &world.interpreter))
                }
                Verdict::Stale | Verdict::Early => {
                    self.rule_calls.push_front(call);
                    return false;
                }
            };
            taken += effects.len();
            world.apply_all(effects, map);
            if taken >= EFFECTS_PER_SLICE || world.output.edits.has_large() {
                return false;
            }
        }
        true
    }

    fn put_in(&mut self, mut outcome: ChunkOutcome, world: &mut SimWorld, draft: &mut Draft) {
        let ChunkOutcome { position, tasks, .. } = outcome;
        let Some(present) = draft.map.chunk(position) else { return };
        if !present.is_snapshot_of(&outcome.before) {
            self.redone += 1;
            let snapshot =
                || Arc::new(world.snapshot(draft.map.snapshot(position.cells().grown(32))));
            let again = (self.redone <= MAX_REDONE)
                .then(|| run_chunk(position, tasks, &snapshot(), &world.interpreter));
            let Some(again) = again.flatten() else {
                return world.terrain.awake.keep(position, tasks);
            };
            outcome = again;
        }
        world.terrain.awake.keep(position, outcome.left);
        draft.put(position, outcome.after);
        self.messages.add(outcome.messages);
    }

    fn deliver(&mut self, message: JobMessage, world: &mut SimWorld, draft: &mut Draft) {
        match message {
            // Its chunk may have been left as it was, and must try again if this comes to nothing.
            JobMessage::BlockMove(step) if draft.make(step).is_none() => {
                world.terrain.awake.touch_cell(step.from)
            }
            JobMessage::Moves(all) if draft.make_all(&all).is_none() => {
                all.each().for_each(|step| self.deliver(JobMessage::BlockMove(step), world, draft))
            }
            JobMessage::BlockMove(_) | JobMessage::Moves(_) => {}
            JobMessage::Swap(cell, old, new) => match draft.get(cell) {
                Some(present) => draft.set(cell, if present == old { new } else { present }),
                None => world.output.edits.add(Edit::Block { cell, block: new }, draft.map),
            },
            JobMessage::Grow(cell) => growth::plant_tree(cell, draft),
            JobMessage::Rain(pond) => world.terrain.puddles.rain_on(&pond, draft),
            JobMessage::Loosen(cells) => self.loosened.push(FallingPiece::new(&cells, false)),
            JobMessage::Script(effect) => world.apply(*effect, draft.map),
            JobMessage::Rule(call) => self.rule_calls.push_back(*call),
            JobMessage::Tell(event) => draft.events.push(*event),
        }
    }

    fn finish(&mut self, world: &mut SimWorld, draft: &mut Draft) {
        let mut pieces = std::mem::take(&mut world.terrain.pieces);
        for (position, cut) in &self.cuts {
            pieces.extend(felling::fell(*position, cut, draft));
        }
        for piece in self.loosened.drain(..) {
            if !pieces.iter().any(|falling| falling.overlaps(&piece)) {
                pieces.push(piece);
            }
        }
        pieces.retain_mut(|piece| {
            let is_falling = piece.fall(draft);
            crush(piece, world);
            is_falling
        });
        world.terrain.pieces = pieces;
        world.terrain.puddles.dry(draft);
    }
}

/// Lets `work` change a draft of the terrain, and puts that in.
fn with_draft(world: &mut SimWorld, map: &mut Map, work: impl FnOnce(&mut SimWorld, &mut Draft)) {
    let inputs = world.inputs.clone();
    let mut draft = Draft::new(map, &inputs);
    work(world, &mut draft);
    let (chunks, events) = draft.finish();
    for event in &events {
        if let &Event::Dropped(cell, block) = event {
            world.objects_mut().drop_block(cell, block, map.table());
            let kind = &map.table()[block];
            world.calls.tell_script("block_dropped", || {
                let level = Value::Int(map.table().holders().drained(block).level().into());
                vec![
                    Value::Vector3i(cell),
                    kind.name.as_str().into(),
                    level,
                    states_value(&kind.states),
                ]
            });
        }
    }
    world.output.events.extend(events);
    let is_watched = inputs.settings.cave_ins || inputs.settings.tree_felling;
    for (cells, before) in map.replace(chunks) {
        let position = ChunkPos::of(cells.min());
        if let Some(after) = map.chunk(position).filter(|_| is_watched) {
            world.terrain.removals.note_chunk(position, [&before, after], map.table());
        }
        world.terrain.note_changed(position, cells, map);
        world.output.changed.push((position, before));
    }
}

/// Sends `crushed` to the objects that `piece` has come down on, once each.
fn crush(piece: &mut FallingPiece, world: &mut SimWorld) {
    let Some(cells) = piece.bounds().filter(|_| piece.has_moved()) else { return };
    for id in world.objects.population().touching(cells.grown(1)) {
        let Some(object) = world.objects.table.get(id) else { continue };
        // A building is not entered, but landed on.
        let roof = i32::from(object.facts.kind == Kind::Building);
        let own = CellBox::new(object.cells().min(), object.cells().max() + Cell::Y * roof);
        if piece.strikes(id, own) {
            let [from, to] = [cells.min(), cells.max()].map(Value::Vector3i);
            let payload = Value::record([("from", from), ("to", to)]);
            world.objects_mut().notify(id, "crushed", payload, None);
        }
    }
}
