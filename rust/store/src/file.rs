//! Making and opening a save.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use loam_map::{BlockTable, TableError};
use rusqlite::{Connection, OpenFlags};

use crate::block_numbers::BlockNumbers;
use crate::database::{Database, connect, copy_pages, mark_as_save};
use crate::definition::{check_worlds, write_worlds};
use crate::disk::{self, beside};
use crate::error::{Context, Failure};
use crate::lock::Lock;
use crate::stamp::StampedFile;
use crate::{Definition, StoreError, migration, side_files};

/// The format that is written, and the newest that is read.
pub const FORMAT: u32 = 4;
pub(crate) const SCHEMA: &str = include_str!("schema.sql");

/// An open save. Its calls wait for the disk, so a game hands it to a [`Store`](crate::Store).
pub struct SaveFile {
    pub(crate) database: Database,
    pub(crate) saved_names: Vec<String>,
    pub(crate) definition: Definition,
    /// After the database, so that it is released last.
    _lock: Option<Lock>,
}

impl SaveFile {
    /// Opens a save as its one writer, and brings an older one to the present format. A file that is
    /// refused is not changed in any way.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        check_exists(path)?;
        let lock = Lock::for_writer(path)?;
        let mut database = Database::open(path)?;
        migration::migrate(&mut database)?;
        Self::new(database, Some(lock))
    }

    /// Opens a save of any format to be read, which changes nothing and is safe while a game has it
    /// open. All reads see the one commit that was the last. The game's next commit waits until
    /// this is dropped.
    pub fn open_to_read(path: &Path) -> Result<Self, StoreError> {
        Self::open_reader(path, false)
    }

    /// Opens a save to be read by work that takes long. If a game has it open, a temporary copy is
    /// read, so that the game's commits wait only while that is made.
    pub fn open_to_read_slowly(path: &Path) -> Result<Self, StoreError> {
        Self::open_reader(path, true)
    }

    /// Makes a save with no chunks, and any folders that it needs. It appears whole or not at all.
    pub fn create(path: &Path, definition: &Definition) -> Result<Self, StoreError> {
        check_worlds(&definition.worlds, path)?;
        fs::create_dir_all(path.parent().unwrap_or(path)).during("created", path)?;
        let lock = Lock::for_writer(path)?;
        write_new(path, |draft| write_empty_save(draft, definition))?;
        Self::new(Database::open(path)?, Some(lock))
    }

    /// The save's worlds and block types.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// `library`, with a stand-in for each saved block that it has no type, alias, state or value for.
    pub fn table_for(&self, mut library: BlockTable) -> Result<BlockTable, StoreError> {
        for name in &self.saved_names {
            library.add_saved(name).during("opened", &self.database.path)?;
        }
        // The file keeps numbers for these besides all of the table's, and has only 16 bits for one.
        let is_outdated =
            |name: &&String| library.id_of_saved(name).is_some_and(|id| library.key(id) != *name);
        match self.saved_names.iter().filter(is_outdated).nth(BlockTable::MAX_TYPES) {
            Some(name) => Err(TableError::Full(name.clone())).during("opened", &self.database.path),
            None => Ok(library),
        }
    }

    /// Copies the save, page for page, to a new file.
    pub fn back_up(&self, copy: &Path) -> Result<(), StoreError> {
        back_up(&self.database, copy)
    }

    fn open_reader(path: &Path, is_slow: bool) -> Result<Self, StoreError> {
        check_exists(path)?;
        let mut lock = Lock::for_reader(path);
        let mut database = Database::open(path)?;
        database.sql.execute_batch("BEGIN").during("opened", path)?;
        if is_slow && Lock::may_have_writer(path) {
            database.detach().during("copied to the temporary folder", path)?;
            lock = None;
        }
        migration::migrate_temporarily(&database)?;
        database.sql.execute_batch("PRAGMA query_only = ON").during("opened", path)?;
        Self::new(database, lock)
    }

    fn new(database: Database, lock: Option<Lock>) -> Result<Self, StoreError> {
        Ok(Self {
            definition: database.read(Definition::read)?,
            saved_names: database.read(BlockNumbers::read_saved)?,
            database,
            _lock: lock,
        })
    }
}

pub(crate) fn back_up(database: &Database, copy: &Path) -> Result<(), StoreError> {
    write_new(copy, |draft| Ok(copy_pages(&database.sql, draft)?))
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

fn write_empty_save(draft: &mut Connection, definition: &Definition) -> Result<(), Failure> {
    let transaction = draft.transaction()?;
    create_tables(&transaction)?;
    write_worlds(&transaction, &definition.worlds)?;
    let table = BlockTable::new(definition.blocks.iter().cloned())?;
    BlockNumbers::new(Vec::new(), Arc::new(table)).write(&transaction)?;
    Ok(transaction.commit()?)
}

pub(crate) fn create_tables(database: &Connection) -> rusqlite::Result<()> {
    mark_as_save(database)?;
    database.execute_batch(SCHEMA)?;
    database.pragma_update(None, "user_version", FORMAT)
}
