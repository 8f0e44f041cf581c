//! Chunks as the checksummed bytes of a row.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use loam_map::{Chunk, ColumnPos, Edit, Layers, WorldBounds};
use zstd::bulk::{Compressor, Decompressor};

use crate::block_numbers::BlockNumbers;
use crate::edits::decode_edit;
use crate::key::{Key, WorldId};
use crate::rows::ChunkRows;

const ZSTD_LEVEL: i32 = 3;
/// Above a chunk whose every cell has the most data.
const MAX_CHUNK_BYTES: u64 = 130 << 20;

const PLAIN: u8 = 0;
const ZSTD: u8 = 1;

/// Some layers of a column as the file has them. Reading is quick, and decoding is for a worker.
pub struct StoredColumn {
    /// The column.
    pub position: ColumnPos,
    /// The layers.
    pub layers: Layers,
    pub(crate) world: WorldId,
    /// The highest first.
    pub(crate) rows: Vec<ChunkRows>,
    pub(crate) numbers: Arc<BlockNumbers>,
}

/// What the file knows of one chunk.
#[derive(Clone, Debug, Default)]
pub struct StoredChunk {
    /// `None` if it was never stored, or cannot be read.
    pub chunk: Option<Chunk>,
    /// Whether the chunk is no longer as a generator made it.
    pub is_edited: bool,
    /// Edits to apply to the chunk, or to what the generator gives, in order.
    pub edits: Vec<Edit>,
    /// Why the chunk or some of its edits cannot be read.
    pub damage: Option<String>,
}

impl StoredColumn {
    /// Decodes the chunks, the highest first.
    pub fn decode(&self, bounds: WorldBounds) -> Vec<StoredChunk> {
        let keys =
            self.layers.iter().rev().map(|layer| Key::of(self.world, self.position.chunk(layer)));
        self.rows
            .iter()
            .zip(keys)
            .map(|(row, key)| decode_row(row, key, bounds, &self.numbers))
            .collect()
    }
}

fn decode_row(
    row: &ChunkRows,
    key: Key,
    bounds: WorldBounds,
    numbers: &BlockNumbers,
) -> StoredChunk {
    let mut damage = row.error.clone();
    let mut sound = |bytes| {
        let payload = unseal(key, bytes);
        damage =
            damage.take().or_else(|| payload.is_none().then(|| "its checksum is wrong".into()));
        payload
    };
    let chunk = row.chunk.as_deref().and_then(&mut sound).map(|it| decode_chunk(it, numbers));
    let is_possible = |edit: &Edit| edit.check(bounds, &numbers.table).is_ok();
    let edits = row.edits.iter().filter_map(|bytes| sound(bytes));
    let edits: Vec<_> = edits.map(|it| decode_edit(it, numbers).filter(is_possible)).collect();
    if matches!(chunk, Some(None)) || edits.contains(&None) {
        damage.get_or_insert_with(|| "its bytes make no sense".into());
    }
    StoredChunk {
        chunk: chunk.flatten(),
        is_edited: row.is_edited,
        edits: edits.into_iter().flatten().collect(),
        damage,
    }
}

pub(crate) fn encode_chunk(key: Key, chunk: &Chunk, numbers: &BlockNumbers) -> Vec<u8> {
    let mut plain = Vec::new();
    chunk.write(&mut plain, |block| numbers.to_file(block));
    if chunk.as_uniform().is_some() { seal(key, PLAIN, &plain) } else { seal_packed(key, &plain) }
}

fn decode_chunk(payload: &[u8], numbers: &BlockNumbers) -> Option<Chunk> {
    let plain = unpack(payload, MAX_CHUNK_BYTES)?;
    let mut rest = &*plain;
    Chunk::read(&mut rest, |block| numbers.to_world(block)).filter(|_| rest.is_empty())
}

/// A row of `plain`, compressed if that can be done.
pub(crate) fn seal_packed(key: Key, plain: &[u8]) -> Vec<u8> {
    match compress(plain) {
        Some(compressed) => seal(key, ZSTD, &compressed),
        None => seal(key, PLAIN, plain),
    }
}

/// Gives back what [`seal_packed`] was given, from the unsealed row.
pub(crate) fn unpack(payload: &[u8], max_bytes: u64) -> Option<Cow<'_, [u8]>> {
    match payload.split_first()? {
        (&PLAIN, plain) => Some(plain.into()),
        (&ZSTD, frame) => Some(decompress(frame, max_bytes)?.into()),
        _ => None,
    }
}

fn compress(plain: &[u8]) -> Option<Vec<u8>> {
    thread_local! {
        static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(ZSTD_LEVEL).ok());
    }
    COMPRESSOR.with_borrow_mut(|zstd| zstd.as_mut()?.compress(plain).ok())
}

fn decompress(frame: &[u8], max_bytes: u64) -> Option<Vec<u8>> {
    thread_local! {
        static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    }
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok()?;
    let size = size.filter(|&size| size <= max_bytes)? as usize;
    DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, size)).ok()
}

/// Makes a row of `body`. The checksum covers the key too, so that a sound row in the wrong place is caught.
pub(crate) fn seal(key: Key, kind: u8, body: &[u8]) -> Vec<u8> {
    let sum = checksum(&[&key.0.to_le_bytes(), &[kind], body]);
    [&sum.to_le_bytes()[..], &[kind], body].concat()
}

pub(crate) fn unseal(key: Key, sealed: &[u8]) -> Option<&[u8]> {
    let (&sum, payload) = sealed.split_first_chunk()?;
    (u32::from_le_bytes(sum) == checksum(&[&key.0.to_le_bytes(), payload])).then_some(payload)
}

pub(crate) fn checksum(parts: &[&[u8]]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}
