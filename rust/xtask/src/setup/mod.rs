//! Gets the tools that a machine lacks: into a per-user cache where that is possible, and through
//! apt where it is not. It says what it is about to install before it does.

mod apt;
mod cache;
mod debian;
mod gdtoolkit;
mod release;

use std::path::PathBuf;

use anyhow::Result;

pub use gdtoolkit::gdlint;

/// The path of the cache's Godot.
pub fn godot() -> Result<PathBuf> {
    if debian::is_host() { debian::godot() } else { release::godot() }
}

/// Installs what Godot needs to draw without a monitor or a graphics card.
pub fn software_rendering() -> Result<()> {
    let opengl = ["libgl1", "libgl1-mesa-dri"];
    let vulkan = ["libvulkan1", "mesa-vulkan-drivers"];
    let mut packages = [&["xvfb"][..], &opengl, &vulkan].concat();
    if !debian::is_host() {
        // Debian's Godot brings these with it. The official one looks for them on the machine.
        packages.extend(["libxcursor1", "libxi6", "libxinerama1", "libxkbcommon0", "libxrandr2"]);
    }
    apt::ensure_installed(&packages, "to draw without a display")
}
