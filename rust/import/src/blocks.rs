//! Minecraft's chunks as Loam's, in the starter blocks.

use std::sync::Arc;

use loam_formats::{Converter, JavaColumn};
use loam_map::{
    Block, BlockTable, Chunk, ChunkPos, LocalCell, MAX_COLUMN_DATA_BYTES, Mask, WorldBounds,
    starter,
};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// About twice as many combinations of states as Minecraft has.
const MAX_KNOWN: usize = 1 << 16;

/// All workers share one, so that they number the plain colours alike.
pub struct Translator {
    bounds: WorldBounds,
    blocks: RwLock<KnownBlocks>,
}

struct KnownBlocks {
    converter: Converter,
    known: FxHashMap<String, Block>,
    /// The converter's table as it was last handed out.
    table: Arc<BlockTable>,
}

pub struct ImportedColumn {
    /// Air too, or else the world's generator would fill it in.
    pub chunks: Vec<(ChunkPos, Chunk)>,
    /// Whether it had blocks above or below the world.
    pub is_cut: bool,
    pub warning: Option<String>,
}

impl Translator {
    pub fn new(bounds: WorldBounds) -> Self {
        let (converter, (known, table)) = (Converter::new(starter::table()), Default::default());
        Self { bounds, blocks: RwLock::new(KnownBlocks { converter, known, table }) }
    }

    /// A table of all the blocks so far.
    pub fn table(&self) -> Arc<BlockTable> {
        let mut blocks = self.blocks.write();
        if blocks.table.types().len() != blocks.converter.table().types().len() {
            blocks.table = Arc::new(blocks.converter.table().clone());
        }
        blocks.table.clone()
    }

    pub fn guesses(&self) -> Vec<String> {
        self.blocks.read().converter.guesses().map(String::from).collect()
    }

    pub fn column(&self, column: JavaColumn) -> ImportedColumn {
        let layers = self.bounds.layers();
        let air = |layer| (column.position.chunk(layer), Chunk::AIR);
        let (mut chunks, mut is_cut) = (Vec::from_iter(layers.iter().map(air)), false);
        let place = |layer| layers.contains(layer).then(|| (layer - layers.bottom) as usize);
        for section in &column.sections {
            let palette: Vec<Block> = {
                let mut blocks = self.blocks.write();
                section.palette.iter().map(|text| blocks.get(text)).collect()
            };
            let mut chunk = chunk_of(&palette, &section.indices);
            let inside = Mask::of_box(column.position.chunk(section.layer), self.bounds.cells());
            if !inside.is_full() {
                let mut outside = chunk.mask_where(|block| block != Block::AIR);
                outside.remove(&inside);
                is_cut |= !outside.is_empty();
                chunk.fill(&outside, Block::AIR);
            }
            chunk.compact();
            if let Some(at) = place(section.layer) {
                chunks[at].1 = chunk;
            }
        }
        let used: usize = column.data.iter().map(|(_, data)| data.len()).sum();
        let mut room = MAX_COLUMN_DATA_BYTES - used;
        for (cell, data) in &column.data {
            let (chunk, local) = (place(ChunkPos::of(*cell).layer()), LocalCell::of(*cell));
            if let Some(at) = chunk.filter(|&at| chunks[at].1.get(local) != Block::AIR) {
                let with_loot = self.blocks.read().converter.with_loot(data);
                let stored = with_loot.as_ref().filter(|it| it.len() <= data.len() + room);
                let stored = stored.unwrap_or(data);
                room = room + data.len() - stored.len();
                chunks[at].1.set_data(local, stored);
            }
        }
        ImportedColumn { chunks, is_cut, warning: column.warning() }
    }
}

impl KnownBlocks {
    fn get(&mut self, text: &str) -> Block {
        if let Some(&block) = self.known.get(text) {
            return block;
        }
        if self.known.len() == MAX_KNOWN {
            self.known.clear();
        }
        let block = self.converter.block(text).unwrap_or(Block::AIR);
        self.known.insert(text.into(), block);
        block
    }
}

/// A chunk of `indices` into `blocks`, of which some may be alike. With no indices, all is the first.
fn chunk_of(blocks: &[Block], indices: &[u16]) -> Chunk {
    let (mut palette, mut known) = (Vec::new(), FxHashMap::default());
    let mut entry = |&block: &Block| {
        *known.entry(block).or_insert_with(|| {
            palette.push(block);
            palette.len() as u16 - 1
        })
    };
    let entries: Vec<u16> = blocks.iter().map(&mut entry).collect();
    let mut planes = vec![Mask::EMPTY; Chunk::plane_count(palette.len())];
    for (at, row) in indices.as_chunks::<16>().0.iter().enumerate() {
        let row = row.map(|index| entries[usize::from(index)]);
        for (bit, plane) in planes.iter_mut().enumerate() {
            plane.0[at] = (0..16).fold(0, |bits, x| bits | (row[x] >> bit & 1) << x);
        }
    }
    Chunk::from_parts(palette, planes)
        .expect("the starter blocks have fewer forms than a palette can")
}
