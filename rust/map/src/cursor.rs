//! Reading cells that are close together.

use glam::IVec3;

use crate::{Block, Cell, Chunk, ChunkPos, Column, LocalCell, Map};

/// Reads a [`Map`], remembering the last column and chunk so that most reads need no look-up.
pub struct Cursor<'a> {
    map: &'a Map,
    position: ChunkPos,
    column: Option<&'a Column>,
    chunk: Option<&'a Chunk>,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn new(map: &'a Map) -> Self {
        // No cell is in this chunk, so the first read looks its own up.
        Self { map, position: ChunkPos(IVec3::MAX), column: None, chunk: None }
    }

    /// The block at `cell`, if it is in the world and loaded.
    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        if self.map.bounds().is_void(cell.y) { None } else { self.read(cell) }
    }

    /// The block at `cell`, if it is loaded. The void above and below the world reads as air.
    #[inline]
    pub fn get_or_void(&mut self, cell: Cell) -> Option<Block> {
        if self.map.bounds().is_void(cell.y) { Some(Block::AIR) } else { self.read(cell) }
    }

    #[inline(always)]
    fn read(&mut self, cell: Cell) -> Option<Block> {
        let position = ChunkPos::of(cell);
        if position != self.position {
            self.move_to(position);
        }
        Some(self.chunk?.get(LocalCell::of(cell)))
    }

    #[inline(never)]
    fn move_to(&mut self, position: ChunkPos) {
        if position.column() != self.position.column() {
            self.column = self.map.column(position.column()).map(|column| &**column);
        }
        self.chunk = self.column.and_then(|column| column.chunk(position.layer()));
        self.position = position;
    }
}

impl Map {
    /// A reader that is fast for many reads close together.
    #[inline]
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self)
    }
}
