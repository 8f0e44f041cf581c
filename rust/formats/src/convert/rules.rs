//! The tables of other games' blocks.
//!
//! Each row is a [`Kind`], a starter block, a colour, and the names that it is for. A starter block with `~`
//! before it is a guess, and `-` leaves the choice to the colour. The colour `dye` is the one in
//! the block's name. A name may have one `*`, for any text. A whole name comes before those, and then
//! the first that fits.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::description::{Description, Kind};

/// Minecraft's dyes, in the order of their former numbers.
pub const DYES: [(&str, u32); 16] = [
    ("white", 0xe4e6e6),
    ("orange", 0xe87415),
    ("magenta", 0xb440ac),
    ("light_blue", 0x38a2d2),
    ("yellow", 0xf2be25),
    ("lime", 0x6ab21c),
    ("pink", 0xe482a4),
    ("gray", 0x3e4246),
    ("light_gray", 0x8a8a82),
    ("cyan", 0x18848e),
    ("purple", 0x7228a6),
    ("blue", 0x323898),
    ("brown", 0x6c4426),
    ("green", 0x526a20),
    ("red", 0x9c2622),
    ("black", 0x16161a),
];
/// The other colours that Minetest Game names.
const OTHER_DYES: [(&str, u32); 4] =
    [("grey", 0x8a8a82), ("dark_grey", 0x3e4246), ("dark_green", 0x28601c), ("violet", 0x7228a6)];
const CLAY: u32 = 0x985e44;
const UNKNOWN_COLOR: u32 = 0x85858a;

pub struct Rules {
    whole: FxHashMap<&'static str, Row>,
    patterns: Vec<((&'static str, &'static str), Row)>,
}

#[derive(Clone, Copy)]
struct Row {
    kind: Kind,
    starter: &'static str,
    color: &'static str,
}

impl Rules {
    pub fn new(table: &'static str) -> Self {
        let mut rules = Self { whole: FxHashMap::default(), patterns: Vec::new() };
        for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let words: Vec<&str> = line.split_whitespace().collect();
            let kind = Kind::deserialize(StrDeserializer::<Error>::new(words[0]));
            let row =
                Row { kind: kind.expect("a row has a kind"), starter: words[1], color: words[2] };
            for &name in &words[3..] {
                match name.split_once('*') {
                    Some(ends) => rules.patterns.push((ends, row)),
                    None => _ = rules.whole.insert(name, row),
                }
            }
        }
        rules
    }

    /// The block that a row names in full.
    pub fn named(&self, name: &str) -> Option<Description> {
        self.whole.get(name).map(|row| row.describe(name))
    }

    pub fn find(&self, name: &str) -> Option<Description> {
        let fits = |(start, end): (&str, &str)| {
            name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
        };
        let pattern = || self.patterns.iter().find(|(ends, _)| fits(*ends));
        self.named(name).or_else(|| pattern().map(|(_, row)| row.describe(name)))
    }
}

impl Row {
    fn describe(self, name: &str) -> Description {
        let color = match self.color {
            "dye" => dye_in(name).map_or(rgb(UNKNOWN_COLOR), rgb),
            // Fired clay shows through its dye.
            "clay" => {
                let [dye, clay] = [dye_in(name).unwrap_or(CLAY), CLAY].map(rgb);
                std::array::from_fn(|channel| dye[channel].midpoint(clay[channel]))
            }
            digits => rgb(u32::from_str_radix(digits, 16).expect("a row has a colour")),
        };
        let starter = self.starter.trim_start_matches(['~', '-']);
        let is_match = starter == self.starter;
        Description { kind: self.kind, starter, is_match, color, ..Description::default() }
    }
}

/// A cube of the colour that `name` has a word for, or else grey.
pub fn unknown(name: &str) -> Description {
    let starter = if dye_in(name).is_some() { "-" } else { "~stone" };
    Row { kind: Kind::Cube, starter, color: "dye" }.describe(name)
}

fn dye_in(name: &str) -> Option<u32> {
    let words = format!("_{}_", name.replace(':', "_"));
    let found =
        DYES.iter().chain(&OTHER_DYES).filter(|(dye, _)| words.contains(&format!("_{dye}_")));
    found.max_by_key(|(dye, _)| dye.len()).map(|&(_, color)| color)
}

fn rgb(color: u32) -> [u8; 3] {
    let [_, rgb @ ..] = color.to_be_bytes();
    rgb
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_names_a_starter_block_and_a_color() {
        let starter = loam_map::starter::table();
        for table in [include_str!("minecraft.txt"), include_str!("luanti.txt")] {
            let Rules { whole, patterns } = Rules::new(table);
            for row in whole.values().chain(patterns.iter().map(|(_, row)| row)) {
                let name = row.describe("").starter;
                assert!(name.is_empty() || starter.id(name).is_some(), "{name}");
            }
        }
    }
}
