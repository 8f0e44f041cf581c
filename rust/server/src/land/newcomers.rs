//! The objects that came with new land, until they have been spawned.

use std::collections::VecDeque;

use loam_sim::{ObjectError, Simulation, Spawn};
use loam_terrain::GeneratedObject;
use serde::{Deserialize, Serialize};

/// Past this many that cannot be spawned, the oldest are forgotten.
const MAX_WAITING: usize = 1 << 16;
/// How many of those that could not be spawned are tried again in one step.
const RETRIES_PER_STEP: usize = 64;

/// An object waits while the game has no such type, or no room. They are saved with their chunks, as JSON.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Newcomers {
    /// The newest first.
    waiting: VecDeque<GeneratedObject>,
    #[serde(skip)]
    untried: usize,
    #[serde(skip)]
    has_warned: bool,
}

impl Newcomers {
    pub fn add(&mut self, object: GeneratedObject) {
        self.waiting.push_front(object);
        self.waiting.truncate(MAX_WAITING);
        self.untried += 1;
    }

    pub fn spawn(&mut self, simulation: &mut Simulation) {
        if simulation.objects().object_settings().is_none() {
            return;
        }
        for _ in 0..self.waiting.len().min(std::mem::take(&mut self.untried) + RETRIES_PER_STEP) {
            let Some(object) = self.waiting.pop_front() else { return };
            let (type_name, properties) =
                (object.type_name.as_str().into(), object.named_properties());
            let Some(properties) = properties.filter(|_| object.position.is_valid()) else {
                continue;
            };
            let spawn = Spawn { type_name, position: object.position, properties, parent: None };
            let Err(error) = simulation.objects_mut().spawn_and_tell(spawn) else { continue };
            if !std::mem::replace(&mut self.has_warned, true) {
                simulation
                    .output_mut()
                    .warn(format!("an object that came with the land cannot be spawned: {error}"));
            }
            if matches!(error, ObjectError::UnknownType(_) | ObjectError::TooMany(_)) {
                self.waiting.push_back(object);
            }
        }
    }
}
