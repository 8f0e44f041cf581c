//! Making and opening a save.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use loam_map::{BlockTable, BlockType};
use rusqlite::{Connection, OpenFlags};

use crate::database::{Database, connect, copy_pages, mark_as_save};
use crate::disk::{self, beside};
use crate::error::{Context, Failure};
use crate::lock::Lock;
use crate::names::Names;
use crate::stamp::StampedFile;
use crate::{Definition, StoreError, side_files, stored_layers, tiles};

/// The format that is written, and the newest that is read.
pub const FORMAT: u32 = 3;

/// An open save. Its calls wait for the disk, so a game hands it to a [`Store`](crate::Store).
pub struct SaveFile {
    pub(crate) database: Database,
    pub(crate) saved_names: Vec<String>,
    /// Whether SQLite's own pages are sound, once that has been checked.
    pub(crate) has_sound_pages: Cell<Option<bool>>,
    definition: Definition,
    /// After the database, so that it is released last.
    lock: Option<Lock>,
}

impl SaveFile {
    /// Opens it as its one writer. A file that is refused is not changed in any way.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        check_exists(path)?;
        let lock = Lock::for_writer(path)?;
        Self::new(Database::open(path)?, Some(lock))
    }

    /// Opens it to be read, which is safe while a game has it open. All reads see the one commit
    /// that was the last. The game's next commit waits until this is dropped.
    pub fn open_to_read(path: &Path) -> Result<Self, StoreError> {
        check_exists(path)?;
        let lock = Lock::for_reader(path);
        let database = Database::open(path)?;
        database.sql.execute_batch("PRAGMA query_only = ON; BEGIN").during("opened", path)?;
        Self::new(database, lock)
    }

    /// As [`Self::open_to_read`], for work that takes long. If a game has the save open, it reads a
    /// temporary copy, so that the game's commits wait only while that is made.
    pub fn open_to_read_slowly(path: &Path) -> Result<Self, StoreError> {
        let mut file = Self::open_to_read(path)?;
        if Lock::may_have_writer(path) {
            file.database.detach().during("copied to the temporary folder", path)?;
            file.lock = None;
        }
        Ok(file)
    }

    /// Makes a save with no chunks, and any folders that it needs. It appears whole or not at all.
    pub fn create(path: &Path, definition: &Definition) -> Result<Self, StoreError> {
        fs::create_dir_all(path.parent().unwrap_or(path)).during("created", path)?;
        let lock = Lock::for_writer(path)?;
        write_new(path, |draft| write_empty_world(draft, definition))?;
        Self::new(Database::open(path)?, Some(lock))
    }

    /// Which world it is.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// `library`, with a placeholder for each saved name that it has no type or alias for.
    pub fn table_for(&self, mut library: BlockTable) -> Result<BlockTable, StoreError> {
        for name in &self.saved_names {
            if library.id_of_saved(name).is_none() {
                library.add(BlockType::placeholder(name)).during("opened", &self.database.path)?;
            }
        }
        Ok(library)
    }

    /// Copies it, page for page, to a new file.
    pub fn back_up(&self, copy: &Path) -> Result<(), StoreError> {
        write_new(copy, |draft| Ok(copy_pages(&self.database.sql, draft)?))
    }

    fn new(database: Database, lock: Option<Lock>) -> Result<Self, StoreError> {
        Ok(Self {
            definition: database.read(Definition::read)?,
            saved_names: database.read(Names::read_saved)?,
            has_sound_pages: Cell::new(None),
            database,
            lock,
        })
    }
}

fn check_exists(path: &Path) -> Result<(), StoreError> {
    if path.try_exists().during("opened", path)? {
        Ok(())
    } else {
        Err(StoreError::Missing(path.to_owned()))
    }
}

/// Has `write` fill a draft, and gives that the name `path` once it is whole.
fn write_new(
    path: &Path,
    write: impl FnOnce(&mut Connection) -> Result<(), Failure>,
) -> Result<(), StoreError> {
    if path.try_exists().during("created", path)? {
        return Err(StoreError::Exists(path.to_owned()));
    }
    let target = std::path::absolute(path).during("created", path)?;
    let draft = beside(&target, "-being-written");
    let publish = || -> Result<(), Failure> {
        write_draft(&draft, write)?;
        StampedFile::open(&draft)?.finish_new(StampedFile::new_stamp())?;
        side_files::remove_all(&target)?;
        Ok(disk::rename(&draft, &target)?)
    };
    let outcome = publish();
    if outcome.is_err() {
        let _ = disk::remove(&draft);
    }
    outcome.during("created", path)
}

/// Has `write` fill a new database at the absolute `path`, in place of any that a crash left.
pub(crate) fn write_draft(
    path: &Path,
    write: impl FnOnce(&mut Connection) -> Result<(), Failure>,
) -> Result<(), Failure> {
    disk::remove(path)?;
    side_files::remove_all(path)?;
    // SQLite would not say why the file cannot be made.
    fs::File::create_new(path)?;
    let mut draft = connect(path, OpenFlags::empty())?;
    // A draft is worth nothing after a crash, and is flushed when it is stamped.
    draft.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
    write(&mut draft)
}

fn write_empty_world(draft: &mut Connection, definition: &Definition) -> Result<(), Failure> {
    let transaction = draft.transaction()?;
    create_tables(&transaction)?;
    definition.write(&transaction)?;
    let table = BlockTable::new(definition.blocks.iter().cloned())?;
    Names::new(Vec::new(), Arc::new(table)).write(&transaction)?;
    Ok(transaction.commit()?)
}

pub(crate) fn create_tables(database: &Connection) -> rusqlite::Result<()> {
    mark_as_save(database)?;
    database.execute_batch(include_str!("schema.sql"))?;
    upgrade(database)
}

/// Brings a file of any earlier format to the present one.
pub(crate) fn upgrade(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch(tiles::SCHEMA)?;
    database.execute_batch(stored_layers::SCHEMA)?;
    database.pragma_update(None, "user_version", FORMAT)
}
