//! A volume while a file is read into it.

use glam::IVec3;
use loam_map::{BlockData, Cell, CellBox, Volume, VolumeBlock};
use rustc_hash::FxHashMap;

use super::block_data;
use crate::convert::minecraft_orientation;
use crate::error::{FormatError, too_many_blocks};

/// Every cell begins blank.
pub struct VolumeBuilder {
    size: IVec3,
    palette: Vec<VolumeBlock>,
    entries: FxHashMap<String, u16>,
    /// Each cell's entry: X fastest, then Z, then Y.
    pub indices: Vec<u16>,
    /// `None` stands for data that is too large.
    pub data: Vec<(Cell, Option<BlockData>)>,
}

impl VolumeBuilder {
    pub fn new(size: IVec3) -> Result<Self, FormatError> {
        let (indices, palette) = (vec![0; Volume::cell_count(size)?], vec![VolumeBlock::default()]);
        Ok(Self { size, palette, entries: FxHashMap::default(), indices, data: Vec::new() })
    }

    /// The entry for a block's text. It is turned as its states say, so that renaming keeps that.
    pub fn entry(&mut self, text: String) -> Result<u16, FormatError> {
        if let Some(&entry) = self.entries.get(&text) {
            return Ok(entry);
        }
        let entry = u16::try_from(self.palette.len()).map_err(|_| too_many_blocks())?;
        let orientation = minecraft_orientation(&text);
        self.palette.push(VolumeBlock { name: text.clone(), orientation, level: None });
        self.entries.insert(text, entry);
        Ok(entry)
    }

    /// The entry of `cell`, if that is inside.
    pub fn at(&mut self, cell: Cell) -> Option<&mut u16> {
        let size = self.size;
        let is_inside = CellBox::new(Cell::ZERO, size - 1).contains(cell);
        is_inside
            .then(|| &mut self.indices[((cell.y * size.z + cell.z) * size.x + cell.x) as usize])
    }

    pub fn finish(self, warnings: &mut Vec<String>) -> Result<Volume, FormatError> {
        let mut volume = Volume::from_parts(self.size, self.palette, self.indices)?;
        let mut left_out = Vec::new();
        for (cell, data) in self.data {
            if data.is_none_or(|data| volume.set_data(cell, data).is_err()) {
                left_out.push(cell);
            }
        }
        warnings.extend(block_data::warning(&left_out));
        Ok(volume)
    }
}
