//! The `play` and `tour` commands.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::addon::{self, BuildProfile};
use crate::files;
use crate::godot::{self, Godot, Project, RenderingMethod, Screen};
use crate::process::{self, CommandExt, Echo};
use crate::workspace::Repository;

const TOUR_TIME_LIMIT: Duration = Duration::from_mins(10);

pub fn play(workspace: &Repository, demo_args: &[OsString]) -> Result<()> {
    if !Screen::desktop_exists() {
        eprintln!("There is no display to play on, so the demo flies its tour under Xvfb instead.");
        if !demo_args.is_empty() {
            eprintln!("The tour does not use the arguments after `--`.");
        }
        return tour(workspace, &[RenderingMethod::ForwardPlus], None, "");
    }
    let project = prepare(workspace)?;
    project.command().arg("--").args(demo_args).run()
}

pub fn tour(
    workspace: &Repository,
    renderers: &[RenderingMethod],
    out: Option<&Path>,
    stops: &str,
) -> Result<()> {
    let screen = if Screen::desktop_exists() { Screen::Desktop } else { Screen::unattended()? };
    let project = prepare(workspace)?;
    for &renderer in renderers {
        let folder = match out {
            Some(out) if renderers.len() == 1 => out.to_owned(),
            Some(out) => out.join(renderer.name()),
            None => workspace.target.join("screenshots").join(renderer.name()),
        };
        fly(&project, &screen, renderer, &path::absolute(folder)?, stops)
            .with_context(|| format!("the tour failed with {}", renderer.name()))?;
    }
    Ok(())
}

fn prepare(workspace: &Repository) -> Result<Project> {
    let project = Godot::find()?.project(&workspace.root);
    addon::build(workspace, BuildProfile::Release)?;
    project.import()?;
    Ok(project)
}

fn fly(
    project: &Project,
    screen: &Screen,
    renderer: RenderingMethod,
    folder: &Path,
    stops: &str,
) -> Result<()> {
    eprintln!("Flying the tour with {}", renderer.name());
    files::create_folder(folder)?;
    let earlier = pictures(folder)?;

    let mut tour_arg = OsString::from("--tour=");
    tour_arg.push(folder);
    let mut command = project.windowed(screen, renderer, "1280x720");
    command.arg("--").arg(tour_arg).arg(format!("--stops={stops}"));
    let run = process::supervise(command, TOUR_TIME_LIMIT, Echo::Live)?;

    let saved = &pictures(folder)? - &earlier;
    for (picture, _) in &saved {
        println!("{}", picture.display());
    }
    godot::ensure_no_errors(&run)?;
    ensure!(!saved.is_empty(), "it saved no picture in {}", folder.display());
    Ok(())
}

/// The pictures in `folder` and when they were written, which tells this tour's from older ones.
fn pictures(folder: &Path) -> Result<BTreeSet<(PathBuf, SystemTime)>> {
    let mut pictures = BTreeSet::new();
    for file in files::entries(folder)? {
        if let Some("png" | "jpg" | "webp") = file.extension().and_then(|kind| kind.to_str()) {
            let written = file.metadata()?.modified()?;
            pictures.insert((file, written));
        }
    }
    Ok(pictures)
}
