//! Where Godot keeps a user's export templates and each game's `user://`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The variable that moves Godot's folder, and the folder's place below the path in it.
const PLACE: (&str, &str) = if cfg!(windows) {
    ("APPDATA", "Godot")
} else if cfg!(target_os = "macos") {
    ("HOME", "Library/Application Support/Godot")
} else {
    ("XDG_DATA_HOME", "godot")
};

pub struct GodotHome(pub PathBuf);

impl GodotHome {
    pub fn of_user() -> Option<Self> {
        let usual = || Some(env::home_dir()?.join(".local/share"));
        env::var_os(PLACE.0).map(PathBuf::from).or_else(usual).map(Self)
    }

    /// The folder of the export templates for a version such as `4.6.3.stable`.
    pub fn templates(&self, version: &str) -> PathBuf {
        self.0.join(PLACE.1).join("export_templates").join(version)
    }

    pub fn attach(&self, command: &mut Command) {
        command.env(PLACE.0, &self.0);
    }
}
