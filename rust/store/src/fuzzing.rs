//! The private codec, for `loam-fuzz`. Rows go without their checksums, which no fuzzer could guess.

use std::sync::Arc;

use loam_map::{BlockTable, Cell, Chunk, ChunkPos, Edit, Layers, WorldBounds};

use crate::codec::{encode_chunk, encode_edit, seal, unseal};
use crate::names::Names;
use crate::rows::{Key, Row};
use crate::{StoredChunk, StoredColumn};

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

    pub fn encode_edit(&self, edit: &Edit) -> Vec<u8> {
        without_checksum(&encode_edit(Key::of(POSITION), edit, &self.0))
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
