//! The data of blocks that have ended, on its way to the game.

use std::collections::VecDeque;

use loam_items::stored;
use loam_map::{Block, BlockData, BlockTable, Cell, Chunk, ChunkPos, Edit, Map};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// What a block held when it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DroppedData {
    /// Where the block was.
    pub cell: Cell,
    /// The name of the block's type.
    pub block: String,
    /// The data that the block held.
    pub data: BlockData,
}

/// The dropped data that the game has yet to be told of. It is saved with the blocks, as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Drops {
    queue: VecDeque<DroppedData>,
    /// How many at the front are known to hold no inventory.
    #[serde(skip)]
    searched: usize,
}

impl Drops {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn pop(&mut self) -> Option<DroppedData> {
        self.searched = self.searched.saturating_sub(1);
        self.queue.pop_front()
    }

    /// Takes out the data that holds inventories. The game's own part of it stays.
    pub fn take_inventories(&mut self) -> Vec<DroppedData> {
        let mut taken = Vec::new();
        for dropped in self.queue.split_off(self.searched) {
            if !stored::may_hold_items(&dropped.data) {
                self.queue.push_back(dropped);
                continue;
            }
            let data = stored::bytes_without_items(&dropped.data);
            self.queue.extend((!data.is_empty()).then(|| DroppedData { data, ..dropped.clone() }));
            taken.push(dropped);
        }
        self.searched = self.queue.len();
        taken
    }

    pub fn push(&mut self, cell: Cell, block: Block, data: &BlockData, table: &BlockTable) {
        self.queue.push_back(DroppedData {
            cell,
            block: table[block].name.clone(),
            data: data.clone(),
        });
    }

    /// Takes in the data that `edit` ended in a chunk, given as it was before and after. Data that
    /// the game itself replaces is not dropped, since the game has it.
    pub fn note_edit(
        &mut self,
        edit: &Edit,
        position: ChunkPos,
        chunks: [&Chunk; 2],
        table: &BlockTable,
    ) {
        if !matches!(edit, Edit::Data { .. }) {
            missing(position, chunks, table)
                .for_each(|(cell, block, data)| self.push(cell, block, data, table));
        }
    }

    /// Takes in the data that a slice of a tick ended, given the chunks of `map` that it changed as they were
    /// before. Data that turns up lower down has fallen with its block, and has not ended.
    pub fn note_tick(&mut self, changed: &[(ChunkPos, Chunk)], map: &Map) {
        let (mut gone, mut arrived) = (Vec::new(), FxHashMap::<_, usize>::default());
        for (position, before) in changed {
            let Some(after) = map.chunk(*position) else { continue };
            gone.extend(missing(*position, [before, after], map.table()));
            for (cell, block, data) in missing(*position, [after, before], map.table()) {
                *arrived
                    .entry((cell.x, cell.z, map.table().type_id(block.id()), data))
                    .or_default() += 1;
            }
        }
        // Of several that are alike, it is the lowest that had no room to fall.
        gone.sort_by_key(|(cell, ..)| std::cmp::Reverse(cell.y));
        for (cell, block, data) in gone {
            match arrived.get_mut(&(cell.x, cell.z, map.table().type_id(block.id()), data)) {
                Some(count @ 1..) => *count -= 1,
                _ => self.push(cell, block, data, map.table()),
            }
        }
    }
}

/// The blocks with data that `from` has, and that `to` does not have in the same cells.
fn missing<'a>(
    position: ChunkPos,
    [from, to]: [&'a Chunk; 2],
    table: &BlockTable,
) -> impl Iterator<Item = (Cell, Block, &'a BlockData)> {
    from.all_data()
        .filter(move |&(cell, data)| {
            to.data(cell) != Some(data) || !table.keeps_data(from.get(cell), to.get(cell))
        })
        .map(move |(cell, data)| (position.origin() + cell.offset(), from.get(cell), data))
}
