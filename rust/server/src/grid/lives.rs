//! Telling a block from one like it that has taken its place, so that what was allowed for the first
//! chest does not hold for the second.

use std::sync::{Arc, Weak};

use loam_map::{Block, Cell, CellBox, Map};
use rustc_hash::FxHashMap;

/// Lasts as long as one block.
pub(crate) struct BlockLife(Weak<()>);

/// The blocks whose lives are being watched.
#[derive(Default)]
pub(super) struct BlockLives(FxHashMap<Cell, (Block, Arc<()>)>);

impl BlockLife {
    pub fn has_ended(&self) -> bool {
        self.0.strong_count() == 0
    }
}

impl BlockLives {
    pub fn watch(&mut self, cell: Cell, map: &Map) -> Option<BlockLife> {
        self.note_edit(CellBox::of(cell), map);
        let (_, life) = self.0.entry(cell).or_insert((map.get(cell)?, Arc::default()));
        Some(BlockLife(Arc::downgrade(life)))
    }

    /// Ends the lives among `cells` whose blocks `map` no longer has.
    #[inline]
    pub fn note_edit(&mut self, cells: CellBox, map: &Map) {
        if !self.0.is_empty() {
            let is_there =
                |cell, block| map.get(cell).is_some_and(|now| map.table().keeps_data(block, now));
            self.0.retain(|&cell, (block, _)| !cells.contains(cell) || is_there(cell, *block));
        }
    }

    pub fn end(&mut self, cell: Cell) {
        self.0.remove(&cell);
    }

    pub fn forget_unwatched(&mut self) {
        self.0.retain(|_, (_, life)| Arc::weak_count(life) > 0);
    }
}
