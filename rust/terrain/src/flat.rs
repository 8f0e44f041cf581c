//! Level ground.

use loam_map::{
    Block, CHUNK_SIZE, Chunk, ColumnPos, Layers, Mask, Pillar, Tile, TilePos, WorldBounds,
};

use crate::Generator;

/// `block` in every cell below `height`.
pub struct Flat {
    pub block: Block,
    pub height: i32,
}

impl Generator for Flat {
    fn generate(&self, _: ColumnPos, layers: Layers) -> Vec<Chunk> {
        let chunk = |layer| {
            let mut chunk = Chunk::AIR;
            chunk.fill(&cells_below(self.height, layer), self.block);
            chunk
        };
        layers.iter().rev().map(chunk).collect()
    }

    fn sample(&self, _: TilePos, bounds: WorldBounds) -> Tile {
        let mut pillar = Pillar::new(bounds);
        pillar.fill_below(self.height, self.block.id());
        Tile::from_fn(|_, _, runs| runs.extend(pillar.runs()))
    }
}

/// The cells of a chunk in `layer` that are lower than `height`.
pub fn cells_below(height: i32, layer: i32) -> Mask {
    let depth = height.saturating_sub(layer.saturating_mul(CHUNK_SIZE)).clamp(0, CHUNK_SIZE);
    let mut cells = Mask::EMPTY;
    cells.0[..(depth * CHUNK_SIZE) as usize].fill(u16::MAX);
    cells
}
