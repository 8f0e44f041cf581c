//! What the readers share: checking a file's kind, and taking its bytes.

use crate::FormatError;

/// A kind of file: what it is called, and how it begins.
pub struct Format(&'static str, &'static [u8]);

pub const VOX: Format = Format("MagicaVoxel model", b"VOX ");

pub const MTS: Format = Format("Luanti schematic", b"MTSM");

pub const PNG: Format = Format("PNG image", b"\x89PNG");

/// A compound tag, which is what an NBT file is once it is unpacked.
pub const NBT: Format = Format("file of Minecraft's Java Edition", b"\x0a");

pub const JSON: Format = Format("Java block model", b"{");

impl Format {
    pub fn check(&self, bytes: &[u8]) -> Result<(), FormatError> {
        let others: [(&str, &[u8]); 6] = [
            ("a MagicaVoxel model", VOX.1),
            ("a Luanti schematic", MTS.1),
            ("a PNG image", PNG.1),
            ("a JPEG image", b"\xff\xd8\xff"),
            ("a ZIP archive", b"PK\x03\x04"),
            ("a Git LFS pointer, so run `git lfs pull`", b"version https://git-lfs"),
        ];
        let other = others.into_iter().find(|(_, start)| bytes.starts_with(start));
        match bytes {
            [] => Err(FormatError::Empty),
            _ if bytes.starts_with(self.1) => Ok(()),
            _ if self.1.starts_with(bytes) => Err(FormatError::Cut),
            _ => Err(FormatError::Mislabelled(
                self.0,
                other.map_or("another kind of file", |it| it.0),
            )),
        }
    }
}

/// The next `length` bytes of `rest`.
pub fn take<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8], FormatError> {
    rest.split_off(..length).ok_or(FormatError::Cut)
}

pub fn take_array<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], FormatError> {
    take(rest, N)?.try_into().map_err(|_| FormatError::Cut)
}
