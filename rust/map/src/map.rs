//! The loaded part of a world.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use triomphe::Arc as Shared;

use crate::postponed::{Journal, Slot};
use crate::{
    Area, Block, BlockData, BlockTable, CaughtUp, Cell, CellBox, Changes, Chunk, ChunkPos, Column,
    ColumnPos, Edit, Layers, LocalCell, Mask, PostponedEdit, WorldBounds,
};

/// An edit of more loaded chunks than this is postponed, and about half as many catch up in a frame.
const MAX_PROMPT_CHUNKS: usize = 1024;

/// What a cell holds: its block, and the block's data.
pub type Contents = (Block, Option<BlockData>);

/// A chunk to put in place of another.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// Where the chunk goes.
    pub position: ChunkPos,
    /// The new chunk.
    pub chunk: Chunk,
    /// A box round all the cells in which the two chunks differ, if they do.
    pub cells: Option<CellBox>,
}

/// The loaded columns of a world. What is not loaded is not air: reads give `None` there.
#[derive(Clone, Debug)]
pub struct Map {
    bounds: WorldBounds,
    table: Arc<BlockTable>,
    /// Shared too, so that a snapshot of all copies nothing unless the map changes while it is held.
    columns: Shared<FxHashMap<ColumnPos, Slot>>,
    /// The columns that are behind with postponed edits, and perhaps some that have caught up.
    backlog: VecDeque<ColumnPos>,
    journal: Journal,
}

impl Map {
    /// A world with nothing loaded.
    pub fn new(bounds: WorldBounds, table: Arc<BlockTable>) -> Self {
        Self {
            bounds,
            table,
            columns: Shared::default(),
            backlog: VecDeque::new(),
            journal: Journal::default(),
        }
    }

    /// The columns that `cells` touches, as they are now. No blocks are copied.
    pub fn snapshot(&self, cells: CellBox) -> Self {
        let shared = cells.columns().filter_map(|at| Some((at, self.columns.get(&at)?.clone())));
        Self { columns: Shared::new(shared.collect()), ..self.emptied() }
    }

    /// A snapshot of all the map's columns. No blocks are copied.
    pub fn shared(&self) -> Self {
        Self { columns: self.columns.clone(), ..self.emptied() }
    }

    /// A map with the same bounds and types, and nothing loaded.
    pub fn emptied(&self) -> Self {
        Self::new(self.bounds, self.table.clone())
    }

    /// The cells that the world has.
    #[inline]
    pub fn bounds(&self) -> WorldBounds {
        self.bounds
    }

    /// The world's block types.
    #[inline]
    pub fn table(&self) -> &Arc<BlockTable> {
        &self.table
    }

    /// Switches to a table that has grown from the present one.
    pub fn set_table(&mut self, table: Arc<BlockTable>) {
        self.table = table;
    }

    /// The column at `position`, if any of it is loaded.
    #[inline]
    pub fn column(&self, position: ColumnPos) -> Option<&Shared<Column>> {
        self.columns.get(&position).map(Slot::get)
    }

    /// Every loaded column, in no order.
    pub fn columns(&self) -> impl Iterator<Item = ColumnPos> {
        self.columns.keys().copied()
    }

    /// The bytes that the loaded columns hold.
    pub fn memory_bytes(&self) -> usize {
        self.columns.values().map(|slot| slot.base().memory_bytes()).sum()
    }

    /// The layers loaded at `position`, which may be none.
    pub fn loaded_layers(&self, position: ColumnPos) -> Layers {
        let top = self.bounds.layers().top;
        self.columns
            .get(&position)
            .map_or(Layers { bottom: top + 1, top }, |slot| slot.base().layers())
    }

    /// Whether the column at `position` is loaded down to `layer`, or to the world's bottom.
    /// It is true beyond the world's edge, where there is nothing to load.
    pub fn reaches(&self, position: ColumnPos, layer: i32) -> bool {
        !self.bounds.has_column(position)
            || self.loaded_layers(position).bottom <= layer.max(self.bounds.layers().bottom)
    }

    /// Whether all of `cells` that is in the world is loaded.
    pub fn holds(&self, cells: CellBox) -> bool {
        let inside = cells.intersection(self.bounds.cells());
        inside.is_none_or(|cells| cells.columns().all(|at| self.reaches(at, cells.layers().bottom)))
    }

    /// Whether all of `area` that is in the world is loaded.
    pub fn holds_area(&self, area: Area) -> bool {
        let bottom = area.layers(self.bounds).bottom;
        area.unordered_columns(self.bounds).all(|at| self.reaches(at, bottom))
    }

    /// Whether the chunk at `position` is loaded. Unlike a read, this never works out a postponed edit.
    #[inline]
    pub fn has_chunk(&self, position: ChunkPos) -> bool {
        self.loaded_layers(position.column()).contains(position.layer())
    }

    /// The chunk at `position`, if it is loaded.
    #[inline]
    pub fn chunk(&self, position: ChunkPos) -> Option<&Chunk> {
        self.column(position.column())?.chunk(position.layer())
    }

