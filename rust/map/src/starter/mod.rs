//! The blocks that a world has when it is given no library.

mod furniture;

use crate::forms::boxes;
use crate::{
    Behavior, BlockTable, BlockType, ConditionalPart, Definition, Form, Placement, Sapling, Shape,
    Support, Tint, Transparency, TreeForm,
};

/// A starter block, with the names of its textures among the addon's files.
#[derive(Clone, Debug)]
pub struct StarterBlock {
    /// How the block behaves.
    pub definition: Definition,
    /// The block's own textures.
    pub textures: Textures,
    /// The textures of the parts that have their own, by their numbers.
    pub part_textures: Vec<(usize, Textures)>,
    /// Whether the block moves in the wind.
    pub sways: bool,
    /// Which of its biome's colours the block takes, if any.
    pub tint: Option<Tint>,
}

/// The names of some textures.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "they are the textures of `LoamBlockType`")]
pub struct Textures {
    pub side: Option<&'static str>,
    pub top: Option<&'static str>,
    pub bottom: Option<&'static str>,
    pub front: Option<&'static str>,
    pub front_emission: Option<&'static str>,
    pub levels: &'static [&'static str],
}

/// A table of the starter blocks.
pub fn table() -> BlockTable {
    BlockTable::new(blocks().into_iter().flat_map(|block| block.definition.entries()))
        .expect("the starter blocks have distinct names")
}

/// All the starter blocks.
pub fn blocks() -> Vec<StarterBlock> {
    let cube = StarterBlock::cube;
    let rooted = |name, color| {
        cube(name, color)
            .shaped(Shape::Cross)
            .cutout()
            .passable()
            .acting(|it| it.support = Support::Below)
    };
    let plant = |name, color| rooted(name, color).swaying();
    let loose = |name, color| cube(name, color).acting(|it| it.falls = true);
    let leaves = |name, color, trunk: &str| {
        (cube(name, color).cutout().with(|leaves| leaves.shady = true))
            .acting(|it| (it.leaf_of, it.growth_ticks) = (vec![trunk.into()], 40))
            .tinted(Tint::Foliage)
    };
    let oak = Sapling {
        form: TreeForm::Round,
        trunk: "log".into(),
        leaf: "leaves".into(),
        heights: [7, 11],
    };
    let fluid = |name, color| cube(name, color).shaped(Shape::Fluid).passable();
    let water = |name, color| {
        fluid(name, color)
            .textured("water")
            .tinted(Tint::Water)
            .with(|water| water.transparency = Transparency::Blended)
    };
    let slab = [0, 0, 0, 16, 8, 16];
    let mut torch = cube("torch", 0xffe483);
    torch.definition.parts = Form::Torch.define("torch").parts;
    let mut all = vec![
        cube("stone", 0x85858a),
        cube("cobblestone", 0x78787d),
        cube("dirt", 0x866041),
        cube("grass", 0x619d3e)
            .textured("grass_side")
            .capped("grass_top", "dirt")
            .tinted(Tint::Grass)
            .acting(|grass| grass.spreads_onto = Some("dirt".into())),
        loose("sand", 0xe0c992),
        cube("sandstone", 0xd6ba83),
        loose("gravel", 0x807976),
        cube("snow", 0xe9eff7),
        cube("ice", 0x9ecded),
        cube("bedrock", 0x33323e).with(|bedrock| bedrock.indestructible = true),
        cube("coal_ore", 0x76777d),
        cube("iron_ore", 0x8a8383),
        cube("gold_ore", 0x8e897e),
        cube("crystal", 0x6e87e1).glowing([5, 9, 11]),
        cube("log", 0xa78052)
            .textured("log_side")
            .capped("log_top", "log_top")
            .placed(Placement::Axis),
        cube("birch_log", 0xd6c49d)
            .textured("birch_log_side")
            .capped("birch_log_top", "birch_log_top")
            .placed(Placement::Axis),
        leaves("leaves", 0x4f8e3b, "log"),
        leaves("birch_leaves", 0x80ab44, "birch_log"),
        leaves("pine_leaves", 0x3a754e, "log"),
        cube("cactus", 0x589a51).textured("cactus_side").capped("cactus_top", "cactus_top"),
        plant("sapling", 0x699342).acting(|it| (it.growth_stages, it.tree) = (3, Some(oak))),
        plant("tall_grass", 0x649e40).tinted(Tint::Grass),
        plant("flower", 0xa6653d),
        plant("yellow_flower", 0xbcb642),
        plant("dry_bush", 0x977044),
        rooted("mushroom", 0xcc8168),
        cube("planks", 0xab804e),
        cube("brick", 0xae6a53),
        cube("glass", 0xb2d1da).cutout(),
        cube("slab", 0xab804e).textured("planks").boxes(&[slab]).placed(Placement::Half),
        cube("stairs", 0xab804e)
            .textured("planks")
            .boxes(&[slab, [0, 8, 8, 16, 16, 16]])
            .placed(Placement::Facing),
        cube("door_closed", 0x8a613c)
            .textured("door")
            .boxes(&[[0, 0, 0, 16, 16, 3]])
            .placed(Placement::Facing)
            .acting(|door| door.opens_into = Some("door_open".into())),
        cube("door_open", 0x8a613c)
            .textured("door")
            .boxes(&[[0, 0, 0, 3, 16, 16]])
            .placed(Placement::Facing)
            .passable(),
        torch
            .capped("torch_top", "log_side")
            .boxes(&[[7, 0, 7, 9, 10, 9]])
            .placed(Placement::Attached)
            .passable()
            .acting(|torch| torch.support = Support::BelowOrBeside)
            .glowing([14, 12, 9]),
        cube("lamp", 0xcbb48c).glowing([15, 15, 14]),
        cube("red_lamp", 0xc4605b).glowing([15, 0, 0]),
        cube("green_lamp", 0x64b26b).glowing([0, 15, 0]),
        cube("blue_lamp", 0x5d87c7).glowing([0, 0, 15]),
        water("water", 0x157db3),
        water("sea", 0x157db3).with(|sea| sea.spring_of = Some("water".into())),
        fluid("lava", 0xe97324)
            .glowing([15, 10, 5])
            .acting(|lava| lava.hazard = true)
            .acting(|lava| (lava.flow_interval, lava.hardens_into) = (10, Some("stone".into()))),
    ];
    all.extend(furniture::blocks());
    all
}

