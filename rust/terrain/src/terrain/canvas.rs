//! The chunks of a column while they are made.

use loam_map::{Block, Chunk, ColumnPos, Layers, Mask};

/// A run of chunks that begins as air. What is painted later covers what was painted before.
pub struct ColumnCanvas {
    pub column: ColumnPos,
    pub layers: Layers,
    /// The chunks so far, the highest first.
    chunks: Vec<Chunk>,
}

impl ColumnCanvas {
    pub fn new(column: ColumnPos, layers: Layers) -> Self {
        Self { column, layers, chunks: layers.iter().map(|_| Chunk::AIR).collect() }
    }

    /// Puts `block` in `cells` of `layer`, which must be one of the canvas's. With no block, the
    /// feature is switched off and nothing happens.
    pub fn paint(&mut self, layer: i32, cells: &Mask, block: impl Into<Option<Block>>) {
        if let Some(block) = block.into() {
            self.chunks[(self.layers.top - layer) as usize].fill(cells, block);
        }
    }

    /// The chunks, the highest first.
    pub fn finish(mut self) -> Vec<Chunk> {
        self.chunks.iter_mut().for_each(Chunk::compact);
        self.chunks
    }
}
