//! From names to blocks.

use loam_map::{Block, BlockTable, Volume};

use crate::SettingsError;

/// Looks names up, and keeps the unknown ones so that one error can list them all.
pub struct BlockResolver<'a> {
    pub table: &'a BlockTable,
    unknown: Vec<String>,
}

impl<'a> BlockResolver<'a> {
    pub fn new(table: &'a BlockTable) -> Self {
        Self { table, unknown: Vec::new() }
    }

    /// The block called `name`. `None` if the name is empty or unknown.
    pub fn get(&mut self, name: &str) -> Option<Block> {
        let block = self.table.block(name);
        if block.is_none() && !name.is_empty() {
            self.unknown.push(name.into());
        }
        block
    }

    /// The block for each entry of the volume's palette. All are blank if any name is unknown.
    pub fn palette_of(&mut self, volume: &Volume) -> Vec<Option<Block>> {
        volume.resolve(self.table).unwrap_or_else(|unknown| {
            self.unknown.extend(unknown);
            vec![None; volume.palette().len()]
        })
    }

    /// Fails if any name was unknown.
    pub fn finish(mut self) -> Result<(), SettingsError> {
        self.unknown.sort_unstable();
        self.unknown.dedup();
        if self.unknown.is_empty() {
            Ok(())
        } else {
            Err(SettingsError::UnknownBlocks(self.unknown))
        }
    }
}
