//! Keeping a second writer out.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::StoreError;
use crate::error::Context;

/// The system's lock on a file beside the save, which ends with the process however that ends.
///
/// SQLite's own locks last only for a transaction, or else shut readers such as a backup out too.
pub(crate) struct WriterLock {
    _file: File,
    path: PathBuf,
}

impl WriterLock {
    pub fn take(save: &Path) -> Result<Self, StoreError> {
        // Every name for the save must lead to the same lock.
        let path = beside(&fs::canonicalize(save).unwrap_or_else(|_| save.to_owned()), "-lock");
        loop {
            let file =
                File::options().append(true).create(true).open(&path).during("locked", save)?;
            match file.try_lock() {
                Ok(()) if is_still_at(&file, &path) => return Ok(Self { _file: file, path }),
                // Its last holder removed it between our opening and our locking.
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(save.to_owned())),
                Err(TryLockError::Error(error)) => return Err(error).during("locked", save),
            }
        }
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        // One that is left behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}

/// `path` with `suffix` added to its name.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(unix)]
fn is_still_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|ours| ours.ino()) == fs::metadata(path).ok().map(|named| named.ino())
}

#[cfg(not(unix))]
fn is_still_at(_file: &File, path: &Path) -> bool {
    path.exists()
}
