//! A first pass over a `.vox` file's chunks.

use crate::error::{FormatError, damaged};
use crate::reading::{take, take_array};

/// What `dot_vox` leaves out: the numbers that nodes and layers go by, in the file's order.
#[derive(Default)]
pub struct ChunkListing {
    pub models: usize,
    pub nodes: Vec<u32>,
    pub layers: Vec<u32>,
}

impl ChunkListing {
    /// Lists the file's models, nodes and layers. Refuses a chunk that is cut or nested, which
    /// `dot_vox` would pass over or recurse into.
    pub fn of(mut rest: &[u8]) -> Result<Self, FormatError> {
        take(&mut rest, 8)?;
        let ([b'M', b'A', b'I', b'N'], _, mut rest) = next_chunk(&mut rest)? else {
            return Err(damaged("it has no MAIN chunk"));
        };
        let mut listing = Self::default();
        while !rest.is_empty() {
            let (id, mut content, children) = next_chunk(&mut rest)?;
            let mut number = || {
                take_array(&mut content)
                    .map(u32::from_le_bytes)
                    .map_err(|_| damaged("a chunk is empty"))
            };
            match &id {
                _ if !children.is_empty() || !id.is_ascii() => {
                    return Err(damaged("its chunks are not as MagicaVoxel writes them"));
                }
                b"XYZI" => listing.models += 1,
                b"nTRN" | b"nGRP" | b"nSHP" => listing.nodes.push(number()?),
                b"LAYR" => listing.layers.push(number()?),
                _ => {}
            }
        }
        Ok(listing)
    }
}

/// A chunk of a `.vox` file: its id, its content and its children.
type VoxChunk<'a> = ([u8; 4], &'a [u8], &'a [u8]);

fn next_chunk<'a>(rest: &mut &'a [u8]) -> Result<VoxChunk<'a>, FormatError> {
    let id = take_array(rest)?;
    let [content, children] =
        [take_array(rest)?, take_array(rest)?].map(|it| u32::from_le_bytes(it) as usize);
    Ok((id, take(rest, content)?, take(rest, children)?))
}
