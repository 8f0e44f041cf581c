//! Telling a save's own side files from those of a file that once had its name.
//!
//! SQLite applies any journal or log that it finds beside a database, so this comes before it.

use std::fs;
use std::io;
use std::path::Path;

use crate::disk::{self, beside, if_present};
use crate::stamp::{Header, SQLITE_MAGIC};

pub(crate) const JOURNAL: &str = "-journal";
const WRITE_AHEAD_FILES: [&str; 2] = ["-wal", "-shm"];

/// Whether the journal of a commit to this very file is there, which then was cut short.
pub(crate) fn has_own_journal(save: &Path, header: &Header) -> io::Result<bool> {
    let Some(journal) = if_present(fs::read(beside(save, JOURNAL)))? else { return Ok(false) };
    // A record is a page's number, and the page as it was. Loam's journals begin with page 1.
    let is_page_one = |record: &&[u8]| {
        record.strip_prefix(&1u32.to_be_bytes()).is_some_and(|page| page.starts_with(SQLITE_MAGIC))
    };
    let record = journal.windows(4 + Header::BYTES).find(is_page_one);
    Ok(match record.and_then(<[u8]>::last_chunk) {
        Some(&before) => Header(before).stamp() == header.stamp(),
        // Another program's has only the file's size to go by, where a trailer counts as a page.
        None => journal
            .get(16..)
            .and_then(<[u8]>::first_chunk)
            .is_some_and(|&pages| u32::from_be_bytes(pages).wrapping_sub(header.page_count()) <= 1),
    })
}

/// Removes the side files that cannot belong to the save with this header.
pub(crate) fn remove_stale(save: &Path, header: &Header, has_own_journal: bool) -> io::Result<()> {
    // SQLite ignores an empty one, and another program may be about to fill it.
    let journal = beside(save, JOURNAL);
    if !has_own_journal && if_present(fs::metadata(&journal))?.is_some_and(|it| it.len() > 0) {
        disk::remove(&journal)?;
    }
    if header.uses_write_ahead_log() {
        return Ok(());
    }
    WRITE_AHEAD_FILES.iter().try_for_each(|suffix| disk::remove(&beside(save, suffix)))
}

/// Removes all side files, before a new file takes the name.
pub(crate) fn remove_all(save: &Path) -> io::Result<()> {
    let mut suffixes = WRITE_AHEAD_FILES.iter().chain([&JOURNAL]);
    suffixes.try_for_each(|suffix| disk::remove(&beside(save, suffix)))
}
