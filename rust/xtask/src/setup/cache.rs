//! The per-user cache: a folder for each tool, filled once.

use std::env;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

/// The cache's folder called `name`, which `fill` is given empty unless it is complete already.
pub fn entry(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    entry_in(&root()?, name, fill)
}

/// As [`entry`], in the cache at `root`. Tools have their own path written into them, so they
/// cannot be made elsewhere and moved in. Instead a stamp is written last. It holds the path, so a
/// cache that was moved is filled anew.
fn entry_in(root: &Path, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = root.join(name);
    let stamp = folder.join(".complete");
    let stamp_text = folder.display().to_string();

    files::create_folder(root)?;
    let _lock = lock(&root.join(format!("{name}.lock")))?;
    if files::read_or_empty(&stamp)? != stamp_text {
        files::remove_folder(&folder)?;
        files::create_folder(&folder)?;
        fill(&folder)?;
        files::write(&stamp, &stamp_text)?;
    }
    Ok(folder)
}

/// Locks the file at `path`. The system releases the lock when the file is closed, however the
/// process ends.
fn lock(path: &Path) -> Result<File> {
    let cannot_lock = || format!("cannot lock {}", path.display());
    let file = File::create(path).with_context(cannot_lock)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            eprintln!("Waiting for another xtask, which holds {}", path.display());
            file.lock().with_context(cannot_lock)?;
        }
        outcome => outcome.with_context(cannot_lock)?,
    }
    Ok(file)
}

fn root() -> Result<PathBuf> {
    let from =
        |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || match env::consts::OS {
        "windows" => from("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    };
    let caches = from("XDG_CACHE_HOME").or_else(usual);
    Ok(caches.context("you have no cache folder: set $XDG_CACHE_HOME")?.join("loam"))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::thread;
    use std::time::Duration;

    use anyhow::bail;

    use super::*;
    use crate::files::Scratch;

    #[test]
    fn an_interrupted_fill_starts_again_from_nothing() {
        let scratch = Scratch::new("cache-interrupted");
        let interrupted = |folder: &Path| {
            files::write(&folder.join("half"), "")?;
            bail!("interrupted")
        };
        entry_in(&scratch.0, "tool", interrupted).unwrap_err();

        let whole = |folder: &Path| files::write(&folder.join("whole"), "");
        let folder = entry_in(&scratch.0, "tool", whole).unwrap();
        assert!(folder.join("whole").exists() && !folder.join("half").exists());
    }

    #[test]
    fn several_at_once_fill_it_once() {
        let scratch = Scratch::new("cache-shared");
        let fills = AtomicU32::new(0);
        let fill = |_: &Path| {
            thread::sleep(Duration::from_millis(50));
            fills.fetch_add(1, Ordering::Relaxed);
            Ok(())
        };
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| entry_in(&scratch.0, "tool", fill).unwrap());
            }
        });
        assert_eq!(fills.into_inner(), 1);
    }
}
