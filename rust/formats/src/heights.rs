//! Height maps in PNG. An engine's own loader would cut 16 bits down to 8.

use std::io::{Cursor, ErrorKind};

use png::{BitDepth, Decoder, DecodingError, Transformations};

use crate::error::{FormatError, damaged};
use crate::reading::PNG;

/// The most pixels along a side. Terrain tools like a power of two plus one.
const MAX_SIDE: u32 = 8193;
/// The highest ratio by which Deflate can shrink anything.
const MAX_RATIO: usize = 1032;

/// The brightness of each pixel, row by row from the top. Black is 0 and white is 65,535.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heights {
    /// The number of pixels in a row.
    pub width: usize,
    /// The brightness of every pixel, row by row.
    pub samples: Vec<u16>,
}

/// Reads a PNG as heights. A colour counts as the mean of its red, green and blue. Alpha and gamma
/// are ignored.
pub fn read_heights(bytes: &[u8]) -> Result<Heights, FormatError> {
    PNG.check(bytes)?;
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info()?.size();
    if width.max(height) > MAX_SIDE {
        return Err(FormatError::TooLarge(format!(
            "it is {width} x {height} pixels, and the limit is {MAX_SIDE} a side"
        )));
    }
    let mut reader = decoder.read_info()?;
    if reader.info().raw_bytes() > bytes.len() * MAX_RATIO {
        return Err(FormatError::Cut);
    }
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut pixels)?;
    let (channels, is_deep) = (frame.color_type.samples(), frame.bit_depth == BitDepth::Sixteen);
    let colors = if channels >= 3 { 3 } else { 1 };
    let brightness = |pixel: &[u8]| {
        let channel = |index: usize| {
            if is_deep { [pixel[2 * index], pixel[2 * index + 1]] } else { [pixel[index]; 2] }
        };
        ((0..colors).map(|index| u32::from(u16::from_be_bytes(channel(index)))).sum::<u32>()
            / colors as u32) as u16
    };
    let samples = pixels[..frame.buffer_size()]
        .chunks_exact(channels << usize::from(is_deep))
        .map(brightness)
        .collect();
    Ok(Heights { width: frame.width as usize, samples })
}

impl From<DecodingError> for FormatError {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Self::Cut,
            _ => damaged(error),
        }
    }
}
