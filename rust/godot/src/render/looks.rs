//! Loose textures gathered into one array, and the tables that say how each is used.

use godot::classes::image::{Format, Interpolation};
use godot::classes::{Image, ImageTexture, Texture2D, Texture2DArray};
use godot::global::Error;
use godot::prelude::*;
use loam_map::{BlockTable, BlockType, Face};
use loam_mesh::{Appearance, Appearances, LookId};
use rustc_hash::FxHashMap;

use crate::resources::{LoadedLibrary, LoamBlockType};

/// What desktop graphics drivers allow in one array.
const MAX_LAYERS: usize = 2048;
/// Every layer is as large as the largest, so larger textures are scaled down to this.
const MAX_SIDE: i32 = 1024;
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
    layer_of: FxHashMap<InstanceId, u16>,
    pub looks: Vec<Look>,
    id_of: FxHashMap<Look, LookId>,
    faults: &'a mut Vec<String>,
}

impl Looks {
    pub fn new(
        table: &BlockTable,
        catalog: &LoadedLibrary,
        faults: &mut Vec<String>,
    ) -> (Self, Appearances) {
        let (gatherer, appearances) =
            LookGatherer::new(table, |name| catalog.resource(name).cloned(), faults);
        (gatherer.finish(), appearances)
    }
}

impl<'a> LookGatherer<'a> {
    pub fn new(
        table: &BlockTable,
        resource_of: impl Fn(&str) -> Option<Gd<LoamBlockType>>,
        faults: &'a mut Vec<String>,
    ) -> (Self, Appearances) {
        let missing =
            Look { layer: MISSING_LAYER, tint: [255; 4], glow: 0, motion: LookMotion::Still };
        let (pink, black) = ([255, 0, 220, 255], [24, 0, 24, 255]);
        let mut gatherer = LookGatherer {
            images: vec![image(2, &[pink, black, black, pink]), image(1, &[[255; 4]])],
            layer_of: FxHashMap::default(),
            looks: vec![missing],
            id_of: [(missing, LookId(0))].into_iter().collect(),
            faults,
        };
        let appearance = |block_type: &BlockType| match resource_of(&block_type.name) {
            Some(resource) => gatherer.appearance(block_type, &resource.bind()),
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
        (gatherer, appearances)
    }

    /// The texture that a layer was made from, or else a new one with the layer's pixels.
    pub fn texture_of(&self, layer: u16) -> Option<Gd<Texture2D>> {
        let own = self.layer_of.iter().find(|&(_, &it)| it == layer && layer != MISSING_LAYER);
        let own = own.and_then(|(&id, _)| Gd::try_from_instance_id(id).ok());
        own.or_else(|| {
            ImageTexture::create_from_image(&self.images[usize::from(layer)]).map(Gd::upcast)
        })
    }

    fn appearance(&mut self, block_type: &BlockType, resource: &LoamBlockType) -> Appearance {
        let motion = match (block_type.is_fluid(), resource.sways) {
            (true, _) => LookMotion::Ripples,
            (_, true) => LookMotion::Sways,
            _ => LookMotion::Still,
        };
        let Color { r, g, b, a } = resource.color;
        let tint = [r, g, b, a].map(|part| (part * 255.0).round() as u8);
        let glow = block_type.light.into_iter().max().unwrap_or(0) * 17;
        let mut look = |texture: Option<Gd<Texture2D>>| {
            let layer = match texture {
                Some(texture) => self.layer(&texture, &block_type.name),
                None if resource.color == Color::WHITE => MISSING_LAYER,
                None => WHITE_LAYER,
            };
            self.id(Look { layer, tint, glow, motion }, &block_type.name)
        };
        let levels: Vec<_> =
            resource.textures().into_iter().map(|sides| sides.map(&mut look)).collect();
        Appearance::new(&levels, resource.triangles())
    }

    fn layer(&mut self, texture: &Gd<Texture2D>, block: &str) -> u16 {
        *self.layer_of.entry(texture.instance_id()).or_insert_with(|| {
            let has_room = self.images.len() < MAX_LAYERS;
            let Some(image) = pixels_of(texture).filter(|_| has_room) else {
                let path = texture.get_path();
                self.faults.push(format!("The texture {path} of {block:?} has no pixels to read, or is past the limit of {MAX_LAYERS} textures."));
                return MISSING_LAYER;
            };
            self.images.push(image);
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
        let side = largest.unwrap_or(1).min(MAX_SIDE);
        for image in &mut self.images {
            // Pixel art stays crisp when it is enlarged.
            let is_shrunk = image.get_width().max(image.get_height()) > side;
            let filter = if is_shrunk { Interpolation::LANCZOS } else { Interpolation::NEAREST };
            image.resize_ex(side, side).interpolation(filter).done();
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
            texture.set_image(&image(TABLE_WIDTH, &texels));
            texture
        };
        let traits =
            table(|look| [look.layer as u8, (look.layer >> 8) as u8, look.glow, look.motion as u8]);
        Looks { layers, tints: table(|look| look.tint), traits }
    }
}

/// How a block looks from far above.
pub fn mean_color(block: &LoamBlockType) -> [u8; 3] {
    let top =
        block.textures().first().and_then(|sides| pixels_of(sides[Face::Top as usize].as_ref()?));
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

/// A copy of the texture's pixels that can be changed, whatever its import settings were.
fn pixels_of(texture: &Gd<Texture2D>) -> Option<Gd<Image>> {
    let mut image = Image::new_gd();
    image.copy_from(&texture.get_image().filter(|image| !image.is_empty())?);
    if image.is_compressed() && image.decompress() != Error::OK {
        return None;
    }
    image.clear_mipmaps();
    image.convert(Format::RGBA8);
    Some(image)
}

pub(super) fn image(width: usize, texels: &[[u8; 4]]) -> Gd<Image> {
    let (mut image, bytes) = (Image::new_gd(), PackedByteArray::from(texels.as_flattened()));
    image.set_data(width as i32, (texels.len() / width) as i32, false, Format::RGBA8, &bytes);
    image
}
