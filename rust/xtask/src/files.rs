//! File operations whose errors name the file.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use anyhow::{Context, Result};

/// The files in and below `folder`, relative to it and sorted. A missing folder has none.
pub fn below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        let name = path.strip_prefix(folder)?;
        if path.is_dir() {
            files.extend(below(&path)?.iter().map(|file| name.join(file)));
        } else {
            files.push(name.to_owned());
        }
    }
    Ok(files)
}

/// The full paths of what is directly in `folder`, sorted. A missing folder has nothing.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> =
        or_empty(listing).with_context(|| format!("cannot list {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

/// The text of `file`. A missing file has none.
pub fn read_or_empty(file: &Path) -> Result<String> {
    or_empty(fs::read_to_string(file)).with_context(|| format!("cannot read {}", file.display()))
}

pub fn write(file: &Path, text: &str) -> Result<()> {
    create_parent(file)?;
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}

/// Puts a copy of `from` at `to` in one step. Writing into a library would crash a Godot that has
/// it loaded; renamed over, the old one lives on for as long as it is in use.
pub fn replace(from: &Path, to: &Path) -> Result<()> {
    create_parent(to)?;
    let partial = to.with_file_name(format!(".{}.partial", process::id()));
    let outcome = fs::copy(from, &partial).and_then(|_| fs::rename(&partial, to));
    if outcome.is_err() {
        fs::remove_file(&partial).ok();
    }
    outcome.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Copies all that is in and below `from` into `to`, which keeps its other files.
pub fn copy_all(from: &Path, to: &Path) -> Result<()> {
    below(from)?.iter().try_for_each(|file| replace(&from.join(file), &to.join(file)))
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Removes `folder` and all that is in it, if it exists.
pub fn remove_folder(folder: &Path) -> Result<()> {
    or_empty(fs::remove_dir_all(folder))
        .with_context(|| format!("cannot remove {}", folder.display()))
}

pub fn create_parent(file: &Path) -> Result<()> {
    file.parent().map_or(Ok(()), create_folder)
}

fn or_empty<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}

/// A folder for one test, removed when dropped.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new(test: &str) -> Self {
        let folder = std::env::temp_dir().join(format!("loam-xtask-{}-{test}", process::id()));
        create_folder(&folder).unwrap();
        Self(folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_folder(&self.0).ok();
    }
}
