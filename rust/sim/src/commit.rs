//! The main thread's part of a tick, a slice at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{ChunkPos, Edit, Map, Replacement, Value};
use rustc_hash::FxHashSet;
use tracing::debug_span;

use crate::areas::{AreaJob, Rehearsal};
use crate::commit_turns::{EFFECTS_PER_SLICE, put_in_movements, put_in_route, put_in_turns};
use crate::draft::{Draft, Report};
use crate::event::Event;
use crate::game_data::GameData;
use crate::job_message::{JobMessage, RuleCall};
use crate::jobs::{ChunkOutcome, run_chunk};
use crate::luau::{call_rule_again, states_value};
use crate::plan::TickOutcome;
use crate::seen_cells::Verdict;
use crate::world::SimWorld;
use crate::world_script::WorldScript;

/// A slice ends with the job that brings its chunks to this many. Each slice sends its own to guests, so
/// smaller ones would send more of them twice.
const CHUNKS_PER_SLICE: usize = 256;
const MESSAGES_PER_SLICE: usize = 2048;
/// A chunk that was edited during its job has that done again on the spot, so that steady editing
/// does not freeze it. Past this many in one tick, they wait for the next.
const MAX_REDONE: usize = 16;

pub(crate) struct TickCommit {
    outcome: TickOutcome,
    /// The chunks that were edited or unloaded during their jobs.
    stale: FxHashSet<ChunkPos>,
    /// The moves and trees that the stale chunks asked for when their jobs were done again.
    late: Vec<AreaJob>,
    messages: VecDeque<JobMessage>,
    rule_calls: VecDeque<RuleCall>,
    /// Once all else is done, how many calls the world's script has to get before `tick`.
    script_calls: Option<usize>,
}

impl TickCommit {
    pub fn new(outcome: TickOutcome) -> Box<Self> {
        let (stale, late, messages, rule_calls) = Default::default();
        Box::new(Self { outcome, stale, late, messages, rule_calls, script_calls: None })
    }

