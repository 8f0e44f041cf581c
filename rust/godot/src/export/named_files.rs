//! The files for Loam that a game's scripts name by their paths.
//!
//! Godot takes no path in a script for a dependency, not even in a `preload`. And it exports no
//! file that it has not imported, as it has no model while the addon's editor plugin is off.

use std::collections::BTreeSet;

use godot::classes::{
    DirAccess, EditorExportPreset, EditorFileSystemDirectory, EditorInterface, FileAccess,
    ProjectSettings, ResourceLoader, ResourceUid,
};
use godot::prelude::*;
use loam_formats::VOLUME_EXTENSIONS;

use super::{files_in, is_allowed, is_filtered, is_selective};
use crate::convert::strings;

/// The kinds of file in which to look for paths: scripts, and what holds their exported strings.
const TEXT_EXTENSIONS: [&str; 4] = ["gd", "cs", "tscn", "tres"];

#[derive(Default)]
pub struct NamedFiles {
    /// Luau scripts, libraries, imported models and all else that loads as one of Loam's classes.
    pub resources: BTreeSet<String>,
    /// The PNGs of the folders that may be given to `LoamLibrary.add_folder`.
    pub block_pictures: BTreeSet<String>,
    /// Files that a `load_file` reads as they are.
    pub raw_files: BTreeSet<String>,
}

impl NamedFiles {
    /// Searches the files that `preset` exports.
    pub fn of(preset: &EditorExportPreset) -> Self {
        let mut named = Self::default();
        let texts: Vec<(String, String)> = (exported_files(preset).into_iter())
            .filter(|file| TEXT_EXTENSIONS.contains(&&*extension(file)))
            .map(|file| (FileAccess::get_file_as_string(&file).to_string(), file))
            .collect();
        let mentions = |names: [&str; 2]| {
            texts.iter().any(|(text, _)| names.iter().any(|name| text.contains(name)))
        };
        let adds_folders = mentions(["add_folder", "AddFolder"]);
        let reads_heights = mentions(["LoamHeightmap.load_file", "LoamHeightmap.LoadFile"]);

        let paths = texts.iter().flat_map(|(text, file)| paths_in(text, file));
        for path in paths.collect::<BTreeSet<_>>() {
            if FileAccess::file_exists(&path) {
                named.add_file(path, reads_heights);
            } else if adds_folders && path != "res://" && DirAccess::dir_exists_absolute(&path) {
                let files = files_in(&path).into_iter();
                named.block_pictures.extend(files.filter(|file| extension(file) == "png"));
            }
        }
        named
    }

    fn add_file(&mut self, path: String, reads_heights: bool) {
        let file_system = EditorInterface::singleton().get_resource_filesystem();
        let is_raw = match &*extension(&path) {
            "png" => reads_heights,
            other => VOLUME_EXTENSIONS.contains(&other),
        };
        if file_system.is_some_and(|it| it.get_file_type(&path).begins_with("Loam")) {
            self.resources.insert(path);
        } else if is_raw {
            self.raw_files.insert(path);
        }
    }
}

/// The files that Godot exports by itself.
fn exported_files(preset: &EditorExportPreset) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    let file_system = EditorInterface::singleton().get_resource_filesystem();
    if let Some(root) = file_system.and_then(|it| it.get_filesystem()) {
        list_project(root, &mut files);
    }
    if is_selective(preset) {
        let (selected, filters) = (selection(preset), preset.get_include_filter());
        files.retain(|file| selected.contains(file) || is_filtered(&filters, file));
    }
    // The addon's editor scripts mention all of its methods.
    files.retain(|file| is_allowed(preset, file) && !file.starts_with("res://addons/loam/"));
    files
}

fn list_project(folder: Gd<EditorFileSystemDirectory>, files: &mut BTreeSet<String>) {
    files.extend((0..folder.get_file_count()).map(|index| folder.get_file_path(index).to_string()));
    for index in 0..folder.get_subdir_count() {
        if let Some(below) = folder.get_subdir(index) {
            list_project(below, files);
        }
    }
}

/// The selected files and the autoloads, with all that they depend on.
fn selection(preset: &EditorExportPreset) -> BTreeSet<String> {
    let settings = ProjectSettings::singleton();
    let mut unvisited = strings(&preset.get_files_to_export());
    for property in settings.get_property_list().iter_shared() {
        let name = property.at("name").stringify();
        if name.begins_with("autoload/") {
            let path = settings.get_setting(&name).stringify().to_string();
            unvisited.extend(resolve(path.trim_start_matches('*')));
        }
    }
    let mut files = BTreeSet::new();
    while let Some(file) = unvisited.pop() {
        if FileAccess::file_exists(&file) && files.insert(file.clone()) {
            // Each is a path, or a UID, a type and a path to fall back on.
            let needed = strings(&ResourceLoader::singleton().get_dependencies(&file));
            unvisited.extend(needed.iter().filter_map(|it| it.split("::").find_map(resolve)));
        }
    }
    files
}

/// Whatever in `text` may be a quoted path, made absolute. `file` is where the text is from.
fn paths_in(text: &str, file: &str) -> Vec<String> {
    // A scene's own references are dependencies already.
    let lines = text.lines().filter(|line| !line.starts_with("[ext_resource"));
    let pieces = lines.flat_map(|line| line.split('"').chain(line.split('\'')));
    let folder = GString::from(file).get_base_dir();
    // Only `preload` takes a relative path.
    let is_relative =
        |it: &str| file.ends_with(".gd") && ["luau", "tres", "res"].contains(&&*extension(it));
    let absolute = |piece: &str| match resolve(piece) {
        None if is_relative(piece) => Some(folder.path_join(piece).simplify_path().to_string()),
        path => path,
    };
    pieces.filter_map(absolute).collect()
}

/// The `res://` path that `path` is, or that it is the UID of.
fn resolve(path: &str) -> Option<String> {
    if path.starts_with("uid://") {
        let uids = ResourceUid::singleton();
        let id = uids.text_to_id(path);
        return uids.has_id(id).then(|| uids.get_id_path(id).to_string());
    }
    path.starts_with("res://").then(|| GString::from(path).simplify_path().to_string())
}

fn extension(path: &str) -> String {
    path.rsplit_once('.').map(|(_, it)| it.to_ascii_lowercase()).unwrap_or_default()
}
