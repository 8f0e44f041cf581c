//! The three materials that all of a world's meshes share.

use godot::classes::{ClassDb, Shader, ShaderMaterial};
use godot::prelude::*;

use super::looks::Looks;

pub const SHADER_FOLDER: &str = "res://addons/loam/shaders";
const SHADERS: [&str; 3] = ["opaque", "cutout", "blended"];

/// What a `LoamWorld` says about how it is drawn.
#[derive(Clone, PartialEq)]
pub struct Style {
    /// The game's materials, in place of the opaque, the cut-out and the blended one.
    pub overrides: [Option<Gd<ShaderMaterial>>; 3],
    pub daylight: f32,
    pub sky_color: Color,
    pub minimum_light: f32,
}

pub struct Materials {
    built_in: [Gd<ShaderMaterial>; 3],
    looks: Option<Looks>,
    /// The style that the uniforms were last set from. It also keeps the overrides alive.
    applied: Option<Style>,
}

impl Materials {
    pub fn new() -> Self {
        let built_in = SHADERS.map(|name| {
            let mut material = ShaderMaterial::new_gd();
            match try_load::<Shader>(&format!("{SHADER_FOLDER}/{name}.gdshader")) {
                Ok(shader) => material.set_shader(&for_this_engine(shader)),
                Err(error) => tracing::error!(target: "LoamWorld", "addons/loam is incomplete, so install it again: {error}"),
            }
            material
        });
        Self { built_in, looks: None, applied: None }
    }

    pub fn set_looks(&mut self, looks: Looks) {
        (self.looks, self.applied) = (Some(looks), None);
    }

    /// Brings the uniforms up to date, and gives the materials to draw with.
    pub fn apply(&mut self, style: &Style) -> [Rid; 3] {
        let mut materials: [Gd<ShaderMaterial>; 3] = std::array::from_fn(|index| {
            style.overrides[index].as_ref().unwrap_or(&self.built_in[index]).clone()
        });
        if self.applied.as_ref() != Some(style) {
            let are_new =
                self.applied.as_ref().is_none_or(|applied| applied.overrides != style.overrides);
            for material in &mut materials {
                material.set_shader_parameter("loam_daylight", &style.daylight.to_variant());
                material.set_shader_parameter("loam_sky_color", &style.sky_color.to_variant());
                material
                    .set_shader_parameter("loam_minimum_light", &style.minimum_light.to_variant());
                if let Some(looks) = self.looks.as_ref().filter(|_| are_new) {
                    material.set_shader_parameter("_loam_layers", &looks.layers.to_variant());
                    material.set_shader_parameter("_loam_tints", &looks.tints.to_variant());
                    material.set_shader_parameter("_loam_traits", &looks.traits.to_variant());
                }
            }
            self.applied = Some(style.clone());
        }
        materials.map(|material| material.get_rid())
    }
}

/// Has the shader handle area lights where Godot has them. A shader cannot ask that itself, and does
/// not compile if it names them in Godot 4.6.
fn for_this_engine(shader: Gd<Shader>) -> Gd<Shader> {
    if !ClassDb::singleton().class_exists("AreaLight3D") {
        return shader;
    }
    let mut own = Shader::new_gd();
    own.set_code(&format!("#define LOAM_AREA_LIGHTS\n{}", shader.get_code()));
    own
}
