//! Saying where a call failed.

use std::sync::Arc;

use mlua::Error;

use crate::source::Compiled;

/// Why and where a call failed.
pub struct Failure {
    /// Where the call failed.
    pub site: FailureSite,
    /// The error's text, after the script's name and the line.
    pub message: String,
}

/// A script's number, the name of the function that was called, and a line.
pub type FailureSite = (u64, Arc<str>, usize);

impl Failure {
    /// The failure of a call of `function`. It is at `line` unless `error` knows better.
    pub fn new(script: &Compiled, function: &str, error: &Error, line: usize) -> Self {
        let (text, traceback) = (text_of(error), traceback_of(error));
        let first = text.lines().next().unwrap_or_default();
        let traced = || traceback.lines().find_map(|it| split_line(it.strip_prefix('\t')?));
        let (line, text) =
            split_line(first).unwrap_or_else(|| (traced().map_or(line, |it| it.0), first));
        let text: String = text.trim_start().chars().take(500).collect();
        let message = format!("{}:{line}: {text}", script.script.name);
        // A script can make up the line, by the text of its error.
        let line = line.min(script.script.source.len());
        Self { site: (script.number, function.into(), line), message }
    }
}

fn text_of(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => text_of(cause),
        Error::BadArgument { cause, .. } if matches!(**cause, Error::RuntimeError(_)) => {
            text_of(cause)
        }
        Error::RuntimeError(text) => text.clone(),
        other => other.to_string(),
    }
}

fn traceback_of(error: &Error) -> &str {
    match error {
        Error::CallbackError { traceback, .. } | Error::RuntimeError(traceback) => traceback,
        _ => "",
    }
}

/// Splits the line number off an error. Scripts are loaded with no name,
/// so Luau's own messages begin with just their line, as in `:12:`.
fn split_line(text: &str) -> Option<(usize, &str)> {
    let (line, rest) = text.strip_prefix(':')?.split_once(':')?;
    Some((line.parse().ok()?, rest))
}
