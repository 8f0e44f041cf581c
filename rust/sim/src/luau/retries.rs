//! Calls of the world's script that carry goods, and have failed. A failed call changes nothing, so
//! each is made again until a limit has room or the script has been mended.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::world_script::Call;
use crate::Simulation;

const CARRYING_GOODS: [&str; 2] = ["block_data_dropped", "message_undelivered"];
const MAX_KEPT: usize = 4096;
/// After a failure, so that a function that is slow to fail costs little.
const PAUSE_SECONDS: f64 = 5.0;

/// They are saved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FailedCalls {
    calls: VecDeque<Call>,
    #[serde(skip)]
    next_try_tick: u64,
}

impl Simulation {
    pub(super) fn note_failed(&mut self, call: Call) {
        if !CARRYING_GOODS.contains(&&*call.0) {
            return;
        }
        let failed = &mut self.state.failed_calls;
        if failed.calls.len() < MAX_KEPT {
            failed.next_try_tick = self.stage.clock().after(PAUSE_SECONDS).0;
            failed.calls.push_back(call);
        } else {
            self.warn(format!(
                "{MAX_KEPT} failed calls are kept already, so one of {} is lost",
                call.0
            ));
        }
    }

    /// For each tick: has one of them made again, unless one has failed lately.
    pub(crate) fn retry_call(&mut self) {
        if self.has_script() && self.stage.tick >= self.state.failed_calls.next_try_tick {
            self.state.calls.0.extend(self.state.failed_calls.calls.pop_front());
        }
    }
}
