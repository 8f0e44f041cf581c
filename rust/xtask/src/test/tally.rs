//! Adds up the stages of a test run.

use std::process::ExitCode;

use anyhow::Result;

#[derive(Default)]
pub struct TestCounts {
    passed: usize,
    failed: usize,
    /// The stages with failures, to be named again at the end of a long log.
    failed_stages: Vec<String>,
    /// What was not run and why, which is named there too.
    skipped: Vec<String>,
}

impl TestCounts {
    /// Runs a stage that counts as one test.
    pub fn lint(&mut self, stage: &str, check: impl FnOnce() -> Result<()>) {
        announce(stage);
        if self.require(stage, check()).is_some() {
            self.passed += 1;
        }
    }

    /// Takes the outcome of a step that counts only when it fails.
    pub fn require<T>(&mut self, stage: &str, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            println!("error: {stage}: {error:#}");
            self.add(stage, 0, 1);
        }
        outcome.ok()
    }

    pub fn add(&mut self, stage: &str, passed: usize, failed: usize) {
        self.passed += passed;
        self.failed += failed;
        if failed > 0 {
            self.failed_stages.push(stage.to_owned());
        }
    }

    /// Notes a test that is not run. `test` has its name and the reason.
    pub fn skip(&mut self, test: String) {
        println!("skip  {test}");
        self.skipped.push(test);
    }

    /// Prints the run's last line.
    pub fn conclude(mut self) -> ExitCode {
        println!();
        if self.passed + self.failed == 0 {
            self.add("no test that can be run has the filter in its name", 0, 1);
        }
        for test in &self.skipped {
            println!("SKIPPED: {test}");
        }
        for stage in &self.failed_stages {
            println!("FAILED: {stage}");
        }
        let skipped = match self.skipped.len() {
            0 => String::new(),
            count => format!(", {count} skipped"),
        };
        println!("{} passed, {} failed{skipped}", self.passed, self.failed);
        if self.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

pub fn announce(stage: &str) {
    println!("\n== {stage}");
}
