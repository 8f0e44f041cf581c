//! Level ground.

use std::sync::Arc;

use loam_map::{
    Block, CHUNK_SIZE, Chunk, ColumnPos, Layers, Mask, Pillar, Tile, TilePos, WorldBounds,
};

use crate::{Generated, GenerationError, Generator, Surface};

/// `block` in every cell below `height`.
pub struct Flat {
    pub block: Block,
    pub height: i32,
    pub bounds: WorldBounds,
}

impl Generator for Flat {
    fn generate(&self, _: ColumnPos, layers: Layers) -> Result<Generated, GenerationError> {
        let chunk = |layer| {
            let mut chunk = Chunk::AIR;
            chunk.fill(&cells_below(self.height, layer), self.block);
            chunk
        };
        Ok(Vec::from_iter(layers.iter().rev().map(chunk)).into())
    }

    fn sample(&self, _: TilePos) -> Tile {
        let mut pillar = Pillar::new(self.bounds);
        pillar.fill_below(self.height, self.block.id());
        Tile::from_fn(|_, _, runs| runs.extend(pillar.runs()))
    }

    fn surface(&self, _: ColumnPos) -> Result<Arc<Surface>, GenerationError> {
        let height = if self.block == Block::AIR { i32::MIN } else { self.height };
        Ok(Arc::new(Surface::new(|_| height, i32::MIN, self.bounds)))
    }
}

/// The cells of a chunk in `layer` that are lower than `height`.
pub fn cells_below(height: i32, layer: i32) -> Mask {
    let depth = height.saturating_sub(layer.saturating_mul(CHUNK_SIZE)).clamp(0, CHUNK_SIZE);
    let mut cells = Mask::EMPTY;
    cells.0[..(depth * CHUNK_SIZE) as usize].fill(u16::MAX);
    cells
}
