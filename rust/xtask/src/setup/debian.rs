//! Godot and Luanti from Debian unstable, each unpacked with all its libraries into a private
//! prefix. The host's own packages and apt sources are left as they are.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::{GodotHome, apt, cache};
use crate::files;
use crate::platform::Platform;
use crate::process::{self, CommandExt};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

pub fn is_host() -> bool {
    let description = fs::read_to_string("/etc/os-release").unwrap_or_default();
    description.lines().any(|line| line == "ID=debian")
}

pub fn godot() -> Result<PathBuf> {
    let program = "usr/bin/godot";
    let prefix = cache::entry("godot-debian", |prefix| install("godot", 550, program, prefix))?;
    Ok(prefix.join(program))
}

/// Debian's export template. A game that is exported with it needs the prefix's libraries, so it
/// runs only on this machine.
pub fn templates(version: &str, platform: Platform) -> Result<GodotHome> {
    let program = "usr/bin/godot-template-release";
    let home = |prefix: &Path| GodotHome(prefix.join("usr/share"));
    let prefix = cache::entry(&format!("templates-{version}-debian"), |prefix| {
        install("godot-template-release", 400, program, prefix)?;
        let place = home(prefix).templates(version).join(platform.template());
        files::replace(&prefix.join(program), &place)
    })?;
    Ok(home(&prefix))
}

pub fn luanti_server() -> Result<PathBuf> {
    let program = "usr/libexec/luanti/luantiserver";
    let prefix = cache::entry("luanti-debian", |prefix| {
        install("luanti-server", 85, program, prefix)?;
        // Away from /usr, it looks for its own scripts in ../share.
        Command::new("ln").args(["-s", "../share"]).arg(prefix.join("usr/libexec/share")).run()
    })?;
    Ok(prefix.join(program))
}

fn install(package: &str, megabytes: u32, program: &str, prefix: &Path) -> Result<()> {
    if process::on_path("patchelf").is_empty() {
        apt::ensure_installed(&["patchelf"], "to make Debian unstable's programs run here")?;
    }
    let folder = prefix.display();
    eprintln!("About to unpack {package} from Debian unstable into {folder} ({megabytes} MB)");
    unpack(package, prefix)?;
    relink(&prefix.join(program), prefix)
}

/// Downloads and unpacks `package` and all that it depends on, down to the C library.
fn unpack(package: &str, prefix: &Path) -> Result<()> {
    let state = prefix.join(".apt");
    let archives = state.join("cache/archives");
    files::create_folder(&archives.join("partial"))?;
    files::create_folder(&state.join("lists/partial"))?;
    // An apt that believes nothing is installed downloads every dependency.
    files::write(&state.join("status"), "")?;
    let source = format!("deb [signed-by={KEYRING}] {} unstable main\n", apt::debian_mirror()?);
    files::write(&state.join("sources.list"), &source)?;

    private_apt(&state)?
        .args(["update", "--error-on=any"])
        .run_aside()
        .context("cannot read Debian unstable's index (is debian-archive-keyring up to date?)")?;
    private_apt(&state)?
        .args(["install", "--download-only", "--no-install-recommends", "-y", package])
        .run_aside()?;
    for archive in files::entries(&archives)? {
        if archive.extension().is_some_and(|extension| extension == "deb") {
            Command::new("dpkg-deb").arg("--extract").arg(archive).arg(prefix).run_aside()?;
        }
    }
    files::remove_folder(&state)
}

/// An apt that keeps all it knows in `state`, and so needs no rights.
fn private_apt(state: &Path) -> Result<Command> {
    let user = Command::new("id").arg("-un").read()?;
    let state = state.display();
    let mut apt = Command::new("apt-get");
    apt.arg("-qq");
    for option in [
        format!("Dir::Etc::SourceList={state}/sources.list"),
        "Dir::Etc::SourceParts=-".into(),
        format!("Dir::State::Lists={state}/lists"),
        format!("Dir::State::Status={state}/status"),
        format!("Dir::Cache={state}/cache"),
        format!("APT::Sandbox::User={user}"),
        "Debug::NoLocking=1".into(),
    ] {
        apt.args(["-o", &option]);
    }
    Ok(apt)
}

/// Gives `program` the prefix's own loader and libraries. Starting it through the loader by hand
/// would not do, since Godot finds itself by `/proc/self/exe`.
fn relink(program: &Path, prefix: &Path) -> Result<()> {
    let loader = match ARCH {
        "x86_64" => "ld-linux-x86-64.so.2",
        "aarch64" => "ld-linux-aarch64.so.1",
        _ => bail!("xtask cannot set up Debian's programs on {ARCH}"),
    };
    let libraries = prefix.join(format!("usr/lib/{ARCH}-linux-gnu"));

    // A program's RPATH reaches every library below it, except those with a search path of their
    // own, such as libpulse.
    for library in files::entries(&libraries)? {
        if library.is_symlink() || library.is_dir() {
            continue;
        }
        let own_path = Command::new("patchelf").arg("--print-rpath").arg(&library).read();
        if let Some(own_path) = own_path.ok().filter(|path| path.starts_with("/usr/")) {
            set_rpath(
                &library,
                &format!("{}{own_path}:{}", prefix.display(), libraries.display()),
            )?;
        }
    }
    set_rpath(program, &libraries.display().to_string())?;
    Command::new("patchelf")
        .arg("--set-interpreter")
        .arg(libraries.join(loader))
        .arg(program)
        .run_aside()
}

fn set_rpath(file: &Path, rpath: &str) -> Result<()> {
    Command::new("patchelf").args(["--force-rpath", "--set-rpath", rpath]).arg(file).run_aside()
}
