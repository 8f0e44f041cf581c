//! Palettes of blocks, and the packed indices into them.

use loam_map::{BlockText, MAX_NAME_BYTES, MAX_TEXT_BYTES, StateValue};

use super::nbt::Compound;
use crate::error::{FormatError, damaged, too_many_blocks};

/// The text of a palette's entry that has a `Name` and may have `Properties`.
pub fn entry_text(entry: Compound) -> Result<String, FormatError> {
    let mut text = BlockText::bare(entry.text("Name")?);
    let states = entry.has("Properties").then(|| entry.compound("Properties")).transpose()?;
    for (state, value) in states.into_iter().flat_map(|it| it.0).take(MAX_TEXT_BYTES) {
        text.set(state, value.as_str().unwrap_or_default());
    }
    checked_text(&text)
}

/// `block` with its namespace, if Loam can have such a name and such states.
pub fn checked_text(block: &BlockText) -> Result<String, FormatError> {
    let namespace = if block.name.contains(':') { "" } else { "minecraft:" };
    let text = format!("{namespace}{block}");
    let is_state = |&(state, value): &(&str, &str)| {
        StateValue::is_word(state) && StateValue::is_word(value) && !BlockText::is_reserved(state)
    };
    let is_sound = (1..=MAX_NAME_BYTES - namespace.len()).contains(&block.name.len())
        && !block.name.contains(['[', ']'])
        && block.states().iter().all(is_state)
        && text.len() <= MAX_TEXT_BYTES;
    if is_sound {
        Ok(text)
    } else {
        let start: String = text.chars().take(160).collect();
        Err(damaged(format!(
            "the block {start:?} is malformed, or its name or a state is too long"
        )))
    }
}

pub fn is_air(text: &str) -> bool {
    matches!(text, "minecraft:air" | "minecraft:cave_air" | "minecraft:void_air")
}

pub fn unlisted(index: impl std::fmt::Display) -> FormatError {
    damaged(format!("a cell has block {index}, which its palette does not list"))
}

/// The `count` indices in `words`, each of as many bits as the palette needs and at least
/// `least_bits`. Since Minecraft 1.16 no index of a chunk spans two words, which their number shows.
pub fn unpack_indices(
    words: &[i64],
    count: usize,
    palette_length: usize,
    least_bits: u32,
) -> Result<Vec<u16>, FormatError> {
    let bits = palette_length.next_power_of_two().trailing_zeros().max(least_bits) as usize;
    if bits > 16 {
        return Err(too_many_blocks());
    }
    let (mask, in_word) = ((1 << bits) - 1, 64 / bits);
    let mut indices = Vec::new();
    if words.len() == (count * bits).div_ceil(64) {
        let word = |at: usize| u128::from(words.get(at).map_or(0, |&it| it as u64));
        let index = |bit: usize| ((word(bit / 64) | word(bit / 64 + 1) << 64) >> (bit % 64)) & mask;
        indices.extend((0..count).map(|at| index(at * bits) as u16));
    } else if words.len() == count.div_ceil(in_word) {
        for &word in words {
            indices.extend((0..in_word).map(|at| (word >> (at * bits)) as u16 & mask as u16));
        }
        indices.truncate(count);
    } else {
        return Err(damaged("its cells do not match its size"));
    }
    match indices.iter().copied().max() {
        Some(index) if usize::from(index) >= palette_length => Err(unlisted(index)),
        _ => Ok(indices),
    }
}
