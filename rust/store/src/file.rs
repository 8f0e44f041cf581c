//! Making and opening a save.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use loam_map::{BlockTable, BlockType};
use rusqlite::{Connection, OpenFlags};

use crate::error::{Context, Failure};
use crate::lock::{WriterLock, beside};
use crate::names::Names;
use crate::{Definition, StoreError, tiles};

/// The format that is written, and the newest that is read.
pub const FORMAT: u32 = 2;
/// SQLite's mark of whose file it is.
const APPLICATION_ID: [u8; 4] = *b"Loam";
/// How long to wait out another program's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// An open save. Its calls wait for the disk, so a game hands it to a [`Store`](crate::Store).
pub struct SaveFile {
    pub(crate) database: Connection,
    pub(crate) path: PathBuf,
    pub(crate) saved_names: Vec<String>,
    definition: Definition,
    /// After the database, so that it is released last.
    _lock: Option<WriterLock>,
}

impl SaveFile {
    /// Opens it as its one writer. A file that is refused is not changed in any way.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        if !path.exists() {
            return Err(StoreError::Missing(path.to_owned()));
        }
        // The lock comes first, since closing a file drops the locks that SQLite may have on it
        // elsewhere in this process.
        Self::connect(path, Some(WriterLock::take(path)?))
    }

    /// Opens it to be read, which is safe while another process writes it. All reads see the one
    /// commit that was the last when it was opened.
    pub fn open_to_read(path: &Path) -> Result<Self, StoreError> {
        Self::connect(path, None)
    }

    /// Makes a save with no chunks, and any folders that it needs. It appears whole or not at all.
    pub fn create(path: &Path, definition: &Definition) -> Result<Self, StoreError> {
        fs::create_dir_all(path.parent().unwrap_or(path)).during("created", path)?;
        let lock = WriterLock::take(path)?;
        write_new(path, |draft| write_empty_world(draft, definition))?;
        Self::connect(path, Some(lock))
    }

    /// Which world it is.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// `library`, with a placeholder for each saved name that it has no type or alias for.
    pub fn table_for(&self, mut library: BlockTable) -> Result<BlockTable, StoreError> {
        for name in &self.saved_names {
            if library.id_of_saved(name).is_none() {
                library.add(BlockType::placeholder(name)).during("opened", &self.path)?;
            }
        }
        Ok(library)
    }

    /// Copies it, page for page, to a new file.
    pub fn back_up(&self, copy: &Path) -> Result<(), StoreError> {
        write_new(copy, |draft| Ok(self.database.backup(rusqlite::MAIN_DB, draft, None)?))
    }

    fn connect(path: &Path, lock: Option<WriterLock>) -> Result<Self, StoreError> {
        check_header(path)?;
        let damaged =
            |cause: &dyn ToString| StoreError::Damaged(path.to_owned(), cause.to_string());
        // A reader too opens it for writing, or it could not clear SQLite's side files away.
        let database = open_database(path, OpenFlags::empty()).during("opened", path)?;
        let mode = match lock {
            Some(_) => "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
            None => "PRAGMA query_only = ON; BEGIN",
        };
        // The header may be older than the write-ahead log.
        let format = database.pragma_query_value(None, "user_version", |row| row.get(0));
        check_format(path, format.map_err(|error| damaged(&error))?)?;
        database.execute_batch(mode).during("opened", path)?;
        Ok(Self {
            definition: Definition::read(&database).map_err(|error| damaged(&error))?,
            saved_names: Names::read_saved(&database).map_err(|error| damaged(&error))?,
            database,
            path: path.to_owned(),
            _lock: lock,
        })
    }
}

/// Judges a file without SQLite, which may change one that it opens.
fn check_header(path: &Path) -> Result<(), StoreError> {
    let mut header = [0; 72];
    match File::open(path).and_then(|mut file| file.read_exact(&mut header)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(StoreError::Missing(path.to_owned()));
        }
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => {
            return Err(error).during("read", path);
        }
        Ok(()) if header.starts_with(b"SQLite format 3\0") && header[68..] == APPLICATION_ID => {}
        _ => return Err(StoreError::Foreign(path.to_owned())),
    }
    check_format(path, u32::from_be_bytes([header[60], header[61], header[62], header[63]]))
}

fn check_format(path: &Path, format: u32) -> Result<(), StoreError> {
    if format > FORMAT { Err(StoreError::Newer(path.to_owned(), format)) } else { Ok(()) }
}

fn open_database(path: &Path, flags: OpenFlags) -> Result<Connection, Failure> {
    // Absolute, so that SQLite cannot take a name such as "file:x" for a URI.
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    Ok(database)
}

/// Has `write` fill a draft, and gives that the name `path` once it is whole.
fn write_new(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<(), Failure>,
) -> Result<(), StoreError> {
    if path.exists() {
        return Err(StoreError::Exists(path.to_owned()));
    }
    let draft = beside(&std::path::absolute(path).during("created", path)?, "-being-written");
    // A crash may have left a draft, or the log of a save that was since deleted. SQLite would
    // take that log for the new file's.
    for leftover in
        [&draft, &beside(&draft, "-journal"), &beside(path, "-wal"), &beside(path, "-shm")]
    {
        let _ = fs::remove_file(leftover);
    }
    let outcome = write(&draft).and_then(|()| Ok(fs::rename(&draft, path)?));
    if outcome.is_err() {
        let _ = fs::remove_file(&draft);
    }
    outcome.during("created", path)
}

fn write_empty_world(path: &Path, definition: &Definition) -> Result<(), Failure> {
    let mut database = open_database(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    let transaction = database.transaction()?;
    create_tables(&transaction)?;
    definition.write(&transaction)?;
    let table = BlockTable::new(definition.blocks.iter().cloned())?;
    Names::new(Vec::new(), Arc::new(table)).write(&transaction)?;
    Ok(transaction.commit()?)
}

pub(crate) fn create_tables(database: &Connection) -> rusqlite::Result<()> {
    database.pragma_update(None, "application_id", i32::from_be_bytes(APPLICATION_ID))?;
    database.execute_batch(include_str!("schema.sql"))?;
    upgrade(database)
}

/// Brings a file of any earlier format to the present one.
pub(crate) fn upgrade(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch(tiles::SCHEMA)?;
    database.pragma_update(None, "user_version", FORMAT)
}
