//! Loading `.luau` files as they are, with no import step.

use std::sync::Mutex;

use godot::classes::{FileAccess, IResourceFormatLoader, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;

use super::LoamLuau;

static INSTALLED: Mutex<Option<InstanceId>> = Mutex::new(None);

#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatLoader)]
pub struct LoamLuauLoader {}

#[godot_api]
impl IResourceFormatLoader for LoamLuauLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        ["luau".into()].into()
    }

    fn handles_type(&self, class: StringName) -> bool {
        class == "LoamLuau" || class == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if path.get_extension().to_lower() == "luau" { "LoamLuau".into() } else { GString::new() }
    }

    fn load(&self, path: GString, _original: GString, _threads: bool, _cache: i32) -> Variant {
        if !FileAccess::file_exists(&path) {
            return Error::ERR_FILE_NOT_FOUND.to_variant();
        }
        let mut luau = LoamLuau::new_gd();
        luau.bind_mut().source = FileAccess::get_file_as_string(&path);
        luau.to_variant()
    }
}

impl LoamLuauLoader {
    /// For when the library is loaded.
    pub fn install() {
        let loader = Self::new_gd();
        ResourceLoader::singleton().add_resource_format_loader(&loader);
        INSTALLED
            .lock()
            .into_iter()
            .for_each(|mut installed| *installed = Some(loader.instance_id()));
    }

    /// For before it is unloaded.
    pub fn remove() {
        let id = INSTALLED.lock().ok().and_then(|mut installed| installed.take());
        if let Some(loader) = id.and_then(|id| Gd::<Self>::try_from_instance_id(id).ok()) {
            ResourceLoader::singleton().remove_resource_format_loader(&loader);
        }
    }
}
