//! Judges a run of Godot by its log, since Godot exits with success after most errors.

use anyhow::{Result, ensure};

use crate::process::{ExitKind, FinishedRun};

const ERROR_PREFIXES: [&str; 3] = ["ERROR:", "SCRIPT ERROR:", "SHADER ERROR:"];

/// Leak reports, which are warnings or plain text, and a panic on a thread that Godot cannot see.
const FAULTS: [&str; 6] = [
    "leaked at exit",
    "was leaked",
    "were leaked",
    "Leaked instance:",
    "unclaimed string names",
    " panicked at ",
];

/// What software rendering under Xvfb always says.
const HARMLESS: [&str; 1] = [
    // There is no monitor to keep time with.
    "WARNING: Could not set V-Sync mode",
];

/// The most problems that are reported. One mistake in a loop is logged thousands of times, and the
/// first few say it all.
const MAX_COMPLAINTS: usize = 20;

/// Fails if the run ended badly or logged errors or leaks. Warnings pass.
pub fn ensure_no_errors(run: &FinishedRun) -> Result<()> {
    let log = plain_lines(run);
    let mut problems = Vec::new();
    for (index, line) in log.iter().enumerate() {
        if severity(line) == Some(Severity::Error) {
            let place = log.get(index + 1).filter(|next| next.starts_with("at:"));
            let place = place.map(|place| format!(" {place}")).unwrap_or_default();
            problems.push(format!("{line}{place}"));
        }
    }
    problems.truncate(MAX_COMPLAINTS);
    problems.extend(bad_ending(&run.ending));
    ensure!(problems.is_empty(), "\n  {}", problems.join("\n  "));
    Ok(())
}

/// The outcome of one file of in-engine tests.
///
/// `tests/run.gd` prints `PASS name`, `FAIL name: why` or `SKIP name: why` for each test, and
/// `DONE` at the end. `EXPECT text` announces one later error or warning that contains the text.
#[derive(Default)]
pub struct TestFileOutcome {
    pub passed: usize,
    /// How many tests failed: at least 1 if there is any problem, even one that belongs to no test.
    pub failed: usize,
    pub problems: Vec<String>,
    /// The tests that could not run here, each with its reason.
    pub skipped: Vec<String>,
}

impl TestFileOutcome {
    pub fn of(run: &FinishedRun) -> Self {
        let log = plain_lines(run);
        let mut verdict = Self::default();
        let mut expected = Vec::new();
        let mut unexpected = Vec::new();
        for line in &log {
            match line.split_once(' ') {
                Some(("PASS", _)) => verdict.passed += 1,
                Some(("FAIL", _)) => verdict.problems.push(line.clone()),
                Some(("SKIP", test)) => verdict.skipped.push(test.into()),
                Some(("EXPECT", text)) => expected.push(text),
                _ if severity(line).is_some() && !excuse(line, &mut expected) => {
                    unexpected.push(format!("unexpected {line}"));
                }
                _ => {}
            }
        }
        verdict.failed = verdict.problems.len();

        let problems = &mut verdict.problems;
        problems.extend(unexpected.into_iter().take(MAX_COMPLAINTS));
        problems.extend(expected.iter().map(|text| format!("expected but not logged: {text}")));
        problems.extend(bad_ending(&run.ending));
        if !log.iter().any(|line| line == "DONE") {
            problems.push("the tests did not reach DONE".into());
        } else if verdict.passed + verdict.failed == 0 {
            problems.push("the file has no tests".into());
        }
        if !problems.is_empty() {
            verdict.failed = verdict.failed.max(1);
        }
        verdict
    }
}

/// Uses up an expectation that `line` meets: the most exact, so that a vaguer one is left for
/// another line.
fn excuse(line: &str, expected: &mut Vec<&str>) -> bool {
    let met = (0..expected.len()).filter(|&index| line.contains(expected[index]));
    let best = met.max_by_key(|&index| expected[index].len());
    best.map(|index| expected.remove(index)).is_some()
}

#[derive(PartialEq)]
enum Severity {
    Warning,
    Error,
}

fn severity(line: &str) -> Option<Severity> {
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    if starts_with(&HARMLESS) {
        None
    } else if starts_with(&ERROR_PREFIXES) || FAULTS.iter().any(|fault| line.contains(fault)) {
        Some(Severity::Error)
    } else {
        line.starts_with("WARNING:").then_some(Severity::Warning)
    }
}

