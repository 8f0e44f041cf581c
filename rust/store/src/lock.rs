//! Keeping a second writer out, and readers and commits apart.
//!
//! SQLite's own locks do not serve. They last only for a transaction, and on Linux and macOS a
//! process loses them when it closes any handle of the file, as a game does that copies its save.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::StoreError;
use crate::disk::{self, beside};
use crate::error::Context;

/// The holder of this lock is the save's one writer.
const WRITER_SUFFIX: &str = "-lock";
/// A commit holds this lock alone, and readers share it.
const COMMIT_SUFFIX: &str = "-busy";

/// The system's lock on a file beside the save, which ends with the process however that ends.
/// The last holder removes the file.
pub(crate) struct Lock {
    file: Option<File>,
    path: PathBuf,
}

impl Lock {
    pub fn for_writer(save: &Path) -> Result<Self, StoreError> {
        let lock = Self::take(save, WRITER_SUFFIX, File::try_lock).during("locked", save)?;
        lock.ok_or_else(|| StoreError::InUse(save.to_owned()))
    }

    pub fn for_commit(save: &Path) -> Result<Self, StoreError> {
        let lock = Self::take(save, COMMIT_SUFFIX, File::try_lock).during("written", save)?;
        lock.ok_or_else(|| StoreError::BeingRead(save.to_owned()))
    }

    /// Waits for a commit to end. It gives `None` where no file can be made, as on a read-only
    /// disk. No commit is under way then, and SQLite's own locks keep a later one out.
    pub fn for_reader(save: &Path) -> Option<Self> {
        let share = |file: &File| file.lock_shared().map_err(TryLockError::Error);
        Self::take(save, COMMIT_SUFFIX, share).ok().flatten()
    }

    /// Whether a writer has the save, or crashed while it had.
    pub fn may_have_writer(save: &Path) -> bool {
        disk::real_path(save).is_ok_and(|save| beside(&save, WRITER_SUFFIX).exists())
    }

    fn take(
        save: &Path,
        suffix: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Option<Self>> {
        let path = beside(&disk::real_path(save)?, suffix);
        loop {
            let file = disk::retry(|| open(&path))?;
            match lock(&file) {
                Ok(()) if disk::is_still_at(&file, &path)? => {
                    return Ok(Some(Self { file: Some(file), path }));
                }
                // Its last holder removed it between our opening and our locking.
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let Some(file) = self.file.take() else { return };
        // Windows may take its time to unlock a file that is only closed.
        let _ = file.unlock();
        let is_last = if cfg!(windows) {
            // Removing it fails there while anyone has it open.
            drop(file);
            true
        } else {
            file.try_lock().is_ok() && disk::is_still_at(&file, &self.path).unwrap_or(false)
        };
        if is_last {
            // One that is left behind does no harm.
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Windows locks only a file that is open to read or to write, and not one that is open to append.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true);
    #[cfg(windows)]
    {
        const FILE_SHARE_READ_AND_WRITE: u32 = 1 | 2;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, FILE_SHARE_READ_AND_WRITE);
    }
    let made = options.clone().write(true).create(true).truncate(false).open(path);
    // It may belong to another user, such as one who makes backups.
    made.or_else(|error| options.open(path).map_err(|_| error))
}
