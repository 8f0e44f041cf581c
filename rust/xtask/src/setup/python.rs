//! Tools that come as Python packages, each set in a private environment.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{apt, cache};
use crate::process::CommandExt;

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The folder of the programs of `packages`, which are names with their versions.
pub fn programs(packages: &[(&str, &str)]) -> Result<PathBuf> {
    let joined = |by| packages.iter().map(move |(name, version)| format!("{name}{by}{version}"));
    let (name, wanted): (Vec<_>, Vec<_>) = joined("-").zip(joined("==")).unzip();
    Ok(cache::entry(&name.join("-"), |environment| install(&wanted, environment))?.join(PROGRAMS))
}

fn install(packages: &[String], environment: &Path) -> Result<()> {
    let names = packages.join(" and ");
    // Debian's Python comes without the module that puts pip into a new environment.
    if Command::new(PYTHON).args(["-c", "import ensurepip"]).read().is_err() {
        apt::ensure_installed(&["python3-venv"], "to give Python tools a private environment")?;
    }
    eprintln!("About to install {names} with pip into {}", environment.display());
    Command::new(PYTHON)
        .args(["-m", "venv"])
        .arg(environment)
        .run_aside()
        .with_context(|| format!("install Python 3 with its venv module, for {names}"))?;
    Command::new(environment.join(PROGRAMS).join("python"))
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"])
        .args(packages)
        .run_aside()
        .with_context(|| format!("cannot install {names}"))
}
