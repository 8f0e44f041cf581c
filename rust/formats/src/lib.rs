//! Other programs' files: MagicaVoxel models, Luanti's and Minecraft's schematics, Minecraft's
//! chunks, Blockbench models and PNG height maps.
//!
//! Bytes go in, from anyone. This crate opens no file, and allocates nothing large on a file's
//! word alone.
//!
//! Read [`read_volume`] first, and then [`Converter`], which turns other games' blocks into a
//! library's. [`writing`] makes such files, for tests.

mod block_model;
mod convert;
mod error;
mod heights;
mod minecraft;
mod mts;
mod reading;
mod vox;
pub mod writing;

use loam_map::Volume;

pub use block_model::{BlockModel, ModelPart};
pub use convert::Converter;
pub use error::FormatError;
pub use heights::{Heights, read_heights};
pub use minecraft::{JavaColumn, JavaSection, MAX_CHUNK_BYTES, PackedChunk, RegionIndex};
use reading::{MTS, VOX};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

/// The extensions that [`read_volume`] takes.
pub const VOLUME_EXTENSIONS: [&str; 6] = ["vox", "mts", "schem", "schematic", "litematic", "nbt"];

/// The volume in a file with that `extension`, in either case. `warnings` gets what had to be left
/// out, in words that follow the file's name.
pub fn read_volume(
    bytes: &[u8],
    extension: &str,
    warnings: &mut Vec<String>,
) -> Result<Volume, FormatError> {
    match extension.to_ascii_lowercase().as_str() {
        "vox" => VOX.check(bytes).and_then(|()| vox::read(bytes)),
        "mts" => MTS.check(bytes).and_then(|()| mts::read(bytes)),
        other if VOLUME_EXTENSIONS.contains(&other) => minecraft::read(bytes, warnings),
        _ => Err(FormatError::UnknownExtension),
    }
}
