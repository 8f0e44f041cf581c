//! What Minecraft's blocks are. Names from mods are guessed at by the same rules.

use std::sync::LazyLock;

use loam_map::{BlockText, BlockType, Face, Orientation};

use super::description::{Description, Kind, orient, pointing};
use super::rules::{Rules, unknown};

static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(include_str!("minecraft.txt")));

/// The endings of blocks that are made of another.
const FORMS: [(&str, Kind); 7] = [
    ("_stairs", Kind::Stairs),
    ("_slab", Kind::Slab),
    ("_fence_gate", Kind::Gate),
    ("_fence", Kind::Fence),
    ("_wall", Kind::Wall),
    ("_trapdoor", Kind::Trapdoor),
    ("_door", Kind::Door),
];
/// These are always in water, so they have no state for it.
const UNDER_WATER: [&str; 5] = ["seagrass", "tall_seagrass", "kelp", "kelp_plant", "bubble_column"];

/// How a starter block must be turned to look like the block of that `text`.
pub fn orientation(text: &str) -> Orientation {
    describe(&BlockText::new(text)).orientation
}

pub fn describe(block: &BlockText) -> Description {
    let (namespace, name) = block.name.split_once(':').unwrap_or(("", block.name));
    let is = |state, value| block.get(state) == Some(value);
    let number = |state| block.get(state).and_then(|it| it.parse::<u8>().ok()).map(f32::from);
    let form =
        FORMS.iter().find_map(|&(end, kind)| Some((material(name.strip_suffix(end)?), kind)));
    let stand_in = match name {
        "lantern" | "soul_lantern" if is("hanging", "true") => "glowstone",
        "redstone_lamp" if is("lit", "true") => "glowstone",
        "snow" if number("layers") > Some(4.0) => "snow_block",
        _ => name,
    };
    let is_formed = form.is_some();
    let mut it = match form {
        Some((cube, Kind::Slab)) if is("type", "double") => Description { is_double: true, ..cube },
        Some((cube, kind)) => cube.shaped(kind),
        None => RULES.find(stand_in).unwrap_or_else(|| unknown(name)),
    };
    it.is_match &= namespace == "minecraft" && stand_in == name;
    it.is_wet = is("waterlogged", "true") || UNDER_WATER.contains(&name);
    it.orientation = turn(it.kind, block);
    match it.kind {
        // A sign on a wall has no state for it, but stands upright as an open trapdoor does.
        Kind::Trapdoor if !is_formed => it.state = Some(BlockType::OPEN),
        Kind::Door => it.piece = block.get("half").map(|half| usize::from(half == "upper")),
        Kind::Bed => it.piece = block.get("part").map(|part| usize::from(part == "head")),
        // A level counts down from the source, and from 8 on the fluid is falling.
        Kind::Fluid => {
            it.fullness = number("level").filter(|&it| it < 8.0).map(|it| 1.0 - it / 8.0)
        }
        Kind::Crop => {
            let ripe = if matches!(name, "beetroots" | "nether_wart") { 3.0 } else { 7.0 };
            it.fullness = number("age").map(|age| (age / ripe).min(1.0));
        }
        // One plant cannot stand on another.
        Kind::Plant if is("half", "upper") => (it.kind, it.starter) = (Kind::Nothing, "air"),
        _ => {}
    }
    if block.is_extra_cell() {
        it.piece = Some(1);
    }
    it
}

/// The cube that stairs and the like are named after.
fn material(stem: &str) -> Description {
    let names = ["_planks", "s", "_block", ""].map(|end| format!("{stem}{end}"));
    let cube = |it: &Description| it.kind.is_cube();
    let named = names.iter().find_map(|name| RULES.named(name).filter(cube));
    let like = || names[1..].iter().find_map(|name| RULES.find(name).filter(cube));
    named.or_else(like).unwrap_or_else(|| unknown(stem))
}

fn turn(kind: Kind, block: &BlockText) -> Orientation {
    let is = |state, value| block.get(state) == Some(value);
    let top = if is("half", "top") || is("type", "top") { Face::Bottom } else { Face::Top };
    let facing = match (block.get("facing"), block.get("axis")) {
        (Some("north"), _) => Face::Front,
        (Some("south"), _) => Face::Back,
        (Some("west"), _) => Face::Left,
        (Some("east"), _) => Face::Right,
        (_, Some("x")) if kind.is_cube() => return pointing(Face::Right),
        (_, Some("z")) if kind.is_cube() => return pointing(Face::Back),
        _ => return pointing(top),
    };
    match kind {
        // Loam's door has its hinge on the right. Turned round, it opens to the left.
        Kind::Door if is("open", "true") && is("hinge", "left") => orient(top, facing),
        Kind::Stairs | Kind::Door | Kind::Gate | Kind::Bed => orient(top, facing.opposite()),
        Kind::Ladder | Kind::Torch => pointing(facing),
        Kind::Trapdoor | Kind::Chest | Kind::Machine | Kind::Cube | Kind::Nothing => {
            orient(top, facing)
        }
        _ => Orientation::UPRIGHT,
    }
}
