//! Sponge's `.schem`, which WorldEdit writes.

use loam_map::BlockText;
use rustc_hash::FxHashMap;

use super::block_data;
use super::builder::VolumeBuilder;
use super::nbt::Compound;
use super::palette::{checked_text, unlisted};
use crate::error::{FormatError, damaged};

pub fn read(root: Compound) -> Result<VolumeBuilder, FormatError> {
    let (blocks, cells, entities) = match root.int("Version")? {
        1 => (root, "BlockData", "TileEntities"),
        2 => (root, "BlockData", "BlockEntities"),
        3 => (root.compound("Blocks")?, "Data", "BlockEntities"),
        version => {
            return Err(FormatError::Unsupported(format!(
                "a Sponge schematic of version {version}, and Loam reads 1 to 3"
            )));
        }
    };
    let mut builder = VolumeBuilder::new(root.size()?)?;
    let (palette, mut entries) = (blocks.compound("Palette")?, FxHashMap::default());
    // In order, so that one file always gives the same volume.
    let mut texts: Vec<&String> = palette.0.keys().collect();
    texts.sort_unstable();
    for text in texts {
        let entry = builder.entry(checked_text(&BlockText::new(text.trim_end_matches("[]")))?)?;
        entries.insert(palette.int(text)?, entry);
    }
    let mut bytes = blocks.bytes(cells)?.iter().copied();
    for index in &mut builder.indices {
        let number = varint(&mut bytes)?;
        *index = *entries.get(&number).ok_or_else(|| unlisted(number))?;
    }
    if bytes.next().is_some() {
        return Err(damaged("it has more cells than its size says"));
    }
    for entity in blocks.list(entities)? {
        builder.data.push((entity.vector("Pos")?, block_data::read(entity)));
    }
    Ok(builder)
}

/// Seven bits to a byte, the lowest first. A byte's top bit says that another follows.
fn varint(bytes: &mut impl Iterator<Item = i8>) -> Result<i32, FormatError> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = bytes.next().ok_or_else(|| damaged("it has fewer cells than its size says"))?;
        number |= i32::from(byte & 127) << shift;
        if byte >= 0 {
            return Ok(number);
        }
    }
    Err(damaged("a cell's number is too long"))
}
