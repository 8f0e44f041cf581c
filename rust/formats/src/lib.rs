//! Other programs' files: MagicaVoxel models, Luanti schematics and PNG height maps.
//!
//! Bytes go in, from anyone. This crate opens no file, and allocates nothing large on a file's
//! word alone.
//!
//! Read [`read_volume`] first. [`writing`] makes such files, for tests.

mod heights;
mod mts;
mod vox;
pub mod writing;

use loam_map::{Volume, VolumeError};

pub use heights::{Heights, read_heights};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

/// Why a file cannot be read. It goes after the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// It has no bytes.
    #[error("is empty")]
    Empty,
    /// Its extension is none that is read as a volume.
    #[error("is no .vox or .mts file. A PNG of heights is for LoamHeightmap")]
    UnknownExtension,
    /// It should be the first, and looks like the second.
    #[error("is no {0}: it looks like {1}")]
    Mislabelled(&'static str, &'static str),
    /// It ends too soon.
    #[error("is cut short")]
    Cut,
    /// It makes no sense, as this says.
    #[error("is damaged: {0}")]
    Damaged(String),
    /// It is past a limit, as this says.
    #[error("is too large: {0}")]
    TooLarge(String),
    /// It is of this version.
    #[error("is of version {0}, and Loam reads 1 to 4")]
    Version(u16),
    /// All of it is empty or hidden.
    #[error("has no visible voxels")]
    NoVoxels,
}

/// A kind of file: what it is called, and how it begins.
struct Format(&'static str, &'static [u8]);

const VOX: Format = Format("MagicaVoxel model", b"VOX ");
const MTS: Format = Format("Luanti schematic", b"MTSM");
const PNG: Format = Format("PNG image", b"\x89PNG");

/// The volume in a file with that `extension`, in either case.
pub fn read_volume(bytes: &[u8], extension: &str) -> Result<Volume, FormatError> {
    match extension.to_ascii_lowercase().as_str() {
        "vox" => VOX.check(bytes).and_then(|()| vox::read(bytes)),
        "mts" => MTS.check(bytes).and_then(|()| mts::read(bytes)),
        _ => Err(FormatError::UnknownExtension),
    }
}

impl Format {
    fn check(&self, bytes: &[u8]) -> Result<(), FormatError> {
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

impl From<VolumeError> for FormatError {
    fn from(error: VolumeError) -> Self {
        match error {
            VolumeError::BadSize(size) if size.min_element() > 0 => {
                Self::TooLarge(error.to_string())
            }
            _ => Self::Damaged(error.to_string()),
        }
    }
}

fn damaged(cause: impl ToString) -> FormatError {
    FormatError::Damaged(cause.to_string())
}

/// The next `length` bytes of `rest`.
fn take<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8], FormatError> {
    rest.split_off(..length).ok_or(FormatError::Cut)
}

fn take_array<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], FormatError> {
    take(rest, N)?.try_into().map_err(|_| FormatError::Cut)
}
