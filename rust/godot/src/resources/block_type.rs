//! `LoamBlockType`.

use godot::classes::{
    IResource, ImageTexture, Mesh, PlaceholderMaterial, ShaderMaterial, Texture2D,
};
use godot::prelude::*;
use loam_map::{AIR_NAME, BlockType, Shape, Support, Tint, Transparency, Volume, VolumeBlock};

use super::block_part::LoamBlockPart;
use super::terrain_parts::LoamTree;
use super::texture_set::texture_set;
use super::{List, SideMaps, TextureSet, assign_lists, block_shape, block_states};
use crate::convert::{ToEngine, strings};
use crate::failure::{Failure, LogFailure};
use crate::render::Model;
use crate::threads::Locked;

/// A kind of block in a `LoamLibrary`. A new one is a solid, opaque cube.
///
/// A world reads its types as it opens, so a change to one shows when the world is next opened.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamBlockType {
    /// The name that scripts, saves and other players use for the type: 1 to 128 bytes, and not
    /// `air`.
    #[var(get = get_block_name, set = set_block_name)]
    #[export]
    pub name: StringName,
    /// The type's former names. Blocks saved under one of them open as this type.
    #[export]
    aliases: PackedStringArray,
    /// The block's form: one of the `SHAPE_` constants.
    #[export_group(name = "Form")]
    #[export(enum = (Cube, Boxes, Cross, Mesh, Fluid, Parts))]
    shape: i32,
    /// For `SHAPE_BOXES`, its boxes: at most 64, within (0, 0, 0) to (1, 1, 1). For `SHAPE_MESH`,
    /// what rays and bodies take it for; with none, that is the box round the mesh.
    #[export]
    boxes: Array<Aabb>,
    /// For `SHAPE_MESH`: at most 4,096 triangles, with the origin at the centre of the cell. It is
    /// drawn with `texture` and `color`. With neither, each surface has its own material's.
    #[export]
    mesh: Option<Gd<Mesh>>,
    /// What stops bodies, in place of the block's own shape: at most 64 boxes, within (0, 0, 0) to
    /// (1, 1.5, 1). Rays still meet the shape. A single box with no size stands for none.
    #[export]
    collision_boxes: Array<Aabb>,

    /// Each state's name, and an array of its bools, ints or strings. The first is the default. There may
    /// be up to 16 states, with 4,096 combinations. A fluid has none.
    #[export_group(name = "States and parts")]
    #[export]
    pub(super) states: VarDictionary,
    /// Up to 64 parts. Each whose `when` holds is added to the block's own shape, or changes how it looks.
    #[export]
    pub(super) parts: List<LoamBlockPart>,
    /// The names and tags of the blocks that this one connects to, for its parts to go by. "cube" stands
    /// for every solid cube.
    #[export]
    connects_to: PackedStringArray,

    /// The texture on every side that has none of its own. Any `Texture2D` will do, of any size.
    #[export_group(name = "Look")]
    #[export]
    pub texture: Option<Gd<Texture2D>>,
    /// The texture on top, before the block is turned.
    #[export]
    pub top_texture: Option<Gd<Texture2D>>,
    /// The texture underneath, before the block is turned.
    #[export]
    pub bottom_texture: Option<Gd<Texture2D>>,
    /// The texture on the side that faces -Z, before the block is turned.
    #[export]
    pub front_texture: Option<Gd<Texture2D>>,
    /// Textures in place of `texture`, by level: the first for level 0, and the last for all higher
    /// ones.
    #[export]
    level_textures: List<Texture2D>,
    /// Up to 31 alternatives to `texture`. Each cell shows `texture` or one of these, chosen by its
    /// position, and the same for every player.
    #[export]
    texture_variants: List<Texture2D>,
    /// Frames per second, up to 120. Above 0, each texture or map that is a strip of squares is
    /// animated, from its top or its left.
    #[export(range = (0.0, 120.0))]
    pub frame_rate: f32,
    /// Tints the textures. With no texture, the block is plainly this colour.
    #[export]
    #[init(val = Color::WHITE)]
    pub color: Color,
    /// Which of its `LoamBiome`'s colours also tints the block: one of the `TINT_` constants. With a
    /// `top_texture`, only the top is tinted. Where there are no biomes, the colour is white.
    #[export(enum = (None, Grass, Foliage, Water))]
    pub tint: i32,
    /// How much shows through the block: one of the `TRANSPARENCY_` constants. Only an opaque cube
    /// stops light and hides its neighbours. A cross is cut out, even if this says opaque.
    #[export(enum = (Opaque, Cutout, Blended))]
    pub transparency: i32,
    /// Whether a cross moves in the wind.
    #[export]
    pub sways: bool,
    /// A material to draw the block with, in place of the world's. Its shader must include
    /// `res://addons/loam/shaders/loam.gdshaderinc`. Changes to its uniforms show at once.
    #[export]
    material: Option<Gd<ShaderMaterial>>,

    /// The normal map of every side that has none of its own, with green pointing up. It responds
    /// to the light of blocks and of the sky, and to Godot's lights.
    #[export_group(name = "Maps")]
    #[export]
    pub normal_texture: Option<Gd<Texture2D>>,
    /// What glows on every side that has no emission map of its own, and in what colour. Black or
    /// clear pixels do not. A block with any emission map glows only there, whatever its `light`.
    #[export]
    pub emission_texture: Option<Gd<Texture2D>>,
    /// Occlusion, roughness and metal in red, green and blue, on every side that has no such map of
    /// its own. What is smooth shines under Godot's lights.
    #[export]
    pub orm_texture: Option<Gd<Texture2D>>,
    /// The normal map on top, in place of `normal_texture`.
    #[export_subgroup(name = "Single Sides")]
    #[export]
    pub top_normal_texture: Option<Gd<Texture2D>>,
    /// The emission map on top, in place of `emission_texture`.
    #[export]
    pub top_emission_texture: Option<Gd<Texture2D>>,
    /// The ORM map on top, in place of `orm_texture`.
    #[export]
    pub top_orm_texture: Option<Gd<Texture2D>>,
    /// The normal map underneath, in place of `normal_texture`.
    #[export]
    pub bottom_normal_texture: Option<Gd<Texture2D>>,
    /// The emission map underneath, in place of `emission_texture`.
    #[export]
    pub bottom_emission_texture: Option<Gd<Texture2D>>,
    /// The ORM map underneath, in place of `orm_texture`.
    #[export]
    pub bottom_orm_texture: Option<Gd<Texture2D>>,
    /// The normal map on the front, in place of `normal_texture`.
    #[export]
    pub front_normal_texture: Option<Gd<Texture2D>>,
    /// The emission map on the front, in place of `emission_texture`.
    #[export]
    pub front_emission_texture: Option<Gd<Texture2D>>,
    /// The ORM map on the front, in place of `orm_texture`.
    #[export]
    pub front_orm_texture: Option<Gd<Texture2D>>,

    /// The red, green and blue light that the block gives, each 0 to 15.
    #[export_group(name = "Behavior")]
    #[export]
    light: Vector3i,
    /// Whether the block ends direct sky light though it is see-through, as leaves do. Fluids and
    /// solid, opaque blocks always do.
    #[export]
    shady: bool,
    /// Whether the block stops bodies. A fluid never does.
    #[export]
    #[init(val = true)]
    solid: bool,
    /// Whether brushes spare the block. Other edits do not.
    #[export]
    indestructible: bool,
    /// For a fluid, the name of another that it is a spring of. The two are drawn as one body.
    #[export]
    spring_of: StringName,
    /// Tags such as "wood" or "ore", for `connects_to` and for the game's own use.
    #[export]
    tags: PackedStringArray,
    /// Values for the game's own use, such as hardness or what the block drops.
    #[export]
    properties: VarDictionary,

    /// Whether the block falls through air and fluids, as sand does.
    #[export_group(name = "Simulation")]
    #[export]
    pub falls: bool,
    /// What must hold the block up: one of the `SUPPORT_` constants. A fluid washes away what needs
    /// support and is not solid.
    #[export(enum = (None, Below, BelowOrBeside))]
    pub support: i32,
    /// For a fluid, the ticks from one move to the next: 1 to 255.
    #[export(range = (1.0, 255.0))]
    #[init(val = 2)]
    pub flow_interval: i32,
    /// For a fluid, the block that it turns into where it touches another fluid.
    #[export]
    pub hardens_into: StringName,
    /// The block that this one spreads onto in the light, and turns back into under an opaque cube.
    #[export]
    pub spreads_onto: StringName,
    /// The level that the block rises to in the light, a step at a time: 0 to 15.
    #[export(range = (0.0, 15.0))]
    pub growth_stages: i32,
    /// The tree that the block becomes in the light after its `growth_stages`, if there is room.
    #[export]
    pub tree: Option<Gd<LoamTree>>,
    /// The trunks that the block is a leaf of. It decays unless one is within six steps through
    /// leaves.
    #[export]
    pub leaf_of: PackedStringArray,
    /// The ticks that one step of spreading, dying, growing or decaying takes on average.
    #[export(range = (10.0, 2000.0, or_greater))]
    #[init(val = 80)]
    pub growth_ticks: i32,
    /// For a door, the block that it becomes when an agent that `can_open_doors` walks through.
    #[export_group(name = "Paths")]
    #[export]
    pub opens_into: StringName,
    /// Whether paths keep out of the block and off it, as they do with lava.
    #[export]
    pub hazard: bool,

    /// Whether a `LoamBody`, and an agent that `can_climb`, climbs in the block's cell, as on a ladder.
    /// The block must leave room for them: make it thin, or not `solid`.
    #[export_group(name = "Movement")]
    #[export]
    pub climbable: bool,
    /// How well a `LoamBody` or an object grips the block's top, from 0 to 1. Ice has about 0.05. Godot's
    /// own bodies go by `LoamWorld.physics_material`.
    #[export(range = (0.0, 1.0))]
    #[init(val = 1.0)]
    pub friction: f32,
    /// How much of its speed a `LoamBody` or an object keeps as it bounces off the block's top, from 0
    /// to 1. More than 0.95 counts as 0.95, so that it comes to rest.
    #[export(range = (0.0, 1.0))]
    pub bounce: f32,
    /// What the speed of a `LoamBody` or an object on or in the block is multiplied by, from 0.01 to 4.
    /// Paths avoid blocks with less than 1.
    #[export(range = (0.01, 4.0))]
    #[init(val = 1.0)]
    pub speed_scale: f32,
}