impl Textures {
    fn of(side: &'static str) -> Self {
        Self { side: Some(side), ..Self::default() }
    }
}

impl StarterBlock {
    /// A plain cube. `color` is the mean of its top texture, for programs that have no textures.
    fn cube(name: &'static str, color: u32) -> Self {
        let [_, color @ ..] = color.to_be_bytes();
        let block_type = BlockType { color, is_plain: true, ..BlockType::cube(name) };
        Self {
            definition: Definition::new(block_type),
            textures: Textures::of(name),
            part_textures: Vec::new(),
            sways: false,
            tint: None,
        }
    }

    fn textured(self, texture: &'static str) -> Self {
        Self { textures: Textures { side: Some(texture), ..self.textures }, ..self }
    }

    fn capped(self, top: &'static str, bottom: &'static str) -> Self {
        Self {
            textures: Textures { top: Some(top), bottom: Some(bottom), ..self.textures },
            ..self
        }
        .with(|block| block.is_plain = false)
    }

    fn swaying(self) -> Self {
        Self { sways: true, ..self }
    }

    fn tinted(self, tint: Tint) -> Self {
        Self { tint: Some(tint), ..self }
    }

    fn shaped(self, shape: Shape) -> Self {
        self.with(|block| (block.shape, block.is_plain) = (shape, false))
    }

    fn boxes(self, all: &[[u8; 6]]) -> Self {
        self.shaped(Shape::Boxes(boxes(all)))
    }

    fn placed(self, placement: Placement) -> Self {
        self.with(|block| block.placement = placement)
    }

    fn with_part(mut self, mut part: ConditionalPart, textures: Textures) -> Self {
        let index = self.definition.parts.len();
        part.part.index = index as u8;
        self.definition.parts.push(part);
        self.part_textures.push((index, textures));
        self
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

    fn acting(self, change: impl FnOnce(&mut Behavior)) -> Self {
        self.with(|block| change(&mut block.behavior))
    }

    fn with(mut self, change: impl FnOnce(&mut BlockType)) -> Self {
        change(&mut self.definition.whole);
        self
    }
}
