//! The `.nbt` that a structure block saves. Cells that it does not list are blank.

use fastnbt::Value;

use super::block_data;
use super::builder::VolumeBuilder;
use super::nbt::{Compound, compounds};
use super::palette::{entry_text, unlisted};
use crate::error::{FormatError, damaged};

pub fn read(root: Compound) -> Result<VolumeBuilder, FormatError> {
    let mut builder = VolumeBuilder::new(root.vector("size")?)?;
    let palette = match root.0.get("palettes") {
        // The game picks one of these at random.
        Some(Value::List(choices)) => choices.first().and_then(compounds).unwrap_or_default(),
        _ => root.list("palette")?,
    };
    let entries = palette.into_iter().map(|entry| builder.entry(entry_text(entry)?));
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    for block in root.list("blocks")? {
        let (cell, state) = (block.vector("pos")?, block.int("state")?);
        let outside = || damaged(format!("it has a block at {cell}, which is outside its size"));
        *builder.at(cell).ok_or_else(outside)? =
            *entries.get(state as usize).ok_or_else(|| unlisted(state))?;
        if block.has("nbt") {
            builder.data.push((cell, block_data::read(block.compound("nbt")?)));
        }
    }
    Ok(builder)
}
