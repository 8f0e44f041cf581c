//! The `export` command: builds the demo by a preset of `export_presets.cfg`.

use anyhow::{Context, Result};

use crate::addon::{self, BuildProfile};
use crate::godot::Godot;
use crate::platform::Platform;
use crate::setup::Cross;
use crate::workspace::Repository;
use crate::{files, package};

#[derive(Debug, PartialEq)]
struct Preset<'a> {
    name: &'a str,
    platform: Platform,
    /// Where the game is written, from the repository's root.
    path: &'a str,
}

pub fn run(workspace: &Repository, name: &str) -> Result<()> {
    let presets = files::read_or_empty(&workspace.root.join("export_presets.cfg"))?;
    let Preset { name, platform, path } = find(&presets, name)?;
    let project = Godot::find()?.project(&workspace.root);
    let templates = project.templates(platform)?;

    // The editor that exports needs a library too.
    addon::build(workspace, BuildProfile::Release)?;
    if platform != Platform::host()? {
        let library = package::cross_library(workspace, &Cross::set_up()?, platform)?;
        let place = workspace.root.join(addon::FOLDER).join(platform.library());
        files::replace(&library.file, &place)?;
    }
    files::write(&workspace.root.join("dist/.gdignore"), "")?;
    project.import()?;
    let path = workspace.root.join(path);
    project.export(&templates, name, &path)?;
    println!("{}", path.display());
    Ok(())
}

/// The preset called `name`, in any case and with `-` for a space.
fn find<'a>(presets: &'a str, name: &str) -> Result<Preset<'a>> {
    let presets: Vec<_> = presets.split("[preset.").filter_map(parse).collect();
    let names: Vec<_> = presets.iter().map(|preset| preset.name).collect();
    let found =
        presets.into_iter().find(|it| it.name.eq_ignore_ascii_case(&name.replace('-', " ")));
    found.with_context(|| format!("there is no preset {name:?}: choose one of {names:?}"))
}

fn parse(section: &str) -> Option<Preset<'_>> {
    let value = |key: &str| {
        section
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix("=\"")?.strip_suffix('"'))
    };
    let platform = match value("platform")? {
        "Linux" => Platform::Linux,
        "Windows Desktop" => Platform::Windows,
        "macOS" => Platform::MacOs,
        _ => return None,
    };
    Some(Preset { name: value("name")?, platform, path: value("export_path")? })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRESETS: &str = include_str!("../../../export_presets.cfg");

    #[test]
    fn a_preset_is_found_as_a_shell_user_would_type_it() {
        let server = find(PRESETS, "linux-server").unwrap();
        assert_eq!((server.name, server.platform), ("Linux Server", Platform::Linux));
        assert_eq!(find(PRESETS, "macOS").unwrap().platform, Platform::MacOs);
        let refusal = find(PRESETS, "Web").unwrap_err().to_string();
        assert!(refusal.ends_with(r#"["Linux", "Windows", "macOS", "Linux Server"]"#), "{refusal}");
    }
}
