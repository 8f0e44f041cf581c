//! Loose textures gathered into one array, and the tables that say how each is used.

use godot::classes::image::Interpolation;
use godot::classes::{Image, ImageTexture, Texture2D, Texture2DArray};
use godot::prelude::*;
use loam_map::{BlockTable, BlockType, Face};
use loam_mesh::{Appearance, Appearances, LookId};
use rustc_hash::FxHashMap;

use super::textures::{TextureReader, copy, image_of, suits_materials, texel_of};
use crate::resources::{LoadedLibrary, LoamBlockType, TextureSet};
use crate::threads::Locked;

/// What desktop graphics drivers allow in one array.
const MAX_LAYERS: usize = 2048;
/// The width of the tables of tints and of traits. The shader include has the same number.
const TABLE_WIDTH: usize = 128;

const MISSING_LAYER: u16 = 0;
pub(super) const WHITE_LAYER: u16 = 1;

/// The textures behind the shader's uniforms.
pub struct Looks {
    pub layers: Gd<Texture2DArray>,
    /// For each look, its colour.
    pub tints: Gd<ImageTexture>,
    /// For each look: its layer in two bytes, how much it glows, and its [`LookMotion`].
    pub traits: Gd<ImageTexture>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Look {
    pub layer: u16,
    pub tint: [u8; 4],
    glow: u8,
    motion: LookMotion,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LookMotion {
    Still,
    Sways,
    Ripples,
}

/// Gathers textures and numbers the looks. Numbers follow the block table's order, so they stay the
/// same when it grows.
pub(super) struct LookGatherer<'a> {
    /// The image of each layer, as RGBA8.
    pub images: Vec<Gd<Image>>,
    /// For each layer, the texture that it was read from, if a material can take that as it is.
    originals: Vec<Option<Gd<Texture2D>>>,
    layer_of: FxHashMap<InstanceId, u16>,
    pub looks: Vec<Look>,
    id_of: FxHashMap<Look, LookId>,
    reader: &'a mut TextureReader,
    faults: &'a mut Vec<String>,
}

impl Looks {
    pub fn new(
        table: &BlockTable,
        catalog: &LoadedLibrary,
        reader: &mut TextureReader,
        faults: &mut Vec<String>,
    ) -> (Self, Appearances) {
        let (gatherer, appearances) =
            LookGatherer::new(table, |name| catalog.resource(name).cloned(), reader, faults);
        (gatherer.finish(), appearances)
    }
}

impl<'a> LookGatherer<'a> {
    pub fn new(
        table: &BlockTable,
        resource_of: impl Fn(&str) -> Option<Gd<LoamBlockType>>,
        reader: &'a mut TextureReader,
        faults: &'a mut Vec<String>,
    ) -> (Self, Appearances) {
        let missing =
            Look { layer: MISSING_LAYER, tint: [255; 4], glow: 0, motion: LookMotion::Still };
        let mut gatherer = LookGatherer {
            images: vec![checker(), image_of(1, &[[255; 4]])],
            originals: vec![None, None],
            layer_of: FxHashMap::default(),
            looks: vec![missing],
            id_of: [(missing, LookId(0))].into_iter().collect(),
            reader,
            faults,
        };
        let appearance = |block_type: &BlockType| match resource_of(&block_type.name) {
            Some(resource) => gatherer.appearance(block_type, &resource.locked()),
            None => match BlockType::of_color(&block_type.name) {
                Some(BlockType { color: [red, green, blue], name, .. }) => {
                    Appearance::plain(gatherer.id(
                        Look { layer: WHITE_LAYER, tint: [red, green, blue, 255], ..missing },
                        &name,
                    ))
                }
                None => Appearance::plain(LookId(0)),
            },
        };
        let appearances = Appearances(table.types().iter().map(appearance).collect());
        gatherer.faults.extend(gatherer.reader.finish_round());
        (gatherer, appearances)
    }

    /// The texture that a layer was made from, or else a new one with the layer's pixels.
    pub fn texture_of(&self, layer: u16) -> Option<Gd<Texture2D>> {
        self.originals[usize::from(layer)].clone().or_else(|| {
            ImageTexture::create_from_image(&self.images[usize::from(layer)]).map(Gd::upcast)
        })
    }

    fn appearance(&mut self, block_type: &BlockType, resource: &LoamBlockType) -> Appearance {
        let motion = match (block_type.is_fluid(), resource.sways) {
            (true, _) => LookMotion::Ripples,
            (_, true) => LookMotion::Sways,
            _ => LookMotion::Still,
        };
        let levels =
            self.looks_of(&resource.textures(), block_type.light, motion, &block_type.name);
        Appearance::new(&levels, resource.triangles())
    }

