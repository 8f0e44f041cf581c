//! The picture settings of a block type, as plain data.

use godot::classes::Texture2D;
use godot::prelude::*;
use loam_map::{Face, MAX_LEVEL};

/// What is painted on a shape. The fields are those of `LoamBlockType`.
#[derive(Clone)]
pub struct TextureSet {
    pub texture: Option<Gd<Texture2D>>,
    pub top_texture: Option<Gd<Texture2D>>,
    pub bottom_texture: Option<Gd<Texture2D>>,
    pub front_texture: Option<Gd<Texture2D>>,
    pub level_textures: Vec<Option<Gd<Texture2D>>>,
    pub color: Color,
}

impl Default for TextureSet {
    fn default() -> Self {
        Self {
            texture: None,
            top_texture: None,
            bottom_texture: None,
            front_texture: None,
            level_textures: Vec::new(),
            color: Color::WHITE,
        }
    }
}

impl TextureSet {
    /// For each level, the texture of each side in the order of [`Face::ALL`].
    pub fn sides(&self) -> Vec<[Option<&Gd<Texture2D>>; 6]> {
        let levels = self.level_textures.len().clamp(1, usize::from(MAX_LEVEL) + 1);
        let sides = |level: usize| {
            let base = self.level_textures.get(level).and_then(Option::as_ref);
            Face::ALL.map(|face| self.own_texture(face).or(base).or(self.texture.as_ref()))
        };
        (0..levels).map(sides).collect()
    }

    /// Whether no side has a texture of its own, so that turning a cube changes nothing much.
    pub fn is_uniform(&self) -> bool {
        Face::ALL.into_iter().all(|face| self.own_texture(face).is_none())
    }

    /// Whether some side has neither a texture nor a colour.
    pub fn lacks_texture(&self) -> bool {
        self.color == Color::WHITE && self.sides().iter().flatten().any(Option::is_none)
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