    /// Does one slice, and gives itself back unless that was the last.
    pub fn advance(
        mut self: Box<Self>,
        world: &mut SimWorld,
        map: &mut Map,
        game: &mut GameData,
    ) -> Option<Box<Self>> {
        let TickOutcome { levellers, chunks, areas, messages, .. } = &mut self.outcome;
        for position in levellers.iter_mut().flat_map(|it| it.breaches.drain(..)) {
            world.terrain.breaches.note_flow(position, &world.inputs);
        }
        world.terrain.levellers.append(levellers);
        let is_put_in = chunks.is_empty() && areas.is_empty() && messages.is_empty();
        if !(is_put_in && self.late.is_empty() && self.messages.is_empty()) {
            let _span = debug_span!("tick_terrain").entered();
            with_draft(world, map, |world, draft| self.change_terrain(world, draft));
            return Some(self);
        }
        let tick = world.inputs.tick;
        if self.script_calls.is_none() {
            let _span = debug_span!("tick_effects").entered();
            let is_done = self.take_rule_calls(world, map)
                && put_in_movements(&mut self.outcome.movements, &mut self.outcome.turns, world)
                && put_in_turns(&mut self.outcome.turns, world, map);
            // The edits were judged by the cells as they are, so nothing may move before they are made.
            if !is_done || !world.output.edits.is_empty() {
                return Some(self);
            }
            world.objects.table.disturbed = None;
            self.outcome.searches.drain(..).for_each(|search| put_in_route(search, world, map));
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
        while let Some(outcome) = self.outcome.chunks.pop_front() {
            if !self.put_in(outcome, world, draft) || draft.chunk_count() >= CHUNKS_PER_SLICE {
                return;
            }
        }
        while let Some(Rehearsal { mut job, transaction }) = self.outcome.areas.pop_front() {
            let mut is_redone = false;
            draft.commit(transaction, |draft| {
                if let AreaJob::Moves(lists) = &mut job {
                    lists.retain(|(position, _)| !self.stale.contains(position));
                }
                job.run(draft);
                is_redone = true;
            });
            if is_redone || draft.chunk_count() >= CHUNKS_PER_SLICE {
                return;
            }
        }
        self.late.drain(..).for_each(|job| job.run(draft));

        self.messages.extend(self.outcome.messages.drain(..));
        for _ in 0..MESSAGES_PER_SLICE {
            let Some(message) = self.messages.pop_front() else { break };
            self.deliver(message, world, draft);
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

    /// Puts in a chunk's job, which is done again if the chunk has been edited meanwhile. Returns
    /// whether the slice may go on.
    fn put_in(
        &mut self,
        mut outcome: ChunkOutcome,
        world: &mut SimWorld,
        draft: &mut Draft,
    ) -> bool {
        let ChunkOutcome { position, tasks, .. } = outcome;
        let present = draft.map.chunk(position);
        let is_stale = present.is_none_or(|it| !it.is_snapshot_of(&outcome.before));
        if is_stale {
            self.stale.insert(position);
            let snapshot =
                || Arc::new(world.snapshot(draft.map.snapshot(position.cells().grown(32))));
            let again = (self.stale.len() <= MAX_REDONE)
                .then(|| run_chunk(position, tasks, &snapshot(), &world.interpreter));
            let Some(again) = again.flatten() else {
                world.terrain.awake.keep(position, tasks);
                return true;
            };
            outcome = again;
            self.late.push(AreaJob::Moves(vec![(position, std::mem::take(&mut outcome.moves))]));
            self.late.extend(outcome.saplings.drain(..).map(AreaJob::Plant));
        }
        world.terrain.awake.keep(position, outcome.left);
        if outcome.is_breach {
            world.terrain.breaches.note_flow(position, &world.inputs);
        }
        outcome.put_in(draft);
        self.messages.extend(outcome.messages);
        !is_stale
    }

    fn deliver(&mut self, message: JobMessage, world: &mut SimWorld, draft: &mut Draft) {
        match message {
            JobMessage::Swap(cell, old, new) => match draft.get(cell) {
                Some(present) => draft.set(cell, if present == old { new } else { present }),
                None => world.output.edits.add(Edit::Block { cell, block: new }, draft.map),
            },
            JobMessage::Rain(pond) => world.terrain.puddles.rain_on(&pond, draft),
            JobMessage::Script(effect) => world.apply(*effect, draft.map),
            JobMessage::Rule(call) => self.rule_calls.push_back(*call),
            JobMessage::Tell(event) => draft.report.events.push(*event),
        }
    }

    fn finish(&mut self, world: &mut SimWorld, draft: &mut Draft) {
        if let Some((falls, transaction)) = self.outcome.falls.take() {
            draft.commit(transaction, |draft| falls.run(draft));
            falls.put_in(world, draft);
        }
        world.terrain.puddles.dry(draft);
    }
}

/// Lets `work` change a draft of the terrain, and puts that in.
fn with_draft(world: &mut SimWorld, map: &mut Map, work: impl FnOnce(&mut SimWorld, &mut Draft)) {
    let inputs = world.inputs.clone();
    let mut draft = Draft::new(map, &inputs);
    work(world, &mut draft);
    let (mut replacements, Report { events, stalled, .. }) = draft.finish();
    stalled.into_iter().for_each(|cell| world.terrain.awake.touch_cell(cell));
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
    let is_watched = inputs.settings.watches_removals();
    map.swap_in(&mut replacements);
    for Replacement { position, chunk: before, cells } in replacements {
        let Some(cells) = cells else { continue };
        let chunks = [&before, map.chunk(position).unwrap_or(&before)];
        if is_watched {
            world.terrain.removals.note_chunk(position, chunks, map.table());
        }
        world.terrain.note_difference(cells, chunks, map);
        world.output.changed.push((position, before));
    }
}
