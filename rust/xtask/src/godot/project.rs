//! Runs Godot on a project that has the addon.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Godot, RenderingMethod, Screen, ensure_no_errors};
use crate::platform::Platform;
use crate::process::{self, Echo, ExitKind, FinishedRun};
use crate::setup::GodotHome;
use crate::{addon, files, setup};

const IMPORT_TIME_LIMIT: Duration = Duration::from_mins(10);

pub struct Project {
    godot: Godot,
    folder: PathBuf,
}

impl Project {
    /// Does what opening the editor would, so that the project runs from the command line.
    pub fn import(&self) -> Result<()> {
        eprintln!("Importing {}", self.folder.display());
        register_extension(&self.folder)?;
        let mut run = self.import_once()?;
        // The editor loads plugins, autoloads and the theme before it imports the files that they
        // use. Errors from that are gone the second time, and real ones are not.
        if run.ending == ExitKind::Success && ensure_no_errors(&run).is_err() {
            run = self.import_once()?;
        }
        ensure_no_errors(&run)
            .with_context(|| format!("importing {} failed", self.folder.display()))
    }

    fn import_once(&self) -> Result<FinishedRun> {
        let mut command = self.headless();
        command.arg("--import");
        process::supervise(command, IMPORT_TIME_LIMIT, Echo::Silent)
    }

    pub fn templates(&self, platform: Platform) -> Result<GodotHome> {
        setup::templates(&self.godot.version, platform)
    }

    /// Exports a game with the release template.
    pub fn export(&self, templates: &GodotHome, preset: &str, to: &Path) -> Result<()> {
        let mut command = self.headless();
        templates.attach(&mut command);
        run_export(command, "--export-release", preset, to)
    }

    /// Exports only the game's own files, as a zip.
    pub fn export_files(&self, preset: &str, to: &Path) -> Result<()> {
        run_export(self.headless(), "--export-pack", preset, to)
    }

    pub fn headless(&self) -> Command {
        let mut command = self.command();
        command.arg("--headless");
        command
    }

    /// Godot in a window of `resolution`, without sound.
    pub fn windowed(
        &self,
        screen: &Screen,
        renderer: RenderingMethod,
        resolution: &str,
    ) -> Command {
        let mut command = self.command();
        screen.open_window(&mut command, renderer, resolution);
        command
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.godot.path());
        command.arg("--path").arg(&self.folder);
        // CI often runs as root, and the warning about that would fail every test.
        command.env("GODOT_SILENCE_ROOT_WARNING", "1");
        command
    }
}

fn run_export(mut godot: Command, how: &str, preset: &str, to: &Path) -> Result<()> {
    files::create_parent(to)?;
    godot.args([how, preset]).arg(to);
    let run = process::supervise(godot, IMPORT_TIME_LIMIT, Echo::Silent)?;
    ensure_no_errors(&run).with_context(|| format!("exporting `{preset}` failed"))
}

/// Lists the extension in the project. A headless import that discovers an extension by itself
/// crashes on exit (godotengine/godot#111048), so Godot is told beforehand.
fn register_extension(project: &Path) -> Result<()> {
    let file = project.join(".godot/extension_list.cfg");
    let list = files::read_or_empty(&file)?;
    if list.lines().any(|line| line == addon::EXTENSION) {
        return Ok(());
    }
    let lines: Vec<_> = list.lines().chain([addon::EXTENSION, ""]).collect();
    files::write(&file, &lines.join("\n"))
}

impl Godot {
    pub fn project(self, folder: &Path) -> Project {
        Project { godot: self, folder: folder.to_owned() }
    }
}
#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Scratch;

    #[test]
    fn the_extension_is_registered_once_and_others_are_kept() {
        let scratch = Scratch::new("register");
        let file = scratch.0.join(".godot/extension_list.cfg");
        files::write(&file, "res://other.gdextension").unwrap();

        register_extension(&scratch.0).unwrap();
        register_extension(&scratch.0).unwrap();

        let expected = format!("res://other.gdextension\n{}\n", addon::EXTENSION);
        assert_eq!(files::read_or_empty(&file).unwrap(), expected);
    }
}
