//! What a user may ask of a generator. Saves hold these as JSON, so a field may be added, with a
//! default, but not renamed.

mod blocks;
mod check;
mod defaults;
mod formulas;
mod structures;

pub use loam_map::TreeForm;
use loam_map::{Tint, TintColors};
use serde::{Deserialize, Serialize};

use crate::Heightmap;
pub(crate) use blocks::{BlockFilter, BlockResolver};
pub use check::SettingsError;
pub(crate) use check::under;
pub use formulas::{FormulaSettings, Layer, LuauSettings};
pub use structures::{Connector, Layout, Piece, Placement, Structure};

/// Level ground of one block. The default is stone below 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlatSettings {
    /// What fills every cell below `height`.
    pub block: String,
    /// The lowest empty cell's Y.
    pub height: i32,
}

/// Ground of given heights, with the middle of the map at the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightmapSettings {
    /// The heights.
    pub heightmap: Heightmap,
    /// The Y of the lowest empty cell where a sample is 0.
    pub min_height: i32,
    /// The Y of the lowest empty cell where a sample is 65,535.
    pub max_height: i32,
    /// How far apart the samples are: 1/16 to 256.
    pub cells_per_pixel: f32,
    /// The sea fills the cells below this level.
    pub sea_level: i32,
    /// The top cell of dry ground.
    pub surface_block: String,
    /// The three cells under the top one.
    pub soil_block: String,
    /// Every cell under the soil.
    pub stone_block: String,
    /// The ground of shores and sea beds.
    pub beach_block: String,
    /// What the sea is made of. If empty, there is no sea.
    pub sea_block: String,
}

/// A natural landscape. The default is made of the starter blocks.
///
/// Lengths are in cells. A level is a Y within ±30,000. An empty block name switches off whatever
/// would be made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainSettings {
    /// Seas and rivers fill the cells below this level, and the land rises from it.
    pub sea_level: i32,
    /// How far the highest hills rise above the lowland: 0 to 512.
    pub hill_height: f32,
    /// About how far the highest peaks rise above the sea: 0 to 2,048.
    pub mountain_height: f32,
    /// About how wide a sea or a mountain range is: 32 to 16,384.
    pub landform_size: f32,
    /// About how wide a biome is: 16 to 16,384.
    pub biome_size: f32,
    /// About how wide a river is: 0, for none, to 64.
    pub river_width: f32,
    /// How roomy the caves are: 0, for none, to 4.
    pub cave_amount: f32,
    /// Lava fills the caves below this level.
    pub lava_level: i32,
    /// Snow lies above about this level, and nothing grows there.
    pub snow_level: i32,
    /// The rock under the soil, which is bare on steep faces.
    pub stone_block: String,
    /// What seas and rivers are made of.
    pub sea_block: String,
    /// What fills the deepest caves.
    pub lava_block: String,
    /// The ground of shores and sea beds.
    pub beach_block: String,
    /// The ground above `snow_level`. Without it, the peaks are bare stone.
    pub snow_block: String,
    /// The bottom of the world.
    pub bedrock_block: String,
    /// What grows in clusters on the floors and roofs of caves.
    pub crystal_block: String,
    /// What grows in patches on the floors of caves.
    pub mushroom_block: String,
    /// The kinds of land: at most 64. With none, the land is bare stone.
    pub biomes: Vec<Biome>,
    /// The veins in the stone: at most 64 kinds.
    pub ores: Vec<Ore>,
    /// The volumes scattered over the land: at most 64 kinds. Where two kinds overlap, the later
    /// one wins.
    pub structures: Vec<Structure>,
}

/// A kind of land. Each place has a climate, and belongs to the biome that is nearest to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Biome {
    /// The name by which [`Structure::biomes`] refers to the biome.
    pub name: String,
    /// The biome's temperature, from 0, the coldest, to 1. High ground is colder and wetter than
    /// low.
    pub temperature: f32,
    /// The biome's humidity, from 0, the driest, to 1.
    pub humidity: f32,
    /// The top cell of the ground.
    pub surface_block: String,
    /// The few cells under the top one.
    pub soil_block: String,
    /// The biome's trees: at most 16 kinds.
    pub trees: Vec<Tree>,
    /// The biome's plants: at most 16 kinds.
    pub plants: Vec<Plant>,
    /// The colour for [`Tint::Grass`]: red, green and blue, each 0 to 2.
    #[serde(default = "white", skip_serializing_if = "is_white")]
    pub grass_color: [f32; 3],
    /// The colour for [`Tint::Foliage`]: red, green and blue, each 0 to 2.
    #[serde(default = "white", skip_serializing_if = "is_white")]
    pub foliage_color: [f32; 3],
    /// The colour for [`Tint::Water`]: red, green and blue, each 0 to 2.
    #[serde(default = "white", skip_serializing_if = "is_white")]
    pub water_color: [f32; 3],
    /// A formula that is above 0 in the biome. If there is one, the climate counts for nothing.
    #[serde(default, rename = "where", skip_serializing_if = "String::is_empty")]
    pub region: String,
}

impl Biome {
    /// The biome's three colours.
    pub fn tints(&self) -> TintColors {
        [self.grass_color, self.foliage_color, self.water_color]
    }
}

fn white() -> [f32; 3] {
    Tint::WHITE
}

/// White is left out, so that a save from before biomes had colours still knows its generator.
fn is_white(color: &[f32; 3]) -> bool {
    *color == Tint::WHITE
}

/// A kind of tree, which grows in many variations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// The tree's outline.
    pub form: TreeForm,
    /// The block of the trunk and the branches.
    pub trunk_block: String,
    /// The block of the crown.
    pub leaf_block: String,
    /// From the ground to the top of the shortest: 1 to 48.
    pub min_height: i32,
    /// From the ground to the top of the tallest: `min_height` to 48.
    pub max_height: i32,
    /// The chance that a plot of 4 x 4 cells has one: 0 to 1. A biome's trees share the plots.
    pub density: f32,
}

/// A block that stands on the ground, in drifts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plant {
    /// What grows.
    pub block: String,
    /// About what share of the ground has one: 0 to 1.
    pub density: f32,
}

/// Veins of a block within the stone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ore {
    /// What the veins are made of.
    pub block: String,
    /// The lowest level that has any.
    pub min_y: i32,
    /// The highest level that has any, which is not below `min_y`.
    pub max_y: i32,
    /// The most cells in a vein: 1 to 128.
    pub vein_size: i32,
    /// The mean number of veins in 16 x 16 x 16 cells: 0 to 32.
    pub frequency: f32,
    /// The blocks that veins may be in. With none, it is any rock under the soil.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
}
