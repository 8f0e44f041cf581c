//! The materials that all of a world's meshes share.
//!
//! They go by number: the opaque, the cut-out and the blended one, the same three for surfaces that
//! have a look with details, and then those of block types. The first three are much faster to draw.

use godot::classes::{ClassDb, Shader, ShaderMaterial};
use godot::prelude::*;
use loam_mesh::{LookId, MeshData, Surface};

use super::look_tables::LookTables;
use super::looks::LookGatherer;
use super::material_copy::MaterialCopy;
use super::tint_pages::TintPages;
use crate::convert::Placement;

pub const SHADER_FOLDER: &str = "res://addons/loam/shaders";
const SHADERS: [&str; 3] = ["opaque", "cutout", "blended"];
const BUILT_IN_COUNT: usize = 2 * SHADERS.len();
const TO_CELLS: &str = "_loam_to_cells";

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
    built_in: [Gd<ShaderMaterial>; BUILT_IN_COUNT],
    /// The files that the shaders of `built_in` are made from.
    sources: [Option<Gd<Shader>>; 3],
    of_types: Vec<MaterialCopy>,
    /// For each look, its place in `of_types`.
    of_look: Vec<Option<u8>>,
    tables: Option<LookTables>,
    /// The biomes' colours, once a look has taken one.
    pub tint_pages: Option<TintPages>,
    /// From Godot's global space to the world's cells.
    to_cells: Transform3D,
    /// The style that the uniforms were last set from. It also keeps the overrides alive.
    applied: Option<Style>,
}

impl Materials {
    pub fn new() -> Self {
        let sources = SHADERS.map(|name| {
            let source = try_load(&format!("{SHADER_FOLDER}/{name}.gdshader"));
            source.inspect_err(|error| tracing::error!(target: "LoamWorld", "addons/loam is incomplete, so install it again: {error}")).ok()
        });
        Self {
            built_in: std::array::from_fn(|_| ShaderMaterial::new_gd()),
            sources,
            of_types: Vec::new(),
            of_look: Vec::new(),
            tables: None,
            tint_pages: None,
            to_cells: Transform3D::IDENTITY,
            applied: None,
        }
    }

    pub fn set_looks(&mut self, looks: &LookGatherer, has_tints: bool) {
        let tables = LookTables::new(looks, has_tints);
        if tables.has_biome_tints {
            self.tint_pages.get_or_insert_with(TintPages::new);
        }
        let has_details = tables.are_detailed.contains(&true);
        for (number, material) in self.built_in.iter_mut().enumerate() {
            let is_plain = tables.has_one_array && !(has_details && number >= SHADERS.len());
            let source = self.sources[number % SHADERS.len()].clone();
            let shader = source.map(|it| specialized(it, is_plain, tables.has_biome_tints));
            if shader != material.get_shader() {
                material.set_shader(shader.as_ref());
            }
        }
        (self.tables, self.applied) = (Some(tables), None);
        self.of_look = looks.looks.iter().map(|look| look.material).collect();
        let pairs = self.of_types.iter().zip(&looks.materials);
        let kept = pairs.take_while(|(known, material)| known.original == **material).count();
        self.of_types.truncate(kept);
        self.of_types.extend(looks.materials[kept..].iter().cloned().map(MaterialCopy::new));
    }

    /// Tells the shaders where the world is, so that they know which cell they draw.
    pub fn place(&mut self, placement: Placement) {
        let to_cells = placement.inverse();
        if std::mem::replace(&mut self.to_cells, to_cells) != to_cells {
            for mut material in self.applied.iter().flat_map(|style| self.in_use(style)) {
                material.set_shader_parameter(TO_CELLS, &to_cells.to_variant());
            }
        }
    }

    /// Brings the uniforms up to date, and gives the materials to draw with.
    pub fn apply(&mut self, style: &Style) -> Vec<Rid> {
        self.of_types.iter_mut().for_each(MaterialCopy::follow);
        if self.applied.as_ref() != Some(style) {
            let are_new =
                self.applied.as_ref().is_none_or(|applied| applied.overrides != style.overrides);
            for mut material in self.in_use(style) {
                material.set_shader_parameter("loam_daylight", &style.daylight.to_variant());
                material.set_shader_parameter("loam_sky_color", &style.sky_color.to_variant());
                material
                    .set_shader_parameter("loam_minimum_light", &style.minimum_light.to_variant());
                if let Some(tables) = self.tables.as_ref().filter(|_| are_new) {
                    material.set_shader_parameter(TO_CELLS, &self.to_cells.to_variant());
                    tables.give_to(&mut material);
                    let pages = self.tint_pages.as_ref().map(|it| it.texture.clone());
                    material.set_shader_parameter("_loam_biome_pages", &pages.to_variant());
                }
            }
            self.applied = Some(style.clone());
        }
        self.in_use(style).map(|material| material.get_rid()).collect()
    }

    /// Gives `visit` the number of each material that `mesh` uses, with its quads.
    pub fn for_each_surface(&self, mesh: &MeshData, mut visit: impl FnMut(usize, &Surface)) {
        let surfaces = mesh.surfaces.iter().enumerate();
        for (usual, surface) in surfaces.filter(|(_, surface)| surface.quad_count() > 0) {
            let number = |own: Option<u8>, quads: &Surface| match own {
                Some(own) => BUILT_IN_COUNT + usize::from(own),
                None if self.has_details(quads) => SHADERS.len() + usual,
                None => usual,
            };
            let own = |look: LookId| self.of_look.get(usize::from(look.0)).copied().flatten();
            if self.of_types.is_empty() || surface.looks().all(|look| own(look).is_none()) {
                visit(number(None, surface), surface);
                continue;
            }
            for (own, quads) in surface.split(own) {
                visit(number(own, &quads), &quads);
            }
        }
    }

    fn has_details(&self, surface: &Surface) -> bool {
        let are_detailed = self.tables.as_ref().map_or(&[][..], |it| &it.are_detailed);
        surface.looks().any(|look| are_detailed.get(usize::from(look.0)) == Some(&true))
    }

    fn in_use<'a>(&'a self, style: &'a Style) -> impl Iterator<Item = Gd<ShaderMaterial>> {
        let worlds = style.overrides.iter().cycle().zip(&self.built_in);
        let worlds = worlds.map(|(own, built_in)| own.as_ref().unwrap_or(built_in));
        worlds.chain(self.of_types.iter().map(|material| &material.copy)).cloned()
    }
}

/// The shader without what its surfaces have no use for, and with area lights where
/// Godot has them. A shader cannot ask that itself, and does not compile if it names them in
/// Godot 4.6.
fn specialized(mut source: Gd<Shader>, is_plain: bool, has_biome_tints: bool) -> Gd<Shader> {
    // Kept on the source, so that all worlds share one compilation.
    let key = &format!("_loam_shader_{is_plain}_{has_biome_tints}");
    if !source.has_meta(key) {
        let has_area_lights = ClassDb::singleton().class_exists("AreaLight3D");
        let lights = if has_area_lights { "#define LOAM_AREA_LIGHTS\n" } else { "" };
        let looks = if is_plain { "#define _LOAM_PLAIN_LOOKS\n" } else { "" };
        let tints = if has_biome_tints { "" } else { "#define _LOAM_NO_BIOME_TINTS\n" };
        let mut own = Shader::new_gd();
        own.set_code(&format!("{lights}{looks}{tints}{}", source.get_code()));
        source.set_meta(key, &own.to_variant());
    }
    source.get_meta(key).try_to().unwrap_or(source)
}
