//! Godot's `FastNoiseLite`, as an input. The crate is a port of the library that Godot uses.

use fastnoise_lite::{
    CellularDistanceFunction as Distance, CellularReturnType, DomainWarpType, FastNoiseLite,
    FractalType, NoiseType,
};
use serde::{Deserialize, Serialize};

use super::bounds::Bounds;

const MAX_OCTAVES: i32 = 32;

/// The properties of a `FastNoiseLite`. Each kind or type is the number that Godot has for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Godot's help describes them")]
pub struct FastNoise {
    pub noise_type: usize,
    pub seed: i32,
    pub frequency: f32,
    pub offset: [f32; 3],
    pub fractal: Fractal,
    pub weighted_strength: f32,
    pub ping_pong_strength: f32,
    pub cellular_distance_function: usize,
    pub cellular_return_type: usize,
    pub cellular_jitter: f32,
    pub warp: Option<Warp>,
}

/// The octaves of a [`FastNoise`] or of its [`Warp`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Godot's help describes them")]
pub struct Fractal {
    pub kind: usize,
    pub octaves: i32,
    pub lacunarity: f32,
    pub gain: f32,
}

/// The domain warp of a [`FastNoise`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Godot's help describes them")]
pub struct Warp {
    pub kind: usize,
    pub amplitude: f32,
    pub frequency: f32,
    pub fractal: Fractal,
}

/// What cellular noise tells of the nearest point.
#[derive(Clone, Copy, PartialEq)]
pub enum Cellular {
    Value,
    Distance,
}

/// A [`FastNoise`] that is ready to be sampled.
pub struct Sampler {
    settings: FastNoise,
    noise: FastNoiseLite,
    warp: Option<FastNoiseLite>,
}

impl FastNoise {
    /// Cellular noise of one octave, with one point for each square or cube of `scale` cells.
    pub(super) fn cellular(seed: i32, scale: f64, result: Cellular) -> Self {
        Self {
            noise_type: 2,
            seed,
            frequency: (1.0 / scale) as f32,
            cellular_return_type: result as usize,
            cellular_jitter: 1.0,
            ..Self::default()
        }
    }

    /// `None` if a setting is out of its range.
    pub(super) fn sampler(&self) -> Option<Sampler> {
        use NoiseType::{OpenSimplex2, OpenSimplex2S, Perlin, Value, ValueCubic};
        let kinds =
            [FractalType::None, FractalType::FBm, FractalType::Ridged, FractalType::PingPong];
        let mut noise = self.fractal.noise(self.seed, self.frequency, &kinds)?;
        let types = [OpenSimplex2, OpenSimplex2S, NoiseType::Cellular, Perlin, ValueCubic, Value];
        noise.set_noise_type(Some(*types.get(self.noise_type)?));
        noise.set_fractal_weighted_strength(Some(finite(self.weighted_strength)?));
        noise.set_fractal_ping_pong_strength(Some(finite(self.ping_pong_strength)?));
        let distances =
            [Distance::Euclidean, Distance::EuclideanSq, Distance::Manhattan, Distance::Hybrid];
        noise
            .set_cellular_distance_function(Some(*distances.get(self.cellular_distance_function)?));
        noise.set_cellular_return_type(Some(*CELLULAR_RESULTS.get(self.cellular_return_type)?));
        noise.set_cellular_jitter(Some(finite(self.cellular_jitter)?));
        let warp = match &self.warp {
            Some(warp) => Some(warp.noise(self.seed)?),
            None => None,
        };
        self.offset.iter().all(|it| it.is_finite()).then(|| Sampler {
            settings: self.clone(),
            noise,
            warp,
        })
    }
}

const CELLULAR_RESULTS: [CellularReturnType; 7] = [
    CellularReturnType::CellValue,
    CellularReturnType::Distance,
    CellularReturnType::Distance2,
    CellularReturnType::Distance2Add,
    CellularReturnType::Distance2Sub,
    CellularReturnType::Distance2Mul,
    CellularReturnType::Distance2Div,
];

