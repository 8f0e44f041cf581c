//! What a developer sets up in the inspector, and its reading into plain Rust data.
//!
//! A script may use a resource on any thread. So bind one with `locked`, unless it is new.

mod behavior;
mod block_mesh;
mod block_type;
mod brush;
mod files;
mod folder;
mod folder_names;
mod generator;
mod heightmap;
mod library;
mod lists;
mod luau;
mod luau_files;
mod object_type;
mod terrain;
mod terrain_parts;
mod texture_set;
mod volume;

pub use block_mesh::MeshSurface;
pub use block_type::LoamBlockType;
pub use brush::LoamBrush;
pub use generator::{GeneratorSetup, LoamGenerator, LoamScriptGenerator};
pub use library::{LoadedLibrary, LoamLibrary, STARTER_FOLDER};
pub use lists::List;
pub use luau::{LoamLuau, LoamRule};
pub use luau_files::LoamLuauLoader;
pub use object_type::{LoamAgent, LoamObjectType};
pub use texture_set::{SideMaps, TextureSet};
pub use volume::LoamVolume;

use loam_map::{MAX_LEVEL, Orientation};

use crate::failure::Failure;
pub(crate) use lists::{assign_lists, assign_untyped};

/// Checks an `orientation` argument.
#[inline]
pub fn orientation(index: i64) -> Result<Orientation, Failure> {
    Orientation::new(index)
        .ok_or_else(|| Failure::out_of_range(format!("{index} is no orientation: it is 0 to 23")))
}

/// Checks a `level` argument.
pub fn level(level: i64) -> Result<u8, Failure> {
    let fitting = u8::try_from(level).ok().filter(|&level| level <= MAX_LEVEL);
    fitting.ok_or_else(|| Failure::out_of_range(format!("{level} is no level: it is 0 to 15")))
}
