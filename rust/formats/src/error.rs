//! Why a file cannot be read.

use loam_map::VolumeError;

/// Why a file cannot be read. The message is written to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// The file has no bytes.
    #[error("is empty")]
    Empty,
    /// The file's extension is not one that is read as a volume.
    #[error(
        "is no .vox, .mts, .schem, .schematic, .litematic or .nbt file. A PNG of heights is for LoamHeightmap"
    )]
    UnknownExtension,
    /// The file should be of the first kind, and looks like the second.
    #[error("is no {0}: it looks like {1}")]
    Mislabelled(&'static str, &'static str),
    /// The file ends too soon.
    #[error("is cut short")]
    Cut,
    /// The file makes no sense, for the reason given.
    #[error("is damaged: {0}")]
    Damaged(String),
    /// The file is past the limit given.
    #[error("is too large: {0}")]
    TooLarge(String),
    /// The file is of a version that cannot be read.
    #[error("is of version {0}, and Loam reads 1 to 4")]
    Version(u16),
    /// The file is sound, but of a kind that is not read, as the words say.
    #[error("is {0}")]
    Unsupported(String),
    /// Everything in the file is empty or hidden.
    #[error("has no visible voxels")]
    NoVoxels,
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

pub(crate) fn damaged(cause: impl ToString) -> FormatError {
    FormatError::Damaged(cause.to_string())
}

pub(crate) fn too_many_blocks() -> FormatError {
    FormatError::TooLarge("it has over 65535 different blocks".into())
}
