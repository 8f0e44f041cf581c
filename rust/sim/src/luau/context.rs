//! All that the scripts of one job can reach, and what they have asked for.

use std::sync::Arc;

use loam_map::{Random, Value};
use mlua::Error;

use super::handles::Own;
use super::written::Written;
use super::{Effect, WorldValues};
use crate::room::{Demand, Load};
use crate::scene::{Lights, Scene};

/// In one call.
const MAX_EFFECTS: usize = 1 << 16;
const MAX_OBJECTS_EFFECTS: usize = 16_400;
/// As many as the largest edit has.
const MAX_EDITED_CHUNKS: usize = 1 << 17;
const MAX_VALUE_BYTES: usize = 64 << 20;

pub(crate) struct Context {
    pub(super) scene: Arc<Scene>,
    pub(super) random: Random,
    pub(super) lights: Lights,
    pub(super) effects: Vec<Effect>,
    pub(super) written: Written,
    /// The world's data, which only its own script has.
    pub(super) values: Option<WorldValues>,
    pub(super) own: Option<Own>,
    /// That of the message which an object is being given.
    pub(super) payload: Value,
    /// Set whenever a script reads or writes anything here.
    pub(super) is_touched: bool,
    demand: Demand,
    /// How many effects there were before the call that is running, and their load.
    before_call: (usize, Load),
}

/// What a call that fails goes back to.
#[derive(Clone)]
pub(super) struct Checkpoint {
    random: Random,
    own: Option<Own>,
}

impl Context {
    pub(super) fn new(scene: Arc<Scene>, values: Option<WorldValues>) -> Self {
        Self {
            random: scene.stage.random("script"),
            scene,
            lights: Lights::default(),
            effects: Vec::new(),
            written: Written::default(),
            values,
            own: None,
            payload: Value::Nil,
            is_touched: false,
            demand: Demand::default(),
            before_call: (0, Load::default()),
        }
    }

    /// Fails if `effect` is past a limit, with all that came before it.
    pub(super) fn add(&mut self, effect: Effect) -> mlua::Result<()> {
        let most = if self.own.is_some() { MAX_OBJECTS_EFFECTS } else { MAX_EFFECTS };
        if self.effects.len() - self.before_call.0 >= most {
            return Err(Error::runtime(format!("it makes more than {most} changes at once")));
        }
        let own = self.own.as_ref().map(|own| &own.object);
        self.demand.add(&effect, &self.scene.room(), own).map_err(Error::runtime)?;
        let (load, before) = (self.demand.load(), self.before_call.1);
        let outcome = if load.edited_chunks - before.edited_chunks > MAX_EDITED_CHUNKS {
            Err(Error::runtime(format!("it edits over {MAX_EDITED_CHUNKS} chunks at once")))
        } else if load.value_bytes - before.value_bytes > MAX_VALUE_BYTES {
            Err(Error::runtime(format!(
                "it hands out over {} MiB of values",
                MAX_VALUE_BYTES >> 20
            )))
        } else {
            self.remember(&effect).map_err(Error::runtime)
        };
        match outcome {
            Ok(()) => self.effects.push(effect),
            Err(_) => self.demand.remove(&effect, &self.scene.map),
        }
        outcome
    }

    /// How much work its effects are for the main thread.
    pub(super) fn weight(&self) -> usize {
        self.effects.len() + self.demand.load().weight()
    }

    /// Gives the effects, and goes on as if there had been none.
    pub(super) fn take_effects(&mut self) -> Vec<Effect> {
        if !self.effects.is_empty() {
            (self.demand, self.written) = Default::default();
        }
        std::mem::take(&mut self.effects)
    }

    pub(super) fn begin_call(&mut self) -> Checkpoint {
        self.before_call = (self.effects.len(), self.demand.load());
        Checkpoint { random: self.random, own: self.own.clone() }
    }

    /// Forgets all that the call has done.
    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        (self.random, self.own) = (checkpoint.random, checkpoint.own);
        if self.effects.len() > self.before_call.0 {
            for effect in self.effects.drain(self.before_call.0..) {
                self.demand.remove(&effect, &self.scene.map);
            }
            self.written = Written::default();
            let effects = std::mem::take(&mut self.effects);
            // They were all remembered before, in this order.
            effects.iter().for_each(|effect| _ = self.remember(effect));
            self.effects = effects;
        }
    }
}