    /// For each level, the look of each side in the order of [`Face::ALL`]. They glow as brightly
    /// as the `light` that `block` gives.
    fn looks_of(
        &mut self,
        textures: &TextureSet,
        light: [u8; 3],
        motion: LookMotion,
        block: &str,
    ) -> Vec<[LookId; 6]> {
        let tint = texel_of(textures.color);
        let glow = light.into_iter().max().unwrap_or(0) * 17;
        let mut look = |texture: Option<&Gd<Texture2D>>| {
            let layer = match texture {
                Some(texture) => self.layer(texture, block),
                None if textures.color == Color::WHITE => MISSING_LAYER,
                None => WHITE_LAYER,
            };
            self.id(Look { layer, tint, glow, motion }, block)
        };
        textures.sides().into_iter().map(|sides| sides.map(&mut look)).collect()
    }

    /// A texture that cannot be used has a layer too. That may be found out only once it has been
    /// drawn, and by then meshes hold the numbers of the looks.
    fn layer(&mut self, texture: &Gd<Texture2D>, block: &str) -> u16 {
        *self.layer_of.entry(texture.instance_id()).or_insert_with(|| {
            if self.images.len() == MAX_LAYERS {
                let path = texture.get_path();
                self.faults.push(format!(
                    "The texture {path} of {block:?} is past the limit of {MAX_LAYERS} textures."
                ));
                return MISSING_LAYER;
            }
            let image = self.reader.read(texture, block);
            let original =
                Some(texture.clone()).filter(|it| image.is_some() && suits_materials(it));
            self.originals.push(original);
            self.images.push(image.unwrap_or_else(checker));
            self.images.len() as u16 - 1
        })
    }

    fn id(&mut self, look: Look, block: &str) -> LookId {
        *self.id_of.entry(look).or_insert_with(|| {
            if self.looks.len() == LookId::COUNT {
                self.faults.push(format!(
                    "{block:?} is past the limit of {} pairs of a texture and a color.",
                    LookId::COUNT
                ));
                return LookId(0);
            }
            self.looks.push(look);
            LookId(self.looks.len() as u16 - 1)
        })
    }

    fn finish(mut self) -> Looks {
        let largest =
            self.images.iter().map(|image| image.get_width().max(image.get_height())).max();
        let side = largest.unwrap_or(1);
        for image in &mut self.images {
            *image = copy(image);
            // Pixel art stays crisp when it is enlarged.
            image.resize_ex(side, side).interpolation(Interpolation::NEAREST).done();
            // Or the colour hidden in clear texels would bleed into the smaller mipmaps.
            image.fix_alpha_edges();
            image.generate_mipmaps();
        }
        let mut layers = Texture2DArray::new_gd();
        layers.create_from_images(&self.images.into_iter().collect());

        let table = |texel: fn(&Look) -> [u8; 4]| {
            let mut texels: Vec<[u8; 4]> = self.looks.iter().map(texel).collect();
            texels.resize(texels.len().next_multiple_of(TABLE_WIDTH), [0; 4]);
            let mut texture = ImageTexture::new_gd();
            texture.set_image(&image_of(TABLE_WIDTH, &texels));
            texture
        };
        let traits =
            table(|look| [look.layer as u8, (look.layer >> 8) as u8, look.glow, look.motion as u8]);
        Looks { layers, tints: table(|look| look.tint), traits }
    }
}

/// What stands in for a texture that is missing.
fn checker() -> Gd<Image> {
    let (pink, black) = ([255, 0, 220, 255], [24, 0, 24, 255]);
    image_of(2, &[pink, black, black, pink])
}

/// How a block looks from far above.
pub fn mean_color(block: &LoamBlockType, reader: &mut TextureReader) -> [u8; 3] {
    let textures = block.textures();
    let top = textures.sides()[0][Face::Top as usize];
    let top = top.and_then(|top| reader.read(top, &block.name.to_string()));
    let bytes = top.map(|image| image.get_data()).unwrap_or_default();
    let weighted = |part: &dyn Fn([u8; 4]) -> u8| {
        let texels = bytes.as_slice().as_chunks().0.iter();
        texels.map(|&texel| u64::from(part(texel)) * u64::from(texel[3])).sum::<u64>()
    };
    let (Color { r, g, b, .. }, total) = (block.color, weighted(&|_| 1));
    let mean =
        |part: usize| weighted(&|texel| texel[part]).checked_div(total).unwrap_or(255) as f32;
    [mean(0) * r, mean(1) * g, mean(2) * b].map(|part| part as u8)
}
