//! Finds a Godot that is new enough: in `$GODOT`, on PATH, or else in the cache.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process::{self, Echo};
use crate::setup;

/// The version of the API that the extension is built against.
const OLDEST: (u32, u32) = (4, 6);
const VERSION_TIME_LIMIT: Duration = Duration::from_secs(30);

/// A Godot that runs, and can load the extension.
pub struct Godot {
    program: PathBuf,
    /// The release's name, such as `4.6.3.stable`.
    pub(super) version: String,
}

impl Godot {
    pub fn find() -> Result<Self> {
        if let Some(value) = env::var_os("GODOT").filter(|value| !value.is_empty()) {
            return Self::check(&program_named_by(value.as_ref())).with_context(|| {
                format!("$GODOT is {value:?}, which will not do (correct it, or unset it)")
            });
        }
        for program in ["godot", "godot4"].into_iter().flat_map(process::on_path) {
            match Self::check(&program) {
                Ok(godot) => return Ok(godot),
                Err(error) => eprintln!("note: passing over {}: {error:#}", program.display()),
            }
        }
        let program = setup::godot().context("cannot fetch Godot (set $GODOT to use your own)")?;
        Self::check(&program).with_context(|| {
            format!("{} will not do (delete its cache folder, or set $GODOT)", program.display())
        })
    }

    pub fn path(&self) -> &Path {
        &self.program
    }

    fn check(program: &Path) -> Result<Self> {
        let program = path::absolute(program)?;
        let mut command = Command::new(&program);
        command.arg("--version");
        let log = process::supervise(command, VERSION_TIME_LIMIT, Echo::Silent)?.log;
        let (line, (major, minor)) =
            log.iter().find_map(|line| Some((line, parse_version(line)?))).with_context(|| {
                let answer = log.first().map_or("", String::as_str);
                format!("it answers `--version` with {answer:?}, not with a version of Godot")
            })?;
        ensure!(
            (major, minor) >= OLDEST,
            "it is Godot {major}.{minor}, and Loam needs {}.{} or newer",
            OLDEST.0,
            OLDEST.1
        );
        Ok(Self { program, version: release_name(line) })
    }
}

/// The program that `value` stands for. `$GODOT` may be a program's path, its name on PATH, or a
/// macOS application.
fn program_named_by(value: &Path) -> PathBuf {
    let in_application = value.join("Contents/MacOS/Godot");
    if in_application.is_file() {
        return in_application;
    }
    let name = value.to_str().filter(|_| !value.is_file());
    let found = name.and_then(|name| process::on_path(name).into_iter().next());
    found.unwrap_or_else(|| value.to_owned())
}

fn parse_version(line: &str) -> Option<(u32, u32)> {
    let mut parts = line.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

/// The numbers and the status, without who built it.
fn release_name(line: &str) -> String {
    let numbers = line.split('.').take_while(|part| part.parse::<u32>().is_ok()).count();
    let is_mono = line.contains(".mono");
    Vec::from_iter(line.split('.').take(numbers + 1 + usize::from(is_mono))).join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        assert_eq!(parse_version("4.6.3.stable.official.abcdef"), Some(OLDEST));
        assert!(parse_version("4.10.dev2.mono").unwrap() > OLDEST);
        assert!(parse_version("3.7.stable").unwrap() < OLDEST);
        assert_eq!(parse_version("error while loading libc.so.6"), None);
    }

    #[test]
    fn a_release_is_named_as_the_folder_of_its_templates() {
        assert_eq!(release_name("4.6.3.stable.official.abcdef"), "4.6.3.stable");
        assert_eq!(release_name("4.7.stable.mono.official.abcdef"), "4.7.stable.mono");
    }
}
