//! The looks, as the textures that the shader include reads.
//!
//! The table of traits has four numbers in an entry, and begins with two entries for each look: its
//! layer, its glow, its motion and its biome tint, and then its colour. A look that is more than one still picture has, in place of a
//! layer, minus the place of its *details*. Those are entries for its normal, emission and ORM maps,
//! and then one for each variant of its texture. Each holds the first layer, the number of frames
//! (0 for a map that is not there), their rate, and the number of variants.

use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, RenderingServer, ShaderMaterial, Texture2DArray};
use godot::prelude::*;

use super::looks::{Look, LookGatherer, LookMotion};
use super::pictures::PictureId;

/// The entries in a row of a table. The shader include has the same number.
const TABLE_WIDTH: usize = 128;

/// The textures behind the shader's uniforms.
pub struct LookTables {
    arrays: [Gd<Texture2DArray>; 2],
    traits: Gd<ImageTexture>,
    /// Whether all pictures are in the first array.
    pub has_one_array: bool,
    /// For each look, whether it has details, or may get them once its textures have been drawn.
    pub are_detailed: Vec<bool>,
    /// Whether any look takes a biome's colour.
    pub has_biome_tints: bool,
}

impl LookTables {
    /// No look takes a biome's colour unless the world `has_tints`.
    pub fn new(LookGatherer { looks, pictures, .. }: &LookGatherer, has_tints: bool) -> Self {
        let biome_tint =
            |look: &Look| look.biome_tint.filter(|_| has_tints).map_or(0, |it| it as u8);
        let packed = pictures.pack();
        let mut details = Vec::new();
        let entry = |look: &Look| {
            let detail = |picture: Option<PictureId>| {
                let Some(picture) = picture else { return [0.0; 4] };
                let frames = pictures.frames(picture);
                [
                    packed.first_layers[picture.index()] as f32,
                    frames.images.len() as f32,
                    frames.rate.unwrap_or(f32::from_bits(look.frame_rate_bits)),
                    look.variants.len() as f32,
                ]
            };
            let maps = look.maps.map(|map| map.filter(|&it| pictures.is_usable(it)));
            let [mut layer, frames, _, variants] = detail(Some(look.picture()));
            if frames > 1.0 || variants > 1.0 || maps.iter().any(Option::is_some) {
                layer = -((2 * looks.len() + details.len()) as f32);
                details.extend(maps.map(detail));
                details.extend(look.variants.iter().map(|&variant| detail(Some(variant))));
            }
            [
                layer,
                f32::from(look.glow) / 15.0,
                f32::from(
                    if look.is_foliage(pictures) { LookMotion::Closes } else { look.motion } as u8
                ),
                biome_tint(look).into(),
            ]
        };
        let entries: Vec<[f32; 4]> = looks.iter().map(entry).collect();
        let is_detailed = |(look, [layer, ..]): (&Look, &[f32; 4])| {
            *layer < 0.0 || look.frame_rate_bits != 0 || look.maps.iter().any(Option::is_some)
        };
        let are_detailed = looks.iter().zip(&entries).map(is_detailed).collect();
        let traits =
            entries.into_iter().zip(looks).flat_map(|(entry, look)| [entry, color_of(look)]);
        Self {
            traits: table(traits.chain(details).collect()),
            has_one_array: packed.arrays[0] == packed.arrays[1],
            arrays: packed.arrays,
            are_detailed,
            has_biome_tints: looks.iter().any(|look| biome_tint(look) > 0),
        }
    }

    pub fn give_to(&self, material: &mut Gd<ShaderMaterial>) {
        material.set_shader_parameter("_loam_small_layers", &self.arrays[0].to_variant());
        material.set_shader_parameter("_loam_large_layers", &self.arrays[1].to_variant());
        material.set_shader_parameter("_loam_traits", &self.traits.to_variant());
    }
}

/// The look's colour as a shader takes it, which is linear in all renderers but the Compatibility one.
fn color_of(Look { tint: [r, g, b, a], .. }: &Look) -> [f32; 4] {
    let color = Color::from_rgba8(*r, *g, *b, *a);
    let is_linear = RenderingServer::singleton().get_rendering_device().is_some();
    let Color { r, g, b, a } = if is_linear { color.srgb_to_linear() } else { color };
    [r, g, b, a]
}

fn table(mut entries: Vec<[f32; 4]>) -> Gd<ImageTexture> {
    let rows = entries.len().div_ceil(TABLE_WIDTH);
    entries.resize(rows * TABLE_WIDTH, [0.0; 4]);
    let bytes = PackedByteArray::from(bytemuck::cast_slice::<_, u8>(&entries));
    let (mut image, mut texture) = (Image::new_gd(), ImageTexture::new_gd());
    image.set_data(TABLE_WIDTH as i32, rows as i32, false, Format::RGBAF, &bytes);
    texture.set_image(&image);
    texture
}
