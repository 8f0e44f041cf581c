//! Loading and saving `.luau` files as they are, with no import step.

use std::sync::Mutex;

use godot::classes::file_access::ModeFlags;
use godot::classes::{
    FileAccess, IResourceFormatLoader, IResourceFormatSaver, ResourceLoader, ResourceSaver,
};
use godot::global::Error;
use godot::prelude::*;

use super::{LoamLuau, files};
use crate::threads::Locked;

static INSTALLED: Mutex<Option<[InstanceId; 2]>> = Mutex::new(None);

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
        let source = match files::read(&path, decode) {
            Ok(source) => source,
            Err(failure) => return failure.log("LoamLuau").to_variant(),
        };
        let mut luau = LoamLuau::new_gd();
        luau.bind_mut().set_source(GString::from(&source));
        luau.to_variant()
    }
}

#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatSaver)]
struct LoamLuauSaver {}

#[godot_api]
impl IResourceFormatSaver for LoamLuauSaver {
    fn recognize(&self, resource: Option<Gd<Resource>>) -> bool {
        resource.is_some_and(|it| it.is_class("LoamLuau"))
    }

    fn get_recognized_extensions(&self, resource: Option<Gd<Resource>>) -> PackedStringArray {
        self.recognize(resource).then(|| "luau".into()).into_iter().collect()
    }

    fn save(&mut self, resource: Option<Gd<Resource>>, path: GString, _flags: u32) -> Error {
        let Some(Ok(luau)) = resource.map(Gd::try_cast::<LoamLuau>) else {
            return Error::ERR_INVALID_PARAMETER;
        };
        let is_written = FileAccess::open(&path, ModeFlags::WRITE)
            .is_some_and(|mut file| file.store_string(&luau.locked().get_source()));
        if is_written { Error::OK } else { Error::ERR_FILE_CANT_WRITE }
    }
}

impl LoamLuauLoader {
    /// Has Godot load and save `.luau` files. Call it when the library is loaded.
    pub fn install() {
        let (loader, saver) = (Self::new_gd(), LoamLuauSaver::new_gd());
        ResourceLoader::singleton().add_resource_format_loader(&loader);
        ResourceSaver::singleton().add_resource_format_saver(&saver);
        if let Ok(mut installed) = INSTALLED.lock() {
            *installed = Some([loader.instance_id(), saver.instance_id()]);
        }
    }

    /// Undoes [`Self::install`]. Call it before the library is unloaded.
    pub fn remove() {
        let Some([loader, saver]) =
            INSTALLED.lock().ok().and_then(|mut installed| installed.take())
        else {
            return;
        };
        if let (Ok(loader), Ok(saver)) = (
            Gd::<Self>::try_from_instance_id(loader),
            Gd::<LoamLuauSaver>::try_from_instance_id(saver),
        ) {
            ResourceLoader::singleton().remove_resource_format_loader(&loader);
            ResourceSaver::singleton().remove_resource_format_saver(&saver);
        }
    }
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark, with `\n` ending each line.
fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // Godot's strings end at a NUL, so the rest of the script would be lost.
    if is_malformed || text.contains('\0') {
        return Err("is not text in UTF-8 or UTF-16: save it as UTF-8");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
