//! The signal that an awaitable call returns.

use godot::global::Error;
use godot::prelude::*;

const FINISHED: &str = "finished";

/// The signal of an awaitable call. It fires exactly once, and never before the call that made it
/// has returned. If it is dropped unfinished, as when its world closes, it yields
/// `ERR_UNAVAILABLE`.
///
/// It is a plain engine object with a deferred emission. So the script that resumes may free the
/// world, and nothing of this library is needed should the game quit first.
pub struct Completion {
    carrier: Gd<RefCounted>,
    outcome: Variant,
}

impl Completion {
    pub fn new() -> Self {
        Self::yielding(Error::ERR_UNAVAILABLE)
    }

    /// A completion that yields `outcome` if it is dropped unfinished.
    pub fn yielding(outcome: impl ToGodot) -> Self {
        let mut carrier = RefCounted::new_gd();
        carrier.add_user_signal(FINISHED);
        Self { carrier, outcome: outcome.to_variant() }
    }

    /// The signal of a call whose outcome is known already.
    pub fn finished(outcome: Error) -> Signal {
        let completion = Self::new();
        let signal = completion.signal();
        completion.finish(outcome);
        signal
    }

    pub fn signal(&self) -> Signal {
        Signal::from_object_signal(&self.carrier, FINISHED)
    }

    pub fn finish(mut self, outcome: impl ToGodot) {
        self.outcome = outcome.to_variant();
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        let carrier = self.carrier.to_variant();
        self.carrier.call_deferred("emit_signal", vslice![FINISHED, self.outcome]);
        // A deferred call keeps its arguments alive but not its object. This one does nothing else.
        self.carrier.call_deferred("get_meta", vslice![FINISHED, carrier]);
    }
}
