//! The starter blocks that have states, parts or several cells.

use super::{StarterBlock, Textures};
use crate::forms::{boxes, part};
use crate::{BlockType, Cell, ConditionalPart, Form, Placement, Shape, StateValue};

const WOOD: u32 = 0xab804e;
const STONE: u32 = 0x78787d;

/// A game may have had types of these names before Loam did, so each gives way to the game's own.
pub fn blocks() -> Vec<StarterBlock> {
    let formed = |form: Form, name, color, texture| {
        let mut block = StarterBlock::cube(name, color).textured(texture);
        let color = block.definition.whole.color;
        block.definition = form.define(name);
        block.with(|it| it.color = color)
    };
    let upper_half = ConditionalPart { cells: vec![Cell::Y], ..part(&[]) };
    let all = vec![
        formed(Form::Slab, "wood_slab", WOOD, "planks"),
        formed(Form::Stairs, "wood_stairs", WOOD, "planks"),
        formed(Form::Slab, "stone_slab", STONE, "cobblestone"),
        formed(Form::Stairs, "stone_stairs", STONE, "cobblestone"),
        formed(Form::Fence, "fence", WOOD, "planks"),
        formed(Form::Gate, "gate", WOOD, "planks"),
        formed(Form::Wall, "wall", STONE, "cobblestone"),
        formed(Form::Pane, "pane", 0xb2d1da, "glass"),
        formed(Form::Door, "door", 0x8a613c, "door_lower")
            .with_part(upper_half, Textures::of("door_upper")),
        formed(Form::Trapdoor, "trapdoor", 0x8a613c, "trapdoor"),
        formed(Form::Ladder, "ladder", 0x8a613c, "ladder"),
        wheat(formed(Form::Crop, "wheat", 0x6fa843, "wheat_0")),
        bed(),
        chest(),
        furnace(),
    ];
    all.into_iter().map(|block| block.with(|it| it.is_replaceable = true)).collect()
}

fn wheat(mut crop: StarterBlock) -> StarterBlock {
    crop.textures.levels =
        &["wheat_0", "wheat_0", "wheat_1", "wheat_1", "wheat_2", "wheat_2", "wheat_2", "wheat_3"];
    crop.swaying().acting(|it| it.grows_on = vec!["dirt".into(), "grass".into()])
}

fn bed() -> StarterBlock {
    let legs = |z: u8| part(&[[0, 0, z, 3, 3, z + 3], [13, 0, z, 16, 3, z + 3]]);
    let (foot, head) = (Cell::ZERO, Cell::Z);
    let at = |cell, part| ConditionalPart { cells: vec![cell], ..part };
    let mattress = Textures { top: Some("bed_head"), ..Textures::default() };
    (facing("bed", 0xb5423f, [0, 3, 0, 16, 9, 16])
        .textured("bed_side")
        .capped("bed_foot", "planks"))
    .with(|bed| bed.extra_cells = vec![head])
    .with_part(at(head, part(&[])), mattress)
    .with_part(at(head, part(&[[2, 9, 9, 14, 11, 15]])), Textures::of("snow"))
    .with_part(at(foot, legs(0)), Textures::of("planks"))
    .with_part(at(head, legs(13)), Textures::of("planks"))
}

fn chest() -> StarterBlock {
    let mut chest = facing("chest", 0x9a6b38, [1, 0, 1, 15, 14, 15]).textured("chest_side");
    chest.textures.front = Some("chest_front");
    chest.capped("chest_top", "chest_top").with(|it| it.holds_fluid = true)
}

fn furnace() -> StarterBlock {
    let mut furnace = StarterBlock::cube("furnace", STONE).textured("furnace_side");
    furnace.textures.front = Some("furnace_front");
    furnace.definition.states = vec![("lit".into(), [false, true].map(StateValue::Bool).into())];
    let fire = ConditionalPart { light: [13, 9, 5], ..part(&[]).when("lit", true) };
    let burning = Textures {
        front: Some("furnace_lit"),
        front_emission: Some("furnace_fire"),
        ..Textures::default()
    };
    (furnace.capped("furnace_top", "furnace_top").with_part(fire, burning))
        .with(|it| it.placement = Placement::Facing)
}

fn facing(name: &'static str, color: u32, bounds: [u8; 6]) -> StarterBlock {
    let block = StarterBlock::cube(name, color).shaped(Shape::Boxes(boxes(&[bounds])));
    block.with(|it: &mut BlockType| it.placement = Placement::Facing)
}
