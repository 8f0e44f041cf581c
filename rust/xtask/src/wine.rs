//! The `wine` command: runs the tests of the socket and the save file as Windows programs.

use anyhow::Result;

use crate::platform::Platform;
use crate::process::CommandExt;
use crate::setup::{self, Cross};
use crate::workspace::Repository;

pub fn run(workspace: &Repository) -> Result<()> {
    let cross = Cross::set_up()?;
    let wine = setup::wine(&cross)?;
    let run = |selection: &str| {
        let (mut cargo, _) = cross.cargo(workspace, "test", Platform::Windows)?;
        cargo.arg("--no-fail-fast").args(selection.split(' ')).envs(wine.clone());
        cargo.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine").run()
    };
    // The save file is tested through whole worlds.
    run("--package loam-runtime --test saves --test save_files --test crashes")?;
    run("--package loam-link --tests")
}
