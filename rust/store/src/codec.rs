//! Chunks and edits as the checksummed bytes of a row.

use std::cell::RefCell;
use std::sync::Arc;

use loam_map::{Block, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Edit, Layers, WorldBounds};
use zstd::bulk::{Compressor, Decompressor};

use crate::names::Names;
use crate::rows::{Key, Row};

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
    /// The highest first.
    pub(crate) rows: Vec<Row>,
    pub(crate) names: Arc<Names>,
}

/// What the file knows of one chunk.
#[derive(Clone, Debug, Default)]
pub struct StoredChunk {
    /// `None` if it was never stored, or cannot be read.
    pub chunk: Option<Chunk>,
    /// To be applied to it, or to what the generator gives, in order.
    pub edits: Vec<Edit>,
    /// Why the chunk or some of its edits cannot be read.
    pub damage: Option<String>,
}

impl StoredColumn {
    /// Its chunks, the highest first.
    pub fn decode(&self, bounds: WorldBounds) -> Vec<StoredChunk> {
        let positions = self.layers.iter().rev().map(|layer| self.position.chunk(layer));
        self.rows
            .iter()
            .zip(positions)
            .map(|(row, at)| decode_row(row, at, bounds, &self.names))
            .collect()
    }
}

fn decode_row(row: &Row, position: ChunkPos, bounds: WorldBounds, names: &Names) -> StoredChunk {
    let (key, mut damage) = (Key::of(position), row.error.clone());
    let mut sound = |bytes| {
        let payload = unseal(key, bytes);
        damage =
            damage.take().or_else(|| payload.is_none().then(|| "its checksum is wrong".into()));
        payload
    };
    let chunk = row.chunk.as_deref().and_then(&mut sound).map(|it| decode_chunk(it, names));
    let is_possible = |edit: &Edit| edit.check(bounds, &names.table).is_ok();
    let edits = row.edits.iter().filter_map(|bytes| sound(bytes));
    let edits: Vec<_> = edits.map(|it| decode_edit(it, names).filter(is_possible)).collect();
    if matches!(chunk, Some(None)) || edits.contains(&None) {
        damage.get_or_insert_with(|| "its bytes make no sense".into());
    }
    StoredChunk { chunk: chunk.flatten(), edits: edits.into_iter().flatten().collect(), damage }
}

pub(crate) fn encode_chunk(key: Key, chunk: &Chunk, names: &Names) -> Vec<u8> {
    thread_local! {
        static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(ZSTD_LEVEL).ok());
    }
    let mut plain = Vec::new();
    chunk.write(&mut plain, |block| names.to_file(block));
    let compress = || COMPRESSOR.with_borrow_mut(|zstd| zstd.as_mut()?.compress(&plain).ok());
    match chunk.as_uniform().is_none().then(compress).flatten() {
        Some(compressed) => seal(key, ZSTD, &compressed),
        None => seal(key, PLAIN, &plain),
    }
}

fn decode_chunk(payload: &[u8], names: &Names) -> Option<Chunk> {
    thread_local! {
        static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    }
    let read = |mut rest: &[u8]| {
        Chunk::read(&mut rest, |block| names.to_world(block)).filter(|_| rest.is_empty())
    };
    match payload.split_first()? {
        (&PLAIN, plain) => read(plain),
        (&ZSTD, frame) => {
            let size = zstd::zstd_safe::get_frame_content_size(frame).ok()?;
            let size = size.filter(|&size| size <= MAX_CHUNK_BYTES)? as usize;
            read(&DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, size)).ok()?)
        }
        _ => None,
    }
}

/// A kind, then 32-bit words that begin with a cell, then any data.
pub(crate) fn encode_edit(key: Key, edit: &Edit, names: &Names) -> Vec<u8> {
    let saved = |block: Block| u32::from(names.to_file(block)) as i32;
    let (kind, cell, words, data): (u8, Cell, &[i32], &[u8]) = match *edit {
        Edit::Block { cell, block } => (0, cell, &[saved(block)], &[]),
        Edit::Level { cell, level } => (1, cell, &[level.into()], &[]),
        Edit::Box { cells, block } => {
            let to = cells.max();
            (2, cells.min(), &[to.x, to.y, to.z, saved(block)], &[])
        }
        Edit::Sphere { center, radius, block } => (3, center, &[radius.into(), saved(block)], &[]),
        Edit::Data { cell, ref data } => (4, cell, &[], data),
    };
    let words = cell.to_array().into_iter().chain(words.iter().copied()).flat_map(i32::to_le_bytes);
    seal(key, kind, &words.chain(data.iter().copied()).collect::<Vec<u8>>())
}

fn decode_edit(payload: &[u8], names: &Names) -> Option<Edit> {
    let (&kind, rest) = payload.split_first()?;
    let words: Vec<i32> =
        rest.as_chunks().0.iter().take(7).map(|&word| i32::from_le_bytes(word)).collect();
    let (&cell, words) = words.split_first_chunk()?;
    let (cell, block) =
        (Cell::from(cell), |word: i32| names.to_world(Block::try_from(word as u32).ok()?));
    Some(match (kind, words) {
        (0, &[saved]) => Edit::Block { cell, block: block(saved)? },
        (1, &[level]) => Edit::Level { cell, level: level.try_into().ok()? },
        (2, &[x, y, z, saved]) => {
            Edit::Box { cells: CellBox::new(cell, Cell::new(x, y, z)), block: block(saved)? }
        }
        (3, &[radius, saved]) => {
            Edit::Sphere { center: cell, radius: radius.try_into().ok()?, block: block(saved)? }
        }
        (4, _) => Edit::Data { cell, data: rest[size_of::<Cell>()..].into() },
        _ => return None,
    })
}

/// The key counts too, so that a sound row in the wrong place is caught.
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
