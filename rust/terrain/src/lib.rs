//! Generators: a seed and a position in, blocks out.
//!
//! What a generator makes depends on nothing else: not on the order of the calls, the thread or the
//! platform. So it keeps no state, never reads a map, starts no threads, and uses only arithmetic
//! that IEEE 754 defines exactly. It does not light, store or send what it makes.
//!
//! Read [`Generator`] and [`GeneratorSettings`] first, and then [`TerrainSettings`].
//!
//! ```
//! use loam_map::{ColumnPos, WorldBounds, starter};
//! use loam_terrain::GeneratorSettings;
//!
//! let bounds = WorldBounds::default();
//! let generator = GeneratorSettings::default().build(7, bounds, &starter::table())?;
//! let chunks = generator.generate(ColumnPos { x: 0, z: 0 }, bounds.layers());
//! assert_eq!(chunks.len(), 32);
//! # Ok::<(), loam_terrain::SettingsError>(())
//! ```

mod flat;
mod generator;
mod generator_settings;
mod heightmap;
mod heightmap_generator;
mod settings;
mod terrain;

pub use generator::Generator;
pub use generator_settings::GeneratorSettings;
pub use heightmap::Heightmap;
pub use settings::{
    Biome, FlatSettings, HeightmapSettings, Ore, Plant, SettingsError, Structure, TerrainSettings,
    Tree, TreeForm,
};
pub use terrain::grow_tree;
