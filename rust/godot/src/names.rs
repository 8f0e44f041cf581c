//! Block names as Godot holds them.

use godot::prelude::*;
use loam_map::{Block, BlockId, BlockTable};

/// Texts with states are remembered until there are this many names in all.
const MAX_TEXTS: usize = 2 * BlockTable::MAX_TYPES;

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
            if !block_type.is_variant {
                self.by_address.push((name.clone(), BlockId(self.by_id.len() as u16)));
            }
            self.by_id.push(name);
        }
        self.by_address.sort_by(|(a, _), (b, _)| a.transient_ord().cmp(&b.transient_ord()));
    }

    /// Notes the number of a block's `text` with states, so that it is read only once.
    pub fn remember(&mut self, text: &StringName, id: BlockId) {
        if let (Err(at), ..MAX_TEXTS) = (self.position(text), self.by_address.len()) {
            self.by_address.insert(at, (text.clone(), id));
        }
    }

    /// `&""` for no block.
    #[inline]
    pub fn of(&self, block: Option<Block>) -> StringName {
        block.and_then(|block| self.by_id.get(block.id().index())).cloned().unwrap_or_default()
    }

    #[inline]
    pub fn id(&self, name: &StringName) -> Option<BlockId> {
        self.position(name).ok().map(|index| self.by_address[index].1)
    }

    #[inline]
    fn position(&self, name: &StringName) -> Result<usize, usize> {
        self.by_address.binary_search_by(|(it, _)| it.transient_ord().cmp(&name.transient_ord()))
    }
}