#[godot_api]
impl IResource for LoamBlockType {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        // An export for a dedicated server puts this in the place of a `ShaderMaterial`.
        let is_stripped = || value.try_to::<Gd<PlaceholderMaterial>>().is_ok();
        (property == "material" && is_stripped())
            || assign_lists!(self, property, value: boxes, collision_boxes, parts, level_textures, texture_variants)
    }
}

#[godot_api]
impl LoamBlockType {
    /// The block fills its cell.
    #[constant]
    const SHAPE_CUBE: i32 = 0;
    /// The block is made of `boxes`, as slabs and stairs are.
    #[constant]
    const SHAPE_BOXES: i32 = 1;
    /// Two crossed sheets, as plants are.
    #[constant]
    const SHAPE_CROSS: i32 = 2;
    /// The block is drawn as `mesh`.
    #[constant]
    const SHAPE_MESH: i32 = 3;
    /// The block fills its cell up to its level.
    #[constant]
    const SHAPE_FLUID: i32 = 4;
    /// The block has no shape but its `parts`.
    #[constant]
    const SHAPE_PARTS: i32 = 5;
    /// Nothing shows through the block.
    #[constant]
    const TRANSPARENCY_OPAQUE: i32 = 0;
    /// Each texel is all there or not at all, as in leaves.
    #[constant]
    const TRANSPARENCY_CUTOUT: i32 = 1;
    /// Texels are blended by their alpha, as in water.
    #[constant]
    const TRANSPARENCY_BLENDED: i32 = 2;

