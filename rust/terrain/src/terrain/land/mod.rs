//! The land as seen from above: its height and what covers it. It knows nothing of blocks or chunks.
//!
//! [`Land::sample`] is the whole function, and may be asked at any spacing. A [`Patch`] asks it every
//! few cells and fills in between.

mod patch;
mod relief;
mod start;

pub use patch::Patch;
pub use start::CLEARING_RADIUS;

use super::field::{Field, Octaves, Point, smoothstep};
use super::random::Random;
use crate::TerrainSettings;
use relief::{Proportions, Relief};

/// Shores are beach up to about this far above the sea.
const BEACH_HEIGHT: f32 = 1.9;
/// The rise per cell past which soil slides off, and the same for snow.
const SOIL_SLOPE: f32 = 1.15;
const SNOW_SLOPE: f32 = 1.55;
/// How much colder it is at the snow level than at sea level.
const LAPSE: f32 = 0.3;
/// The rock between the open air and the caves, except in a glade.
const MAX_ROOF: f32 = 6.0;
/// Where the glade noise is above this, nothing grows and caves may open.
const GLADE: f32 = 0.42;

/// The smooth quantities at one point, which [`Land::site`] turns into decisions.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// In cells above the sea.
    pub height: f32,
    temperature: f32,
    humidity: f32,
    glade: f32,
    /// Fine noise that frays every border.
    fray: f32,
}

/// What the land is like at one X and Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The lowest Y above the ground.
    pub ground: i32,
    pub cover: Cover,
    /// An index into the settings' biomes. With none, it is 0 and the cover is never fertile.
    pub biome: usize,
    /// How many of the top cells no cave may take.
    pub roof: i32,
}

/// What the top of the ground is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    Soil,
    Beach,
    Snow,
    Rock,
}

impl Site {
    /// Its biome, if it has that biome's soil, and surely no hole in it.
    pub fn fertile_biome(&self) -> Option<usize> {
        (self.cover == Cover::Soil && self.roof > 0).then_some(self.biome)
    }
}

/// The land of one world.
pub struct Land {
    pub sea_level: i32,
    snow_height: f32,
    landform_size: f64,
    proportions: Proportions,
    relief: Relief,
    /// The point of the relief that lies at the origin.
    start: Point,
    temperature: Octaves<2>,
    humidity: Octaves<2>,
    glades: Field,
    fray: Field,
    speckle: Random,
    /// Each biome's temperature and humidity.
    climates: Vec<[f32; 2]>,
}

impl Land {
    pub fn new(settings: &TerrainSettings, random: Random) -> Self {
        let relief = Relief::new(random.named("relief"));
        let climate_size = f64::from(settings.biome_size) * 2.5;
        Self {
            sea_level: settings.sea_level,
            snow_height: (settings.snow_level - settings.sea_level) as f32,
            landform_size: settings.landform_size.into(),
            proportions: Proportions::of(settings),
            start: start::choose(&relief, random.named("start")),
            relief,
            temperature: Octaves::new(random.named("temperature"), climate_size * 1.3),
            humidity: Octaves::new(random.named("humidity"), climate_size),
            glades: Field::new(random.named("glades"), 44.0),
            fray: Field::new(random.named("fray"), 13.0),
            speckle: random.named("speckle"),
            climates: settings.biomes.iter().map(|b| [b.temperature, b.humidity]).collect(),
        }
    }

    pub fn sample(&self, x: i32, z: i32) -> Sample {
        let point = [x, z].map(f64::from);
        let in_relief = [0, 1].map(|axis| self.start[axis] + point[axis] / self.landform_size);
        Sample {
            height: start::levelled(self.relief.height(in_relief, self.proportions), point),
            temperature: 0.54 + 0.45 * self.temperature.sum(point, 0.35),
            humidity: 0.5 + 0.45 * self.humidity.sum(point, 0.35),
            glade: self.glades.at(point),
            fray: self.fray.at(point),
        }
    }

    /// `slope` is the rise per cell, the steepest way.
    #[inline]
    pub fn site(&self, x: i32, z: i32, sample: Sample, slope: f32) -> Site {
        let fray = sample.fray + self.speckle.at(x, z).between(-0.2, 0.2);
        // 0 at sea level and 1 where the snow begins.
        let altitude = sample.height / self.snow_height.max(1.0);
        let slope = slope + 0.2 * fray;
        let cover = if sample.height < BEACH_HEIGHT + sample.fray {
            Cover::Beach
        } else if sample.height + 8.0 * fray > self.snow_height {
            if slope < SNOW_SLOPE { Cover::Snow } else { Cover::Rock }
        } else if slope + 0.6 * smoothstep(0.6, 1.0, altitude) < SOIL_SLOPE
            && !self.climates.is_empty()
        {
            Cover::Soil
        } else {
            Cover::Rock
        };
        let temperature = sample.temperature - LAPSE * altitude.min(1.0) + 0.025 * fray;
        let roof = ((GLADE - sample.glade) * 30.0).clamp(0.0, MAX_ROOF);
        let is_start = x.abs().max(z.abs()) <= CLEARING_RADIUS;
        Site {
            ground: self.ground(sample.height),
            cover,
            biome: self.nearest_biome(temperature, sample.humidity - 0.025 * fray),
            roof: if is_start { MAX_ROOF } else { roof } as i32,
        }
    }

    /// The lowest Y above ground that is `height` above the sea.
    #[inline]
    pub fn ground(&self, height: f32) -> i32 {
        // `floor` is a library call on the x86-64 baseline.
        let whole = height as i32;
        self.sea_level + whole - i32::from(whole as f32 > height)
    }

    #[inline]
    fn nearest_biome(&self, temperature: f32, humidity: f32) -> usize {
        let (mut nearest, mut least) = (0, f32::INFINITY);
        for (biome, climate) in self.climates.iter().enumerate() {
            let (warmer, wetter) = (climate[0] - temperature, climate[1] - humidity);
            let distance = warmer * warmer + wetter * wetter;
            if distance < least {
                (nearest, least) = (biome, distance);
            }
        }
        nearest
    }
}
