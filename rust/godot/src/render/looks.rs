//! The looks: each way in which a face is painted, with a number that a quad can hold.

use std::sync::Arc;

use godot::classes::{Mesh, ShaderMaterial, Texture2D};
use godot::prelude::*;
use loam_map::{BlockId, BlockTable, BlockType, Face, Orientation, Shape, Tint, Transparency};
use loam_mesh::{Appearance, Appearances, LookId, Triangle};
use rustc_hash::FxHashMap;

use super::pictures::{PictureId, Pictures};
use super::textures::{TextureReader, texel_of};
use crate::resources::{LoamBlockType, TextureSet, surface_textures, triangles};
use crate::threads::Locked;

/// How many materials the types of a world may have. Each may be a surface of every mesh.
const MAX_MATERIALS: usize = 64;
const MIN_FOLIAGE_COVERAGE: f32 = 0.6;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Look {
    /// The pictures that a cell chooses from. There is at least one.
    pub variants: Vec<PictureId>,
    /// The normal, emission and ORM maps.
    pub maps: [Option<PictureId>; 3],
    pub frame_rate_bits: u32,
    pub tint: [u8; 4],
    pub biome_tint: Option<Tint>,
    /// How brightly all of the face glows: 0 to 15.
    pub glow: u8,
    pub motion: LookMotion,
    pub is_blended: bool,
    /// Whether it is of cut-out cubes that give shade.
    pub is_leafy: bool,
    /// The place of its type's own material in [`LookGatherer::materials`].
    pub material: Option<u8>,
}

impl Look {
    fn plain(picture: PictureId, tint: [u8; 4]) -> Self {
        Self {
            variants: vec![picture],
            maps: [None; 3],
            frame_rate_bits: 0,
            tint,
            biome_tint: None,
            glow: 0,
            motion: LookMotion::Still,
            is_blended: false,
            is_leafy: false,
            material: None,
        }
    }

    /// Whether it is of leaves so dense that their holes can close from afar, unnoticed.
    pub fn is_foliage(&self, pictures: &Pictures) -> bool {
        self.is_leafy
            && self.material.is_none()
            && self.tint[3] == u8::MAX
            && self.variants.iter().all(|&it| pictures.coverage(it) >= MIN_FOLIAGE_COVERAGE)
    }

    /// The picture for where there is no cell to choose one.
    pub fn picture(&self) -> PictureId {
        self.variants[0]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LookMotion {
    Still,
    Sways,
    Ripples,
    /// Its holes close from afar.
    Closes,
}

/// Gathers textures and numbers the looks. Numbers follow the block table's order, so they stay the
/// same when it grows.
pub(super) struct LookGatherer<'a> {
    pub pictures: Pictures,
    /// The materials that types have of their own.
    pub materials: Vec<Gd<ShaderMaterial>>,
    pub looks: Vec<Look>,
    id_of: FxHashMap<Look, LookId>,
    /// The triangles of each mesh in a block with those looks, for a type's states to share.
    meshes: FxHashMap<(InstanceId, [LookId; 6]), Arc<[Triangle]>>,
    reader: &'a mut TextureReader,
    faults: &'a mut Vec<String>,
}

impl<'a> LookGatherer<'a> {
    pub fn new(
        table: &BlockTable,
        resource_of: impl Fn(&BlockType) -> Option<Gd<LoamBlockType>>,
        reader: &'a mut TextureReader,
        faults: &'a mut Vec<String>,
    ) -> (Self, Appearances) {
        let missing = Look::plain(PictureId::MISSING, [255; 4]);
        let mut gatherer = LookGatherer {
            pictures: Pictures::new(),
            materials: Vec::new(),
            looks: vec![missing.clone()],
            id_of: [(missing, LookId(0))].into_iter().collect(),
            meshes: FxHashMap::default(),
            reader,
            faults,
        };
        let appearance = |block_type: &BlockType| match resource_of(block_type) {
            Some(resource) => gatherer.appearance(block_type, &resource.locked()),
            None => match BlockType::of_color(&block_type.name) {
                Some(BlockType { color: [red, green, blue], name, .. }) => Appearance::plain(
                    gatherer.id(Look::plain(PictureId::WHITE, [red, green, blue, 255]), &name),
                ),
                None => Appearance::plain(LookId(0)),
            },
        };
        // A block looks the same in a fluid, though it has the fluid's light.
        let dry = |id| {
            let block = table.placed(BlockId(id as u16), Orientation::UPRIGHT);
            &table[if table[block].is_fluid() { block } else { table.holders().drained(block) }]
        };
        let appearances = (0..table.types().len()).map(dry).map(appearance).collect();
        gatherer.faults.extend(gatherer.reader.finish_round());
        (gatherer, appearances)
    }

