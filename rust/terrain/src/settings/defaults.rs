//! The starter terrain, and what a newly added part of one begins as.

use loam_map::Tint;

use crate::{Biome, FlatSettings, Ore, Plant, TerrainSettings, Tree, TreeForm};

impl Default for FlatSettings {
    fn default() -> Self {
        Self { block: "stone".into(), height: 0 }
    }
}

impl Default for TerrainSettings {
    fn default() -> Self {
        Self {
            sea_level: 0,
            hill_height: 28.0,
            mountain_height: 150.0,
            landform_size: 480.0,
            biome_size: 180.0,
            river_width: 10.0,
            cave_amount: 1.0,
            lava_level: -104,
            snow_level: 76,
            stone_block: "stone".into(),
            sea_block: "sea".into(),
            lava_block: "lava".into(),
            beach_block: "sand".into(),
            snow_block: "snow".into(),
            bedrock_block: "bedrock".into(),
            crystal_block: "crystal".into(),
            mushroom_block: "mushroom".into(),
            biomes: vec![meadow(), forest(), pine_forest(), snowland(), desert()],
            // No more than two share a layer, which with stone and air makes two bits a cell.
            ores: vec![
                Ore::default(),
                ore("iron_ore", -96, -1, 9, 2.5),
                ore("gold_ore", -112, -49, 6, 1.0),
            ],
            structures: Vec::new(),
        }
    }
}

/// Bare grassland in a middling climate.
impl Default for Biome {
    fn default() -> Self {
        biome("", 0.5, 0.5)
    }
}

/// Scattered oaks.
impl Default for Tree {
    fn default() -> Self {
        oak(0.1)
    }
}

/// Tall grass.
impl Default for Plant {
    fn default() -> Self {
        plant("tall_grass", 0.1)
    }
}

/// Coal.
impl Default for Ore {
    fn default() -> Self {
        ore("coal_ore", -48, 127, 14, 3.0)
    }
}

fn meadow() -> Biome {
    Biome {
        trees: vec![oak(0.012), bush(0.012)],
        plants: vec![
            plant("flower", 0.03),
            plant("yellow_flower", 0.04),
            plant("tall_grass", 0.16),
        ],
        grass_color: [1.12, 1.03, 0.88],
        foliage_color: [1.1, 1.03, 0.9],
        water_color: [1.0, 1.04, 1.0],
        ..biome("meadow", 0.56, 0.41)
    }
}

fn forest() -> Biome {
    Biome {
        trees: vec![oak(0.2), birch(0.1), bush(0.03)],
        plants: vec![plant("mushroom", 0.003), plant("flower", 0.006), plant("tall_grass", 0.07)],
        grass_color: [0.84, 0.94, 0.88],
        foliage_color: [0.88, 0.97, 0.88],
        water_color: [0.95, 1.0, 0.9],
        ..biome("forest", 0.56, 0.61)
    }
}

fn pine_forest() -> Biome {
    Biome {
        trees: vec![pine(0.3), birch(0.01)],
        plants: vec![plant("mushroom", 0.006), plant("tall_grass", 0.04)],
        grass_color: [0.86, 0.88, 1.2],
        foliage_color: [0.9, 0.94, 1.08],
        water_color: [0.9, 0.88, 0.9],
        ..biome("pine_forest", 0.24, 0.53)
    }
}

fn snowland() -> Biome {
    Biome {
        surface_block: "snow".into(),
        trees: vec![pine(0.05)],
        plants: vec![plant("dry_bush", 0.003)],
        grass_color: [1.08, 0.96, 1.7],
        foliage_color: [1.08, 1.0, 1.25],
        water_color: [1.3, 0.86, 1.0],
        ..biome("snowland", 0.0, 0.42)
    }
}

fn desert() -> Biome {
    Biome {
        surface_block: "sand".into(),
        soil_block: "sandstone".into(),
        trees: vec![tree(TreeForm::Column, "cactus", "", [2, 6], 0.04)],
        plants: vec![plant("dry_bush", 0.012)],
        grass_color: [1.5, 1.02, 1.05],
        foliage_color: [1.4, 1.0, 0.95],
        water_color: [1.2, 1.26, 1.02],
        ..biome("desert", 0.86, 0.3)
    }
}

fn oak(density: f32) -> Tree {
    tree(TreeForm::Round, "log", "leaves", [7, 12], density)
}

fn bush(density: f32) -> Tree {
    tree(TreeForm::Round, "log", "leaves", [2, 3], density)
}

fn birch(density: f32) -> Tree {
    tree(TreeForm::Oval, "birch_log", "birch_leaves", [9, 14], density)
}

fn pine(density: f32) -> Tree {
    tree(TreeForm::Conifer, "log", "pine_leaves", [9, 18], density)
}

fn biome(name: &str, temperature: f32, humidity: f32) -> Biome {
    Biome {
        name: name.into(),
        temperature,
        humidity,
        surface_block: "grass".into(),
        soil_block: "dirt".into(),
        trees: Vec::new(),
        plants: Vec::new(),
        grass_color: Tint::WHITE,
        foliage_color: Tint::WHITE,
        water_color: Tint::WHITE,
        region: String::new(),
    }
}

fn tree(form: TreeForm, trunk: &str, leaf: &str, heights: [i32; 2], density: f32) -> Tree {
    let [min_height, max_height] = heights;
    Tree {
        form,
        trunk_block: trunk.into(),
        leaf_block: leaf.into(),
        min_height,
        max_height,
        density,
    }
}

fn plant(block: &str, density: f32) -> Plant {
    Plant { block: block.into(), density }
}

fn ore(block: &str, min_y: i32, max_y: i32, vein_size: i32, frequency: f32) -> Ore {
    Ore { block: block.into(), min_y, max_y, vein_size, frequency, replaces: Vec::new() }
}
