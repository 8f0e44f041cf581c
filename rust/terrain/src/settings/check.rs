//! The range of every setting.

use std::fmt::Display;
use std::ops::RangeInclusive;

use loam_map::{Tint, TreeForm, WorldBounds};

use crate::{Biome, HeightmapSettings, Ore, Structure, TerrainSettings, Tree};

const LEVELS: RangeInclusive<i32> = -WorldBounds::MAX_Y..=WorldBounds::MAX_Y;
const SHARES: RangeInclusive<f32> = 0.0..=1.0;
const MAX_LIST: usize = 64;
const MAX_LIST_IN_BIOME: usize = 16;

/// Why settings make no generator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingsError {
    /// Every block name that the table lacks, in alphabetical order.
    #[error(
        "the generator uses blocks that the library lacks: {}. Add them to the library, or change \
         or clear those names in the generator",
        .0.join(", ")
    )]
    UnknownBlocks(Vec<String>),
    /// The first setting whose value is not allowed.
    #[error("the generator's {setting} is {value}, but must be {range}")]
    OutOfRange {
        /// The setting's path, such as `biomes[1].trees[0].density`.
        setting: String,
        /// The setting's value.
        value: String,
        /// The values that the setting may have.
        range: String,
    },
}

type Checked = Result<(), SettingsError>;

impl TerrainSettings {
    pub(crate) fn check(&self) -> Checked {
        within("sea_level", self.sea_level, LEVELS)?;
        within("hill_height", self.hill_height, 0.0..=512.0)?;
        within("mountain_height", self.mountain_height, 0.0..=2048.0)?;
        within("landform_size", self.landform_size, 32.0..=16_384.0)?;
        within("biome_size", self.biome_size, 16.0..=16_384.0)?;
        within("river_width", self.river_width, 0.0..=64.0)?;
        within("cave_amount", self.cave_amount, 0.0..=4.0)?;
        within("lava_level", self.lava_level, LEVELS)?;
        within("snow_level", self.snow_level, LEVELS)?;
        each("biomes", &self.biomes, MAX_LIST, check_biome)?;
        each("ores", &self.ores, MAX_LIST, check_ore)?;
        each("structures", &self.structures, MAX_LIST, |one| check_structure(one, &self.biomes))
    }
}

impl HeightmapSettings {
    pub(crate) fn check(&self) -> Checked {
        within("min_height", self.min_height, LEVELS)?;
        within("max_height", self.max_height, LEVELS)?;
        within("sea_level", self.sea_level, LEVELS)?;
        within("cells_per_pixel", self.cells_per_pixel, 0.0625..=256.0)
    }
}

fn check_biome(biome: &Biome) -> Checked {
    within("temperature", biome.temperature, SHARES)?;
    within("humidity", biome.humidity, SHARES)?;
    for (name, color) in ["grass", "foliage", "water"].into_iter().zip(biome.tints()) {
        for (part, value) in ["r", "g", "b"].into_iter().zip(color) {
            within(&format!("{name}_color.{part}"), value, 0.0..=Tint::BRIGHTEST)?;
        }
    }
    each("trees", &biome.trees, MAX_LIST_IN_BIOME, check_tree)?;
    each("plants", &biome.plants, MAX_LIST_IN_BIOME, |plant| {
        within("density", plant.density, SHARES)
    })
}

fn check_tree(tree: &Tree) -> Checked {
    within("min_height", tree.min_height, 1..=TreeForm::MAX_HEIGHT)?;
    within("max_height", tree.max_height, tree.min_height..=TreeForm::MAX_HEIGHT)?;
    within("density", tree.density, SHARES)
}

fn check_ore(ore: &Ore) -> Checked {
    within("min_y", ore.min_y, LEVELS)?;
    within("max_y", ore.max_y, ore.min_y..=*LEVELS.end())?;
    within("vein_size", ore.vein_size, 1..=128)?;
    within("frequency", ore.frequency, 0.0..=32.0)
}

fn check_structure(structure: &Structure, biomes: &[Biome]) -> Checked {
    within("volume.size", structure.volume.size().max_element(), 1..=Structure::MAX_SIDE)?;
    within("spacing", structure.spacing, 4..=65_536)?;
    within("chance", structure.chance, SHARES)?;
    within("sink", structure.sink, -256..=256)?;
    let known: Vec<&String> = biomes.iter().map(|biome| &biome.name).collect();
    each("biomes", &structure.biomes, MAX_LIST, |name| {
        let error = || out_of_range("name", format!("{name:?}"), format!("one of {known:?}"));
        if known.contains(&name) { Ok(()) } else { Err(error()) }
    })
}

/// Checks a list's length and its items, and puts an item's place in front of its error.
fn each<T>(list: &str, items: &[T], max_len: usize, check: impl Fn(&T) -> Checked) -> Checked {
    within(&format!("{list}.size"), items.len(), 0..=max_len)?;
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|mut error| {
            if let SettingsError::OutOfRange { setting, .. } = &mut error {
                *setting = format!("{list}[{index}].{setting}");
            }
            error
        })
    })
}

/// Checks that a setting is within `range`. No range contains NaN.
fn within<T: PartialOrd + Display>(setting: &str, value: T, range: RangeInclusive<T>) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    Err(out_of_range(setting, value.to_string(), format!("{} to {}", range.start(), range.end())))
}

fn out_of_range(setting: &str, value: String, range: String) -> SettingsError {
    SettingsError::OutOfRange { setting: setting.into(), value, range }
}