    /// The block looks the same in every biome.
    #[constant]
    const TINT_NONE: i32 = 0;
    /// The block is tinted by `LoamBiome.grass_color`.
    #[constant]
    const TINT_GRASS: i32 = 1;
    /// The block is tinted by `LoamBiome.foliage_color`.
    #[constant]
    const TINT_FOLIAGE: i32 = 2;
    /// The block is tinted by `LoamBiome.water_color`.
    #[constant]
    const TINT_WATER: i32 = 3;

    /// The block stays wherever it is put.
    #[constant]
    const SUPPORT_NONE: i32 = Support::None as i32;
    /// The block drops without a solid block, or one like itself, at its foot.
    #[constant]
    const SUPPORT_BELOW: i32 = Support::Below as i32;
    /// The block drops without a solid block below or beside it.
    #[constant]
    const SUPPORT_BELOW_OR_BESIDE: i32 = Support::BelowOrBeside as i32;

    /// A picture of the block from above its front, `size` pixels square, on a clear ground, as for
    /// a hotbar.
    #[func(gd_self)]
    fn create_thumbnail(
        this: Gd<Self>,
        #[opt(default = 64)] size: i64,
    ) -> Option<Gd<ImageTexture>> {
        let mut volume = Volume::default();
        let filled = volume
            .fill(volume.cells(), VolumeBlock { name: "block".into(), ..VolumeBlock::default() });
        let draw = |()| {
            Model { volume: &volume, resource_of: &|name| (name != AIR_NAME).then(|| this.clone()) }
                .to_thumbnail(size)
        };
        filled.map_err(Failure::from).and_then(draw).logged("LoamBlockType.create_thumbnail")
    }

