//! MagicaVoxel's `.vox`.

mod scene;

use glam::IVec3;
use loam_map::{BlockType, CellBox, Volume, VolumeBlock};

use crate::{FormatError, damaged, take, take_array};
use scene::Instance;

/// In all instances together. They may overlap, so the volume's own limit does not bound this.
const MAX_VOXELS: u64 = 2 * Volume::MAX_CELLS;

/// What `dot_vox` leaves out: the numbers that nodes and layers go by, in the file's order.
#[derive(Default)]
struct Outline {
    models: usize,
    nodes: Vec<u32>,
    layers: Vec<u32>,
}

pub fn read(bytes: &[u8]) -> Result<Volume, FormatError> {
    let outline = Outline::of(bytes)?;
    let file = dot_vox::load_bytes(bytes).map_err(damaged)?;
    // It skips a chunk that it cannot read, which would give all later ones the wrong number.
    if [file.models.len(), file.scenes.len(), file.layers.len()]
        != [outline.models, outline.nodes.len(), outline.layers.len()]
    {
        return Err(damaged("a model, a node or a layer cannot be read"));
    }
    let instances = scene::instances(&file, &outline)?;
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
    let span = |it: &Instance| {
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

impl Outline {
    /// It also makes sure that no chunk is cut or nested, which `dot_vox` would pass over or recurse into.
    fn of(mut rest: &[u8]) -> Result<Self, FormatError> {
        take(&mut rest, 8)?;
        let ([b'M', b'A', b'I', b'N'], _, mut rest) = next_chunk(&mut rest)? else {
            return Err(damaged("it has no MAIN chunk"));
        };
        let mut outline = Self::default();
        while !rest.is_empty() {
            let (id, mut content, children) = next_chunk(&mut rest)?;
            let mut number = || {
                take_array(&mut content)
                    .map(u32::from_le_bytes)
                    .map_err(|_| damaged("a chunk is empty"))
            };
            match &id {
                _ if !children.is_empty() || !id.is_ascii() => {
                    return Err(damaged("its chunks are not as MagicaVoxel writes them"));
                }
                b"XYZI" => outline.models += 1,
                b"nTRN" | b"nGRP" | b"nSHP" => outline.nodes.push(number()?),
                b"LAYR" => outline.layers.push(number()?),
                _ => {}
            }
        }
        Ok(outline)
    }
}

/// Its id, its content and its children.
type Chunk<'a> = ([u8; 4], &'a [u8], &'a [u8]);

fn next_chunk<'a>(rest: &mut &'a [u8]) -> Result<Chunk<'a>, FormatError> {
    let id = take_array(rest)?;
    let [content, children] =
        [take_array(rest)?, take_array(rest)?].map(|it| u32::from_le_bytes(it) as usize);
    Ok((id, take(rest, content)?, take(rest, children)?))
}
