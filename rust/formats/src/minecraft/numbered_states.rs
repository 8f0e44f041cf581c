//! Today's names and states for the numbered blocks of Minecraft 1.12 and before.

use std::sync::LazyLock;

use loam_map::BlockText;
use rustc_hash::FxHashMap;

use crate::convert::DYES;

/// For each id, how its value is read and its names.
static ROWS: LazyLock<FxHashMap<u16, (&str, Vec<&str>)>> = LazyLock::new(|| {
    let rows = include_str!("numbered.txt").lines().filter(|line| !line.starts_with('#'));
    let row = |row: &'static str| {
        let mut words = row.split_whitespace();
        Some((words.next()?.parse().ok()?, (words.next()?, words.collect())))
    };
    rows.flat_map(|line| line.split(';')).filter_map(row).collect()
});

/// The block with that `id` and `value`. `other` is the value of its other half, if it has one.
pub fn text_of(id: u16, value: u8, other: u8) -> String {
    let Some((scheme, names)) = ROWS.get(&id) else { return format!("legacy:{id}[data={value}]") };
    let (value, other) = (usize::from(value), usize::from(other));
    let (lower, upper) = if value < 8 { (value, other) } else { (other, value) };
    let variant = match *scheme {
        "log" | "leaves" => value & 3,
        "slab" | "double" | "sapling" => value & 7,
        "tall" => lower,
        "anvil" => value >> 2,
        "torch" => usize::from((1..=4).contains(&value)),
        _ => value,
    };
    let name = names.get(variant).unwrap_or(&names[0]).replace('*', DYES[value].0);
    let (name, number) = (format!("minecraft:{name}"), value.to_string());
    let mut text = BlockText::new(&name);
    let states = match *scheme {
        "level" | "age" | "rotation" | "power" => vec![(*scheme, number.as_str())],
        "door" => door_states(value, lower, upper),
        scheme => states(scheme, value),
    };
    states.into_iter().for_each(|(state, value)| text.set(state, value));
    text.to_string()
}

fn states(scheme: &str, value: usize) -> Vec<(&'static str, &'static str)> {
    let either = |bit: usize, clear, set| if value & bit == 0 { clear } else { set };
    let flag = |bit| either(bit, "false", "true");
    let facing = |ways: [&'static str; 4]| ("facing", ways[value & 3]);
    let clockwise = facing(["south", "west", "north", "east"]);
    match scheme {
        "log" => vec![("axis", ["y", "x", "z", "y"][value >> 2])],
        "slab" => vec![("type", either(8, "bottom", "top"))],
        "double" => vec![("type", "double")],
        "tall" => vec![("half", either(8, "lower", "upper"))],
        "stairs" => {
            vec![facing(["east", "west", "south", "north"]), ("half", either(4, "bottom", "top"))]
        }
        "trapdoor" => vec![
            facing(["north", "south", "west", "east"]),
            ("half", either(8, "bottom", "top")),
            ("open", flag(4)),
        ],
        "gate" => vec![clockwise, ("open", flag(4))],
        "bed" => vec![clockwise, ("part", either(8, "foot", "head"))],
        "turned" | "anvil" => vec![clockwise],
        "torch" if (1..=4).contains(&value) => vec![facing(["north", "east", "west", "south"])],
        "side" => {
            vec![("facing", ["north", "south", "west", "east"][value.clamp(2, 5) - 2])]
        }
        "facing" => {
            vec![("facing", ["down", "up", "north", "south", "west", "east"][(value & 7).min(5)])]
        }
        "layers" => vec![("layers", ["1", "2", "3", "4", "5", "6", "7", "8"][value & 7])],
        _ => Vec::new(),
    }
}

fn door_states(own: usize, lower: usize, upper: usize) -> Vec<(&'static str, &'static str)> {
    vec![
        ("facing", ["east", "south", "west", "north"][lower & 3]),
        ("half", if own < 8 { "lower" } else { "upper" }),
        ("hinge", if upper & 1 == 0 { "left" } else { "right" }),
        ("open", if lower & 4 == 0 { "false" } else { "true" }),
    ]
}
