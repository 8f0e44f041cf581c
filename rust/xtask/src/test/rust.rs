//! Runs `cargo test`, and counts its results.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::tally::{self, TestCounts};
use crate::workspace::Repository;

const STAGE: &str = "Rust tests";

pub fn run(workspace: &Repository, filter: Option<&str>, tally: &mut TestCounts) {
    tally::announce(STAGE);
    let outcome = cargo_test(workspace, filter, tally);
    tally.require(STAGE, outcome);
}

fn cargo_test(workspace: &Repository, filter: Option<&str>, tally: &mut TestCounts) -> Result<()> {
    // loam-godot is tested in the engine and has no test targets, so this selection does not
    // compile the godot crates again with other features.
    let mut cargo = workspace
        .cargo(&["test", "--workspace", "--no-fail-fast", "--"])
        .args(filter)
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start cargo")?;

    let (mut passed, mut failed) = (0, 0);
    let output = BufReader::new(cargo.stdout.take().context("cargo has no output")?);
    for bytes in output.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&bytes);
        println!("{line}");
        if let Some(counts) = parse_summary(&line) {
            passed += counts.0;
            failed += counts.1;
        }
    }
    tally.add(STAGE, passed, failed);

    let status = cargo.wait()?;
    ensure!(status.success() || failed > 0, "a test did not compile, or crashed ({status})");
    Ok(())
}

/// The tests that passed and failed, from the line that ends a test program's output.
fn parse_summary(line: &str) -> Option<(usize, usize)> {
    let words: Vec<_> = line.strip_prefix("test result: ")?.split(' ').collect();
    match words[..] {
        [_, passed, "passed;", failed, "failed;", ..] => {
            Some((passed.parse().ok()?, failed.parse().ok()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_summaries_are_counted() {
        let summary = "test result: FAILED. 12 passed; 3 failed; 1 ignored; 0 measured";
        assert_eq!(parse_summary(summary), Some((12, 3)));
        assert_eq!(parse_summary("test result::is_kept ... ok"), None);
    }
}