impl Fractal {
    fn noise(self, seed: i32, frequency: f32, kinds: &[FractalType]) -> Option<FastNoiseLite> {
        let mut noise = FastNoiseLite::with_seed(seed);
        noise.set_frequency(Some(finite(frequency)?));
        noise.set_fractal_type(Some(*kinds.get(self.kind)?));
        noise.set_fractal_octaves(Some(
            Some(self.octaves).filter(|it| (0..=MAX_OCTAVES).contains(it))?,
        ));
        noise.set_fractal_lacunarity(Some(finite(self.lacunarity)?));
        noise.set_fractal_gain(Some(finite(self.gain)?));
        Some(noise)
    }

    fn octave_count(self) -> usize {
        if self.kind == 0 { 1 } else { self.octaves as usize }
    }

    /// How many times the first octave's frequency the last has, or 1 if that is less.
    fn fineness(self) -> f64 {
        libm::pow(self.lacunarity.abs().max(1.0).into(), self.octave_count() as f64 - 1.0)
    }
}

impl Warp {
    fn noise(&self, seed: i32) -> Option<FastNoiseLite> {
        use DomainWarpType::*;
        let kinds = [
            FractalType::None,
            FractalType::DomainWarpProgressive,
            FractalType::DomainWarpIndependent,
        ];
        let mut noise = self.fractal.noise(seed, self.frequency, &kinds)?;
        noise.set_domain_warp_type(Some(
            *[OpenSimplex2, OpenSimplex2Reduced, BasicGrid].get(self.kind)?,
        ));
        noise.set_domain_warp_amp(Some(finite(self.amplitude)?));
        Some(noise)
    }
}

impl Sampler {
    /// The library counts its grid in 32 bits, so past this it may give anything.
    const MAX_LINES: f64 = (1 << 29) as f64;

    pub fn octave_count(&self) -> usize {
        self.settings.fractal.octave_count()
            + self.settings.warp.as_ref().map_or(0, |it| it.fractal.octave_count())
    }

    pub fn in_plane(&self, x: f64, z: f64) -> f64 {
        let [east, south, _] = self.settings.offset;
        let (x, z) = (x as f32 + east, z as f32 + south);
        let (x, z) = self.warp.as_ref().map_or((x, z), |warp| warp.domain_warp_2d(x, z));
        self.noise.get_noise_2d(x, z).into()
    }

    pub fn in_space(&self, x: f64, y: f64, z: f64) -> f64 {
        let [east, up, south] = self.settings.offset;
        let (x, y, z) = (x as f32 + east, y as f32 + up, z as f32 + south);
        let (x, y, z) = self.warp.as_ref().map_or((x, y, z), |warp| warp.domain_warp_3d(x, y, z));
        self.noise.get_noise_3d(x, y, z).into()
    }

    /// The bounds of the noise at coordinates up to `reach` from 0. The library promises none, so these are generous.
    pub fn bounds(&self, reach: f64) -> Bounds {
        let FastNoise { frequency, offset, fractal, weighted_strength, ref warp, .. } =
            self.settings;
        let reach = offset.iter().fold(reach, |sum, part| sum + f64::from(part.abs()))
            + warp.as_ref().map_or(0.0, |it| 4.0 * f64::from(it.amplitude.abs()));
        let is_tame = |frequency: f32, fractal: Fractal| {
            reach * f64::from(frequency.abs()) * fractal.fineness() < Self::MAX_LINES
                && fractal.gain.abs() <= 2.0
        };
        let is_cellular = self.noise.noise_type == NoiseType::Cellular;
        let is_usual = match is_cellular {
            true => weighted_strength == 0.0 && self.settings.cellular_jitter.abs() <= 1.0,
            false => (0.0..=1.0).contains(&weighted_strength),
        };
        let is_usual = is_usual && (0.0..=16.0).contains(&self.settings.ping_pong_strength);
        if !(is_usual
            && is_tame(frequency, fractal)
            && warp.iter().all(|it| is_tame(it.frequency, it.fractal)))
        {
            return Bounds::UNKNOWN;
        }
        Bounds::within(if is_cellular { 1e4 } else { 1.1 })
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
    }
}

fn finite(number: f32) -> Option<f32> {
    number.is_finite().then_some(number)
}
