//! The world's own script, which runs on the main thread and may change anything.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use loam_map::{Map, Value};
use mlua::Variadic;
use serde::{Deserialize, Serialize};

use super::values::Plain;
use super::{CallOutcome, Context, WorldValues};
use crate::Simulation;
use crate::scene::Scene;

/// For one call.
const MAX_STEPS: u32 = 5_000_000;
/// A batch of calls is one slice of a tick. It ends with the call that reaches any of these.
const CALLS_PER_BATCH: usize = 256;
const STEPS_PER_BATCH: u64 = 20_000;
const WEIGHT_PER_BATCH: usize = 2048;
/// Outside ticks, no batch begins after this long.
const MAX_RUNNING_TIME: Duration = Duration::from_millis(250);

/// A function's name, and its arguments after `world`.
pub(super) type Call = (Cow<'static, str>, Vec<Value>);

/// The calls that are yet to be made. They are saved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WaitingCalls(pub(super) VecDeque<Call>);

impl Simulation {
    /// Has the world's script, if there is one, called by the end of the tick.
    pub fn tell_script(&mut self, function: &'static str, arguments: impl FnOnce() -> Vec<Value>) {
        if self.has_script() {
            self.state.calls.0.push_back((function.into(), arguments()));
        }
    }

    /// Whether the world's script lets a guest's `edit` through. A filter that fails does not.
    pub fn allows(&mut self, edit: Value, map: &mut Map, values: &mut WorldValues) -> bool {
        self.adopt_scripts();
        let outcome = self.call_script("edit_filter", edit, map, values);
        matches!(outcome, CallOutcome::NoFunction | CallOutcome::Returned { is_true: true })
    }

    /// Makes the calls that are waiting now, and returns whether that is done. If they take a
    /// quarter of a second, the rest go on waiting. A tick may be running.
    pub fn run_script(&mut self, map: &mut Map, values: &mut WorldValues) -> bool {
        // Those of a save wait for the game to say what its script is.
        if self.state.calls.0.is_empty() || self.settings().is_none() {
            return true;
        }
        self.adopt_scripts();
        let (mut left, start) = (self.state.calls.0.len(), Instant::now());
        while left > 0 && start.elapsed() < MAX_RUNNING_TIME {
            left = self.run_batch(left, map, values);
        }
        left == 0
    }

    /// Whether the world has a script of its own.
    #[inline]
    pub fn has_script(&self) -> bool {
        self.settings().is_some_and(|settings| settings.script.is_some())
    }

    /// How many calls are yet to be made.
    pub fn waiting_call_count(&self) -> usize {
        self.state.calls.0.len()
    }

    /// Makes some of the first `count` calls that are waiting, and gives how many of those are left.
    pub(crate) fn run_batch(
        &mut self,
        count: usize,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> usize {
        let count = count.min(self.waiting_call_count());
        let mut batch: VecDeque<_> =
            self.state.calls.0.drain(..count.min(CALLS_PER_BATCH)).collect();
        let taken = batch.len();
        self.make_calls(&mut batch, map, values);
        let left = count - taken + batch.len();
        batch.into_iter().rev().for_each(|call| self.state.calls.0.push_front(call));
        left
    }

    pub(crate) fn call_script(
        &mut self,
        function: &'static str,
        argument: Value,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> CallOutcome {
        self.make_calls(&mut [(function.into(), vec![argument])].into(), map, values)
    }

    /// Takes at least one from the front of `calls`, and gives what came of the last.
    fn make_calls(
        &mut self,
        calls: &mut VecDeque<Call>,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> CallOutcome {
        let mut outcome = CallOutcome::NoFunction;
        let Some(script) = self.stage.scripts.world.clone() else {
            calls.clear();
            return outcome;
        };
        let mut context =
            Context::new(Arc::new(Scene::lent(map, self)), Some(std::mem::take(values)));
        context.random = context.random.keyed(self.script_batches);
        self.script_batches += 1;
        let mut failed = Vec::new();
        let context = self.interpreter.visit(context, |visit| {
            while let Some((name, arguments)) = calls.pop_front() {
                outcome = visit.call(&script, &name, MAX_STEPS, |_| {
                    Ok((visit.world(), Variadic::from_iter(arguments.iter().cloned().map(Plain))))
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
        let Context { scene, effects, values: lent, .. } = context;
        *map = Scene::give_back(scene);
        *values = lent.unwrap_or_default();
        effects.into_iter().for_each(|effect| self.take_effect(effect, map));
        failed.into_iter().for_each(|call| self.note_failed(call));
        outcome
    }
}
