//! The tests that run inside Godot, each file in a process of its own.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::tally::{self, TestCounts};
use crate::godot::{Project, RenderingMethod, Screen, TestFileOutcome};
use crate::process::{self, Echo};
use crate::workspace::Repository;

const TIME_LIMIT: Duration = Duration::from_secs(180);
/// How much of each end of a very long log is printed.
const LOG_END_LINES: usize = 300;

/// Test files, as paths from the root.
pub struct Suite {
    headless: Vec<String>,
    /// The files that are run once with each renderer.
    rendered: Vec<String>,
}

impl Suite {
    pub fn find(workspace: &Repository, filter: &str) -> Result<Self> {
        let selected = |folder| -> Result<_> {
            let mut scripts = workspace.scripts(&[folder])?;
            scripts.retain(|script| is_selected(script, filter));
            Ok(scripts)
        };
        Ok(Self { headless: selected("tests/engine")?, rendered: selected("tests/render")? })
    }

    pub fn is_empty(&self) -> bool {
        self.headless.is_empty() && self.rendered.is_empty()
    }

    pub fn run(&self, project: &Project, can_draw: bool, tally: &mut TestCounts) {
        tally::announce("in-engine tests");
        for file in &self.headless {
            run_file(project.headless(), file, file, tally);
        }
        if !can_draw {
            self.rendered
                .iter()
                .for_each(|file| tally.skip(format!("{file}: --no-graphics was given")));
        } else if !self.rendered.is_empty()
            && let Some(screen) = tally.require("render tests", Screen::unattended())
        {
            for file in &self.rendered {
                for renderer in RenderingMethod::ALL {
                    let godot = project.windowed(&screen, renderer, "480x270");
                    run_file(godot, file, &format!("{file} ({})", renderer.name()), tally);
                }
            }
        }
    }
}

fn is_selected(script: &str, filter: &str) -> bool {
    let name = script.rsplit_once('/').map_or(script, |(_, name)| name);
    name.starts_with("test_") && name.contains(filter)
}

fn run_file(mut godot: Command, file: &str, label: &str, tally: &mut TestCounts) {
    godot.args(["--script", "res://tests/run.gd", "--", &format!("res://{file}")]);
    judge(godot, label, tally);
}

/// Runs tests that report as [`TestFileOutcome`] expects.
pub fn judge(godot: Command, label: &str, tally: &mut TestCounts) {
    let start = Instant::now();
    let Some(run) = tally.require(label, process::supervise(godot, TIME_LIMIT, Echo::Silent))
    else {
        return;
    };
    let seconds = start.elapsed().as_secs_f32();

    let TestFileOutcome { passed, failed, problems, skipped } = TestFileOutcome::of(&run);
    tally.add(label, passed, failed);
    skipped.iter().for_each(|test| tally.skip(format!("{label}: {test}")));
    if problems.is_empty() {
        println!("ok    {label}: {passed} in {seconds:.1} s");
    } else {
        println!("FAIL  {label}, after {seconds:.1} s");
        print_log(&run.log);
        for problem in problems {
            println!("      {problem}");
        }
    }
}

fn print_log(log: &[String]) {
    let left_out = LOG_END_LINES..log.len().saturating_sub(LOG_END_LINES);
    for (index, line) in log.iter().enumerate() {
        if !left_out.contains(&index) {
            println!("    | {line}");
        } else if index == left_out.start {
            println!("    | ({} lines left out)", left_out.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_sees_the_names_of_test_files_only() {
        assert!(is_selected("tests/engine/test_light.gd", ""));
        assert!(is_selected("tests/engine/test_light.gd", "light"));
        assert!(!is_selected("tests/engine/test_light.gd", "engine"));
        assert!(!is_selected("tests/engine/light_guest.gd", "light"));
    }
}
