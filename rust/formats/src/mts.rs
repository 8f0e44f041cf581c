//! Luanti's `.mts`. Its numbers are big-endian.

use std::io::{ErrorKind, Read};

use flate2::read::ZlibDecoder;
use glam::IVec3;
use loam_map::{MAX_NAME_BYTES, Volume, VolumeBlock, VolumeHints};
use rustc_hash::FxHashMap;

use crate::convert::luanti_orientation;
use crate::error::{FormatError, damaged, too_many_blocks};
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
    // Before version 4 a chance has all eight bits, and nothing is forced.
    let chance_of = |byte: u8| match version {
        1 if byte == 0 => VolumeHints::CERTAIN,
        1 => (byte >> 1).max(1),
        2 | 3 => byte >> 1,
        _ => byte,
    };
    let layers = match version {
        1 | 2 => vec![VolumeHints::CERTAIN; size.y as usize],
        _ => take(&mut rest, size.y as usize)?.iter().copied().map(chance_of).collect(),
    };
    let mut names = Vec::new();
    for _ in 0..number(&mut rest)? {
        let length = number(&mut rest)?.into();
        let name = str::from_utf8(take(&mut rest, length)?)
            .ok()
            .filter(|name| name.len() <= MAX_NAME_BYTES);
        let name = name.ok_or_else(|| {
            damaged(format!("a name is not text of up to {MAX_NAME_BYTES} bytes"))
        })?;
        names.push(name);
    }

    // Each cell's name, then each one's chance, and then a byte whose meaning only its game knows.
    let mut body = Vec::new();
    match ZlibDecoder::new(rest).take(4 * count as u64 + 1).read_to_end(&mut body) {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(damaged(error)),
        _ if body.len() > 4 * count => return Err(damaged("it has more cells than its size says")),
        Ok(length) if length == 4 * count => {}
        _ => return Err(FormatError::Cut),
    }
    let (numbers, params) = body.split_at(2 * count);
    let (mut indices, mut cells) = (vec![0; count], vec![[0; 2]; count]);
    let (mut palette, mut entries) = (vec![VolumeBlock::default()], FxHashMap::default());
    let places = (0..size.z)
        .flat_map(|z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| (x, y, z))));
    for (at, ((x, y, z), &number)) in places.zip(numbers.as_chunks().0).enumerate() {
        let (number, chance) = (u16::from_be_bytes(number), chance_of(params[at]));
        let name = *(names.get(usize::from(number)))
            .ok_or_else(|| damaged(format!("a cell has name {number}, which it does not list")))?;
        // Luanti's axes are left-handed, so with Z as it is everything would be mirrored.
        let (place, param2) =
            (((y * size.z + size.z - 1 - z) * size.x + x) as usize, params[count + at]);
        cells[place] = [chance, param2];
        if chance & VolumeHints::CERTAIN > 0 && !matches!(name, "" | "ignore") {
            // The higher bits turn nothing.
            let entry = *entries.entry((number, param2 & 31)).or_insert_with(|| {
                let orientation = luanti_orientation(name, param2);
                palette.push(VolumeBlock { name: name.into(), orientation, level: None });
                palette.len() - 1
            });
            indices[place] = entry.try_into().map_err(|_| too_many_blocks())?;
        }
    }
    Ok(Volume::from_parts(size, palette, indices)?.with_hints(VolumeHints { layers, cells })?)
}
