//! The natural landscape.

use loam_map::{Block, Chunk, ColumnPos, Layers, LocalCell, Mask, WorldBounds};
use noise::{NoiseFn, Perlin};

use crate::flat::cells_below;
use crate::settings::Blocks;
use crate::{Generator, TerrainSettings};

/// Hills of stone in a sea.
pub struct Terrain {
    hills: Perlin,
    hill_height: f64,
    sea_level: i32,
    stone: Block,
    sea: Block,
}

impl Terrain {
    pub fn new(settings: &TerrainSettings, seed: i64, _: WorldBounds, blocks: &mut Blocks) -> Self {
        Self {
            hills: Perlin::new(seed as u32),
            hill_height: settings.hill_height.into(),
            sea_level: settings.sea_level,
            stone: blocks.get(&settings.stone_block).unwrap_or(Block::AIR),
            sea: blocks.get(&settings.sea_block).unwrap_or(Block::AIR),
        }
    }
}

impl Generator for Terrain {
    fn generate(&self, column: ColumnPos, layers: Layers) -> Vec<Chunk> {
        let heights: [i32; 256] = std::array::from_fn(|index| {
            let at = [column.x * 16 + index as i32 % 16, column.z * 16 + index as i32 / 16];
            let hill = self.hills.get(at.map(|cells| f64::from(cells) / 128.0));
            self.sea_level + 4 + (hill * self.hill_height) as i32
        });
        let chunk = |layer: i32| {
            let mut ground = Mask::EMPTY;
            for (index, height) in heights.iter().enumerate() {
                for y in 0..(height - layer * 16).clamp(0, 16) {
                    ground.set(LocalCell::new(index, y as usize, index / 16), true);
                }
            }
            let mut chunk = Chunk::AIR;
            chunk.fill(&cells_below(self.sea_level, layer), self.sea);
            chunk.fill(&ground, self.stone);
            chunk
        };
        layers.iter().rev().map(chunk).collect()
    }
}
