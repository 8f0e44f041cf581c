//! Where the repository and cargo's output are, and how cargo is called.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::CommandExt;

pub struct Repository {
    /// The root of the repository, which is also the Godot project.
    pub root: PathBuf,
    /// The folder that holds cargo's `debug` and `release`.
    pub target: PathBuf,
}

impl Repository {
    pub fn locate() -> Result<Self> {
        // The value at run time comes first, since checkouts that share a target folder may
        // share this program.
        let package = env::var_os("CARGO_MANIFEST_DIR");
        let package = package.unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
        // However the target folder was chosen, cargo put this program in it.
        let program = env::current_exe().context("cannot tell where xtask runs from")?;
        Ok(Self { root: grandparent(package.as_ref())?, target: grandparent(&program)? })
    }

    /// Cargo with these arguments, to be run in the root.
    pub fn cargo(&self, args: &[&str]) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(args).current_dir(&self.root);
        // A relative folder would mean another place when seen from the root.
        if let Some(Ok(folder)) = env::var_os("CARGO_TARGET_DIR").map(std::path::absolute) {
            cargo.env("CARGO_TARGET_DIR", folder);
        }
        cargo
    }

    /// Builds one target optimised, such as `--lib` for the extension. Features are unified over the
    /// packages selected, so all three always are, and what they share is compiled once.
    pub fn build_release(&self, target: &[&str]) -> Result<()> {
        let packages = ["loam-godot", "loam-cli", "loam-bench"].map(|name| ["--package", name]);
        self.cargo(&["build", "--release"]).args(packages.as_flattened()).args(target).run()
    }

    /// The GDScript files in and below `folders`, as sorted paths from the root with `/` between
    /// their parts.
    pub fn scripts(&self, folders: &[&str]) -> Result<Vec<String>> {
        let mut scripts = Vec::new();
        for folder in folders {
            for file in crate::files::below(&self.root.join(folder))? {
                if file.extension().is_some_and(|extension| extension == "gd") {
                    scripts.push(format!("{folder}/{}", file.display()).replace('\\', "/"));
                }
            }
        }
        Ok(scripts)
    }
}

fn grandparent(path: &Path) -> Result<PathBuf> {
    let folder = path.ancestors().nth(2).map(Path::to_owned);
    folder.with_context(|| format!("{} is out of place: use `cargo xtask`", path.display()))
}
