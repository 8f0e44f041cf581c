//! Block names as Godot holds them.

use godot::prelude::*;
use loam_map::{Block, BlockId, BlockTable};

/// A world's block names, made once. Building or hashing a `StringName` would cost several times
/// as much as the rest of `get_block` or `set_block`.
#[derive(Default)]
pub struct Names {
    by_id: Vec<StringName>,
    /// Sorted by address. Equal names share one, and these keep theirs alive.
    by_address: Vec<(StringName, BlockId)>,
}

impl Names {
    /// Adds the names that `table` has gained.
    pub fn extend_to(&mut self, table: &BlockTable) {
        if self.by_id.len() == table.types().len() {
            return;
        }
        for block_type in &table.types()[self.by_id.len()..] {
            let name = StringName::from(&block_type.name);
            self.by_address.push((name.clone(), BlockId(self.by_id.len() as u16)));
            self.by_id.push(name);
        }
        self.by_address.sort_by(|(a, _), (b, _)| a.transient_ord().cmp(&b.transient_ord()));
    }

    /// `&""` for no block.
    #[inline]
    pub fn of(&self, block: Option<Block>) -> StringName {
        block.and_then(|block| self.by_id.get(block.id().index())).cloned().unwrap_or_default()
    }

    #[inline]
    pub fn id(&self, name: &StringName) -> Option<BlockId> {
        let found = self
            .by_address
            .binary_search_by(|(it, _)| it.transient_ord().cmp(&name.transient_ord()));
        found.ok().map(|index| self.by_address[index].1)
    }
}
