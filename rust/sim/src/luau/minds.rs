//! Calling the functions of objects' scripts.

use std::sync::Arc;

use loam_objects::{Letter, ObjectId};
use mlua::{Function, IntoLua, Table};

use super::handles::{Handle, Own};
use super::interpreter::Visit;
use super::scripts::Compiled;
use super::values::Plain;
use super::{Context, Interpreter};
use crate::objects::turn::Turn;
use crate::scene::Scene;

/// For one message.
const MAX_WORK: u32 = 250_000;

/// The scripts of one job's objects, each loaded when it is first needed.
pub(crate) struct Minds<'a> {
    scene: &'a Scene,
    visit: &'a Visit<'a>,
    loaded: Vec<Mind<'a>>,
}

/// What became of a message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Done,
    /// Its function failed, and has changed nothing.
    Failed,
    /// The script does not load.
    Broken,
    NoFunction,
}

struct Mind<'a> {
    script: &'a Arc<Compiled>,
    functions: Option<Table>,
    /// They are turned off only once the tick is over.
    failed: Vec<Arc<str>>,
}

impl Minds<'_> {
    pub fn visit(scene: &Arc<Scene>, interpreter: &Interpreter, work: impl FnOnce(&mut Minds)) {
        interpreter.visit(Context::new(scene.clone(), None), |visit| {
            work(&mut Minds { scene, visit, loaded: Vec::new() })
        });
    }

    pub fn begin_turn(&mut self) {
        self.visit.context().ration.begin_turn();
    }

    /// Calls the function for `letter`, with what is `seen` in place of its payload.
    pub fn deliver(
        &mut self,
        letter: &Letter,
        seen: Option<&[ObjectId]>,
        turn: &mut Turn,
    ) -> Delivery {
        let delivery = self.call(letter, seen, turn).unwrap_or(Delivery::NoFunction);
        turn.effects.append(&mut self.visit.context().effects);
        delivery
    }

    fn call(
        &mut self,
        letter: &Letter,
        seen: Option<&[ObjectId]>,
        turn: &mut Turn,
    ) -> Option<Delivery> {
        let (stage, visit, name) = (&self.scene.stage, self.visit, &letter.message);
        let script = stage.scripts.objects.get(&turn.after.facts.type_name)?;
        let index =
            self.loaded.iter().position(|mind| Arc::ptr_eq(mind.script, script)).unwrap_or_else(
                || {
                    let functions =
                        stage.scripts.is_on(script, "").then(|| visit.load(script)).flatten();
                    self.loaded.push(Mind { script, functions, failed: Vec::new() });
                    self.loaded.len() - 1
                },
            );
        let mind = &mut self.loaded[index];
        let Some(functions) = &mind.functions else { return Some(Delivery::Broken) };
        let function: Function = functions.raw_get::<Option<_>>(&**name).ok()??;
        if !stage.scripts.is_on(script, name) || mind.failed.contains(name) {
            return Some(Delivery::Failed);
        }
        let mut context = visit.context();
        context.random = stage
            .random("objects")
            .keyed(turn.id as i64)
            .keyed(turn.after.mail.len() as i64)
            .named(name);
        context.own = Some(Own { object: turn.after.clone(), has_ended: false });
        drop(context);
        let outcome = visit.guard(script, name, MAX_WORK, || {
            let payload = match seen {
                Some(ids) => visit
                    .lua()
                    .create_sequence_from(ids.iter().copied().map(Handle))?
                    .into_lua(visit.lua())?,
                None => Plain(letter.payload.clone()).into_lua(visit.lua())?,
            };
            function.call::<()>((Handle(turn.id), payload, letter.sender.map(Handle)))
        });
        match visit.context().own.take().filter(|_| outcome.is_some()) {
            Some(own) => (turn.after, turn.has_ended) = (own.object, own.has_ended),
            None => mind.failed.push(name.clone()),
        }
        Some(if outcome.is_some() { Delivery::Done } else { Delivery::Failed })
    }
}
