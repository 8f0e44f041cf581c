//! The files of Minecraft's Java Edition and its tools. All are NBT, and their axes are Loam's.

mod block_data;
mod builder;
mod chunk;
mod litematic;
mod nbt;
mod numbered;
mod numbered_states;
mod palette;
mod region;
mod sponge;
mod structure;

use loam_map::Volume;

use crate::FormatError;
pub use chunk::{JavaColumn, JavaSection};
use nbt::{Compound, Limits};
pub use region::{MAX_CHUNK_BYTES, PackedChunk, RegionIndex};

const LIMITS: Limits = Limits { bytes: 256 << 20, values: 1 << 22 };

/// Reads a file by what it holds, since tools give one another's extensions to theirs.
pub fn read(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Volume, FormatError> {
    let tags = nbt::read_file(bytes, LIMITS)?;
    let root = Compound(&tags);
    let root = root.compound("Schematic").unwrap_or(root);
    let builder = if root.has("Regions") {
        litematic::read(root)
    } else if root.has("Width") && root.bytes("Blocks").is_ok() {
        numbered::read(root)
    } else if root.has("Width") {
        sponge::read(root)
    } else if root.has("blocks") {
        structure::read(root)
    } else if root.has("sections") || root.has("Level") {
        chunk::read_as_volume(root)
    } else {
        Err(FormatError::Unsupported("an NBT file that holds no schematic or structure".into()))
    };
    builder?.finish(warnings)
}
