//! Installs the host's own packages, on systems that have apt.

use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{self, CommandExt};

/// Installs those of `packages` that are missing. Without apt it does nothing, and whatever is
/// missing is reported when it is used.
pub fn ensure_installed(packages: &[&str], purpose: &str) -> Result<()> {
    if process::on_path("apt-get").is_empty() || process::on_path("dpkg-query").is_empty() {
        return Ok(());
    }
    let missing: Vec<_> = packages.iter().copied().filter(|name| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = missing.join(" ");
    eprintln!("About to install with apt, {purpose}: {missing}");
    // The time-out lets it wait for another apt, such as a second xtask's.
    as_root(&format!(
        "apt-get -qq update && apt-get -qq -o DPkg::Lock::Timeout=300 install -y {missing}"
    ))
}

/// The address of the Debian mirror that apt is set to use.
pub fn debian_mirror() -> Result<String> {
    if let Some(mirror) = known_mirror()? {
        return Ok(mirror);
    }
    eprintln!("About to update apt's package lists, to learn its Debian mirror");
    as_root("apt-get -qq update")?;
    known_mirror()?.context("apt knows no Debian mirror: add one to its sources")
}

fn known_mirror() -> Result<Option<String>> {
    let mirrors = Command::new("apt-get")
        .args(["indextargets", "--format", "$(REPO_URI)", "Label: Debian"])
        .read()?;
    Ok(mirrors.lines().next().map(str::to_owned))
}

fn is_installed(package: &str) -> bool {
    // There is a line for each architecture.
    Command::new("dpkg-query")
        .args(["--show", "--showformat=${db:Status-Status}\n", package])
        .read()
        .is_ok_and(|states| states.lines().any(|state| state == "installed"))
}

/// Runs a shell command as root, if that takes no password.
fn as_root(script: &str) -> Result<()> {
    let mut command = if Command::new("id").arg("-u").read()? == "0" {
        Command::new("env")
    } else if Command::new("sudo").args(["-n", "true"]).read().is_ok() {
        let mut sudo = Command::new("sudo");
        sudo.args(["-n", "env"]);
        sudo
    } else {
        bail!("that takes root's rights. Run this, then try again:\n  sudo sh -c '{script}'");
    };
    command.args(["DEBIAN_FRONTEND=noninteractive", "sh", "-c", script]);
    command.run_aside().with_context(|| format!("cannot run `{script}`"))
}
