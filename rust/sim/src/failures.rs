//! Saying where a call failed, and not saying it too often.

use std::sync::Arc;

use mlua::Error;
use rustc_hash::FxHashMap;

use crate::clock::Clock;
use crate::scripts::Compiled;

/// A function that keeps failing at one line is told of once in this many seconds of ticks.
const REPORT_SECONDS: f64 = 60.0;

pub(crate) struct Failure {
    pub site: Site,
    /// With the script's name and the line.
    pub message: String,
}

/// A script's number, the name of the function that was called, and a line.
type Site = (u64, Arc<str>, usize);

/// The tick in which each was last told of.
#[derive(Default)]
pub(crate) struct FailureLog(FxHashMap<Site, u64>);

impl Failure {
    /// It is at `line` unless `error` knows better.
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

impl FailureLog {
    /// Whether `failure` is to be told of.
    pub fn admit(&mut self, failure: &Failure, clock: Clock) -> bool {
        let is_recent = |&tick: &u64| clock.tick < tick + clock.ticks_in(REPORT_SECONDS).0;
        let is_news = !self.0.get(&failure.site).is_some_and(is_recent);
        if is_news {
            self.0.insert(failure.site.clone(), clock.tick);
        }
        is_news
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

/// Scripts are loaded with no name, so Luau's own messages begin with just their line, as in `:12:`.
fn split_line(text: &str) -> Option<(usize, &str)> {
    let (line, rest) = text.strip_prefix(':')?.split_once(':')?;
    Some((line.parse().ok()?, rest))
}
