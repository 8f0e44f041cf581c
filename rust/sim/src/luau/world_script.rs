//! The world's own script, which runs on the main thread and may change anything.

use std::borrow::Cow;
use std::sync::Arc;

use loam_map::{Map, Value};
use mlua::{Function, Variadic};
use serde::{Deserialize, Serialize};

use super::values::Plain;
use super::{Context, Privileges, WorldValues};
use crate::Simulation;
use crate::scene::Scene;

const FILTER: &str = "edit_filter";
/// For one call.
const MAX_WORK: u32 = 5_000_000;

/// A function's name, and its arguments after `world`.
type Call = (Cow<'static, str>, Vec<Value>);

/// The calls that wait for the end of the tick. They are saved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WaitingCalls(Vec<Call>);

impl Simulation {
    /// Has the world's script, if there is one, called at the end of the tick.
    pub fn tell_script(&mut self, function: &'static str, arguments: impl FnOnce() -> Vec<Value>) {
        if self.has_script() {
            self.state.calls.0.push((function.into(), arguments()));
        }
    }

    /// Whether the world's script lets a guest's `edit` through. A broken filter lets nothing.
    pub fn allows(&mut self, edit: Value, map: &mut Map, values: &mut WorldValues) -> bool {
        self.adopt_scripts();
        let answer = self.call_script(vec![(FILTER.into(), vec![edit])], map, values);
        let scripts = &self.stage.scripts;
        answer.unwrap_or_else(|| scripts.world.as_ref().is_none_or(|it| scripts.is_on(it, FILTER)))
    }

    /// Makes the calls that are waiting now, and returns whether none is left. A tick may be running.
    pub fn run_script(&mut self, map: &mut Map, values: &mut WorldValues) -> bool {
        if !self.state.calls.0.is_empty() && self.settings().is_some() {
            self.adopt_scripts();
            let calls = std::mem::take(&mut self.state.calls.0);
            self.call_script(calls, map, values);
        }
        true
    }

    /// Whether the world has a script of its own.
    #[inline]
    pub fn has_script(&self) -> bool {
        self.settings().is_some_and(|settings| settings.script.is_some())
    }

    /// Gives whether the last that it has a function for returned true.
    fn call_script(
        &mut self,
        calls: Vec<Call>,
        map: &mut Map,
        values: &mut WorldValues,
    ) -> Option<bool> {
        let scripts = self.stage.scripts.clone();
        let script = scripts.world.as_ref().filter(|script| scripts.is_on(script, ""))?;
        let scene = Scene::lent(map, self);
        let privileges = Privileges { values: std::mem::take(values), ..Privileges::default() };
        let (mut answer, mut failed) = (None, Vec::new());
        let context =
            self.interpreter.visit(Context::new(Arc::new(scene), Some(privileges)), |visit| {
                let Some(functions) = visit.load(script) else { return };
                for (name, arguments) in
                    calls.into_iter().filter(|(name, _)| scripts.is_on(script, name))
                {
                    let function = functions
                        .raw_get::<Function>(&*name)
                        .ok()
                        .filter(|_| !failed.contains(&name));
                    let Some(function) = function else { continue };
                    let arguments =
                        (visit.world(), Variadic::from_iter(arguments.into_iter().map(Plain)));
                    let result = visit.call(script, &name, &function, MAX_WORK, arguments);
                    failed.extend(result.is_none().then_some(name));
                    answer = Some(result == Some(mlua::Value::Boolean(true)));
                }
            });
        let Context { scene, effects, privileges, .. } = context;
        *map = Scene::give_back(scene);
        *values = privileges.map(|it| it.values).unwrap_or_default();
        effects.into_iter().for_each(|effect| self.take_effect(effect, map));
        answer
    }
}
