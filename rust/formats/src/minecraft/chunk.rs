//! What Minecraft calls a chunk, and Loam a column, from version 1.13 on.

use glam::IVec3;
use loam_map::{BlockData, CHUNK_SIZE, Cell, ColumnPos, MAX_COLUMN_DATA_BYTES};

use super::block_data;
use super::builder::VolumeBuilder;
use super::nbt::Compound;
use super::palette::{entry_text, unpack_indices};
use crate::error::{FormatError, damaged};

const SECTION_CELLS: usize = 4096;
/// The first `DataVersion` whose blocks have names.
const NAMED_BLOCKS: i32 = 1451;

/// One chunk of a Minecraft world.
#[derive(Debug)]
pub struct JavaColumn {
    /// Where the chunk says that it is.
    pub position: ColumnPos,
    /// Whether the game has finished generating it. Those at the rim of explored land are not.
    pub is_finished: bool,
    /// The sections that have blocks, from the bottom up.
    pub sections: Vec<JavaSection>,
    /// The data of chests, signs and the like, by their cells in the world.
    pub data: Vec<(Cell, BlockData)>,
    /// The cells whose data Loam has no room for, or that are not in the chunk.
    left_out: Vec<Cell>,
}

/// 16 x 16 x 16 cells of a [`JavaColumn`].
#[derive(Debug)]
pub struct JavaSection {
    /// The section's height, counted in sections.
    pub layer: i32,
    /// Each block's name and states. There is at least one.
    pub palette: Vec<String>,
    /// Each cell's place in the palette: X fastest, then Z, then Y. With one block, it is empty.
    pub indices: Vec<u16>,
}

impl JavaColumn {
    pub(super) fn read(root: Compound) -> Result<Self, FormatError> {
        // Before 1.18, all is a level down and has other names.
        let (level, [sections, entities]) = match root.compound("Level") {
            Ok(level) => (level, ["Sections", "TileEntities"]),
            Err(_) => (root, ["sections", "block_entities"]),
        };
        let position = ColumnPos { x: level.int("xPos")?, z: level.int("zPos")? };
        if root.int("DataVersion").unwrap_or(0) < NAMED_BLOCKS {
            return Err(FormatError::Unsupported(
                "from before Minecraft 1.13: run Optimize World on a copy in a later version"
                    .into(),
            ));
        }
        let mut column = Self {
            position,
            is_finished: is_finished(level),
            sections: read_sections(level.list(sections)?)?,
            data: Vec::new(),
            left_out: Vec::new(),
        };
        let mut room = MAX_COLUMN_DATA_BYTES;
        for entity in level.list(entities)? {
            let cell = entity.position()?;
            let fits = |data: &BlockData| data.len() <= room && ColumnPos::of(cell) == position;
            match block_data::read(entity).filter(fits) {
                Some(data) => {
                    room -= data.len();
                    column.data.push((cell, data));
                }
                None => column.left_out.push(cell),
            }
        }
        Ok(column)
    }

    /// What had to be left out, in words that follow the chunk's name.
    pub fn warning(&self) -> Option<String> {
        block_data::warning(&self.left_out)
    }
}

/// A chunk that was saved as a file of its own, from its lowest section to its highest.
pub fn read_as_volume(root: Compound) -> Result<VolumeBuilder, FormatError> {
    let JavaColumn { sections, data, left_out, .. } = JavaColumn::read(root)?;
    let ends = sections.first().zip(sections.last()).ok_or(FormatError::NoVoxels)?;
    let (bottom, layers) = (ends.0.layer, ends.1.layer - ends.0.layer + 1);
    let mut builder = VolumeBuilder::new(IVec3::new(1, layers, 1) * CHUNK_SIZE)?;
    for JavaSection { layer, palette, indices } in sections {
        let entries = palette.into_iter().map(|text| builder.entry(text));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        let cells = &mut builder.indices[(layer - bottom) as usize * SECTION_CELLS..];
        for (at, cell) in cells[..SECTION_CELLS].iter_mut().enumerate() {
            *cell = entries[indices.get(at).map_or(0, |&it| it.into())];
        }
    }
    let own = |cell: Cell| (cell & 15).with_y(cell.y.saturating_sub(bottom * CHUNK_SIZE));
    builder.data.extend(data.into_iter().map(|(cell, data)| (own(cell), Some(data))));
    builder.data.extend(left_out.into_iter().map(|cell| (own(cell), None)));
    Ok(builder)
}

fn is_finished(level: Compound) -> bool {
    let status = level.text("Status").unwrap_or("full").trim_start_matches("minecraft:");
    // A finished chunk of an older version counts as unfinished until the game has deepened it.
    let former = level.compound("below_zero_retrogen").and_then(|it| it.text("target_status"));
    matches!(status, "full" | "fullchunk" | "postprocessed")
        || former.is_ok_and(|it| it.ends_with("heightmaps") || it.ends_with("spawn"))
}

fn read_sections(listed: Vec<Compound>) -> Result<Vec<JavaSection>, FormatError> {
    let mut sections = Vec::<JavaSection>::new();
    for section in listed {
        let (blocks, [palette, words]) = match section.has("block_states") {
            true => (section.compound("block_states")?, ["palette", "data"]),
            false => (section, ["Palette", "BlockStates"]),
        };
        let palette = blocks.list(palette)?.into_iter().map(entry_text);
        let palette = palette.collect::<Result<Vec<_>, _>>()?;
        let indices = match palette.len() {
            // It holds only light.
            0 if !blocks.has(words) => continue,
            1 => Vec::new(),
            length => unpack_indices(blocks.longs(words)?, SECTION_CELLS, length, 4)?,
        };
        let layer = section.int("Y")?;
        if i8::try_from(layer).is_err() || sections.iter().any(|it| it.layer == layer) {
            return Err(damaged(format!("its section {layer} is out of range, or comes twice")));
        }
        sections.push(JavaSection { layer, palette, indices });
    }
    sections.sort_unstable_by_key(|section| section.layer);
    Ok(sections)
}
