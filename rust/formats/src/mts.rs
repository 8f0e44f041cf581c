//! Luanti's `.mts`. Its numbers are big-endian.

use std::io::{ErrorKind, Read};

use flate2::read::ZlibDecoder;
use glam::IVec3;
use loam_map::{MAX_NAME_BYTES, Volume, VolumeBlock};

use crate::error::{FormatError, damaged};
use crate::reading::{take, take_array};

pub fn read(mut rest: &[u8]) -> Result<Volume, FormatError> {
    let number = |rest: &mut &[u8]| take_array(rest).map(u16::from_be_bytes);
    take(&mut rest, 4)?;
    let version = number(&mut rest)?;
    if !(1..=4).contains(&version) {
        return Err(FormatError::Version(version));
    }
    let size = IVec3::from_array(
        [number(&mut rest)?, number(&mut rest)?, number(&mut rest)?].map(i32::from),
    );
    let count = Volume::cell_count(size)?;
    // The chance of each slice. All are kept.
    take(&mut rest, if version >= 3 { size.y as usize } else { 0 })?;
    let mut palette = vec![VolumeBlock::default()];
    for _ in 0..number(&mut rest)? {
        let length = number(&mut rest)?.into();
        let name = str::from_utf8(take(&mut rest, length)?)
            .ok()
            .filter(|name| name.len() <= MAX_NAME_BYTES);
        let name = name.ok_or_else(|| {
            damaged(format!("a name is not text of up to {MAX_NAME_BYTES} bytes"))
        })?;
        palette.push(VolumeBlock {
            name: if name == "ignore" { "" } else { name }.into(),
            ..VolumeBlock::default()
        });
    }

    // Each cell's name, then each one's chance, and then a byte whose meaning only its game knows.
    let mut body = Vec::new();
    match ZlibDecoder::new(rest).take(4 * count as u64 + 1).read_to_end(&mut body) {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(damaged(error)),
        _ if body.len() > 4 * count => return Err(damaged("it has more cells than its size says")),
        Ok(length) if length == 4 * count => {}
        _ => return Err(FormatError::Cut),
    }
    let (names, chances) = body.split_at(2 * count);
    let mut indices = vec![0; count];
    let places = (0..size.z)
        .flat_map(|z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| (x, y, z))));
    for (((x, y, z), &name), &chance) in places.zip(names.as_chunks().0).zip(chances) {
        let name = u16::from_be_bytes(name);
        let entry =
            name.checked_add(1).and_then(|index| Some((index, palette.get(usize::from(index))?)));
        let (index, block) = entry
            .ok_or_else(|| damaged(format!("a cell has name {name}, which it does not list")))?;
        let is_placed = match version {
            1 => true,
            2 | 3 => chance >> 1 > 0,
            _ => chance & 127 > 0,
        };
        // Luanti's axes are left-handed, so with Z as it is everything would be mirrored.
        indices[((y * size.z + size.z - 1 - z) * size.x + x) as usize] =
            if is_placed && !block.name.is_empty() { index } else { 0 };
    }
    Ok(Volume::from_parts(size, palette, indices)?)
}
