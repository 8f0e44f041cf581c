//! The light at a point, as terrain gets it. `light.gdshaderinc` has the same sums.

use glam::{DVec3, Vec3, Vec4};
use godot::classes::ShaderMaterial;
use godot::prelude::*;
use loam_light::{LightMap, MAX_LIGHT};
use loam_map::{Cell, CellBox, Map};

const SKY_STRENGTH: f32 = 0.58;

/// What a `LoamWorld` says about how bright it is.
#[derive(Clone, Copy, PartialEq)]
pub struct Ambience {
    pub daylight: f32,
    pub sky_color: Color,
    pub minimum_light: f32,
}

impl Ambience {
    pub fn give_to(self, material: &mut ShaderMaterial) {
        material.set_shader_parameter("loam_daylight", &self.daylight.to_variant());
        material.set_shader_parameter("loam_sky_color", &self.sky_color.to_variant());
        material.set_shader_parameter("loam_minimum_light", &self.minimum_light.to_variant());
    }

    /// The linear light that those `levels` give a surface that faces up.
    pub fn light(self, levels: Vec4) -> Vec3 {
        let brightness = |level: f32| level * level * (0.35 + 0.65 * level);
        let Color { r, g, b, .. } = self.sky_color.srgb_to_linear();
        let sky = Vec3::new(r, g, b) * brightness(levels.w) * self.daylight.max(0.0) * SKY_STRENGTH;
        let (lamps, strongest) = (levels.truncate(), levels.truncate().max_element());
        let made_up = 0.75 - godot::global::smoothstep(0.15, 0.5, strongest.into()) as f32 * 0.75;
        let known = (lamps * 7.5).min(Vec3::ONE).max(Vec3::splat(made_up));
        let lamps = brightness(strongest) * ((lamps - strongest) * 4.6).exp2() * known;
        sky + self.minimum_light + lamps * (1.65 - sky.y * 2.5).max(0.2)
    }
}

/// The red, green, blue and sky light at `point`, each 0 to 1, from the open cells round it. What is not
/// loaded counts as open sky, as it does in the far view.
pub fn levels_at(point: DVec3, map: &Map, light: &LightMap) -> Vec4 {
    let first = (point - 0.5).floor();
    let (share, first) = ((point - 0.5 - first).as_vec3(), first.as_ivec3());
    let (mut sum, mut total) = (Vec4::ZERO, 0.0);
    for step in CellBox::new(Cell::ZERO, Cell::ONE).cells() {
        if map.get(first + step).is_some_and(|block| map.table()[block].is_opaque_cube()) {
            continue;
        }
        // Never quite 0, so that a point just inside a block takes the light beside it.
        let weight = (1.0 - (step.as_vec3() - share).abs()).element_product().max(1e-4);
        let levels = light
            .get(first + step)
            .map_or([0, 0, 0, MAX_LIGHT], |it| [it.block[0], it.block[1], it.block[2], it.sky]);
        (sum, total) = (sum + Vec4::from(levels.map(f32::from)) * weight, total + weight);
    }
    sum / total.max(1e-4) / f32::from(MAX_LIGHT)
}
