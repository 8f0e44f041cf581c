//! The connection to a save: opening it safely, reading it, and committing to it.
//!
//! Commits go through a rollback journal, so between them the file alone is whole.

use std::cell::Cell;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior, ffi};

use crate::disk::{self, beside};
use crate::error::{Context, Failure, is_corruption, is_damage};
use crate::lock::Lock;
use crate::stamp::{Header, SQLITE_MAGIC, StampedFile};
use crate::{FORMAT, StoreError, side_files};

/// SQLite's mark of whose file it is.
const APPLICATION_ID: [u8; 4] = *b"Loam";
/// How long to wait out another program's transaction.
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// SQLite's default, which has to be given because the header's own field holds the stamp.
const CACHE_SIZE: &str = "PRAGMA cache_size = -2000";

pub(crate) struct Database {
    pub sql: Connection,
    /// As the user gave it, for errors.
    pub path: PathBuf,
    pub real_path: PathBuf,
    /// After the connection, since closing it drops SQLite's locks.
    file: StampedFile,
    /// The stamp in the header.
    stamp: u32,
    /// The stamp of a transaction that is in the file, until it is in the header.
    next_stamp: Cell<Option<u32>>,
    is_known_readable: Cell<bool>,
    /// Whether SQLite's own pages are sound, once that has been checked.
    has_sound_pages: Cell<Option<bool>>,
}

impl Database {
    /// No commit may be under way. A file that is refused is not changed in any way.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let real_path = disk::real_path(path).during("opened", path)?;
        let file = StampedFile::open(&real_path).during("opened", path)?;
        let header = read_header(&file, path)?;
        let is_interrupted =
            side_files::has_own_journal(&real_path, &header).during("read", path)?;
        let is_recoverable = is_interrupted || header.uses_write_ahead_log();
        if !is_recoverable && !file.is_whole().during("read", path)? {
            return Err(StoreError::Torn(path.to_owned()));
        }
        side_files::remove_stale(&real_path, &header, is_interrupted)
            .during("rid of another save's side files", path)?;

