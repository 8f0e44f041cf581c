//! The `wine` command: runs the tests of the socket and the save file as Windows programs.

use anyhow::Result;

use crate::platform::Platform;
use crate::process::CommandExt;
use crate::setup::{self, Cross};
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    let cross = Cross::set_up()?;
    let wine = setup::wine(&cross)?;
    let (mut cargo, _) = cross.cargo(workspace, "test", Platform::Windows)?;
    cargo.args(["--no-fail-fast", "--tests", "--package", "loam-link", "--package", "loam-store"]);
    cargo.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine").envs(wine).run()
}
