//! What the blocks of Luanti's Minetest Game are.

use std::sync::LazyLock;

use loam_map::{BlockText, BlockType, Face, Orientation};

use super::description::{Description, Kind, orient, pointing};
use super::minecraft;
use super::rules::{Rules, unknown};

static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(include_str!("luanti.txt")));

/// The beginnings of blocks that are made of another.
const FORMS: [(&str, Kind); 9] = [
    ("stairs:stair_inner_", Kind::Stairs),
    ("stairs:stair_outer_", Kind::Stairs),
    ("stairs:stair_", Kind::Stairs),
    ("stairs:slab_", Kind::Slab),
    ("default:fence_rail_", Kind::Fence),
    ("default:fence_", Kind::Fence),
    ("walls:", Kind::Wall),
    ("doors:gate_", Kind::Gate),
    ("doors:door_", Kind::Door),
];

/// How a starter block must be turned to look like the block of that `name` and `param2`, once Z is
/// reversed. A file does not say what `param2` means, so that goes by the name.
pub fn orientation(name: &str, param2: u8) -> Orientation {
    let known = describe(name);
    let is_known = known.is_some();
    let it = known.unwrap_or_else(|| minecraft::describe(&BlockText::bare(name)));
    match it.kind {
        // Mods hang these in several ways.
        Kind::Ladder | Kind::Torch if is_known => wallmounted(param2),
        Kind::Log | Kind::Slab => pointing(facedir(param2).turn_face(Face::Top)),
        Kind::Trapdoor if name.contains("sign") => {
            orient(Face::Top, wallmounted(param2).turn_face(Face::Top))
        }
        // Its turn is that of its leaf, wherever that has swung to.
        Kind::Door if it.state.is_some() => Orientation::YAWS[3].then(facedir(param2)),
        Kind::Stairs | Kind::Gate | Kind::Door | Kind::Trapdoor => facedir(param2),
        Kind::Machine | Kind::Bed | Kind::Chest => facedir(param2),
        _ => Orientation::UPRIGHT,
    }
}

/// `None` if Minetest Game has no such block.
pub fn describe(name: &str) -> Option<Description> {
    let form = FORMS.iter().find_map(|&(start, kind)| Some((name.strip_prefix(start)?, kind)));
    let mut it = match form {
        Some((stem, kind)) => material(stem).shaped(kind),
        None => RULES.find(name)?,
    };
    let ends_with = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    match it.kind {
        Kind::Door if ends_with(&["_c", "_d"]) => it.state = Some(BlockType::OPEN),
        Kind::Gate | Kind::Trapdoor if name.ends_with("_open") || name.contains("sign") => {
            it.state = Some(BlockType::OPEN);
        }
        Kind::Machine if name.ends_with("_active") => it.state = Some("lit"),
        Kind::Crop => {
            let stage = name.rsplit('_').next().and_then(|it| it.parse::<u8>().ok());
            it.fullness = stage.map(|stage| f32::from(stage.clamp(1, 8) - 1) / 7.0);
        }
        _ => {}
    }
    Some(it)
}

/// The cube that stairs and the like are named after.
fn material(stem: &str) -> Description {
    let ends = ["_a", "_b", "_c", "_d", "_open", "_closed"];
    let stem = ends.iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem);
    let names =
        [format!("default:{stem}"), format!("default:{stem}block"), format!("farming:{stem}")];
    names
        .iter()
        .find_map(|name| RULES.find(name).filter(|it| it.kind.is_cube()))
        .unwrap_or_else(|| unknown(stem))
}

/// Four turns for each way that the top can point. The three high bits may be a colour.
fn facedir(param2: u8) -> Orientation {
    use Face::*;
    // In Loam's axes, where Luanti's +Z is the front: the top, and then the back in each turn.
    const WAYS: [(Face, [Face; 4]); 6] = [
        (Top, [Front, Right, Back, Left]),
        (Front, [Bottom, Right, Top, Left]),
        (Back, [Top, Right, Bottom, Left]),
        (Right, [Front, Bottom, Back, Top]),
        (Left, [Front, Top, Back, Bottom]),
        (Bottom, [Front, Left, Back, Right]),
    ];
    let number = usize::from(param2 & 31) % 24;
    let (top, backs) = WAYS[number / 4];
    orient(top, backs[number % 4].opposite())
}

/// The side on which a block is held.
fn wallmounted(param2: u8) -> Orientation {
    use Face::*;
    let holder = [Top, Bottom, Right, Left, Front, Back, Top, Bottom][usize::from(param2 & 7)];
    pointing(holder.opposite())
}
