//! Running the world's own script, which is on the main thread and may change anything.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use loam_map::{Map, Value};
use loam_script::{CallOutcome, Plain};
use mlua::Variadic;

use crate::game_data::GameData;
use crate::luau::Context;
use crate::script_calls::Call;
use crate::world::SimWorld;

/// The most steps in one call.
const MAX_STEPS: u32 = 5_000_000;
/// A batch of calls is one slice of a tick. It ends with the call that reaches any of these limits.
const CALLS_PER_BATCH: usize = 256;
const STEPS_PER_BATCH: u64 = 20_000;
const WEIGHT_PER_BATCH: usize = 2048;
/// Outside ticks, no batch begins after this long.
const MAX_RUNNING_TIME: Duration = Duration::from_millis(250);

/// A world's own script, borrowed with all that it can change. A tick may be running.
pub struct WorldScript<'a> {
    pub(crate) world: &'a mut SimWorld,
    pub(crate) is_ticking: bool,
}

impl WorldScript<'_> {
    /// Whether the script's `filter` lets a player's `request` through. One that fails does not.
    pub fn allows(
        &mut self,
        filter: &'static str,
        request: Value,
        map: &mut Map,
        game: &mut GameData,
    ) -> bool {
        self.world.adopt_scripts(self.is_ticking);
        let outcome = self.call(filter, request, map, game);
        matches!(outcome, CallOutcome::NoFunction | CallOutcome::Returned { is_true: true })
    }

    /// Makes the calls that are waiting now, and returns whether that is done. If they take a
    /// quarter of a second, the rest go on waiting.
    pub fn run_script(&mut self, map: &mut Map, game: &mut GameData) -> bool {
        let mut left = self.world.calls.waiting.len();
        // A save's calls wait for the game to say what its script is.
        if left == 0 || self.world.settings.is_none() {
            return true;
        }
        self.world.adopt_scripts(self.is_ticking);
        let start = Instant::now();
        while left > 0 && start.elapsed() < MAX_RUNNING_TIME {
            left = self.run_batch(left, map, game);
        }
        left == 0
    }

    /// Whether the table that the script returns has `function`. A broken script has none.
    ///
    /// To find out, the top level runs once in an empty world, to no effect. One that needs the real
    /// world to run is taken to have each function that its text names.
    pub fn script_defines(&mut self, function: &str) -> bool {
        let world = &mut *self.world;
        world.adopt_scripts(self.is_ticking);
        let script = world.inputs.scripts.world.as_ref().filter(|_| world.calls.has_script);
        let Some(script) = script else { return false };
        let functions = script.functions.get_or_init(|| {
            let snapshot = Arc::new(world.snapshot(world.empty_map.emptied()));
            let (context, mut found) = (Context::new(snapshot, Some(GameData::default())), None);
            world.interpreter.visit(context, |visit| found = visit.function_names(script));
            found
        });
        match functions {
            Some(names) => names.iter().any(|name| name == function),
            None => script.script.source.contains(function),
        }
    }

    /// Makes some of the first `count` calls that are waiting, and gives how many of those are left.
    pub(crate) fn run_batch(&mut self, count: usize, map: &mut Map, game: &mut GameData) -> usize {
        let waiting = &mut self.world.calls.waiting;
        let count = count.min(waiting.len());
        let mut batch: VecDeque<_> = waiting.drain(..count.min(CALLS_PER_BATCH)).collect();
        let taken = batch.len();
        self.make_calls(&mut batch, map, game);
        let left = count - taken + batch.len();
        batch.into_iter().rev().for_each(|call| self.world.calls.waiting.push_front(call));
        left
    }

    /// Calls one function now, ahead of the calls that are waiting.
    pub(crate) fn call(
        &mut self,
        function: &'static str,
        argument: Value,
        map: &mut Map,
        game: &mut GameData,
    ) -> CallOutcome {
        self.make_calls(&mut [(function.into(), vec![argument])].into(), map, game)
    }

    /// Makes at least one call from the front of `calls`, and gives what came of the last.
    fn make_calls(
        &mut self,
        calls: &mut VecDeque<Call>,
        map: &mut Map,
        game: &mut GameData,
    ) -> CallOutcome {
        let (world, mut outcome) = (&mut *self.world, CallOutcome::NoFunction);
        let Some(script) = &world.inputs.scripts.world else {
            calls.clear();
            return outcome;
        };
        let mut failed = Vec::new();
        let effects = world.lend(map, |snapshot| {
            let mut context = Context::new(snapshot.clone(), Some(std::mem::take(game)));
            context.random = context.random.keyed(world.script_batches);
            let context = world.interpreter.visit(context, |visit| {
                while let Some((name, arguments)) = calls.pop_front() {
                    outcome = visit.call(script, &name, MAX_STEPS, |_| {
                        let arguments = arguments.iter().cloned().map(Plain);
                        Ok((visit.api(), Variadic::from_iter(arguments)))
                    });
                    if matches!(outcome, CallOutcome::Failed { .. } | CallOutcome::Broken) {
                        failed.push((name, arguments));
                    }
                    if visit.meter().steps() > STEPS_PER_BATCH
                        || visit.meter().stall().is_some()
                        || visit.context().weight() > WEIGHT_PER_BATCH
                    {
                        break;
                    }
                }
            });
            *game = context.game.unwrap_or_default();
            context.effects
        });
        world.script_batches += 1;
        world.apply_all(effects, map);
        for call in failed {
            world.calls.note_failed(call, world.inputs.clock(), &mut world.output);
        }
        outcome
    }
}
