//! The picture settings of a block type, as plain data.

use godot::classes::{ShaderMaterial, Texture2D};
use godot::prelude::*;
use loam_map::{Face, MAX_LEVEL};

use crate::render::can_draw_blocks;

const MAX_VARIANTS: usize = 31;
const MAX_FRAME_RATE: f32 = 120.0;

/// What is painted on a shape. The fields are those of `LoamBlockType`.
#[derive(Clone)]
pub struct TextureSet {
    pub texture: Option<Gd<Texture2D>>,
    pub top_texture: Option<Gd<Texture2D>>,
    pub bottom_texture: Option<Gd<Texture2D>>,
    pub front_texture: Option<Gd<Texture2D>>,
    pub level_textures: Vec<Option<Gd<Texture2D>>>,
    pub texture_variants: Vec<Gd<Texture2D>>,
    pub frame_rate: f32,
    pub color: Color,
    pub normal: SideMaps,
    pub emission: SideMaps,
    pub orm: SideMaps,
    pub material: Option<Gd<ShaderMaterial>>,
}

/// One kind of map, for the sides of a block.
#[derive(Clone, Default)]
pub struct SideMaps {
    /// The map of every side that has none of its own.
    pub all: Option<Gd<Texture2D>>,
    pub top: Option<Gd<Texture2D>>,
    pub bottom: Option<Gd<Texture2D>>,
    pub front: Option<Gd<Texture2D>>,
}

impl Default for TextureSet {
    fn default() -> Self {
        Self {
            texture: None,
            top_texture: None,
            bottom_texture: None,
            front_texture: None,
            level_textures: Vec::new(),
            texture_variants: Vec::new(),
            frame_rate: 0.0,
            color: Color::WHITE,
            normal: SideMaps::default(),
            emission: SideMaps::default(),
            orm: SideMaps::default(),
            material: None,
        }
    }
}

impl TextureSet {
    /// For each level, and each side in the order of [`Face::ALL`], the textures that a cell
    /// chooses from.
    pub fn sides(&self) -> Vec<[Vec<&Gd<Texture2D>>; 6]> {
        let levels = self.level_textures.len().clamp(1, usize::from(MAX_LEVEL) + 1);
        let variants = self.texture.iter().chain(self.texture_variants.iter().take(MAX_VARIANTS));
        let sides = |level: usize| {
            let base = self.level_textures.get(level).and_then(Option::as_ref);
            Face::ALL.map(|face| match self.own_texture(face).or(base) {
                Some(only) => vec![only],
                None => variants.clone().collect(),
            })
        };
        (0..levels).map(sides).collect()
    }

    /// The normal, emission and ORM maps of a side.
    pub fn maps(&self, face: Face) -> [Option<&Gd<Texture2D>>; 3] {
        [&self.normal, &self.emission, &self.orm].map(|maps| maps.own(face).or(maps.all.as_ref()))
    }

    /// The frames that a strip shows in a second, which is 0 if it is not to be cut up.
    pub fn usable_frame_rate(&self) -> f32 {
        if self.frame_rate > 0.0 { self.frame_rate.min(MAX_FRAME_RATE) } else { 0.0 }
    }

    pub fn usable_material(&self) -> Option<&Gd<ShaderMaterial>> {
        self.material.as_ref().filter(|material| can_draw_blocks(material))
    }

    /// Whether no side has a texture or a map of its own.
    pub fn is_uniform(&self) -> bool {
        let has_own = |face| {
            let mut maps = [&self.normal, &self.emission, &self.orm].into_iter();
            self.own_texture(face).is_some() || maps.any(|maps| maps.own(face).is_some())
        };
        !Face::ALL.into_iter().any(has_own)
    }

    /// Whether some side has neither a texture nor a colour.
    pub fn lacks_texture(&self) -> bool {
        self.color == Color::WHITE && self.sides().iter().flatten().any(Vec::is_empty)
    }

    /// Tells `fault` of each setting that cannot be used as it is.
    pub fn check(&self, fault: &mut impl FnMut(&str)) {
        if self.frame_rate != self.usable_frame_rate() {
            fault(&format!("has a frame_rate outside 0 to {MAX_FRAME_RATE}"));
        }
        if self.texture_variants.len() > MAX_VARIANTS {
            fault(&format!("has over {MAX_VARIANTS} texture_variants, and the rest are left out"));
        }
        if self.material.as_ref() != self.usable_material() {
            fault(
                "has a material that is not used: its shader must compile, and include loam.gdshaderinc",
            );
        }
    }

    fn own_texture(&self, face: Face) -> Option<&Gd<Texture2D>> {
        match face {
            Face::Top => self.top_texture.as_ref(),
            Face::Bottom => self.bottom_texture.as_ref(),
            Face::Front => self.front_texture.as_ref(),
            _ => None,
        }
    }
}

impl SideMaps {
    /// The maps for all sides, the top, the bottom and the front.
    pub fn new(maps: [&Option<Gd<Texture2D>>; 4]) -> Self {
        let [all, top, bottom, front] = maps.map(Clone::clone);
        Self { all, top, bottom, front }
    }

    fn own(&self, face: Face) -> Option<&Gd<Texture2D>> {
        match face {
            Face::Top => self.top.as_ref(),
            Face::Bottom => self.bottom.as_ref(),
            Face::Front => self.front.as_ref(),
            _ => None,
        }
    }
}
