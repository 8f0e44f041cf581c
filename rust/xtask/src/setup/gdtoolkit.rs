//! gdlint, from gdtoolkit in a private Python environment.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{apt, cache};
use crate::process::CommandExt;

/// Pinned, so that a new lint never fails code that has not changed.
const VERSION: &str = "4.5.0";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub fn gdlint() -> Result<Command> {
    let environment = cache::entry(&format!("gdtoolkit-{VERSION}"), install)?;
    Ok(Command::new(program(&environment, "gdlint")))
}

fn install(environment: &Path) -> Result<()> {
    // Debian's Python comes without the module that puts pip into a new environment.
    if Command::new(PYTHON).args(["-c", "import ensurepip"]).read().is_err() {
        apt::ensure_installed(&["python3-venv"], "to give gdlint a private environment")?;
    }
    eprintln!("About to install gdtoolkit {VERSION} with pip into {}", environment.display());
    Command::new(PYTHON)
        .args(["-m", "venv"])
        .arg(environment)
        .run_aside()
        .context("gdlint needs Python 3 with its venv module: install them")?;
    Command::new(program(environment, "python"))
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"])
        .arg(format!("gdtoolkit=={VERSION}"))
        .run_aside()
        .context("cannot install gdtoolkit")
}

fn program(environment: &Path, name: &str) -> PathBuf {
    if cfg!(windows) {
        environment.join("Scripts").join(name).with_extension("exe")
    } else {
        environment.join("bin").join(name)
    }
}
