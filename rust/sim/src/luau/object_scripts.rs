//! Calling the functions of objects' scripts.

use std::sync::Arc;

use loam_objects::{Object, ObjectId, ObjectMessage};
use loam_script::{CallOutcome, Plain};
use mlua::{IntoLua, Lua};

use super::context::{Context, Interpreter, OwnObject, Visit};
use super::handle_cache::{HandleCache, HandleOf};
use crate::effect::Effect;
use crate::snapshot::Snapshot;

/// The most steps for one message.
const MAX_STEPS: u32 = 250_000;
/// An object that has done this much in a turn gets the rest of its messages in the next tick.
const STEPS_PER_TURN: u64 = 1_000_000;
const WEIGHT_PER_TURN: usize = 16_384;

/// The scripts of one job's objects.
pub(crate) struct ObjectScripts<'a> {
    snapshot: &'a Snapshot,
    visit: &'a Visit<'a>,
    steps_before_turn: u64,
    has_called: bool,
}

impl ObjectScripts<'_> {
    pub fn visit(
        snapshot: &Arc<Snapshot>,
        interpreter: &Interpreter,
        work: impl FnOnce(&mut ObjectScripts),
    ) {
        interpreter.visit(Context::new(snapshot.clone(), None), |visit| {
            work(&mut ObjectScripts { snapshot, visit, steps_before_turn: 0, has_called: false })
        });
    }

    /// Whether the object whose turn it is may have another message.
    pub fn has_time(&self) -> bool {
        let meter = self.visit.meter();
        !self.has_called
            || (meter.steps() - self.steps_before_turn < STEPS_PER_TURN
                && meter.stall().is_none()
                && self.visit.context().weight() < WEIGHT_PER_TURN)
    }

    /// Adds to `effects` what the turn's calls have asked for, and gives the weight of that.
    pub fn end_turn(&mut self, effects: &mut Vec<Effect>) -> usize {
        self.steps_before_turn = self.visit.meter().steps();
        if !std::mem::take(&mut self.has_called) {
            return 0;
        }
        let mut context = self.visit.context();
        let weight = context.weight();
        effects.append(&mut context.take_effects());
        weight
    }

    /// Calls the function for `letter`, with what is `seen` in place of its payload.
    pub fn deliver(
        &mut self,
        letter: &ObjectMessage,
        seen: Option<&[ObjectId]>,
        object: &mut Object,
        has_ended: &mut bool,
    ) -> CallOutcome {
        let (inputs, visit, name) = (&self.snapshot.inputs, self.visit, &letter.message);
        let Some(script) = inputs.scripts.objects.get(&object.facts.type_name) else {
            return CallOutcome::NoFunction;
        };
        self.has_called = true;
        let mut context = visit.context();
        context.random = inputs
            .random("objects")
            .keyed(object.id as i64)
            .keyed(object.mail.len() as i64)
            .named(name);
        context.own = Some(OwnObject { object: object.clone(), has_ended: false });
        context.payload = letter.payload.clone();
        drop(context);
        let arguments = |lua: &Lua| {
            let payload = match seen {
                Some(_) => HandleCache::seen(lua)?.into_lua(lua)?,
                None => Plain(letter.payload.clone()).into_lua(lua)?,
            };
            Ok((HandleOf(object.id), payload, letter.sender.map(HandleOf)))
        };
        let outcome = HandleCache::lend(visit.lua(), object.id, seen.unwrap_or_default(), || {
            visit.call(script, name, MAX_STEPS, arguments)
        });
        if let Some(own) = visit.context().own.take() {
            (*object, *has_ended) = (own.object, own.has_ended);
        }
        outcome
    }
}