        // A reader too opens it for writing, or it could not roll an interrupted commit back.
        let sql = connect(&real_path, OpenFlags::empty()).during("opened", path)?;
        let database = Self {
            sql,
            path: path.to_owned(),
            real_path,
            file,
            stamp: header.stamp(),
            next_stamp: Cell::new(None),
            is_known_readable: Cell::new(false),
            has_sound_pages: Cell::new(None),
        };
        database.read(|sql| {
            sql.execute_batch(CACHE_SIZE)?;
            Ok(sql.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?)
        })?;
        // The header may be older than a write-ahead log.
        check_format(path, database.format()?)?;
        Ok(database)
    }

    pub fn format(&self) -> Result<u32, StoreError> {
        self.read(|sql| Ok(sql.pragma_query_value(None, "user_version", |row| row.get(0))?))
    }

    /// Runs `query`, and gives [`StoreError::Damaged`] only if the file's bytes are at fault.
    pub fn read<T>(
        &self,
        query: impl Fn(&Connection) -> Result<T, Failure>,
    ) -> Result<T, StoreError> {
        let mut outcome = query(&self.sql);
        if outcome.as_ref().is_err_and(|error| is_corruption(&**error)) {
            self.check_readable()?;
            outcome = query(&self.sql);
            self.is_known_readable.set(outcome.is_err());
        }
        match outcome {
            Err(error) if is_damage(&*error) => {
                Err(StoreError::Damaged(self.path.clone(), error.to_string()))
            }
            outcome => outcome.during("read", &self.path),
        }
    }

    /// SQLite calls a file corrupt when the drive fails to read it. This tells the two apart.
    pub fn check_readable(&self) -> Result<(), StoreError> {
        if self.is_known_readable.get() {
            return Ok(());
        }
        self.file.read_through().during("read", &self.path)
    }

    /// What SQLite finds wrong with the file's own structure.
    pub fn structural_damage(&self) -> Result<Vec<String>, StoreError> {
        let check = || {
            self.read(|sql| {
                let mut query = sql.prepare("PRAGMA integrity_check")?;
                let findings = query.query_map([], |row| row.get::<_, String>(0))?;
                let findings = findings.filter(|it| !matches!(it.as_deref(), Ok("ok")));
                Ok(findings.collect::<Result<Vec<_>, _>>()?)
            })
        };
        let mut findings = check();
        if findings.as_ref().is_ok_and(|findings| !findings.is_empty()) {
            // SQLite lists the pages that the drive failed to read among the damaged ones.
            findings = self.check_readable().and_then(|()| check());
        }
        match findings {
            Err(StoreError::Damaged(_, cause)) => Ok(vec![cause]),
            outcome => outcome,
        }
    }

    /// Whether there is no structural damage. The first call reads the whole file.
    pub fn has_sound_pages(&self) -> Result<bool, StoreError> {
        if self.has_sound_pages.get().is_none() {
            self.has_sound_pages.set(Some(self.structural_damage()?.is_empty()));
        }
        Ok(self.has_sound_pages.get() == Some(true))
    }

    /// Goes on with a private copy, which SQLite deletes however the process ends.
    pub fn detach(&mut self) -> Result<(), Failure> {
        let mut copy = Connection::open("")?;
        copy.execute_batch(CACHE_SIZE)?;
        copy_pages(&self.sql, &mut copy)?;
        self.sql = copy;
        Ok(())
    }

    /// Comes before [`Self::transact`]. Keep the lock until after [`Self::finish_commit`].
    pub fn begin_commit(&mut self) -> Result<Lock, StoreError> {
        let path = self.path.clone();
        let is_there = self.file.is_still_at(&self.real_path).during("written", &path)?;
        let header = self.file.header().during("written", &path)?;
        // Its header may have taken the next stamp in a write that then failed.
        if !is_there
            || header.stamp() != self.stamp && Some(header.stamp()) != self.next_stamp.get()
        {
            return Err(StoreError::Replaced(path));
        }
        let lock = Lock::for_commit(&path)?;
        let mut prepare = || {
            if header.uses_write_ahead_log() {
                // This changes two bytes, and a journal of that could pass for any older save's.
                self.sql.execute_batch("PRAGMA journal_mode = MEMORY")?;
            }
            // The journal has to outlast the transaction: until the header is stamped, it is all
            // that tells this file from a torn copy. And no page may come before the trailer.
            self.sql.execute_batch("PRAGMA journal_mode = PERSIST; PRAGMA cache_spill = OFF")?;
            self.settle_stamp()
        };
        prepare().during("written", &path)?;
        Ok(lock)
    }

    /// Does all of `work` or none of it.
    pub fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        let transaction = Transaction::new_unchecked(&self.sql, TransactionBehavior::Exclusive)?;
        // This puts page 1, with the present stamp, first in the journal.
        mark_as_save(&transaction)?;
        let outcome = work(&transaction)?;
        let page_count = transaction.pragma_query_value(None, "page_count", |row| row.get(0))?;
        let journal = beside(&self.real_path, side_files::JOURNAL);
        disk::sync(&disk::retry(|| File::options().write(true).open(&journal))?)?;
        let stamp = StampedFile::new_stamp();
        self.file.begin_stamp(stamp, page_count)?;
        transaction.commit()?;
        self.next_stamp.set(Some(stamp));
        Ok(outcome)
    }

    /// Replaces all its pages with those of the closed database at `draft`, in one transaction.
    pub fn replace_with(&mut self, draft: &Path) -> Result<(), Failure> {
        self.has_sound_pages.set(None);
        // After a crash, the journal is known by this stamp whichever header the file then has.
        StampedFile::open(draft)?.write_stamp(self.stamp)?;
        let draft = connect(draft, OpenFlags::empty())?;
        draft.execute_batch(CACHE_SIZE)?;
        self.sql.flush_prepared_statement_cache();
        // The whole save may not fit in memory.
        self.sql.execute_batch("PRAGMA cache_spill = ON")?;
        copy_pages(&draft, &mut self.sql)?;
        self.sql.execute_batch("PRAGMA cache_spill = OFF")?;
        self.settle_stamp()
    }

    /// Leaves the file whole by itself, whether or not the transaction went in.
    pub fn finish_commit(&mut self) -> Result<(), StoreError> {
        self.settle_stamp().during("written", &self.path)?;
        // SQLite removes the journal on this change.
        self.sql.execute_batch("PRAGMA journal_mode = DELETE").during("written", &self.path)
    }

    /// Gives the header a stamp that no other contents have had.
    fn settle_stamp(&mut self) -> Result<(), Failure> {
        if self.next_stamp.get().is_none() && self.file.is_stamped()? {
            return Ok(());
        }
        // Taking the lock rolls an interrupted commit back, and keeps other programs from writing.
        let _write_lock = Transaction::new_unchecked(&self.sql, TransactionBehavior::Immediate)?;
        match self.next_stamp.get() {
            Some(stamp) => {
                self.file.finish_stamp(stamp)?;
                self.stamp = stamp;
                self.next_stamp.set(None);
            }
            None => {
                self.file.remove_trailer()?;
                let written = self.file.write_stamp(StampedFile::new_stamp());
                self.stamp = self.file.header()?.stamp();
                written?;
            }
        }
        Ok(())
    }
}

/// `path` has to be absolute, so that SQLite cannot take a name such as "file:x" for a URI.
pub(crate) fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let sql = Connection::open_with_flags(path, flags)?;
    sql.busy_timeout(BUSY_TIMEOUT)?;
    Ok(sql)
}

pub(crate) fn copy_pages(from: &Connection, to: &mut Connection) -> rusqlite::Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None)),
    }
}

pub(crate) fn mark_as_save(sql: &Connection) -> rusqlite::Result<()> {
    sql.pragma_update(None, "application_id", i32::from_be_bytes(APPLICATION_ID))
}

/// Judges a file without SQLite, which may change one that it opens.
fn read_header(file: &StampedFile, path: &Path) -> Result<Header, StoreError> {
    match file.header() {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error).during("read", path),
        Ok(header)
            if header.0.starts_with(SQLITE_MAGIC) && header.application_id() == APPLICATION_ID =>
        {
            check_format(path, header.format()).map(|()| header)
        }
        _ => Err(StoreError::Foreign(path.to_owned())),
    }
}

fn check_format(path: &Path, format: u32) -> Result<(), StoreError> {
    if format > FORMAT { Err(StoreError::Newer(path.to_owned(), format)) } else { Ok(()) }
}
