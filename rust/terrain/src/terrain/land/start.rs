//! The place round x = z = 0, where a new game puts its camera and its player.
//!
//! The world is slid until a pleasant spot lies there, and then that spot is levelled. The levelling
//! is the guarantee; the search leaves it so little to do that it does not show.

use super::relief::{Proportions, Relief};
use crate::TerrainSettings;
use crate::terrain::field::{Point, lerp, smoothstep};
use crate::terrain::random::Random;

/// No tree, structure or cave mouth is nearer to the origin than this.
pub const CLEARING_RADIUS: i32 = 12;

/// Cells above the sea.
const HEIGHT: f32 = 4.5;
/// How far the clearing may be above or below [`HEIGHT`].
const UNEVENNESS: f32 = 0.9;
/// Where the land is left as it is.
const LEVELLED_RADIUS: f32 = 48.0;

const CANDIDATES: usize = 2048;
/// How far apart candidates may lie, in landform sizes.
const SEARCH_REACH: f32 = 200.0;

/// The point of `relief` with the best view that is low and gentle.
///
/// It is judged with the default settings, so that changing a setting reshapes the land about the
/// player and does not move them to another.
pub fn choose(relief: &Relief, mut random: Random) -> Point {
    let settings = TerrainSettings::default();
    let survey = Survey { relief, proportions: Proportions::of(&settings), settings: &settings };
    let candidate = |_| [(); 2].map(|()| f64::from(random.between(-SEARCH_REACH, SEARCH_REACH)));
    (0..CANDIDATES)
        .map(candidate)
        .filter(|&spot| survey.is_gentle(spot))
        .map(|spot| (survey.view(spot), spot))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or([0.0; 2], |(_, spot)| spot)
}

/// What becomes of `height` at `point`, which is in cells.
pub fn levelled(height: f32, [x, z]: Point) -> f32 {
    let distance = (x * x + z * z).sqrt() as f32;
    if distance >= LEVELLED_RADIUS {
        return height;
    }
    let level = height.clamp(HEIGHT - UNEVENNESS, HEIGHT + UNEVENNESS);
    lerp(level, height, smoothstep(CLEARING_RADIUS as f32, LEVELLED_RADIUS, distance))
}

struct Survey<'a> {
    relief: &'a Relief,
    proportions: Proportions,
    settings: &'a TerrainSettings,
}

impl Survey<'_> {
    fn is_gentle(&self, spot: Point) -> bool {
        (self.relief.height(spot, self.proportions) - HEIGHT).abs() < 2.0 * UNEVENNESS
            && self.ring(spot, 20.0).all(|height| (height - HEIGHT).abs() < 4.0)
    }

    /// Most for water close by, plenty of land, and a high peak in the distance.
    fn view(&self, spot: Point) -> f32 {
        let wet = |radius| self.ring(spot, radius).filter(|&height| height < -1.0).count() as f32;
        let peak = self.ring(spot, 170.0).fold(0.0, f32::max) / self.settings.mountain_height;
        let water = wet(60.0).min(2.0) - (wet(120.0) - 2.0).abs();
        peak + 0.1 * water
    }

    /// Eight heights, `radius` cells from `spot`.
    fn ring(&self, [x, z]: Point, radius: f64) -> impl Iterator<Item = f32> {
        let far = radius / f64::from(self.settings.landform_size);
        let near = far * std::f64::consts::FRAC_1_SQRT_2;
        let half = [[far, 0.0], [near, near], [0.0, far], [-near, near]];
        let steps = half.into_iter().flat_map(|[dx, dz]| [[dx, dz], [-dx, -dz]]);
        steps.map(move |[dx, dz]| self.relief.height([x + dx, z + dz], self.proportions))
    }
}
