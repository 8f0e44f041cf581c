//! What can go wrong with a save.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::FORMAT;

/// Why a save cannot be opened, read or written. Each names the file.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// There is no such file.
    #[error("{0:?} does not exist")]
    Missing(PathBuf),
    /// A new file was to be made there.
    #[error("{0:?} exists already")]
    Exists(PathBuf),
    /// It is some other kind of file.
    #[error("{0:?} is no Loam save, so it was left as it is")]
    Foreign(PathBuf),
    /// A later Loam wrote it.
    #[error(
        "{0:?} is in save format {1} and this Loam knows formats up to {FORMAT}, so it was left as \
         it is: open it with a newer version"
    )]
    Newer(PathBuf, u32),
    /// Another world or program is writing it.
    #[error("{0:?} is open in another game, world or program: close that first")]
    InUse(PathBuf),
    /// What says which world it is cannot be read.
    #[error("{0:?} is damaged ({1}): restore it from a backup")]
    Damaged(PathBuf, String),
    /// The system or SQLite refused.
    #[error("{0:?} cannot be {1}: {2}")]
    Access(PathBuf, &'static str, String),
}

/// A cause that is yet to be put in a [`StoreError`].
pub(crate) type Failure = Box<dyn std::error::Error>;

/// Names the file and what was being done to it.
pub(crate) trait Context<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T, StoreError>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn during(self, action: &'static str, path: &Path) -> Result<T, StoreError> {
        self.map_err(|cause| StoreError::Access(path.to_owned(), action, cause.to_string()))
    }
}
