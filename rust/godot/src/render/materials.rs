//! The materials that all of a world's meshes share.
//!
//! They go by number: the opaque, the cut-out and the blended one, the first two again for looks with details, and
//! then those of block types. Shaders that leave out details are much faster. Blended quads are not divided so, since
//! they can be sorted only within a material.

use godot::classes::{ClassDb, Shader, ShaderMaterial, Texture2DArray};
use godot::prelude::*;
use loam_mesh::LookStyle;

use super::batch::Storage;
use super::look_tables::LookTables;
use super::looks::{Look, LookGatherer};
use super::material_copy::MaterialCopy;
use super::tint_pages::TintPages;
use super::voxel_light::Ambience;
use crate::convert::Placement;

pub const SHADER_FOLDER: &str = "res://addons/loam/shaders";
const SHADERS: [&str; 3] = ["opaque", "cutout", "blended"];
const BUILT_IN_COUNT: usize = SHADERS.len() + 2;
const TO_CELLS: &str = "_loam_to_cells";
const SLIGHT_DISTANCE: &str = "_loam_slight_distance";

/// What a `LoamWorld` says about how it is drawn.
#[derive(Clone, PartialEq)]
pub struct Style {
    /// The game's materials, in place of the opaque, the cut-out and the blended one.
    pub overrides: [Option<Gd<ShaderMaterial>>; 3],
    pub ambience: Ambience,
}

pub struct Materials {
    built_in: [Gd<ShaderMaterial>; BUILT_IN_COUNT],
    /// The files that the shaders of `built_in` are made from.
    sources: [Option<Gd<Shader>>; 3],
    of_types: Vec<MaterialCopy>,
    /// The textures of the quads and of the runs.
    heaps: [Gd<Texture2DArray>; 2],
    tables: Option<LookTables>,
    /// The biomes' colours, once a look has taken one.
    pub tint_pages: Option<TintPages>,
    /// From Godot's global space to the world's cells.
    to_cells: Transform3D,
    slight_distance: f32,
    /// The style that the uniforms were last set from. It also keeps the overrides alive.
    applied: Option<Style>,
}

impl Materials {
    pub fn new(storage: &Storage) -> Self {
        let sources = SHADERS.map(|name| {
            let source = try_load(&format!("{SHADER_FOLDER}/{name}.gdshader"));
            source.inspect_err(|error| tracing::error!(target: "LoamWorld", "addons/loam is incomplete, so install it again: {error}")).ok()
        });
        Self {
            built_in: std::array::from_fn(|_| ShaderMaterial::new_gd()),
            sources,
            of_types: Vec::new(),
            heaps: [&storage.quads, &storage.runs].map(|heap| heap.texture.clone()),
            tables: None,
            tint_pages: None,
            to_cells: Transform3D::IDENTITY,
            slight_distance: 0.0,
            applied: None,
        }
    }

    /// Gives what meshes need to know of each look.
    pub fn set_looks(&mut self, looks: &LookGatherer, has_tints: bool) -> Vec<LookStyle> {
        let tables = LookTables::new(looks, has_tints);
        if tables.has_biome_tints {
            self.tint_pages.get_or_insert_with(TintPages::new);
        }
        let all = || looks.looks.iter().zip(tables.are_detailed.iter().copied());
        let style = |(look, is_detailed): (&Look, bool)| LookStyle {
            materials: match look.material {
                Some(own) => [BUILT_IN_COUNT as u8 + own; 3],
                None if is_detailed => [3, 4, 2],
                None => [0, 1, 2],
            },
            is_foliage: look.is_foliage(&looks.pictures),
        };
        let styles = all().map(style).collect();
        let [any, any_blended] = [false, true].map(|only_blended| {
            all().any(|(look, is_detailed)| is_detailed && (look.is_blended || !only_blended))
        });
        let details = [false, false, any_blended, any, any];
        for (number, material) in self.built_in.iter_mut().enumerate() {
            let is_plain = tables.has_one_array && !details[number];
            let source = self.sources[number % SHADERS.len()].clone();
            let shader = source.map(|it| specialized(it, is_plain, tables.has_biome_tints));
            if shader != material.get_shader() {
                material.set_shader(shader.as_ref());
            }
        }
        (self.tables, self.applied) = (Some(tables), None);

        let pairs = self.of_types.iter().zip(&looks.materials);
        let kept = pairs.take_while(|(known, material)| known.original == **material).count();
        self.of_types.truncate(kept);
        self.of_types.extend(looks.materials[kept..].iter().cloned().map(MaterialCopy::new));
        styles
    }

