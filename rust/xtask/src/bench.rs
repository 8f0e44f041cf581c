//! The `bench` command.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::addon::{self, Profile};
use crate::godot::{self, Godot, Renderer, Screen};
use crate::process::{self, CommandExt, Echo};
use crate::workspace::Workspace;

const TIME_LIMIT: Duration = Duration::from_mins(20);

pub fn run(workspace: &Workspace) -> Result<()> {
    let project = Godot::find()?.project(&workspace.root);
    workspace.cargo(&["build", "--release", "--package", "loam-cli"]).run()?;
    workspace.cargo(&["run", "--release", "--package", "loam-bench"]).run()?;

    addon::build(workspace, Profile::Release)?;
    project.import()?;
    let mut runs = vec![("alone", project.headless()), ("together", project.headless())];
    if Screen::desktop_exists() {
        runs.push((
            "frames",
            project.windowed(&Screen::Desktop, Renderer::ForwardPlus, "1920x1080"),
        ));
    }
    for (script, mut command) in runs {
        command.args(["--script", &format!("res://tests/bench/{script}.gd")]);
        let run = process::supervise(command, TIME_LIMIT, Echo::Live)?;
        godot::ensure_no_errors(&run).context("the in-engine benchmarks failed")?;
    }
    Ok(())
}
