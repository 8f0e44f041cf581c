//! Chunks as bytes, and packed for a guest.

use loam_level::{Level, PackedChunk};
use loam_map::{Block, Cell, CellBox, Chunk, ChunkPos, LocalCell, Mask, Piece};
use loam_protocol::PackedChunks;

use crate::world::{self, TABLE, assert_sound};

/// Checks that a chunk is sound, takes memory in proportion to its bytes, and can be edited.
pub fn check_plain(bytes: &[u8]) -> bool {
    // As in a save, this can turn two blocks into one.
    let translate =
        |block: Block| (block.id().index() < TABLE.types().len()).then(|| TABLE.normalized(block));
    let Some(mut chunk) = Chunk::read(&mut &bytes[..], translate) else { return false };
    assert_sound(&chunk, &TABLE);
    assert!(chunk.heap_bytes() <= 4096 + 4 * bytes.len());

    let (cell, torch) = (LocalCell::new(1, 2, 3), world::block("torch"));
    chunk.set(cell, torch);
    chunk.compact();
    assert_eq!(chunk.get(cell), torch);
    assert_sound(&chunk, &TABLE);
    true
}

pub fn plain_samples() -> Vec<Vec<u8>> {
    let write = |chunk: &Chunk| {
        let mut bytes = Vec::new();
        chunk.write(&mut bytes, |block| block);
        bytes
    };
    world::chunks().iter().map(write).collect()
}

/// Checks that packed chunks give as many sound ones as the first byte says, or none.
pub fn check_packed(bytes: &[u8]) -> bool {
    let Some((&count, packed)) = bytes.split_first() else { return false };
    // Only serde can make one of any bytes, or get at them.
    let packed: PackedChunks = serde_json::from_value(packed.into()).expect("it is only bytes");
    let Ok(chunks) = packed.unpack(count.into(), &TABLE) else { return false };
    assert_eq!(chunks.len(), usize::from(count));
    chunks.iter().for_each(|chunk| assert_sound(chunk, &TABLE));
    let public = chunks.iter().map(Chunk::public).collect();
    assert_eq!(PackedChunks::new(&chunks).unpack(count.into(), &TABLE), Ok(public));
    true
}

pub fn packed_samples() -> Vec<Vec<u8>> {
    let chunks = world::chunks();
    let pack = |count: usize| {
        let packed = serde_json::to_value(PackedChunks::new(&chunks[..count]));
        let bytes = packed.and_then(serde_json::from_value).expect("it is only bytes");
        [vec![count as u8], bytes].concat()
    };
    (1..=chunks.len()).map(pack).collect()
}

/// Checks that a level's chunk, which is given before compression, can be laid, copied and stored again.
pub fn check_level(bytes: &[u8]) -> bool {
    let (mut level, position) = (Level::default(), ChunkPos(Cell::ZERO));
    let packed = PackedChunk(zstd::bulk::compress(bytes, 1).expect("any bytes compress").into());
    if level.unpack(position, Some(&packed)).is_err() {
        return false;
    }
    assert_sound(&level.lay(position, &Chunk::AIR, &TABLE), &TABLE);
    _ = level.copy(position.cells());
    level.erase(CellBox::of(Cell::ZERO));
    Level::default().unpack(position, level.pack(position)).expect("its own bytes are sound");
    true
}

pub fn level_samples() -> Vec<Vec<u8>> {
    let (mut level, position) = (Level::default(), ChunkPos(Cell::ZERO));
    let mut blocks = Chunk::uniform(world::block("stone"));
    blocks.set(LocalCell::new(1, 2, 3), world::block("torch"));
    level.put(position, &Piece { cells: Mask::FULL, blocks }, &TABLE).expect("it is in a world");
    level.set_data(Cell::ONE, &[1, 2].into()).expect("there is a block");
    level.pack(position).iter().flat_map(|it| zstd::bulk::decompress(&it.0, 1 << 16)).collect()
}
