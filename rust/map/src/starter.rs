//! The blocks that a world has when it is given no library.

use glam::Vec3;

use crate::{Aabb, BlockTable, BlockType, Shape, Transparency};

/// A starter block, with the names of its textures among the addon's files.
#[derive(Clone, Debug)]
pub struct StarterBlock {
    /// How it behaves.
    pub block_type: BlockType,
    /// On every side that has no other.
    pub texture: &'static str,
    /// On top.
    pub top_texture: Option<&'static str>,
    /// Underneath.
    pub bottom_texture: Option<&'static str>,
    /// Whether it moves in the wind.
    pub sways: bool,
}

/// A table of the starter blocks.
pub fn table() -> BlockTable {
    BlockTable::new(blocks().into_iter().map(|block| block.block_type))
        .expect("the starter blocks have distinct names")
}

/// All the starter blocks.
pub fn blocks() -> Vec<StarterBlock> {
    let cube = StarterBlock::cube;
    let plant = |name| cube(name).shaped(Shape::Cross).cutout().passable().swaying();
    let leaves = |name| cube(name).cutout().with(|leaves| leaves.shady = true);
    let fluid = |name| cube(name).shaped(Shape::Fluid).passable();
    let water = |name| {
        fluid(name).textured("water").with(|water| water.transparency = Transparency::Blended)
    };
    let slab = sixteenths([0, 0, 0], [16, 8, 16]);
    vec![
        cube("stone"),
        cube("cobblestone"),
        cube("dirt"),
        cube("grass").textured("grass_side").capped("grass_top", "dirt"),
        cube("sand"),
        cube("sandstone"),
        cube("gravel"),
        cube("snow"),
        cube("ice"),
        cube("bedrock"),
        cube("coal_ore"),
        cube("iron_ore"),
        cube("gold_ore"),
        cube("crystal").glowing([5, 9, 11]),
        cube("log").textured("log_side").capped("log_top", "log_top"),
        cube("birch_log").textured("birch_log_side").capped("birch_log_top", "birch_log_top"),
        leaves("leaves"),
        leaves("birch_leaves"),
        leaves("pine_leaves"),
        cube("cactus").textured("cactus_side").capped("cactus_top", "cactus_top"),
        plant("sapling"),
        plant("tall_grass"),
        plant("flower"),
        plant("yellow_flower"),
        plant("dry_bush"),
        cube("mushroom").shaped(Shape::Cross).cutout().passable(),
        cube("planks"),
        cube("brick"),
        cube("glass").cutout(),
        cube("slab").textured("planks").boxes([slab]),
        cube("stairs").textured("planks").boxes([slab, sixteenths([0, 8, 8], [16, 16, 16])]),
        cube("door_closed").textured("door").boxes([sixteenths([0, 0, 0], [16, 16, 3])]),
        cube("door_open").textured("door").boxes([sixteenths([0, 0, 0], [3, 16, 16])]).passable(),
        (cube("torch").capped("torch_top", "log_side"))
            .boxes([sixteenths([7, 0, 7], [9, 10, 9])])
            .passable()
            .glowing([14, 12, 9]),
        cube("lamp").glowing([15, 15, 14]),
        cube("red_lamp").glowing([15, 0, 0]),
        cube("green_lamp").glowing([0, 15, 0]),
        cube("blue_lamp").glowing([0, 0, 15]),
        water("water"),
        water("sea").with(|sea| sea.spring_of = Some("water".into())),
        fluid("lava").glowing([15, 10, 5]),
    ]
}

fn sixteenths(from: [u8; 3], to: [u8; 3]) -> Aabb {
    let [from, to] = [from, to].map(|corner| Vec3::from_array(corner.map(f32::from)) / 16.0);
    Aabb::new(from, to)
}

impl StarterBlock {
    fn cube(name: &'static str) -> Self {
        let block_type = BlockType::cube(name);
        Self { block_type, texture: name, top_texture: None, bottom_texture: None, sways: false }
    }

    fn textured(self, texture: &'static str) -> Self {
        Self { texture, ..self }
    }

    fn capped(self, top: &'static str, bottom: &'static str) -> Self {
        Self { top_texture: Some(top), bottom_texture: Some(bottom), ..self }
    }

    fn swaying(self) -> Self {
        Self { sways: true, ..self }
    }

    fn shaped(self, shape: Shape) -> Self {
        self.with(|block| block.shape = shape)
    }

    fn boxes(self, boxes: impl Into<Vec<Aabb>>) -> Self {
        self.shaped(Shape::Boxes(boxes.into()))
    }

    fn cutout(self) -> Self {
        self.with(|block| block.transparency = Transparency::Cutout)
    }

    fn passable(self) -> Self {
        self.with(|block| block.solid = false)
    }

    fn glowing(self, light: [u8; 3]) -> Self {
        self.with(|block| block.light = light)
    }

    fn with(mut self, change: impl FnOnce(&mut BlockType)) -> Self {
        change(&mut self.block_type);
        self
    }
}
