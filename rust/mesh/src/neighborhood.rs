//! A section's chunks with those around them.

use loam_light::{ChunkLight, LightMap};
use loam_map::{Block, BlockTable, Chunk, ChunkPos, ColumnPos, LocalCell, Map, Mask};

use crate::rows::{ChunkOverlap, PaddedCell, SectionMask};
use crate::{ChunkSet, SectionPos};

/// The 4 x 4 x 4 chunks that the padded section touches.
pub(crate) struct Neighborhood<'a> {
    pub table: &'a BlockTable,
    /// The chunks, with `None` where nothing is loaded. No face is drawn towards those.
    blocks: [Option<&'a Chunk>; 64],
    light: [Option<&'a ChunkLight>; 64],
    /// The slots of the chunks to be meshed.
    own: Vec<usize>,
    /// The section's own chunks, X fastest, then Z, then Y.
    readers: [ChunkReader<'a>; 8],
}

/// A chunk with its planes padded to four, since a loop over however many it has is mispredicted.
struct ChunkReader<'a> {
    palette: &'a [Block],
    first_planes: [&'a Mask; 4],
    more_planes: &'a [Mask],
}

impl<'a> Neighborhood<'a> {
    pub fn new(map: &'a Map, light: &'a LightMap, section: SectionPos, chunks: ChunkSet) -> Self {
        static SKY: (Chunk, ChunkLight) = (Chunk::AIR, ChunkLight::OPEN_SKY);
        let corner = section.0 * 2 - 1;
        let slot_of = |chunk: ChunkPos| slot((chunk.0 - corner).as_usizevec3().into());
        let own = chunks.chunks(section).map(slot_of).collect();
        let readers = section.chunks().map(|at| ChunkReader::new(map.chunk(at).unwrap_or(&SKY.0)));
        let mut near =
            Self { table: map.table(), blocks: [None; 64], light: [None; 64], own, readers };
        for index in 0..16 {
            let position = ColumnPos { x: corner.x + index % 4, z: corner.z + index / 4 };
            let Some(column) = map.column(position) else { continue };
            for chunk in (corner.y..corner.y + 4).map(|layer| position.chunk(layer)) {
                let slot = slot_of(chunk);
                (near.blocks[slot], near.light[slot]) = if chunk.layer() > column.layers().top {
                    (Some(&SKY.0), Some(&SKY.1))
                } else {
                    (column.chunk(chunk.layer()), light.chunk(chunk))
                };
            }
        }
        near
    }

    /// The palette entries of the chunks to be meshed, with repeats.
    pub fn own_blocks(&self) -> impl Iterator<Item = Block> {
        self.own.iter().filter_map(|&slot| self.blocks[slot]).flat_map(Chunk::palette).copied()
    }

    /// The block at a cell, or air where nothing is loaded.
    #[inline]
    pub fn block(&self, [x, y, z]: PaddedCell) -> Block {
        let (x, y, z) = (x + 15, y + 15, z + 15);
        let chunk = self.blocks[slot([x / 16, y / 16, z / 16])];
        chunk.map_or(Block::AIR, |chunk| chunk.get(LocalCell::new(x, y, z)))
    }

    /// The block at one of the section's own cells.
    #[inline(always)]
    pub fn own_block(&self, [x, y, z]: PaddedCell) -> Block {
        let (x, y, z) = ((x - 1) % 32, (y - 1) % 32, (z - 1) % 32);
        let ChunkReader { palette, first_planes, more_planes } =
            &self.readers[y / 16 * 4 + z / 16 * 2 + x / 16];
        let row = y % 16 * 16 + z % 16;
        let add =
            |index: usize, plane: &Mask| index << 1 | usize::from(plane.0[row]) >> (x % 16) & 1;
        palette[first_planes.iter().copied().rfold(more_planes.iter().rfold(0, add), add)]
    }

    /// The light of each chunk that has any, with its part of the padded section.
    pub fn lights(&self) -> impl Iterator<Item = (ChunkOverlap, &'a ChunkLight)> {
        (0..64).filter_map(|slot| Some((ChunkOverlap::of(slot), self.light[slot]?)))
    }

    /// The opaque cubes, and what is not loaded.
    pub fn opaque_rows(&self) -> SectionMask {
        let mut rows = self.rows_where(|block| self.table[block].is_opaque_cube());
        for slot in (0..64).filter(|&slot| self.blocks[slot].is_none()) {
            rows.add(ChunkOverlap::of(slot), &Mask::FULL);
        }
        rows
    }

    /// The cells whose block passes `test`, padding included.
    pub fn rows_where(&self, test: impl Fn(Block) -> bool) -> SectionMask {
        self.gather(0..64, test)
    }

    /// The cells to be meshed whose block passes `test`.
    pub fn own_rows_where(&self, test: impl Fn(Block) -> bool) -> SectionMask {
        self.gather(self.own.iter().copied(), test)
    }

    /// The cells to be meshed.
    pub fn own_rows(&self) -> SectionMask {
        self.own_rows_where(|_| true)
    }

    fn gather(
        &self,
        slots: impl Iterator<Item = usize>,
        test: impl Fn(Block) -> bool,
    ) -> SectionMask {
        let mut rows = SectionMask::EMPTY;
        for slot in slots {
            let Some(chunk) = self.blocks[slot] else { continue };
            if chunk.palette().iter().any(|&block| test(block)) {
                rows.add(ChunkOverlap::of(slot), &chunk.mask_where(&test));
            }
        }
        rows
    }
}

impl<'a> ChunkReader<'a> {
    fn new(chunk: &'a Chunk) -> Self {
        Self {
            palette: chunk.palette(),
            first_planes: std::array::from_fn(|bit| {
                chunk.planes().get(bit).unwrap_or(&Mask::EMPTY)
            }),
            more_planes: chunk.planes().get(4..).unwrap_or_default(),
        }
    }
}

#[inline]
fn slot([x, y, z]: [usize; 3]) -> usize {
    (y * 16 + z * 4 + x) % 64
}
