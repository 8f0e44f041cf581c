//! The saves that scripts are awaiting.

use godot::global::Error;
use godot::prelude::*;
use loam_server::CommitId;

use crate::completion::Completion;

#[derive(Default)]
pub struct Saves {
    awaited: Vec<(CommitId, Completion)>,
    /// Autosave tries again and again, and a cause that lasts is told only once.
    lasting_cause: Option<String>,
}

impl Saves {
    /// The signal of a commit that has been asked for.
    pub fn signal_for(&mut self, commit: CommitId) -> Signal {
        let completion = Completion::new();
        let signal = completion.signal();
        self.awaited.push((commit, completion));
        signal
    }

    /// Ends the waits for `commit` and those before it, or with `None` all of them. Gives what to
    /// tell the game, if anything.
    pub fn finish(
        &mut self,
        commit: Option<CommitId>,
        outcome: Result<(), String>,
    ) -> Option<String> {
        let code = if outcome.is_ok() { Error::OK } else { Error::ERR_FILE_CANT_WRITE };
        let ended =
            self.awaited.extract_if(.., |(awaited, _)| commit.is_none_or(|it| *awaited <= it));
        let was_asked_for =
            ended.map(|(_, completion)| completion.finish(code)).count() > 0 || commit.is_none();
        let cause = outcome.err();
        let is_news = std::mem::replace(&mut self.lasting_cause, cause.clone()) != cause;
        cause.filter(|_| is_news || was_asked_for).map(|cause| format!("saving failed: {cause}"))
    }
}
