//! The private codec, for `loam-fuzz`. Rows go without their checksums, which no fuzzer could guess.

use std::sync::Arc;

use loam_map::{BlockTable, Cell, Chunk, ChunkPos, Edit, Layers, Tile, TilePos, WorldBounds};

use crate::codec::{encode_chunk, seal, unseal};
use crate::edits::encode_edit;
use crate::names::Names;
use crate::rows::{Key, Row};
use crate::{StoredChunk, StoredColumn, tiles};

/// Where the rows are.
pub const POSITION: ChunkPos = ChunkPos(Cell::ZERO);

/// The rows of one file, in one world.
pub struct Codec(Arc<Names>);

impl Codec {
    /// For a file that has numbered the `saved` names, opened with `table`.
    pub fn new(saved: Vec<String>, table: Arc<BlockTable>) -> Self {
        Self(Arc::new(Names::new(saved, table)))
    }

    pub fn encode_chunk(&self, chunk: &Chunk) -> Vec<u8> {
        without_checksum(&encode_chunk(Key::of(POSITION), chunk, &self.0))
    }

    pub fn encode_edit(&self, edit: &Edit) -> Option<Vec<u8>> {
        Some(without_checksum(&encode_edit(POSITION, edit, &self.0)?))
    }

    pub fn encode_tile(&self, tile: &Tile) -> Vec<u8> {
        without_checksum(&tiles::encode(TilePos { depth: 0, x: 0, z: 0 }, tile, &self.0))
    }

    pub fn decode_tile(&self, payload: &[u8]) -> Option<Tile> {
        tiles::decode(payload, WorldBounds::default(), &self.0)
    }

    pub fn decode_chunk(&self, payload: &[u8]) -> StoredChunk {
        self.decode(Row { chunk: Some(with_checksum(payload)), ..Row::default() })
    }

    pub fn decode_edit(&self, payload: &[u8]) -> StoredChunk {
        self.decode(Row { edits: vec![with_checksum(payload)], ..Row::default() })
    }

    fn decode(&self, row: Row) -> StoredChunk {
        let column = StoredColumn {
            position: POSITION.column(),
            layers: Layers { bottom: POSITION.layer(), top: POSITION.layer() },
            rows: vec![row],
            names: self.0.clone(),
        };
        column.decode(WorldBounds::default()).remove(0)
    }
}

fn with_checksum(payload: &[u8]) -> Vec<u8> {
    let sealed = payload.split_first().map(|(&kind, body)| seal(Key::of(POSITION), kind, body));
    sealed.unwrap_or_default()
}

fn without_checksum(row: &[u8]) -> Vec<u8> {
    unseal(Key::of(POSITION), row).expect("the row was just sealed").to_vec()
}
