//! Builds the extension's library and puts it where `loam.gdextension` looks for it.

use anyhow::{Context, Result};

use crate::files;
use crate::platform::Platform;
use crate::process::CommandExt;
use crate::workspace::Repository;

/// The addon's place in a Godot project.
pub const FOLDER: &str = "addons/loam";
pub const EXTENSION: &str = "res://addons/loam/loam.gdextension";

#[derive(Clone, Copy)]
pub enum BuildProfile {
    Dev,
    Release,
}

pub fn build(workspace: &Repository, profile: BuildProfile) -> Result<()> {
    let platform = Platform::host()?;
    let shipped = workspace.root.join(FOLDER).join(platform.library());
    let output = match profile {
        BuildProfile::Dev => {
            workspace.cargo(&["build", "--package", "loam-godot"]).run().map(|()| "debug")
        }
        BuildProfile::Release => workspace.build_release(&["--lib"]).map(|()| "release"),
    }?;

    let built = platform.library_file("loam");
    files::replace(&workspace.target.join(output).join(built), &shipped)
        .context("cannot place the library (close any Godot that has it open)")
}
