//! What Godot draws with, and what it draws on.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::{process, setup};

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum RenderingMethod {
    ForwardPlus,
    Mobile,
    GlCompatibility,
}

impl RenderingMethod {
    pub const ALL: [Self; 3] = [Self::ForwardPlus, Self::Mobile, Self::GlCompatibility];

    /// Godot's name for the renderer.
    pub fn name(self) -> &'static str {
        match self {
            Self::ForwardPlus => "forward_plus",
            Self::Mobile => "mobile",
            Self::GlCompatibility => "gl_compatibility",
        }
    }
}

pub enum Screen {
    Desktop,
    Virtual(Xvfb),
}

impl Screen {
    pub fn desktop_exists() -> bool {
        let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
        !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
    }

    /// A screen for runs that nobody watches. Only Linux has one besides the desktop.
    pub fn unattended() -> Result<Self> {
        if cfg!(target_os = "linux") { Xvfb::start().map(Self::Virtual) } else { Ok(Self::Desktop) }
    }

    /// Has Godot, or an exported game, draw here without sound.
    pub fn open_window(&self, command: &mut Command, renderer: RenderingMethod, resolution: &str) {
        command.args(["--audio-driver", "Dummy"]);
        command.args(["--rendering-method", renderer.name()]);
        command.args(["--resolution", resolution]);
        if let Self::Virtual(xvfb) = self {
            command.env("DISPLAY", format!(":{}", xvfb.display));
            command.env_remove("WAYLAND_DISPLAY");
        }
    }
}

/// An X server without a monitor, which runs until it is dropped.
pub struct Xvfb {
    server: Child,
    display: u32,
}

impl Xvfb {
    fn start() -> Result<Self> {
        setup::software_rendering()?;
        // With `-displayfd` the server picks a free display, and prints it once it is ready.
        // Without `-noreset` it would restart between two runs, and might turn the second away.
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-noreset", "-nolisten", "tcp"])
            .args(["-screen", "0", "1920x1080x24"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start Xvfb (install it and Mesa with your package manager)")?;
        let mut answer = String::new();
        BufReader::new(server.stdout.as_mut().context("Xvfb has no output")?)
            .read_line(&mut answer)?;
        let display = answer.trim().parse();
        let display =
            display.context("Xvfb stopped at once (run `Xvfb -displayfd 1` to see why)")?;
        Ok(Self { server, display })
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // Asked rather than killed, so that it removes its socket.
        process::signal(self.server.id(), "TERM");
        self.server.wait().ok();
    }
}
