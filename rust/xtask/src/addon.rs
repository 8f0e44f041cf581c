//! Builds the extension's library and puts it where `loam.gdextension` looks for it.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};

use anyhow::{Context, Result, bail};

use crate::files;
use crate::process::CommandExt;
use crate::workspace::Workspace;

/// The addon's place in a Godot project.
pub const FOLDER: &str = "addons/loam";
pub const EXTENSION: &str = "res://addons/loam/loam.gdextension";

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn build(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shipped = workspace.root.join(FOLDER).join("bin").join(library_name()?);
    let (profile, output) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    // Features are unified over the packages selected, so any second way of selecting this one
    // would compile the slow godot crates a second time.
    workspace.cargo(&["build", "--package", "loam-godot", "--profile", profile]).run()?;

    let built = format!("{DLL_PREFIX}loam{DLL_SUFFIX}");
    files::replace(&workspace.target.join(output).join(built), &shipped)
        .context("cannot place the library (close any Godot that has it open)")
}

/// The name that the library for this machine is shipped under.
pub fn library_name() -> Result<&'static str> {
    Ok(match (OS, ARCH) {
        ("linux", "x86_64") => "libloam.linux.x86_64.so",
        ("linux", "aarch64") => "libloam.linux.arm64.so",
        ("windows", "x86_64") => "loam.windows.x86_64.dll",
        ("macos", _) => "libloam.macos.dylib",
        _ => bail!(
            "Loam has no library for {OS} on {ARCH}: \
             build on Linux (x86-64 or arm64), Windows (x86-64) or macOS"
        ),
    })
}
