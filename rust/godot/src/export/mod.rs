//! Putting what Loam needs into an exported game.
//!
//! The library registers this plugin itself, so it works with the addon's editor plugin off.

mod named_files;

use godot::classes::editor_export_preset::{ExportFilter, FileExportMode};
use godot::classes::{
    DirAccess, EditorExportPlatform, EditorExportPlugin, EditorExportPreset, EditorPlugin,
    FileAccess, IEditorExportPlugin, IEditorPlugin, ProjectSettings,
};
use godot::prelude::*;

use self::named_files::NamedFiles;
use crate::convert::strings;
use crate::render::SHADER_FOLDER;
use crate::resources::STARTER_FOLDER;

const EXTENSION: &str = "res://addons/loam/loam.gdextension";

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin)]
struct LoamEditorPlugin {
    exporter: Option<Gd<EditorExportPlugin>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for LoamEditorPlugin {
    fn enter_tree(&mut self) {
        let exporter = LoamExportPlugin::new_gd().upcast::<EditorExportPlugin>();
        self.base_mut().add_export_plugin(&exporter);
        self.exporter = Some(exporter);
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorExportPlugin)]
struct LoamExportPlugin {
    /// The project settings that stand for selected files while Godot lists what to export.
    autoloads: Vec<String>,
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for LoamExportPlugin {
    fn get_name(&self) -> GString {
        "Loam".into()
    }

    fn export_begin(&mut self, _: PackedStringArray, _is_debug: bool, _: GString, _flags: u32) {
        let Some(preset) = self.base().get_export_preset() else { return };
        if is_filtered(&preset.get_exclude_filter(), EXTENSION) {
            return;
        }
        let named = NamedFiles::of(&preset);
        if is_selective(&preset) {
            let own = [SHADER_FOLDER, STARTER_FOLDER].into_iter().flat_map(files_in);
            let own = own.filter(|file| !file.ends_with(".import") && !file.ends_with(".uid"));
            let named = named.resources.iter().chain(&named.block_pictures).cloned();
            self.select(own.chain(named).chain([EXTENSION.into()]));
        }

        // A dedicated server has no textures, yet a picture's alpha says whether its block stops light.
        let pictures = named.block_pictures.iter().filter(|_| preset.is_dedicated_server());
        for file in named.raw_files.iter().chain(pictures).filter(|it| is_allowed(&preset, it)) {
            self.base_mut().add_file(file, &FileAccess::get_file_as_bytes(file), false);
        }
    }

    // The first call after Godot has listed the files, and it comes before the settings are exported.
    fn begin_customize_resources(
        &self,
        _platform: Option<Gd<EditorExportPlatform>>,
        _features: PackedStringArray,
    ) -> bool {
        self.deselect();
        false
    }

    fn export_end(&mut self) {
        // The export may have failed before it listed any files.
        self.deselect();
        self.autoloads.clear();
    }

    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

impl LoamExportPlugin {
    /// Has Godot export `files` as if they were selected. A plugin cannot add to the selection, and
    /// `add_file` would bypass imports, the library and Godot's list of extensions. But autoloads
    /// are always exported, so each file passes for one until [`Self::deselect`].
    fn select(&mut self, files: impl Iterator<Item = String>) {
        for (index, file) in files.enumerate() {
            let setting = format!("autoload/_loam_export_{index}");
            ProjectSettings::singleton().set_setting(&setting, &file.to_variant());
            self.autoloads.push(setting);
        }
    }

    fn deselect(&self) {
        for setting in &self.autoloads {
            ProjectSettings::singleton().set_setting(setting, &Variant::nil());
        }
    }
}

/// Whether the preset exports only what is selected, and what that depends on.
fn is_selective(preset: &EditorExportPreset) -> bool {
    [ExportFilter::EXPORT_SELECTED_SCENES, ExportFilter::EXPORT_SELECTED_RESOURCES]
        .contains(&preset.get_export_filter())
}

/// Whether the developer has not asked for `file` to be left out.
fn is_allowed(preset: &EditorExportPreset, file: &str) -> bool {
    let is_left_out = match preset.get_export_filter() {
        ExportFilter::EXCLUDE_SELECTED_RESOURCES => preset.has_export_file(file),
        ExportFilter::EXPORT_CUSTOMIZED => {
            let folders = file.rmatch_indices('/').map(|(slash, _)| &file[..=slash]);
            let mut modes =
                [file].into_iter().chain(folders).map(|it| preset.get_file_export_mode(it));
            modes.find(|&mode| mode != FileExportMode::NOT_CUSTOMIZED)
                == Some(FileExportMode::REMOVE)
        }
        _ => false,
    };
    !is_left_out && !is_filtered(&preset.get_exclude_filter(), file)
}

/// Whether one of a preset's filters, such as `*.txt, docs/*`, takes in `file`.
fn is_filtered(filters: &GString, file: &str) -> bool {
    let paths = [file, file.trim_start_matches("res://")].map(GString::from);
    let filters = filters.to_string();
    filters.split(',').any(|filter| paths.iter().any(|path| path.matchn_glob(filter.trim())))
}

/// The paths of the files directly in `folder`.
fn files_in(folder: &str) -> Vec<String> {
    let names = DirAccess::open(folder).map(|it| strings(&it.get_files())).unwrap_or_default();
    names.iter().map(|name| GString::from(folder).path_join(name).to_string()).collect()
}