    /// Returns `name`.
    #[func]
    fn get_block_name(&self) -> StringName {
        self.name.clone()
    }

    /// Sets `name`.
    #[func]
    fn set_block_name(&mut self, name: StringName) {
        self.name = name;
    }
}

impl LoamBlockType {
    /// A resource that behaves as `block_type` does.
    pub fn from_block_type(block_type: &BlockType) -> Gd<Self> {
        let mut resource = Self::new_gd();
        let mut this = resource.bind_mut();
        this.name = block_type.name.as_str().into();
        this.shape = match &block_type.shape {
            Shape::Empty | Shape::Cube => Self::SHAPE_CUBE,
            Shape::Boxes(_) => Self::SHAPE_BOXES,
            Shape::Cross => Self::SHAPE_CROSS,
            Shape::Mesh(_) => Self::SHAPE_MESH,
            Shape::Fluid => Self::SHAPE_FLUID,
            Shape::Parts => Self::SHAPE_PARTS,
        };
        if let Shape::Boxes(boxes) | Shape::Mesh(boxes) = &block_type.shape {
            this.boxes = boxes.iter().map(|part| part.to_engine()).collect();
        }
        this.transparency = block_type.transparency as i32;
        this.light = Vector3i::from_array(block_type.light.map(i32::from));
        (this.solid, this.shady) = (block_type.solid, block_type.shady);
        this.indestructible = block_type.indestructible;
        this.set_behavior(&block_type.behavior);
        this.spring_of = block_type.spring_of.as_deref().unwrap_or_default().into();
        drop(this);
        resource
    }

