//! What a save holds of a simulation, besides blocks and objects.

use std::collections::VecDeque;

use loam_objects::ObjectId;
use serde::{Deserialize, Serialize};

use crate::objects::{GivenProperties, PickedUpItems};
use crate::schedule::ScheduledMessage;
use crate::script_calls::{Call, FailedCalls};
use crate::settings::Settings;
use crate::systems::collapse::FallingPiece;
use crate::systems::weather::Puddles;

/// What a simulation needs besides the blocks and objects to go on where it was. Saves hold it as
/// JSON, so a field may be added but not renamed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub(crate) schedule: Vec<ScheduledMessage>,
    pub(crate) pieces: Vec<FallingPiece>,
    pub(crate) puddles: Puddles,
    pub(crate) last_object: ObjectId,
    pub(crate) given_properties: GivenProperties,
    pub(crate) taken: PickedUpItems,
    pub(crate) calls: VecDeque<Call>,
    pub(crate) failed_calls: FailedCalls,
    /// The rate that schedules and objects' messages are counted in.
    pub(crate) tick_rate: Option<u32>,
}

impl State {
    /// Gives a state that does not say which rate it counts in the rate of the saved `settings`.
    pub fn saved_with(self, settings: impl FnOnce() -> Option<Settings>) -> Self {
        Self { tick_rate: self.tick_rate.or_else(|| Some(settings()?.tick_rate)), ..self }
    }
}
