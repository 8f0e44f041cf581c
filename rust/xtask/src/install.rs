//! The `install` command.

use std::path::{self, Path};

use anyhow::{Result, ensure};

use crate::addon::{self, BuildProfile};
use crate::files;
use crate::godot::Godot;
use crate::workspace::Repository;

pub fn run(workspace: &Repository, project: &Path) -> Result<()> {
    let project = path::absolute(project)?;
    check_destination(&workspace.root, &project)?;
    let godot = Godot::find()?;
    addon::build(workspace, BuildProfile::Release)?;
    copy_addon(&workspace.root, &project)?;

    if let Err(error) = godot.project(&project).import() {
        // Godot names the extension's file when it cannot load the library.
        if format!("{error:#}").contains(addon::EXTENSION) {
            return Err(error.context("Loam was copied, but Godot cannot load it"));
        }
        eprintln!("warning: {error:#}\nOpen the project in Godot to look into that.");
    }
    println!("Installed Loam in {}", project.join(addon::FOLDER).display());
    Ok(())
}

fn check_destination(root: &Path, project: &Path) -> Result<()> {
    ensure!(
        project.join("project.godot").is_file(),
        "there is no project.godot in {}: name the folder of a Godot project, or create one there",
        project.display()
    );
    ensure!(
        project.canonicalize()? != root.canonicalize()?,
        "{} is Loam's own repository: name another project, or use `cargo xtask play`",
        project.display()
    );
    Ok(())
}

fn copy_addon(root: &Path, project: &Path) -> Result<()> {
    files::copy_all(&root.join(addon::FOLDER), &project.join(addon::FOLDER))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Scratch;

    #[test]
    fn copying_replaces_our_files_and_keeps_the_users() {
        let scratch = Scratch::new("install-copy");
        let (root, game) = (scratch.0.join("loam"), scratch.0.join("game"));
        let installed = game.join(addon::FOLDER);
        files::write(&root.join("addons/loam/bin/library"), "new").unwrap();
        files::write(&installed.join("bin/library"), "old").unwrap();
        files::write(&installed.join("notes"), "mine").unwrap();

        copy_addon(&root, &game).unwrap();

        let read = |file: &_| files::read_or_empty(&installed.join(file)).unwrap();
        let texts: Vec<_> = files::below(&installed).unwrap().iter().map(read).collect();
        assert_eq!(texts, ["new", "mine"]);
    }

    #[test]
    fn only_another_godot_project_is_a_destination() {
        let scratch = Scratch::new("install-destination");
        let (root, game) = (scratch.0.join("loam"), scratch.0.join("game"));
        let refusal = |project| check_destination(&root, project).unwrap_err().to_string();
        files::write(&root.join("project.godot"), "").unwrap();
        assert!(refusal(&game).contains("no project.godot"));

        files::write(&game.join("project.godot"), "").unwrap();
        check_destination(&root, &game).unwrap();
        assert!(refusal(&game.join("../loam")).contains("own repository"));
    }
}
