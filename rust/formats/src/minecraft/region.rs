//! A world's `.mca` files, each of 32 x 32 chunks.
//!
//! The crates for these, `fastanvil` and `mca`, unpack a chunk without a limit, and neither reads
//! one that has a file of its own.

use std::ops::Range;

use flate2::read::{GzDecoder, ZlibDecoder};
use lz4_java_wrc::Lz4BlockInput;

use super::JavaColumn;
use super::nbt::{self, Compound, Limits};
use crate::error::{FormatError, damaged};
use crate::reading::{take, take_array};

/// The most bytes of one of Minecraft's chunks, packed or not.
pub const MAX_CHUNK_BYTES: usize = 32 << 20;
const LIMITS: Limits = Limits { bytes: MAX_CHUNK_BYTES, values: 1 << 19 };
const SECTOR_BYTES: u64 = 4096;
const EXTERNAL: u8 = 128;

/// Where a region file has its chunks.
pub struct RegionIndex(Vec<u32>);

/// A chunk as a region file holds it.
pub struct PackedChunk<'a> {
    scheme: u8,
    bytes: &'a [u8],
}

impl RegionIndex {
    /// How many bytes the index takes at the start of its file.
    pub const BYTES: usize = 4096;
    /// Chunks along each side of a region.
    pub const SIDE: i32 = 32;

    /// Reads the start of a file. The game leaves empty files, which have no chunks.
    pub fn read(mut start: &[u8]) -> Result<Self, FormatError> {
        let entries = if start.is_empty() { start } else { take(&mut start, Self::BYTES)? };
        Ok(Self(entries.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect()))
    }

    /// Each chunk's X and Z in the region, and its bytes in the file: at most 1 MiB.
    pub fn chunks(&self) -> impl Iterator<Item = ([i32; 2], Range<u64>)> {
        (0..).zip(&self.0).filter(|(_, entry)| **entry != 0).map(|(at, &entry)| {
            let [start, length] = [entry >> 8, entry & 255].map(|it| u64::from(it) * SECTOR_BYTES);
            ([at % Self::SIDE, at / Self::SIDE], start..start + length)
        })
    }
}

impl<'a> PackedChunk<'a> {
    /// The chunk in the bytes that [`RegionIndex::chunks`] gives the place of.
    pub fn new(mut sectors: &'a [u8]) -> Result<Self, FormatError> {
        let length = u32::from_be_bytes(take_array(&mut sectors)?);
        let record = take(&mut sectors, length as usize)?;
        let (&scheme, bytes) = record.split_first().ok_or(FormatError::Empty)?;
        Ok(Self { scheme, bytes })
    }

    /// Whether the chunk is too large for its region, and is in the file `c.X.Z.mcc` beside that.
    pub fn is_external(&self) -> bool {
        self.scheme & EXTERNAL != 0
    }

    /// The chunk with the `bytes` of its own file.
    pub fn with_external(self, bytes: &'a [u8]) -> Self {
        Self { scheme: self.scheme & !EXTERNAL, bytes }
    }

    /// Unpacks and reads the chunk.
    pub fn read(&self) -> Result<JavaColumn, FormatError> {
        let bytes = match self.scheme {
            1 => nbt::unpack(GzDecoder::new(self.bytes), LIMITS),
            2 => nbt::unpack(ZlibDecoder::new(self.bytes), LIMITS),
            3 => nbt::unpack(self.bytes, LIMITS),
            4 => check_lz4(self.bytes)
                .and_then(|()| nbt::unpack(Lz4BlockInput::new(self.bytes), LIMITS)),
            scheme => Err(damaged(format!("it is packed by the unknown method {scheme}"))),
        }?;
        JavaColumn::read(Compound(&nbt::read(&bytes, LIMITS)?))
    }
}

/// Checks that each block is as long as it says, since the decoder allocates that much first.
fn check_lz4(mut rest: &[u8]) -> Result<(), FormatError> {
    while !rest.is_empty() {
        let [_magic_and_method @ .., a, b, c, d] = take_array::<13>(&mut rest)?;
        let _unpacked_length_and_checksum = take(&mut rest, 8)?;
        take(&mut rest, u32::from_le_bytes([a, b, c, d]) as usize)?;
    }
    Ok(())
}
