//! A save's backups, and the list beside the save that says which files those are.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use loam_store::SaveFile;
use serde::{Deserialize, Serialize};

/// What the store adds to the name of a copy until that is whole.
const DRAFT: &str = "-being-written";

/// Makes backups, and removes the oldest. It removes only files that are on its list, and are still
/// as it made them.
pub struct BackupFolder {
    save: PathBuf,
    folder: PathBuf,
    keep: usize,
    /// The oldest first.
    list: Vec<Backup>,
}

#[derive(Serialize, Deserialize)]
struct Backup {
    name: String,
    /// `None` until it is finished.
    stamp: Option<Stamp>,
}

/// Tells a file from another that has taken its name, and from what it is once it has been played in.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl BackupFolder {
    /// Takes over the backups of `save`, which this process must be the writer of.
    pub fn open(save: &Path, folder: &Path, keep: usize) -> Self {
        let mut this = Self { save: save.into(), folder: folder.into(), keep, list: Vec::new() };
        let path = this.list_path();
        match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(list) => this.list = list,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                tracing::warn!("{path:?} cannot be read, so earlier backups stay: {error}")
            }
        }
        this.list.retain(|it| Path::new(&it.name).file_name() == Some(it.name.as_ref()));
        this.finish_listing();
        this
    }

    /// When the newest backup was made.
    pub fn last_made_at(&self) -> Option<SystemTime> {
        Some(self.list.last()?.stamp?.modified)
    }

    /// Makes a backup, and only then removes the oldest. Gives its path.
    pub fn back_up(&mut self) -> anyhow::Result<PathBuf> {
        fs::create_dir_all(&self.folder).with_context(|| format!("{:?}", self.folder))?;
        let name = self.free_name();
        let path = self.folder.join(&name);
        // Listed first, so that what a crash leaves behind is known to be Loam's.
        self.list.push(Backup { name, stamp: None });
        let made = self.write_list().and_then(|()| {
            SaveFile::open_to_read(&self.save)?.back_up(&path).map_err(anyhow::Error::from)
        });
        if let Err(error) = made {
            self.list.pop();
            return self.write_list().and(Err(error));
        }
        self.finish_listing();
        self.remove_oldest();
        self.write_list().map(|()| path)
    }

    /// Settles the backups that were being made, and forgets those that somebody has changed or removed.
    fn finish_listing(&mut self) {
        self.list.retain_mut(|backup| {
            let found = stamp_of(&self.folder.join(&backup.name)).ok();
            if backup.stamp.is_none() {
                let _ = fs::remove_file(self.folder.join(backup.name.clone() + DRAFT));
                backup.stamp = found;
            }
            found.is_some() && found == backup.stamp
        });
    }

    fn remove_oldest(&mut self) {
        let mut excess = self.list.len().saturating_sub(self.keep);
        self.list.retain(|backup| {
            let Some(rest) = excess.checked_sub(1) else { return true };
            excess = rest;
            let path = self.folder.join(&backup.name);
            let removed = fs::remove_file(&path);
            removed.inspect_err(|error| tracing::warn!("{path:?} stays for now: {error}")).is_err()
        });
    }

    /// The save's name with the time in UTC, in a form that Windows allows too.
    fn free_name(&self) -> String {
        let stem = self.save.file_stem().unwrap_or_default().to_string_lossy();
        let time =
            humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "-");
        let is_free = |name: &String| {
            let is_taken =
                |end| self.folder.join(format!("{name}{end}")).symlink_metadata().is_ok();
            !["", DRAFT].into_iter().any(is_taken)
        };
        let spares = (2u32..).map(|number| format!("{stem}-{time}-{number}.loam"));
        let mut names = std::iter::once(format!("{stem}-{time}.loam")).chain(spares);
        names.find(is_free).expect("a folder has fewer files than that")
    }

    fn list_path(&self) -> PathBuf {
        self.save.with_added_extension("backups.json")
    }

    fn write_list(&self) -> anyhow::Result<()> {
        let path = self.list_path();
        let draft = path.with_added_extension("new");
        let write = || -> io::Result<()> {
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(&self.list)?)?;
            file.sync_all()?;
            drop(file);
            fs::rename(&draft, &path)
        };
        write().with_context(|| format!("{path:?} cannot be written"))
    }
}

fn stamp_of(path: &Path) -> io::Result<Stamp> {
    let file = path.symlink_metadata()?;
    Ok(Stamp { bytes: file.len(), modified: file.modified()? })
}
