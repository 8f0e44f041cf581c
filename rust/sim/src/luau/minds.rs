//! Calling the functions of objects' scripts.

use std::sync::Arc;

use loam_objects::{Letter, ObjectId};
use mlua::IntoLua;

use super::handles::{Handle, Own};
use super::interpreter::Visit;
use super::values::Plain;
use super::{CallOutcome, Context, Interpreter};
use crate::objects::turn::Turn;
use crate::scene::Scene;

/// For one message.
const MAX_STEPS: u32 = 250_000;
/// An object that has done this much in a turn gets the rest of its messages in the next tick.
const STEPS_PER_TURN: u64 = 1_000_000;
const WEIGHT_PER_TURN: usize = 16_384;

/// The scripts of one job's objects.
pub(crate) struct Minds<'a> {
    scene: &'a Scene,
    visit: &'a Visit<'a>,
    steps_before_turn: u64,
    has_called: bool,
}

impl Minds<'_> {
    pub fn visit(scene: &Arc<Scene>, interpreter: &Interpreter, work: impl FnOnce(&mut Minds)) {
        interpreter.visit(Context::new(scene.clone(), None), |visit| {
            work(&mut Minds { scene, visit, steps_before_turn: 0, has_called: false })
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

    /// Adds to `turn` what its calls have asked for.
    pub fn end_turn(&mut self, turn: &mut Turn) {
        self.steps_before_turn = self.visit.meter().steps();
        if std::mem::take(&mut self.has_called) {
            let mut context = self.visit.context();
            turn.weight = context.weight();
            turn.effects.append(&mut context.take_effects());
        }
    }

    /// Calls the function for `letter`, with what is `seen` in place of its payload.
    pub fn deliver(
        &mut self,
        letter: &Letter,
        seen: Option<&[ObjectId]>,
        turn: &mut Turn,
    ) -> CallOutcome {
        let (stage, visit, name) = (&self.scene.stage, self.visit, &letter.message);
        let Some(script) = stage.scripts.objects.get(&turn.after.facts.type_name) else {
            return CallOutcome::NoFunction;
        };
        self.has_called = true;
        let mut context = visit.context();
        context.random = stage
            .random("objects")
            .keyed(turn.id as i64)
            .keyed(turn.after.mail.len() as i64)
            .named(name);
        context.own = Some(Own { object: turn.after.clone(), has_ended: false });
        context.payload = letter.payload.clone();
        drop(context);
        let outcome = visit.call(script, name, MAX_STEPS, |lua| {
            let payload = match seen {
                Some(ids) => {
                    lua.create_sequence_from(ids.iter().copied().map(Handle))?.into_lua(lua)?
                }
                None => Plain(letter.payload.clone()).into_lua(lua)?,
            };
            Ok((Handle(turn.id), payload, letter.sender.map(Handle)))
        });
        if let Some(own) = visit.context().own.take() {
            (turn.after, turn.has_ended) = (own.object, own.has_ended);
        }
        outcome
    }
}