    /// The type as a world holds it: once for each combination of its states, the default first. What is
    /// wrong with it is added to `faults`, and a near guess is used.
    pub fn to_block_types(&self, faults: &mut Vec<String>) -> Vec<BlockType> {
        let name = self.name.to_string();
        let mut fault = |what: &str| faults.push(format!("The block type {name:?} {what}."));
        let light = block_states::read_light(self.light, &mut fault);
        let textures = self.textures();
        let is_painted = self.shape == Self::SHAPE_PARTS
            || !textures.clone().on(self.drawn_mesh()).lacks_texture();
        if name != AIR_NAME && !is_painted {
            fault("has a side with no texture: set its texture, or its color for a plain block");
        }
        textures.check(&mut fault);
        if self.tint != Self::TINT_NONE && self.biome_tint().is_none() {
            fault("has a tint that is none of the TINT_ constants");
        }
        let shape = self.read_shape(&mut fault);
        let transparency = match self.transparency {
            Self::TRANSPARENCY_BLENDED => Transparency::Blended,
            Self::TRANSPARENCY_CUTOUT => Transparency::Cutout,
            Self::TRANSPARENCY_OPAQUE if shape == Shape::Cross => Transparency::Cutout,
            Self::TRANSPARENCY_OPAQUE => Transparency::Opaque,
            _ => {
                fault("has a transparency that is none of the TRANSPARENCY_ constants");
                Transparency::Opaque
            }
        };
        let behavior = self.read_behavior(&mut fault);
        let spring_of = Some(self.spring_of.to_string()).filter(|name| !name.is_empty());
        let is_plain = shape == Shape::Cube && textures.is_uniform();
        let whole = BlockType {
            name: name.clone(),
            shape,
            transparency,
            is_plain,
            behavior,
            indestructible: self.indestructible,
            light,
            solid: self.solid,
            shady: self.shady,
            spring_of,
            aliases: strings(&self.aliases),
            tags: strings(&self.tags),
            connects_to: strings(&self.connects_to),
            collision: block_shape::read_collision(&self.collision_boxes, &mut fault),
            ..BlockType::cube("")
        };
        block_states::expand(self, whole, &mut fault)
    }

    /// The resources of the parts that `kind`, which was read from this type, has.
    pub fn parts_of(&self, kind: &BlockType) -> Vec<Option<Gd<LoamBlockPart>>> {
        kind.parts.iter().map(|part| self.parts.get(part.index.into()).flatten()).collect()
    }

    /// What is painted on the block in the states of `kind`.
    pub fn textures_of(&self, kind: &BlockType) -> TextureSet {
        let changes =
            self.parts_of(kind).into_iter().flatten().filter(|it| !it.locked().has_shape());
        changes.fold(self.textures(), |all, part| part.locked().textures().over(all))
    }

    /// What most of the block is painted with in the states of `kind`, for where it is one colour.
    pub fn main_textures(&self, kind: &BlockType) -> TextureSet {
        let whole = self.textures_of(kind);
        let first = self.parts_of(kind).into_iter().flatten().find(|it| it.locked().has_shape());
        match first.filter(|_| kind.shape == Shape::Parts) {
            Some(part) => part.locked().textures_in(&whole).on(part.locked().mesh.as_ref()),
            None => whole.on(self.drawn_mesh()),
        }
    }

    /// The picture settings that the type has of its own.
    pub fn textures(&self) -> TextureSet {
        TextureSet {
            material: self.material.clone(),
            tint: self.biome_tint(),
            ..texture_set!(self)
        }
    }

    fn biome_tint(&self) -> Option<Tint> {
        Tint::ALL.into_iter().find(|&tint| tint as i32 == self.tint)
    }

    /// The block's mesh, if it is drawn as one.
    pub fn drawn_mesh(&self) -> Option<&Gd<Mesh>> {
        self.mesh.as_ref().filter(|_| self.shape == Self::SHAPE_MESH)
    }

    fn read_shape(&self, fault: &mut impl FnMut(&str)) -> Shape {
        match self.shape {
            Self::SHAPE_CUBE => Shape::Cube,
            Self::SHAPE_CROSS => Shape::Cross,
            Self::SHAPE_FLUID => Shape::Fluid,
            Self::SHAPE_PARTS => Shape::Parts,
            Self::SHAPE_BOXES | Self::SHAPE_MESH => {
                if let Some(mesh) = self.drawn_mesh() {
                    return block_shape::read_mesh(mesh, &self.boxes, fault);
                }
                if self.shape == Self::SHAPE_MESH {
                    fault("has SHAPE_MESH and no mesh");
                } else if self.boxes.is_empty() {
                    fault("has SHAPE_BOXES and no boxes");
                }
                Shape::Boxes(
                    block_shape::read_boxes(&self.boxes, fault)
                        .unwrap_or(vec![loam_map::Aabb::CELL]),
                )
            }
            _ => {
                fault("has a shape that is none of the SHAPE_ constants");
                Shape::Cube
            }
        }
    }
}
