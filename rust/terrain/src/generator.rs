//! What a generator is, and how to get one.

use std::sync::Arc;

use loam_map::{Block, BlockTable, Chunk, ColumnPos, Layers, Tile, TilePos, WorldBounds};
use serde::{Deserialize, Serialize};

use crate::flat::Flat;
use crate::settings::Blocks;
use crate::surveyed::Surveyed;
use crate::terrain::Terrain;
use crate::{FlatSettings, HeightmapSettings, SettingsError, TerrainSettings};

/// Makes the chunks of a world that nobody has edited.
pub trait Generator: Send + Sync {
    /// The chunks of `layers` in one column, the highest first.
    ///
    /// A pure function of seed and position: any split of a column into runs of layers, in any
    /// order, on any thread, gives the same blocks. Cells outside the world's height range may
    /// hold anything.
    fn generate(&self, column: ColumnPos, layers: Layers) -> Vec<Chunk>;

    /// What it makes at `position`, as seen from afar. It is as pure, and costs about as much as
    /// a few columns whatever the depth.
    fn sample(&self, position: TilePos, bounds: WorldBounds) -> Tile;
}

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
    /// Raise it whenever the same seed and settings come to give other blocks, as the golden
    /// hashes tell. Saves note it with each chunk's generator.
    pub const REVISION: u32 = 1;

    /// Which of them it is, in a word.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Flat(_) => "flat",
            Self::Terrain(_) => "terrain",
            Self::Heightmap(_) => "heightmap",
        }
    }

    /// Checks every setting, and looks every block name up in `table`.
    pub fn build(
        &self,
        seed: i64,
        bounds: WorldBounds,
        table: &BlockTable,
    ) -> Result<Arc<dyn Generator>, SettingsError> {
        let mut blocks = Blocks::new(table);
        let generator: Arc<dyn Generator> = match self {
            Self::Empty => Arc::new(Flat { block: Block::AIR, height: 0 }),
            Self::Flat(FlatSettings { block, height }) => {
                Arc::new(Flat { block: blocks.get(block).unwrap_or(Block::AIR), height: *height })
            }
            Self::Heightmap(settings) => {
                settings.check()?;
                Arc::new(Surveyed::new(settings, &mut blocks))
            }
            Self::Terrain(settings) => {
                settings.check()?;
                Arc::new(Terrain::new(settings, seed, bounds, &mut blocks))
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