    /// The block at `cell`, if it is in the world and loaded.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<Block> {
        let chunk = self.chunk(ChunkPos::of(cell)).filter(|_| !self.bounds.is_void(cell.y))?;
        Some(chunk.get(LocalCell::of(cell)))
    }

    /// The data of the block at `cell`, if it is loaded and has any.
    pub fn data(&self, cell: Cell) -> Option<&BlockData> {
        self.chunk(ChunkPos::of(cell))?.data(LocalCell::of(cell))
    }

    /// The cell above the highest loaded block that dims the sky.
    pub fn surface_y(&self, x: i32, z: i32) -> Option<i32> {
        let cell = Cell::new(x, 0, z);
        let surface = self.column(ColumnPos::of(cell))?.surface_at(cell);
        (surface != Column::NO_SURFACE).then_some(surface.into())
    }

    /// A hash of the names, orientations and levels in `cells`, whatever the table's order and
    /// wherever the box is. `None` unless all of it is loaded.
    pub fn hash(&self, cells: CellBox) -> Option<u64> {
        if self.bounds.cells().intersection(cells) != Some(cells) || !self.holds(cells) {
            return None;
        }
        let of_name = |name: &str| name.bytes().map(u64::from).fold(1, mix);
        let names: Vec<u64> = (0..self.table.types().len())
            .map(|id| of_name(self.table.key(crate::BlockId(id as u16))))
            .collect();
        let of_size = cells.size().to_array().map(|side| side as u64).into_iter().fold(1, mix);
        let mut cursor = self.cursor();
        cells.cells().try_fold(of_size, |hash, cell| {
            let block = cursor.get(cell)?;
            let state = u64::from(block.orientation().index()) << 4 | u64::from(block.level());
            Some(mix(mix(hash, names[block.id().index()]), state))
        })
    }

    /// A hash of the blocks of the chunk at `position`, as far as that is in the world. It is the same in
    /// any map with the same table, however the chunk is stored.
    pub fn chunk_hash(&self, position: ChunkPos) -> Option<u64> {
        let (chunk, inside) = (self.chunk(position)?, Mask::of_box(position, self.bounds.cells()));
        let of_block = |(block, cells): (Block, Mask)| {
            (0..64).map(|index| cells.word(index)).fold(mix(1, u32::from(block).into()), mix)
        };
        Some(chunk.blocks_in(&inside).map(of_block).fold(0, u64::wrapping_add))
    }

    /// Adds `chunks`, the highest first, below what is loaded at `position`.
    pub fn load(&mut self, position: ColumnPos, chunks: Vec<Chunk>) {
        let top = self.bounds.layers().top;
        let column = Shared::make_mut(&mut self.columns)
            .entry(position)
            .or_insert_with(|| Slot::Ready(Shared::new(Column::new(top))))
            .get_mut(&mut self.journal);
        let top = column.layers().bottom - 1;
        column.extend_down(chunks);
        let added = Layers { top, ..column.layers() };
        if !added.is_empty() {
            column.measure_surface(position.cells(added), &self.table);
        }
        self.journal.changes.loaded.push(position);
    }

    /// Loads the column at `position` as `other` has it, sharing it until one of the two is edited.
    pub fn load_from(&mut self, other: &Self, position: ColumnPos) {
        if let Some(column) = other.column(position) {
            Shared::make_mut(&mut self.columns).insert(position, Slot::Ready(column.clone()));
            self.journal.changes.loaded.push(position);
        }
    }

    /// Takes the column at `position` out of the map.
    pub fn unload(&mut self, position: ColumnPos) -> Option<Shared<Column>> {
        self.catch_up_on(position);
        let column = Shared::make_mut(&mut self.columns).remove(&position)?.get().clone();
        self.journal.changes.unloaded.push(position);
        Some(column)
    }

    /// Applies a [checked](Edit::check) edit to the chunks that are loaded.
    #[inline]
    pub fn apply(&mut self, edit: &Edit) {
        if let Some(cell) = edit.single_cell() {
            return drop(self.apply_to_cell(edit, cell));
        }
        let Some(cells) = edit.cells().intersection(self.bounds.cells()) else { return };
        for position in cells.columns() {
            if let Some(slot) = Shared::make_mut(&mut self.columns).get_mut(&position) {
                let rewrite =
                    slot.get_mut(&mut self.journal).apply(edit, position, self.bounds, &self.table);
                self.journal.changes.record_rewrite(&rewrite);
            }
        }
    }

    /// Postpones `edit` if it is large, and gives it with the number of loaded chunks in its box.
    /// Readers see it at once, but most of the work and of the [changes](Self::changes) are left to
    /// [`Self::catch_up`]. For a small edit this does nothing and gives `None`.
    #[inline]
    pub fn postpone(&mut self, edit: &Edit) -> Option<(Arc<PostponedEdit>, usize)> {
        let cells = edit.cells().intersection(self.bounds.cells());
        let cells = cells.filter(|cells| cells.chunk_count() > MAX_PROMPT_CHUNKS as u128)?;
        let loaded = |at| self.loaded_layers(at).intersection(cells.layers()).iter().count();
        let count = Some(cells.columns().map(loaded).sum()).filter(|&it| it > MAX_PROMPT_CHUNKS)?;

        let postponed = Arc::new(PostponedEdit::new(edit, self.bounds, &self.table));
        for position in cells.columns() {
            if let Some(slot) = Shared::make_mut(&mut self.columns).get_mut(&position) {
                if matches!(slot, Slot::Ready(_)) {
                    self.backlog.push_back(position);
                }
                slot.postpone(position, &postponed, &mut self.journal);
            }
        }
        Some((postponed, count))
    }

    /// How many columns may be behind with [postponed](Self::postpone) edits.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    /// Whether the column at `position` is behind. If so, it had no data and no block of several cells.
    pub fn is_behind(&self, position: ColumnPos) -> bool {
        matches!(self.columns.get(&position), Some(Slot::Behind(_)))
    }

    /// Does a frame's share of the postponed edits.
    pub fn catch_up(&mut self) {
        let mut chunks = 0;
        while chunks < MAX_PROMPT_CHUNKS / 2
            && let Some(position) = self.backlog.pop_front()
        {
            let changed = self.journal.caught_up.len();
            self.catch_up_on(position);
            // Chunks that stay as they were cost less, but not nothing.
            chunks += (self.journal.caught_up.len() - changed).max(4);
        }
    }

    /// Does the part of the postponed edits that is in the column at `position`.
    pub fn catch_up_on(&mut self, position: ColumnPos) {
        if self.is_behind(position)
            && let Some(slot) = Shared::make_mut(&mut self.columns).get_mut(&position)
        {
            slot.catch_up(&mut self.journal);
        }
    }

    /// Whether there is anything to [take](Self::take_caught_up).
    #[inline]
    pub fn has_caught_up(&self) -> bool {
        !self.journal.caught_up.is_empty()
    }

    /// What postponed edits have done since the last call, in order. Any change to the map may add to it.
    pub fn take_caught_up(&mut self) -> Vec<CaughtUp> {
        std::mem::take(&mut self.journal.caught_up)
    }

    /// Puts `chunks` in place of those that are loaded, as an edit. No position may come twice.
    pub fn replace(&mut self, chunks: impl IntoIterator<Item = (ChunkPos, Chunk)>) {
        let mut changed = Vec::new();
        for (position, chunk) in chunks {
            let Some(present) = self.chunk(position) else { continue };
            // One that is alike is still taken, so that its memory is shared.
            changed.push(Replacement {
                position,
                cells: present.changed_cells(&chunk, position),
                chunk,
            });
        }
        self.swap_in(&mut changed);
    }

    /// As [`Self::replace`], for chunks whose changes are known. It sorts `replacements` by position,
    /// and leaves in each the chunk that was there.
    pub fn swap_in(&mut self, replacements: &mut [Replacement]) {
        replacements.sort_by_key(|it| it.position.order());
        for column in replacements.chunk_by_mut(|a, b| a.position.column() == b.position.column()) {
            let (lowest, highest) = (column[0].position, column[column.len() - 1].position);
            let layers = Layers { bottom: lowest.layer(), top: highest.layer() };
            let Some(slot) = Shared::make_mut(&mut self.columns).get_mut(&lowest.column()) else {
                continue;
            };
            let own = slot.get_mut(&mut self.journal);
            let rewrite = own.rewrite(lowest.column(), layers, &self.table, |present, at| {
                let replacement = column.iter_mut().find(|it| it.position == at)?;
                std::mem::swap(present, &mut replacement.chunk);
                replacement.cells
            });
            self.journal.changes.record_rewrite(&rewrite);
        }
    }

    /// What has changed since [`Self::take_changes`].
    pub fn changes(&self) -> &Changes {
        &self.journal.changes
    }

    /// Hands over what has changed since the last call.
    pub fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.journal.changes)
    }

    /// As [`Self::apply`], for an edit of just `cell`. If that is loaded, it gives what it held
    /// before and after.
    #[inline(always)]
    pub fn apply_to_cell(&mut self, edit: &Edit, cell: Cell) -> Option<[Contents; 2]> {
        let (position, local) = (ChunkPos::of(cell), LocalCell::of(cell));
        let column = Shared::make_mut(&mut self.columns)
            .get_mut(&position.column())?
            .get_mut(&mut self.journal);
        let chunk = column.chunk_mut(position.layer())?;
        let before = (chunk.get(local), chunk.data(local).cloned());
        let block = match *edit {
            Edit::Block { block, .. } => {
                let block = self.table.holders().put_over(block, before.0);
                (chunk.replace(local, block, &self.table) != block).then_some(block)
            }
            _ => edit.apply(chunk, position, self.bounds, &self.table).then(|| chunk.get(local)),
        };
        let Some(block) = block else { return Some([before.clone(), before]) };
        let after = (block, chunk.data(local).cloned());
        let shadow = column.update_surface(cell, &self.table);
        let floor = column.layers().bottom * 16;
        self.journal.changes.record_edit(CellBox::of(cell), shadow.map(|y| floor.max(y.into())));
        Some([before, after])
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(29) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
