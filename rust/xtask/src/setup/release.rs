//! Godot from its official release, checked against the release's checksums.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};
use zip::ZipArchive;

use super::{GodotHome, apt, cache};
use crate::files;
use crate::process::{self, CommandExt};

const VERSION: &str = "4.6.3-stable";
const RELEASES: &str = "https://github.com/godotengine/godot/releases/download";
const CHECKSUMS: &str = "SHA512-SUMS.txt";

pub fn godot() -> Result<PathBuf> {
    let build = Build::for_platform(OS, ARCH)?;
    let folder = cache::entry(&format!("godot-{VERSION}"), |folder| {
        eprintln!("About to download Godot {VERSION} from {RELEASES} into {}", folder.display());
        build.fetch(&format!("{RELEASES}/{VERSION}"), folder)
    })?;
    Ok(folder.join(build.program))
}

pub fn templates(version: &str) -> Result<GodotHome> {
    let tag = version.rsplit_once('.').map(|(number, status)| format!("{number}-{status}"));
    let tag = tag.filter(|tag| tag.ends_with("-stable"));
    let tag = tag.with_context(|| format!("Godot {version} is no stable release"))?;
    let archive = format!("Godot_v{tag}_export_templates.tpz");
    let build = Build { archive, program: "templates/version.txt".into() };
    let home = cache::entry(&format!("templates-{version}"), |folder| {
        eprintln!("About to download the export templates into {} (2 GB)", folder.display());
        build.fetch(&format!("{RELEASES}/{tag}"), folder)?;
        let place = GodotHome(folder.into()).templates(version);
        files::create_parent(&place)?;
        Ok(fs::rename(folder.join("templates"), place)?)
    });
    home.map(GodotHome)
}

/// A file to download from the release.
struct Build {
    archive: String,
    /// The path of a file that the archive must hold.
    program: String,
}

impl Build {
    fn for_platform(os: &str, arch: &str) -> Result<Self> {
        let named = |ending| format!("Godot_v{VERSION}_{ending}");
        let (archive, program) = match (os, arch) {
            ("linux", "x86_64") => ("linux.x86_64.zip", named("linux.x86_64")),
            ("linux", "aarch64") => ("linux.arm64.zip", named("linux.arm64")),
            // Only the console program writes to the terminal that started it.
            ("windows", "x86_64") => ("win64.exe.zip", named("win64_console.exe")),
            ("macos", _) => ("macos.universal.zip", "Godot.app/Contents/MacOS/Godot".into()),
            _ => bail!("xtask knows no release of Godot for {os} on {arch}"),
        };
        Ok(Self { archive: named(archive), program })
    }

    fn fetch(&self, release_url: &str, folder: &Path) -> Result<()> {
        let checksums = download(release_url, CHECKSUMS, folder)?;
        let archive = download(release_url, &self.archive, folder)?;
        verify(&self.archive, &fs::read(&archive)?, &files::read_or_empty(&checksums)?)?;
        ZipArchive::new(File::open(&archive)?)?.extract(folder)?;
        fs::remove_file(archive)?;
        let program = &self.program;
        ensure!(folder.join(program).is_file(), "{} holds no {program}", self.archive);
        Ok(())
    }
}

fn download(release_url: &str, name: &str, folder: &Path) -> Result<PathBuf> {
    let (url, file) = (format!("{release_url}/{name}"), folder.join(name));
    if process::on_path("curl").is_empty() {
        apt::ensure_installed(&["curl"], "to download Godot")?;
    }
    Command::new("curl")
        .args(["--fail", "--location", "--silent", "--show-error"])
        .args(["--retry", "3", "--connect-timeout", "30", "--speed-time", "60"])
        .arg("--output")
        .arg(&file)
        .arg(&url)
        .run_aside()
        .with_context(|| format!("cannot download {url}"))?;
    Ok(file)
}

/// Checks a download. `checksums` has a line for each file, as `sha512sum` writes them.
fn verify(name: &str, bytes: &[u8], checksums: &str) -> Result<()> {
    let (expected, _) = checksums
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(_, file)| file.trim_matches([' ', '*']) == name)
        .with_context(|| format!("the release's {CHECKSUMS} does not list {name}"))?;
    ensure!(
        sha512(bytes).eq_ignore_ascii_case(expected),
        "{name} does not match its checksum, so it was damaged or altered: try again"
    );
    Ok(())
}

fn sha512(bytes: &[u8]) -> String {
    Sha512::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The digest of "abc", from the SHA-2 standard.
    const ABC: &str = "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
                       2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";

    #[test]
    fn only_a_listed_file_with_its_own_checksum_passes() {
        let checksums = format!("00  mono_a.zip\n{ABC}  a.zip\n{ABC} *b.zip\n");
        verify("a.zip", b"abc", &checksums).unwrap();
        verify("b.zip", b"abc", &checksums).unwrap();
        verify("a.zip", b"abd", &checksums).unwrap_err();
        verify("mono_a.zip", b"abc", &checksums).unwrap_err();
        verify("c.zip", b"abc", &checksums).unwrap_err();
    }

    #[test]
    #[cfg(unix)]
    fn a_release_is_unpacked_only_if_it_is_intact() {
        let scratch = files::Scratch::new("release");
        let (release, folder) = (scratch.0.join("release"), scratch.0.join("cache"));
        let url = format!("file://{}", release.display());
        let build = Build { archive: "godot.zip".into(), program: "godot".into() };
        let archive = include_bytes!("../../fixtures/godot.zip");
        let publish =
            |sum: &str| files::write(&release.join(CHECKSUMS), &format!("{sum}  godot.zip"));
        files::create_folder(&folder).unwrap();

        publish(ABC).unwrap();
        fs::write(release.join("godot.zip"), archive).unwrap();
        let error = build.fetch(&url, &folder).unwrap_err();
        assert!(error.to_string().contains("checksum"));
        assert!(!folder.join("godot").exists());

        publish(&sha512(archive)).unwrap();
        build.fetch(&url, &folder).unwrap();
        assert_eq!(Command::new(folder.join("godot")).read().unwrap(), "4.6.3.stable");
    }
}
