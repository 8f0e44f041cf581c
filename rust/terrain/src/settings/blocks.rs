//! From names to blocks.

use std::cell::OnceCell;
use std::sync::Arc;

use loam_map::{Block, BlockId, BlockTable, Volume};

use crate::SettingsError;

/// Looks names up, and keeps the unknown ones so that one error can list them all.
pub struct BlockResolver<'a> {
    pub table: &'a BlockTable,
    shared: OnceCell<Arc<BlockTable>>,
    unknown: Vec<String>,
}

/// Some blocks, or all of them.
pub struct BlockFilter(Option<Vec<BlockId>>);

impl BlockFilter {
    pub fn passes(&self, block: Block) -> bool {
        self.0.as_ref().is_none_or(|ids| ids.contains(&block.id()))
    }
}

impl<'a> BlockResolver<'a> {
    pub fn new(table: &'a BlockTable) -> Self {
        Self { table, shared: OnceCell::new(), unknown: Vec::new() }
    }

    /// A copy of the table, for generators to keep.
    pub fn shared_table(&self) -> Arc<BlockTable> {
        self.shared.get_or_init(|| Arc::new(self.table.clone())).clone()
    }

    /// The blocks of these `names`, in any states that those leave out. With no names, it is all blocks.
    pub fn filter(&mut self, names: &[String]) -> BlockFilter {
        let matching = |name: &String| {
            self.table.matching(name).inspect_err(|_| self.unknown.push(name.clone()))
        };
        let given = Vec::from_iter(names.iter().filter(|name| !name.is_empty()));
        BlockFilter(
            (!given.is_empty()).then(|| given.into_iter().flat_map(matching).flatten().collect()),
        )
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
