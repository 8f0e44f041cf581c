//! MCEdit's `.schematic`, whose blocks are the numbers of Minecraft 1.12 and before.

use rustc_hash::FxHashMap;

use super::block_data;
use super::builder::VolumeBuilder;
use super::nbt::Compound;
use super::numbered_states::text_of;
use crate::error::{FormatError, damaged};

pub fn read(root: Compound) -> Result<VolumeBuilder, FormatError> {
    if let Some(edition) = root.text("Materials").ok().filter(|&it| it != "Alpha") {
        return Err(FormatError::Unsupported(format!(
            "a schematic of the edition \"{edition:.20}\", and Loam reads those of Java Edition"
        )));
    }
    let size = root.size()?;
    let mut builder = VolumeBuilder::new(size)?;
    let (ids, values, count) = (root.bytes("Blocks")?, root.bytes("Data")?, builder.indices.len());
    if [ids.len(), values.len()] != [count; 2] {
        return Err(damaged("its cells do not match its size"));
    }
    let added = root.bytes("AddBlocks").unwrap_or_default();
    let block = |at: usize| {
        // WorldEdit has the earlier of two cells in the low half of their byte.
        let high = added.get(at / 2).map_or(0, |&both| (both as u8 >> (at % 2 * 4)) & 15);
        (u16::from_be_bytes([high, ids[at] as u8]), values[at] as u8 & 15)
    };
    let (layer, mut entries) = ((size.x * size.z) as usize, FxHashMap::default());
    for at in 0..count {
        let (id, value) = block(at);
        // Each half of a door or a tall plant has only some of its states.
        let other = if value < 8 { Some(at + layer) } else { at.checked_sub(layer) };
        let other = other.filter(|&it| it < count).map(block).filter(|it| it.0 == id);
        let key = (id, value, other.map_or(0, |it| it.1));
        builder.indices[at] = match entries.get(&key) {
            Some(&entry) => entry,
            None => *entries.entry(key).or_insert(builder.entry(text_of(id, value, key.2))?),
        };
    }
    for entity in root.list("TileEntities")? {
        builder.data.push((entity.position()?, block_data::read(entity)));
    }
    Ok(builder)
}