    /// Tells the shaders where the world is, so that they know which cell they draw.
    pub fn place(&mut self, placement: Placement) {
        let to_cells = placement.inverse();
        if std::mem::replace(&mut self.to_cells, to_cells) != to_cells {
            self.set_on_all(TO_CELLS, &to_cells.to_variant());
        }
    }

    /// Tells the shaders how far off plants and other slight things have all gone.
    pub fn set_slight_distance(&mut self, cells: f32) {
        if std::mem::replace(&mut self.slight_distance, cells) != cells {
            self.set_on_all(SLIGHT_DISTANCE, &cells.to_variant());
        }
    }

    /// Brings the uniforms up to date, and gives the materials to draw with.
    pub fn apply(&mut self, style: &Style) -> Vec<Rid> {
        self.of_types.iter_mut().for_each(MaterialCopy::follow);
        if self.applied.as_ref() != Some(style) {
            let are_new =
                self.applied.as_ref().is_none_or(|applied| applied.overrides != style.overrides);
            for mut material in self.in_use(style) {
                style.ambience.give_to(&mut material);
                if let Some(tables) = self.tables.as_ref().filter(|_| are_new) {
                    material.set_shader_parameter(TO_CELLS, &self.to_cells.to_variant());
                    material
                        .set_shader_parameter(SLIGHT_DISTANCE, &self.slight_distance.to_variant());
                    material.set_shader_parameter("_loam_quads", &self.heaps[0].to_variant());
                    material.set_shader_parameter("_loam_runs", &self.heaps[1].to_variant());
                    tables.give_to(&mut material);
                    let pages = self.tint_pages.as_ref().map(|it| it.texture.clone());
                    material.set_shader_parameter("_loam_biome_pages", &pages.to_variant());
                }
            }
            self.applied = Some(style.clone());
        }
        self.in_use(style).map(|material| material.get_rid()).collect()
    }

    fn set_on_all(&self, uniform: &str, value: &Variant) {
        for mut material in self.applied.iter().flat_map(|style| self.in_use(style)) {
            material.set_shader_parameter(uniform, value);
        }
    }

    fn in_use<'a>(&'a self, style: &'a Style) -> impl Iterator<Item = Gd<ShaderMaterial>> {
        let worlds = style.overrides.iter().cycle().zip(&self.built_in);
        let worlds = worlds.map(|(own, built_in)| own.as_ref().unwrap_or(built_in));
        worlds.chain(self.of_types.iter().map(|material| &material.copy)).cloned()
    }
}

/// The line that turns on area lights, where Godot has them. A shader cannot ask that itself, and does not
/// compile if it names them in Godot 4.6.
pub(super) fn area_light_define() -> &'static str {
    if ClassDb::singleton().class_exists("AreaLight3D") { "#define LOAM_AREA_LIGHTS\n" } else { "" }
}

/// The shader without what its surfaces have no use for.
fn specialized(mut source: Gd<Shader>, is_plain: bool, has_biome_tints: bool) -> Gd<Shader> {
    // Kept on the source, so that all worlds share one compilation.
    let key = &format!("_loam_shader_{is_plain}_{has_biome_tints}");
    if !source.has_meta(key) {
        let lights = area_light_define();
        let looks = if is_plain { "#define _LOAM_PLAIN_LOOKS\n" } else { "" };
        let tints = if has_biome_tints { "" } else { "#define _LOAM_NO_BIOME_TINTS\n" };
        let mut own = Shader::new_gd();
        own.set_code(&format!("{lights}{looks}{tints}{}", source.get_code()));
        source.set_meta(key, &own.to_variant());
    }
    source.get_meta(key).try_to().unwrap_or(source)
}
