//! Other programs' files: MagicaVoxel models, Luanti schematics and PNG height maps.
//!
//! Bytes go in, from anyone. This crate opens no file, and allocates nothing large on a file's
//! word alone.
//!
//! Read [`read_volume`] first. [`writing`] makes such files, for tests.

mod error;
mod heights;
mod mts;
mod reading;
mod vox;
pub mod writing;

use loam_map::Volume;

pub use error::FormatError;
pub use heights::{Heights, read_heights};
use reading::{MTS, VOX};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

/// The volume in a file with that `extension`, in either case.
pub fn read_volume(bytes: &[u8], extension: &str) -> Result<Volume, FormatError> {
    match extension.to_ascii_lowercase().as_str() {
        "vox" => VOX.check(bytes).and_then(|()| vox::read(bytes)),
        "mts" => MTS.check(bytes).and_then(|()| mts::read(bytes)),
        _ => Err(FormatError::UnknownExtension),
    }
}
