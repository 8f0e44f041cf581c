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
    /// Where in `by_address` the last name was found. A loop mostly asks for it again.
    last: std::cell::Cell<usize>,
}

impl Names {
    /// Adds the names that `table` has gained.
    pub fn extend_to(&mut self, table: &BlockTable) {
        if self.by_id.len() == table.types().len() {
            return;
        }
        let known = self.by_id.len();
        self.by_id.extend(table.types()[known..].iter().map(|it| StringName::from(&it.name)));
        // A type that has given way keeps its entries, but not its name.
        let is_named = |id: BlockId| {
            table.id(&table.types()[id.index()].name).map(|it| table.type_id(it))
                == Some(table.type_id(id))
        };
        self.by_address.retain(|&(_, id)| is_named(id));
        let added = (known..self.by_id.len()).map(|id| BlockId(id as u16));
        let added = added.filter(|&id| !table.types()[id.index()].is_variant && is_named(id));
        self.by_address.extend(added.map(|id| (self.by_id[id.index()].clone(), id)));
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
        if self
            .by_address
            .get(self.last.get())
            .is_none_or(|(it, _)| it.transient_ord() != name.transient_ord())
        {
            self.last.set(self.position(name).ok()?);
        }
        Some(self.by_address[self.last.get()].1)
    }

    #[inline]
    fn position(&self, name: &StringName) -> Result<usize, usize> {
        self.by_address.binary_search_by(|(it, _)| it.transient_ord().cmp(&name.transient_ord()))
    }
}
