//! MagicaVoxel's `.vox`.

mod listing;
mod scene;

use glam::IVec3;
use loam_map::{BlockType, CellBox, Volume, VolumeBlock};

use crate::error::{FormatError, damaged};
use listing::ChunkListing;
use scene::PlacedModel;

/// The most voxels in all instances together. They may overlap, so the volume's own limit does not
/// bound this.
const MAX_VOXELS: u64 = 2 * Volume::MAX_CELLS;

pub fn read(bytes: &[u8]) -> Result<Volume, FormatError> {
    let listing = ChunkListing::of(bytes)?;
    let file = dot_vox::load_bytes(bytes).map_err(damaged)?;
    // It skips a chunk that it cannot read, which would give all later ones the wrong number.
    if [file.models.len(), file.scenes.len(), file.layers.len()]
        != [listing.models, listing.nodes.len(), listing.layers.len()]
    {
        return Err(damaged("a model, a node or a layer cannot be read"));
    }
    let instances = scene::instances(&file, &listing)?;
    let count: u64 = instances.iter().map(|it| file.models[it.model].voxels.len() as u64).sum();
    if count > MAX_VOXELS {
        return Err(FormatError::TooLarge(format!(
            "it has {count} voxels, and the limit is {MAX_VOXELS}"
        )));
    }
    let place = |voxel: &dot_vox::Voxel| IVec3::new(voxel.x.into(), voxel.y.into(), voxel.z.into());
    let filled: Vec<_> = file
        .models
        .iter()
        .map(|model| model.voxels.iter().map(place).map(CellBox::of).reduce(CellBox::hull))
        .collect();
    let span = |it: &PlacedModel| {
        filled[it.model].map(|own| CellBox::new(it.cell_of(own.min()), it.cell_of(own.max())))
    };
    let cells =
        instances.iter().filter_map(span).reduce(CellBox::hull).ok_or(FormatError::NoVoxels)?;

    let size = cells.size();
    let mut indices = vec![0; Volume::cell_count(size)?];
    for instance in &instances {
        for voxel in &file.models[instance.model].voxels {
            let at = instance.cell_of(place(voxel)) - cells.min();
            indices[((at.y * size.z + at.z) * size.x + at.x) as usize] = u16::from(voxel.i) + 1;
        }
    }
    let colors = file
        .palette
        .iter()
        .chain(dot_vox::DEFAULT_PALETTE.iter().skip(file.palette.len()))
        .take(256);
    let blocks = colors.map(|it| VolumeBlock {
        name: BlockType::color_name([it.r, it.g, it.b]),
        ..VolumeBlock::default()
    });
    Ok(Volume::from_parts(
        size,
        [VolumeBlock::default()].into_iter().chain(blocks).collect(),
        indices,
    )?)
}
