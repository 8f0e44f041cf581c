//! Which biome a climate belongs to, and the biomes' colours, blended across their borders.

use loam_map::{Tint, TintColors};

use crate::Biome;
use crate::field::smoothstep;

/// How far the blend reaches to each side of a border, in temperature and humidity. It is about
/// twice what the border is frayed by.
const BLEND: f32 = 0.06;

/// The climate and the colours of each biome.
pub struct Climates(Vec<([f32; 2], TintColors)>);

impl Climates {
    pub fn new<'a>(biomes: impl IntoIterator<Item = &'a Biome>) -> Self {
        Self(biomes.into_iter().map(|it| ([it.temperature, it.humidity], it.tints())).collect())
    }

    pub fn are_white(&self) -> bool {
        self.0.iter().all(|(_, colors)| *colors == [Tint::WHITE; 3])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of the biome whose own climate is nearest, or 0 if there is none.
    #[inline]
    pub fn nearest(&self, [temperature, humidity]: [f32; 2]) -> usize {
        let (mut nearest, mut least) = (0, f32::INFINITY);
        for (biome, (climate, _)) in self.0.iter().enumerate() {
            let (warmer, wetter) = (climate[0] - temperature, climate[1] - humidity);
            let distance = warmer * warmer + wetter * wetter;
            if distance < least {
                (nearest, least) = (biome, distance);
            }
        }
        nearest
    }

    /// The colours in a `climate`. They change smoothly with it, so samples at any spacing agree.
    pub fn colors(&self, climate: [f32; 2]) -> TintColors {
        let (mut sums, mut total) = ([[0.0; 3]; 3], 0.0);
        for (index, (_, colors)) in self.0.iter().enumerate() {
            let weight = smoothstep(-BLEND, BLEND, self.depth_in(index, climate));
            total += weight;
            let parts = sums.as_flattened_mut().iter_mut().zip(colors.as_flattened());
            parts.for_each(|(sum, part)| *sum += weight * part);
        }
        if total > 0.0 { sums.map(|sum| sum.map(|part| part / total)) } else { [Tint::WHITE; 3] }
    }

    /// How far `climate` is inside a biome's nearest border, up to [`BLEND`]. It is below 0 outside.
    fn depth_in(&self, biome: usize, climate: [f32; 2]) -> f32 {
        let squared = |a: [f32; 2], b: [f32; 2]| {
            let (warmer, wetter) = (a[0] - b[0], a[1] - b[1]);
            warmer * warmer + wetter * wetter
        };
        let (own, mut depth) = (self.0[biome].0, BLEND);
        for (index, &(other, _)) in self.0.iter().enumerate() {
            let apart = squared(own, other).sqrt();
            if apart > 0.0 {
                depth =
                    depth.min((squared(climate, other) - squared(climate, own)) / (2.0 * apart));
            }
            // Of two biomes with one climate, only the first has any land.
            if depth <= -BLEND || (apart == 0.0 && index < biome) {
                return -BLEND;
            }
        }
        depth
    }
}
