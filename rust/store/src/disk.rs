//! The file operations that differ between Linux, macOS and Windows.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// `path` with `suffix` added to its name.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The one absolute name that all links to a file lead to, so that all find the same side files.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// Whether `path` still names `file`.
#[cfg(unix)]
pub(crate) fn is_still_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let open = file.metadata()?;
    let named = if_present(fs::metadata(path))?;
    Ok(named.is_some_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
}

/// Windows neither moves nor removes a file that SQLite or a lock has open.
#[cfg(not(unix))]
pub(crate) fn is_still_at(_file: &File, _path: &Path) -> io::Result<bool> {
    Ok(true)
}

/// Reads with the same system call as SQLite, so it meets the same faults.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], at: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, at);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, at);
}

/// Turns "no such file" into `None`.
pub(crate) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Removes a file, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    // A read-only disk refuses even to remove what it does not have.
    if path.try_exists()? { if_present(retry(|| fs::remove_file(path))).map(drop) } else { Ok(()) }
}

/// Renames a closed file, in a way that outlasts a power cut.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry(|| fs::rename(from, to))?;
    // Windows cannot flush a folder, and neither can some file systems elsewhere.
    if let Some(folder) = to.parent().filter(|_| cfg!(unix)) {
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// Waits until `file` is on the drive. Windows needs it to be open for writing.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    // Rust uses F_FULLFSYNC on macOS, which network drives refuse with one of these.
    const EINVAL_ENOTTY_ENOTSUP: [i32; 3] = [22, 25, 45];
    let is_refusal = |code| cfg!(target_os = "macos") && EINVAL_ENOTTY_ENOTSUP.contains(&code);
    match file.sync_data() {
        Err(error) if error.raw_os_error().is_some_and(is_refusal) => Ok(()),
        outcome => outcome,
    }
}

/// Windows refuses a file for a moment while it is being removed, or while a virus scanner has it.
pub(crate) fn retry<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let retries = if cfg!(windows) { 50 } else { 0 };
    for _ in 0..retries {
        match operation() {
            Err(error)
                if matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
    operation()
}
