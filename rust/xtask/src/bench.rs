//! The `bench` command.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::addon::{self, BuildProfile};
use crate::godot::{self, Godot, RenderingMethod, Screen};
use crate::process::{self, CommandExt, Echo};
use crate::workspace::Repository;
use crate::{files, luanti};

const TIME_LIMIT: Duration = Duration::from_mins(20);
/// Names a file to which each benchmark appends its rows, one JSON object to a line.
const ROWS: &str = "LOAM_BENCH_ROWS";
/// Names a file of Luanti's figures, as JSON.
const LUANTI: &str = "LOAM_BENCH_LUANTI";

#[derive(clap::Args)]
pub struct BenchOptions {
    /// Run only this: a group in rust/bench/src/main.rs, or alone, together, land, drawing or frames in Godot
    group: Option<String>,
    /// Measure Luanti's server too, in place of its stated figures (on Debian only)
    #[arg(long)]
    luanti: bool,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(workspace: &Repository, options: &BenchOptions) -> Result<()> {
    let Some(json) = &options.json else { return run_chosen(workspace, options, None) };
    let rows = workspace.target.join(format!("bench-rows-{}.jsonl", std::process::id()));
    files::write(&rows, "")?;
    let outcome = run_chosen(workspace, options, Some(&rows))
        .and_then(|()| files::write(json, &report(&files::read_or_empty(&rows)?)?));
    std::fs::remove_file(rows).ok();
    outcome
}

fn run_chosen(workspace: &Repository, options: &BenchOptions, rows: Option<&Path>) -> Result<()> {
    let luanti = options.luanti.then(|| luanti::measure(workspace)).transpose()?;
    let files = [rows.map(|file| (ROWS, file)), luanti.as_deref().map(|file| (LUANTI, file))];
    let files = &Vec::from_iter(files.into_iter().flatten());
    match options.group.as_deref() {
        Some(script @ ("alone" | "together" | "land" | "drawing" | "frames")) => {
            ensure!(
                !options.luanti || script == "land",
                "`{script}` has no row for Luanti: leave out --luanti"
            );
            ensure!(script != "frames" || Screen::desktop_exists(), "`frames` needs a display");
            in_godot(workspace, &[script], files)
        }
        Some(_) => in_rust(workspace, options, files),
        None => {
            in_rust(workspace, options, files)?;
            let mut scripts = vec!["alone", "together", "land", "drawing"];
            scripts.extend(Screen::desktop_exists().then_some("frames"));
            in_godot(workspace, &scripts, files)
        }
    }
}

fn in_rust(workspace: &Repository, options: &BenchOptions, files: &[(&str, &Path)]) -> Result<()> {
    workspace.build_release(&["--bins"])?;
    let mut command = Command::new(workspace.target.join("release/loam-bench"));
    command.args(&options.group).envs(files.iter().copied());
    command.run()
}

fn in_godot(workspace: &Repository, scripts: &[&str], files: &[(&str, &Path)]) -> Result<()> {
    let project = Godot::find()?.project(&workspace.root);
    workspace.build_release(&["--bin", "loam"])?;
    addon::build(workspace, BuildProfile::Release)?;
    project.import()?;
    let screen = scripts.contains(&"drawing").then(Screen::unattended).transpose()?;
    for &script in scripts {
        let commands = match (script, &screen) {
            ("drawing", Some(screen)) => {
                RenderingMethod::ALL.map(|it| project.windowed(screen, it, "64x64")).into()
            }
            ("frames", _) => {
                vec![project.windowed(&Screen::Desktop, RenderingMethod::ForwardPlus, "1920x1080")]
            }
            _ => vec![project.headless()],
        };
        for mut command in commands {
            command.args(["--script", &format!("res://tests/bench/{script}.gd")]);
            command.envs(files.iter().copied());
            let run = process::supervise(command, TIME_LIMIT, Echo::Live)?;
            godot::ensure_no_errors(&run).context("the in-engine benchmarks failed")?;
        }
    }
    Ok(())
}

fn report(lines: &str) -> Result<String> {
    let parse = |line| serde_json::from_str(line).with_context(|| format!("not JSON: {line}"));
    let rows: Vec<Value> = lines.lines().map(parse).collect::<Result<_>>()?;
    let machine = json!({"os": OS, "arch": ARCH, "cores": thread::available_parallelism()?.get()});
    Ok(format!("{:#}\n", json!({"machine": machine, "rows": rows})))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_report_holds_the_machine_and_each_row_in_order() {
        let report: Value = report("{\"n\":2}\n{\"n\":1}\n").unwrap().parse().unwrap();
        assert_eq!(report["rows"], json!([{"n": 2}, {"n": 1}]));
        assert_eq!(report["machine"]["os"], OS);
    }

    #[test]
    fn a_broken_row_is_named() {
        assert_eq!(report("{}\n{\"n\":\n").unwrap_err().to_string(), "not JSON: {\"n\":");
    }
}
