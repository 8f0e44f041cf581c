//! Choosing a generator, and making it.

use std::sync::Arc;

use loam_map::{Block, BlockTable, WorldBounds};
use serde::{Deserialize, Serialize};

use crate::flat::Flat;
use crate::heightmap_generator::HeightmapGenerator;
use crate::settings::BlockResolver;
use crate::terrain::LandscapeGenerator;
use crate::{FlatSettings, Generator, HeightmapSettings, SettingsError, TerrainSettings};

/// Which generator a world has, as plain data that speaks block names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GeneratorSettings {
    /// Only air.
    Empty,
    /// Level ground of one block.
    Flat(FlatSettings),
    /// Hills, mountains, seas, biomes and caves.
    Terrain(TerrainSettings),
    /// Ground of given heights.
    Heightmap(HeightmapSettings),
}

impl GeneratorSettings {
    /// The version of the generators' output. Raise it whenever the same seed and settings come to
    /// give other blocks, as the golden hashes tell. Saves note it with each chunk's generator.
    pub const REVISION: u32 = 1;

    /// The kind of generator, in a word.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Flat(_) => "flat",
            Self::Terrain(_) => "terrain",
            Self::Heightmap(_) => "heightmap",
        }
    }

    /// Makes the generator. It checks every setting, and looks every block name up in `table`.
    pub fn build(
        &self,
        seed: i64,
        bounds: WorldBounds,
        table: &BlockTable,
    ) -> Result<Arc<dyn Generator>, SettingsError> {
        let mut blocks = BlockResolver::new(table);
        let generator: Arc<dyn Generator> = match self {
            Self::Empty => Arc::new(Flat { block: Block::AIR, height: 0 }),
            Self::Flat(FlatSettings { block, height }) => {
                Arc::new(Flat { block: blocks.get(block).unwrap_or(Block::AIR), height: *height })
            }
            Self::Heightmap(settings) => {
                settings.check()?;
                Arc::new(HeightmapGenerator::new(settings, &mut blocks))
            }
            Self::Terrain(settings) => {
                settings.check()?;
                Arc::new(LandscapeGenerator::new(settings, seed, bounds, &mut blocks))
            }
        };
        blocks.finish()?;
        Ok(generator)
    }
}

impl Default for GeneratorSettings {
    fn default() -> Self {
        Self::Terrain(TerrainSettings::default())
    }
}
