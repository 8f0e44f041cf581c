//! Chunks on their way to a guest.

use std::sync::Arc;

use loam_map::{Block, BlockTable, Chunk, ColumnPos, Edit, Layers, Mask};
use serde::{Deserialize, Serialize};

use crate::DecodeError;

/// Some layers of one column: the next ones down for the guest, or new copies of some it holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    /// The column.
    pub column: ColumnPos,
    /// The layers.
    pub layers: Layers,
    /// Their chunks, the highest first, as they were when a worker packed them.
    pub chunks: PackedChunks,
    /// The edits made since, for these chunks alone.
    pub edits: Vec<Edit>,
}

/// Compressed chunks. A clone shares the bytes.
///
/// Inside the zstd frame, each chunk is its palette's length as a u16, its blocks as u32s, and the
/// rows of its planes as u16s, all little-endian.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackedChunks(Arc<[u8]>);

impl PackedChunks {
    const LEVEL: i32 = 3;
    const MAX_CHUNK_BYTES: usize = 2 + Chunk::MAX_PALETTE * 4 + 13 * size_of::<Mask>();

    /// Packs `chunks`.
    pub fn new<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> Self {
        let mut bytes = Vec::new();
        for chunk in chunks {
            bytes.extend((chunk.palette().len() as u16).to_le_bytes());
            bytes.extend(chunk.palette().iter().flat_map(|&block| u32::from(block).to_le_bytes()));
            for plane in chunk.planes() {
                bytes.extend(plane.0.map(u16::to_le_bytes).as_flattened());
            }
        }
        Self(zstd::bulk::compress(&bytes, Self::LEVEL).expect("zstd takes any bytes").into())
    }

    /// The `count` chunks in it, if that is exactly what it holds and their blocks are of `table`.
    pub fn unpack(&self, count: usize, table: &BlockTable) -> Result<Vec<Chunk>, DecodeError> {
        let malformed = || DecodeError("its chunks cannot be read".into());
        let size = zstd::zstd_safe::get_frame_content_size(&self.0).ok().flatten();
        let size = size.filter(|&size| size <= (count * Self::MAX_CHUNK_BYTES) as u64);
        let bytes = size.and_then(|size| zstd::bulk::decompress(&self.0, size as usize).ok());
        let mut rest = bytes.as_deref().ok_or_else(malformed)?;
        let chunks: Option<Vec<Chunk>> = (0..count).map(|_| read_chunk(&mut rest, table)).collect();
        chunks.filter(|_| rest.is_empty()).ok_or_else(malformed)
    }
}

fn read_chunk(rest: &mut &[u8], table: &BlockTable) -> Option<Chunk> {
    let length = usize::from(u16::from_le_bytes(take(rest)?));
    let mut block = || Block::try_from(u32::from_le_bytes(take(rest)?)).ok();
    let palette = (0..length).map(|_| block().filter(|&block| table.is_valid(block)));
    let palette = palette.collect::<Option<_>>()?;
    let mut planes = vec![Mask::EMPTY; Chunk::plane_count(length)];
    for plane in &mut planes {
        let bytes: [u8; 512] = take(rest)?;
        plane.0 =
            std::array::from_fn(|row| u16::from_le_bytes([bytes[row * 2], bytes[row * 2 + 1]]));
    }
    Chunk::from_parts(palette, planes).ok()
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, after) = rest.split_first_chunk()?;
    *rest = after;
    Some(*taken)
}
