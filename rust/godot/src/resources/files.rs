//! Reading the files that a game's script names.

use std::fmt::Display;

use godot::classes::file_access::ModeFlags;
use godot::classes::{FileAccess, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use loam_formats::MAX_FILE_BYTES;

use crate::failure::Failure;

/// What the editor has imported `path` as, if that is a `T`. An exported game has nothing else of it.
pub fn imported<T: Inherits<Resource>>(path: &GString) -> Option<Gd<T>> {
    let is_imported = path.begins_with("uid://")
        || (path.begins_with("res://") && FileAccess::file_exists(&format!("{path}.import")));
    (is_imported && ResourceLoader::singleton().exists(path)).then(|| try_load::<T>(path).ok())?
}

/// What `parse` makes of the file at `path`. The error names it.
pub fn read<T, E: Display>(
    path: &GString,
    parse: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, Failure> {
    let fault =
        |code, what: &dyn Display| Failure::new(code, format!("{:?} {what}", path.to_string()));
    let mut file =
        FileAccess::open(path, ModeFlags::READ).ok_or_else(
            || match FileAccess::get_open_error() {
                Error::ERR_FILE_NOT_FOUND => fault(Error::ERR_FILE_NOT_FOUND, &"does not exist"),
                code => fault(code, &"cannot be opened: is it a folder, or not yours to read?"),
            },
        )?;
    let length = file.get_length();
    if length > MAX_FILE_BYTES {
        return Err(fault(
            Error::ERR_FILE_CORRUPT,
            &format!("is too large: a file is at most {} MiB", MAX_FILE_BYTES >> 20),
        ));
    }
    parse(file.get_buffer(length as i64).as_slice())
        .map_err(|error| fault(Error::ERR_FILE_CORRUPT, &error))
}