fn bad_ending(ending: &ExitKind) -> Option<String> {
    match ending {
        ExitKind::Success => None,
        ExitKind::Failure(status) => Some(format!("Godot ended with {status}")),
        ExitKind::TimedOut(limit) => Some(format!("Godot was stopped after {} s", limit.as_secs())),
        ExitKind::Flooded => Some("Godot was stopped for flooding its log".into()),
    }
}

/// The log without indentation or colour codes.
fn plain_lines(run: &FinishedRun) -> Vec<String> {
    let plain = |line: &String| {
        let mut pieces = line.split("\x1b[");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        text.extend(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest)));
        text.trim().to_owned()
    };
    run.log.iter().map(plain).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn run(log: &[&str]) -> FinishedRun {
        let log = log.iter().map(ToString::to_string).collect();
        FinishedRun { log, ending: ExitKind::Success }
    }

    fn counts(run: &FinishedRun) -> (usize, usize) {
        let verdict = TestFileOutcome::of(run);
        assert_eq!(verdict.failed == 0, verdict.problems.is_empty());
        (verdict.passed, verdict.failed)
    }

    /// Whether a file with one passing test fails for also logging `lines`.
    fn fails_for(lines: &[&str]) -> bool {
        counts(&run(&[&["PASS a", "DONE"], lines].concat())) != (1, 0)
    }

    #[test]
    fn each_test_counts_once() {
        let mut run = run(&["Godot Engine", "PASS a", "FAIL b: no", "FAIL c: no", "DONE"]);
        run.ending = ExitKind::Failure("exit status: 1".into());
        assert_eq!(counts(&run), (1, 2));
    }

    #[test]
    fn a_skipped_test_is_named_and_does_not_pass() {
        let run = run(&["PASS a", "SKIP b: no signals", "DONE"]);
        assert_eq!(counts(&run), (1, 0));
        assert_eq!(TestFileOutcome::of(&run).skipped, ["b: no signals"]);
    }

    #[test]
    fn errors_warnings_leaks_and_panics_fail_a_file() {
        for line in [
            "ERROR: oh",
            "WARNING: oh",
            "SCRIPT ERROR: oh",
            "SHADER ERROR: oh",
            "\x1b[1;31mERROR:\x1b[0;91m oh",
            "Leaked instance: Node:1234",
            "StringName: 3 unclaimed string names at exit.",
            "thread 'worker' panicked at src/lib.rs:1:1:",
        ] {
            assert!(fails_for(&[line]), "{line}");
        }
        assert!(!fails_for(&["WARNING: Could not set V-Sync mode, as", "no ERROR: here"]));
    }

    #[test]
    fn an_expectation_excuses_exactly_one_later_line() {
        assert!(!fails_for(&["EXPECT no block", "ERROR: there is no block 'x'"]));
        assert!(fails_for(&["EXPECT oh", "ERROR: oh", "ERROR: oh"]));
        assert!(fails_for(&["ERROR: oh", "EXPECT oh"]));
        assert!(fails_for(&["EXPECT oh", "ERROR: something else"]));
        assert!(fails_for(&["EXPECT oh", "oh, but not an error"]));
        assert!(fails_for(&["EXPECT ", "ERROR: oh"]));
    }

    #[test]
    fn overlapping_expectations_each_find_their_line() {
        assert!(!fails_for(&[
            "EXPECT bad",
            "EXPECT bad box",
            "ERROR: bad box",
            "WARNING: bad ray"
        ]));
    }

    #[test]
    fn a_file_must_have_tests_finish_them_and_exit_well() {
        assert_eq!(counts(&run(&["DONE"])), (0, 1));
        assert_eq!(counts(&run(&["PASS a"])), (1, 1));
        for ending in [
            ExitKind::Failure("signal: 11".into()),
            ExitKind::TimedOut(Duration::ZERO),
            ExitKind::Flooded,
        ] {
            assert_eq!(counts(&FinishedRun { ending, ..run(&["PASS a", "DONE"]) }), (1, 1));
        }
    }

    #[test]
    fn outside_tests_warnings_pass_but_leaks_and_errors_do_not() {
        ensure_no_errors(&run(&["WARNING: oh"])).unwrap();
        ensure_no_errors(&run(&["WARNING: ObjectDB instances leaked at exit"])).unwrap_err();
        let error = ensure_no_errors(&run(&["ERROR: oh", "   at: f (a.gd:3)"])).unwrap_err();
        assert_eq!(error.to_string().trim(), "ERROR: oh at: f (a.gd:3)");
    }
}
