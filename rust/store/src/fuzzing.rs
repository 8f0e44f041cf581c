//! The private codec, for `loam-fuzz`. Rows go without their checksums, which no fuzzer could guess.

use std::sync::Arc;

use loam_map::{BlockTable, Cell, Chunk, ChunkPos, Edit, Layers, Record, Tile, WorldBounds};

use crate::block_numbers::BlockNumbers;
use crate::codec::{encode_chunk, seal, unseal};
use crate::edits::encode_edit;
use crate::key::{Key, WorldId};
use crate::rows::ChunkRows;
use crate::{SavedPlayer, StoredChunk, StoredColumn, WorldDefinition, regions, tiles};

/// Where the rows are.
pub const POSITION: ChunkPos = ChunkPos(Cell::ZERO);
const WORLD: WorldId = WorldId(1);

/// The rows of one file, in one world.
pub struct Codec(Arc<BlockNumbers>);

impl Codec {
    /// For a file that has numbered the `saved` names, opened with `table`.
    pub fn new(saved: Vec<String>, table: Arc<BlockTable>) -> Self {
        Self(Arc::new(BlockNumbers::new(saved, table)))
    }

    pub fn encode_chunk(&self, chunk: &Chunk) -> Vec<u8> {
        without_checksum(&encode_chunk(key(), chunk, &self.0))
    }

    pub fn encode_edit(&self, edit: &Edit) -> Option<Vec<u8>> {
        Some(without_checksum(&encode_edit(WORLD, POSITION, edit, &self.0)?))
    }

    pub fn encode_tile(&self, tile: &Tile) -> Vec<u8> {
        without_checksum(&tiles::encode(key(), tile, &self.0))
    }

    pub fn decode_tile(&self, payload: &[u8]) -> Option<Tile> {
        tiles::decode(payload, WorldBounds::default(), &self.0)
    }

    pub fn decode_chunk(&self, payload: &[u8]) -> StoredChunk {
        self.decode(ChunkRows { chunk: Some(with_checksum(payload)), ..ChunkRows::default() })
    }

    pub fn decode_edit(&self, payload: &[u8]) -> StoredChunk {
        self.decode(ChunkRows { edits: vec![with_checksum(payload)], ..ChunkRows::default() })
    }

    fn decode(&self, row: ChunkRows) -> StoredChunk {
        let column = StoredColumn {
            world: WORLD,
            position: POSITION.column(),
            layers: Layers { bottom: POSITION.layer(), top: POSITION.layer() },
            rows: vec![row],
            numbers: self.0.clone(),
        };
        column.decode(WorldBounds::default()).remove(0)
    }
}

pub fn encode_player(player: &SavedPlayer, worlds: &[WorldDefinition]) -> Vec<u8> {
    player.encode(worlds)
}

pub fn decode_player(row: &[u8], worlds: &[WorldDefinition]) -> Option<SavedPlayer> {
    SavedPlayer::decode("", row, worlds)
}

pub fn encode_records(records: &[Record]) -> Vec<u8> {
    regions::encode(records.iter(), true)
}

pub fn decode_records(plain: &[u8]) -> Option<Vec<Record>> {
    regions::decode(plain)
}

fn key() -> Key {
    Key::of(WORLD, POSITION)
}

fn with_checksum(payload: &[u8]) -> Vec<u8> {
    let sealed = payload.split_first().map(|(&kind, body)| seal(key(), kind, body));
    sealed.unwrap_or_default()
}

fn without_checksum(row: &[u8]) -> Vec<u8> {
    unseal(key(), row).expect("the row was just sealed").to_vec()
}
