//! The platforms that the addon has a library for.

use std::env::consts::{ARCH, OS};

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Linux,
    LinuxArm,
    Windows,
    MacOs,
}

impl Platform {
    /// The platforms in the zip. On the other, Loam is built from source.
    pub const SHIPPED: [Self; 3] = [Self::Linux, Self::Windows, Self::MacOs];

    pub fn host() -> Result<Self> {
        Ok(match (OS, ARCH) {
            ("linux", "x86_64") => Self::Linux,
            ("linux", "aarch64") => Self::LinuxArm,
            ("windows", "x86_64") => Self::Windows,
            ("macos", _) => Self::MacOs,
            _ => bail!(
                "Loam has no library for {OS} on {ARCH}: \
                 build on Linux (x86-64 or arm64), Windows (x86-64) or macOS"
            ),
        })
    }

    /// The platform as it is written in the names of files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux.x86_64",
            Self::LinuxArm => "linux.arm64",
            Self::Windows => "windows.x86_64",
            Self::MacOs => "macos",
        }
    }

    /// The library's path in the addon, where `loam.gdextension` looks for it.
    pub fn library(self) -> String {
        format!("bin/{}", self.library_file(&format!("loam.{}", self.name())))
    }

    pub fn library_file(self, stem: &str) -> String {
        match self {
            Self::Linux | Self::LinuxArm => format!("lib{stem}.so"),
            Self::Windows => format!("{stem}.dll"),
            Self::MacOs => format!("lib{stem}.dylib"),
        }
    }

    pub fn program_file(self, stem: &str) -> String {
        if self == Self::Windows { format!("{stem}.exe") } else { stem.into() }
    }

    /// The name of Godot's release template for the platform.
    pub fn template(self) -> &'static str {
        match self {
            Self::Linux => "linux_release.x86_64",
            Self::LinuxArm => "linux_release.arm64",
            Self::Windows => "windows_release_x86_64.exe",
            Self::MacOs => "macos.zip",
        }
    }

    /// Rust's names for the platform: one for each processor.
    pub fn triples(self) -> &'static [&'static str] {
        match self {
            Self::Linux => &["x86_64-unknown-linux-gnu"],
            Self::LinuxArm => &["aarch64-unknown-linux-gnu"],
            Self::Windows => &["x86_64-pc-windows-gnu"],
            Self::MacOs => &["aarch64-apple-darwin", "x86_64-apple-darwin"],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_library_is_where_the_extension_looks_for_it() {
        let extension = include_str!("../../../addons/loam/loam.gdextension");
        for platform in Platform::SHIPPED.into_iter().chain([Platform::LinuxArm]) {
            let line = format!("{} = \"{}\"", platform.name(), platform.library());
            assert!(extension.contains(&line), "{line}");
        }
    }
}
