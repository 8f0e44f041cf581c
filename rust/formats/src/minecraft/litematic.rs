//! Litematica's `.litematic`: boxes of blocks, with blank cells between them.

use glam::IVec3;
use loam_map::{CellBox, Volume};

use super::block_data;
use super::builder::VolumeBuilder;
use super::nbt::Compound;
use super::palette::{entry_text, is_air, unpack_indices};
use crate::error::{FormatError, damaged};

/// The most cells in all regions together. They may overlap, so the volume's own limit does not
/// bound this.
const MAX_CELLS: u128 = 2 * Volume::MAX_CELLS as u128;
/// Past the edge of any Minecraft world, and far from overflowing.
const MAX_COORDINATE: u32 = 1 << 28;

pub fn read(root: Compound) -> Result<VolumeBuilder, FormatError> {
    let listed = root.compound("Regions")?;
    let mut names: Vec<&String> = listed.0.keys().collect();
    names.sort_unstable();
    let regions = names.into_iter().map(|name| {
        let region = listed.compound(name)?;
        Ok((region, cells_of(region)?))
    });
    let regions = regions.collect::<Result<Vec<_>, FormatError>>()?;
    let boxes = || regions.iter().map(|&(_, cells)| cells);
    let all = boxes().reduce(CellBox::hull).ok_or(FormatError::NoVoxels)?;
    let mut builder = VolumeBuilder::new(all.size())?;
    if boxes().map(CellBox::volume).sum::<u128>() > MAX_CELLS {
        return Err(FormatError::TooLarge(format!("its regions have over {MAX_CELLS} cells")));
    }
    for (region, cells) in regions {
        add_region(&mut builder, region, cells.shifted(-all.min()))?;
    }
    Ok(builder)
}

/// A size is negative where the region reaches back from its position.
fn cells_of(region: Compound) -> Result<CellBox, FormatError> {
    let (start, size) = (region.vector("Position")?, region.vector("Size")?);
    let is_near = |it: IVec3| it.to_array().iter().all(|it| it.unsigned_abs() < MAX_COORDINATE);
    if !is_near(start) || !is_near(size) || size.cmpeq(IVec3::ZERO).any() {
        return Err(damaged(format!("it has a region of size {size} at {start}")));
    }
    Ok(CellBox::new(start, start + size - size.signum()))
}

fn add_region(
    builder: &mut VolumeBuilder,
    region: Compound,
    cells: CellBox,
) -> Result<(), FormatError> {
    let entries = region.list("BlockStatePalette")?.into_iter().map(|entry| {
        let text = entry_text(entry)?;
        Ok((is_air(&text), builder.entry(text)?))
    });
    let entries = entries.collect::<Result<Vec<_>, FormatError>>()?;
    let words = region.longs("BlockStates")?;
    let indices = unpack_indices(words, cells.volume() as usize, entries.len(), 2)?;
    for (cell, index) in cells.cells().zip(indices) {
        let (is_air, entry) = entries[usize::from(index)];
        // Where regions overlap, one's air does not wipe out another's blocks.
        if let Some(old) = builder.at(cell).filter(|old| **old == 0 || !is_air) {
            *old = entry;
        }
    }
    for entity in region.list("TileEntities")? {
        let cell = cells.min().saturating_add(entity.position()?);
        builder.data.push((cell, block_data::read(entity)));
    }
    Ok(())
}