    fn appearance(&mut self, block_type: &BlockType, resource: &LoamBlockType) -> Appearance {
        let motion = match (block_type.is_fluid(), resource.sways) {
            (true, _) => LookMotion::Ripples,
            (_, true) => LookMotion::Sways,
            _ => LookMotion::Still,
        };
        let whole = resource.textures_of(block_type);
        let mut draw = |textures: &TextureSet, mesh: Option<&Gd<Mesh>>| {
            let levels = self.looks_of(textures, motion, block_type);
            let Some(mesh) = mesh else { return Appearance::new(&levels, Vec::new()) };
            let key = (mesh.instance_id(), levels[0]);
            if !self.meshes.contains_key(&key) {
                let own =
                    (0..mesh.get_surface_count()).map(|it| surface_textures(mesh, it, textures));
                let looks: Vec<_> =
                    own.map(|it| Some(self.looks_of(&it?, motion, block_type)[0][0])).collect();
                self.meshes.insert(key, triangles(mesh, &looks).into());
            }
            Appearance::new(&levels, self.meshes[&key].clone())
        };
        let own = draw(&whole, resource.mesh_of(block_type));
        let parts = resource.parts_of(block_type).into_iter().map(|part| match part {
            Some(part) => draw(&part.locked().textures_in(&whole), part.locked().mesh.as_ref()),
            None => Appearance::plain(LookId(0)),
        });
        own.with_parts(parts.collect())
    }

    /// For each level, the look of each side in the order of [`Face::ALL`]. They glow as brightly
    /// as the light that `kind` gives, unless an emission map says what glows.
    fn looks_of(
        &mut self,
        textures: &TextureSet,
        motion: LookMotion,
        kind: &BlockType,
    ) -> Vec<[LookId; 6]> {
        let (light, block) = (kind.light, kind.name.as_str());
        let has_emission = Face::ALL.into_iter().any(|face| textures.maps(face)[1].is_some());
        let blank =
            if textures.color == Color::WHITE { PictureId::MISSING } else { PictureId::WHITE };
        let shared = Look {
            frame_rate_bits: textures.usable_frame_rate().to_bits(),
            glow: if has_emission { 0 } else { light.into_iter().max().unwrap_or(0) },
            motion,
            is_blended: kind.transparency == Transparency::Blended,
            is_leafy: kind.shady
                && kind.shape == Shape::Cube
                && kind.transparency == Transparency::Cutout,
            material: textures.usable_material().and_then(|it| self.material(it, block)),
            ..Look::plain(blank, texel_of(textures.color))
        };
        let mut look = |face: Face, variants: &[&Gd<Texture2D>]| {
            let mut picture = |texture: &Gd<Texture2D>| {
                let is_strip = is_strip(texture, textures);
                self.pictures.add(texture, is_strip, block, self.reader, self.faults)
            };
            let mut look = Look { biome_tint: textures.tint_of(face), ..shared.clone() };
            if !variants.is_empty() {
                look.variants = variants.iter().map(|texture| picture(texture)).collect();
            }
            look.maps = textures.maps(face).map(|map| map.map(&mut picture));
            self.id(look, block)
        };
        let levels = textures.sides().into_iter();
        levels.map(|sides| Face::ALL.map(|face| look(face, &sides[face as usize]))).collect()
    }

    fn material(&mut self, material: &Gd<ShaderMaterial>, block: &str) -> Option<u8> {
        let known = self.materials.iter().position(|it| it == material);
        let index = known.unwrap_or(self.materials.len());
        if index == MAX_MATERIALS {
            self.faults
                .push(format!("The material of {block:?} is past the limit of {MAX_MATERIALS}."));
            return None;
        }
        if known.is_none() {
            self.materials.push(material.clone());
        }
        Some(index as u8)
    }

    fn id(&mut self, look: Look, block: &str) -> LookId {
        *self.id_of.entry(look).or_insert_with_key(|look| {
            if self.looks.len() == LookId::COUNT {
                self.faults.push(format!(
                    "{block:?} is past the limit of {} combinations of a texture, its maps and a color.",
                    LookId::COUNT
                ));
                return LookId(0);
            }
            self.looks.push(look.clone());
            LookId(self.looks.len() as u16 - 1)
        })
    }
}

/// Whether `texture`, which is one of `textures`, is to be cut into frames.
fn is_strip(texture: &Gd<Texture2D>, textures: &TextureSet) -> bool {
    textures.usable_frame_rate() > 0.0 && texture.get_width() != texture.get_height()
}

/// How a block looks from far above.
pub fn mean_color(textures: &TextureSet, block: &str, reader: &mut TextureReader) -> [u8; 3] {
    let top = textures.sides()[0][Face::Top as usize].first().copied();
    let top = top.and_then(|top| reader.read(top, is_strip(top, textures), block));
    let bytes = top.map(|image| image.get_data()).unwrap_or_default();
    let weighted = |part: &dyn Fn([u8; 4]) -> u8| {
        let texels = bytes.as_slice().as_chunks().0.iter();
        texels.map(|&texel| u64::from(part(texel)) * u64::from(texel[3])).sum::<u64>()
    };
    let (Color { r, g, b, .. }, total) = (textures.color, weighted(&|_| 1));
    let mean =
        |part: usize| weighted(&|texel| texel[part]).checked_div(total).unwrap_or(255) as f32;
    [mean(0) * r, mean(1) * g, mean(2) * b].map(|part| part as u8)
}
