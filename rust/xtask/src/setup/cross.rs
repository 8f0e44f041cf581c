//! A toolchain that builds for all three desktops: Zig as the C compiler and linker, and Rust's
//! standard library for each target.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{cache, python};
use crate::platform::Platform;
use crate::process::{self, CommandExt};
use crate::workspace::Repository;

const ZIG: [(&str, &str); 2] = [("cargo-zigbuild", "0.23.4"), ("ziglang", "0.15.2")];
/// The only version of Rust of which conda-forge has both macOS targets.
const CONDA_RUST: &str = "1.94.0";
/// The oldest glibc that Godot's own builds run on.
pub const GLIBC: &str = "2.28";

pub struct Cross {
    zig: PathBuf,
    /// A Rust of its own, where rustup cannot add targets to the usual one.
    private_rust: Option<PathBuf>,
}

impl Cross {
    pub fn set_up() -> Result<Self> {
        let zig = python::programs(&ZIG)?;
        let mut rustup = Command::new("rustup");
        rustup.args(["target", "add"]).args(Platform::SHIPPED.iter().flat_map(|it| it.triples()));
        eprintln!("About to add the targets for Linux, Windows and macOS with rustup");
        let private_rust = match rustup.read() {
            Ok(_) => None,
            Err(refusal) => {
                eprintln!("rustup cannot, so Rust {CONDA_RUST} from conda-forge is used");
                let prefix = cache::entry(&format!("rust-{CONDA_RUST}"), install_rust);
                Some(prefix.with_context(|| format!("{refusal:#}"))?.join("prefix/bin"))
            }
        };
        Ok(Self { zig, private_rust })
    }

    pub fn zig(&self) -> Command {
        let mut zig = Command::new(self.zig.join("python"));
        zig.args(["-m", "ziglang"]);
        zig
    }

    /// Cargo's `zigbuild` or `test` for `platform`, and the folder that holds its output by profile.
    pub fn cargo(
        &self,
        workspace: &Repository,
        verb: &str,
        platform: Platform,
    ) -> Result<(Command, PathBuf)> {
        let triple = match platform.triples() {
            [triple] => triple,
            _ => "universal2-apple-darwin",
        };
        let target =
            if triple.contains("linux") { format!("{triple}.{GLIBC}") } else { triple.into() };
        // Apart, because this Rust may not be the one that made the rest.
        let output = workspace.target.join("cross");
        let usual = env::var_os("PATH").unwrap_or_default();
        let ours = self.private_rust.iter().chain([&self.zig]).cloned();

        let mut cargo = Command::new(self.zig.join("cargo-zigbuild"));
        cargo.args([verb, "--locked", "--target", &target]).current_dir(&workspace.root);
        cargo.env("PATH", env::join_paths(ours.chain(env::split_paths(&usual)))?);
        cargo.env("CARGO_TARGET_DIR", &output);
        if let Some(programs) = &self.private_rust {
            cargo.env("CARGO", programs.join("cargo"));
            if platform == Platform::Windows {
                // conda-forge has this target's standard library only as source.
                cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
            }
        }
        Ok((cargo, output.join(triple)))
    }
}

fn install_rust(folder: &Path) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"].into_iter().flat_map(process::on_path).next();
    let conda = conda.context("install rustup or micromamba, or use `package --host-only`")?;
    let libraries = Platform::MacOs.triples().iter().map(|triple| format!("rust-std-{triple}"));
    let packages = libraries.chain(["rust".into(), "rust-src".into()]);
    eprintln!("About to install Rust {CONDA_RUST} into {}", folder.display());
    Command::new(conda)
        .args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(folder.join("prefix"))
        .args(packages.map(|name| format!("{name}={CONDA_RUST}")))
        .run_aside()
}
