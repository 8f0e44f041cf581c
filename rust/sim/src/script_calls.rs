//! The calls that the world's script is yet to get.
//!
//! A failed call changes nothing. So one that carries goods is made again, until a limit has room
//! or the script has been mended.

use std::borrow::Cow;
use std::collections::VecDeque;

use loam_map::Value;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::output::Output;

const CARRYING_GOODS: [&str; 2] = ["block_data_dropped", "message_undelivered"];
const MAX_FAILED: usize = 4096;
/// The wait after a failure, so that a function that is slow to fail costs little.
const PAUSE_SECONDS: f64 = 5.0;

/// A function's name, and its arguments after `world`.
pub(crate) type Call = (Cow<'static, str>, Vec<Value>);

/// The queue of calls to the world's script.
#[derive(Default)]
pub struct ScriptCalls {
    pub(crate) has_script: bool,
    pub(crate) waiting: VecDeque<Call>,
    pub(crate) failed: FailedCalls,
}

/// The calls that are to be made again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FailedCalls {
    calls: VecDeque<Call>,
    #[serde(skip)]
    next_try_tick: u64,
}

impl ScriptCalls {
    /// Whether the world has a script of its own.
    #[inline]
    pub fn has_script(&self) -> bool {
        self.has_script
    }

    /// Has the world's script, if there is one, called by the end of the tick.
    pub fn tell_script(&mut self, function: &'static str, arguments: impl FnOnce() -> Vec<Value>) {
        if self.has_script {
            self.waiting.push_back((function.into(), arguments()));
        }
    }

    /// How many calls are yet to be made.
    pub fn waiting_call_count(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn note_failed(&mut self, call: Call, clock: Clock, output: &mut Output) {
        if !CARRYING_GOODS.contains(&&*call.0) {
            return;
        }
        if self.failed.calls.len() < MAX_FAILED {
            self.failed.next_try_tick = clock.after(PAUSE_SECONDS).0;
            self.failed.calls.push_back(call);
        } else {
            output.warn(format!(
                "{MAX_FAILED} failed calls are kept already, so one of {} is lost",
                call.0
            ));
        }
    }

    /// Queues one failed call again, unless a call has failed lately.
    pub(crate) fn retry_one(&mut self, tick: u64) {
        if self.has_script && tick >= self.failed.next_try_tick {
            self.waiting.extend(self.failed.calls.pop_front());
        }
    }
}
