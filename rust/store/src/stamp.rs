//! The save as plain bytes: SQLite's header, and the stamp that names the last commit.
//!
//! The stamp is a random number, kept both in the header and in a trailer after the last page. A
//! commit changes the trailer before any page, and the header after them all. So a copy that a
//! commit ran into has two different stamps, however long either took.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::disk;

pub(crate) const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";
const TRAILER_MAGIC: &[u8; 4] = b"Loam";
const TRAILER_BYTES: u64 = 8;

/// The first bytes of an SQLite database, as <https://sqlite.org/fileformat.html> gives them.
#[derive(Clone, Copy)]
pub(crate) struct Header(pub [u8; Self::BYTES]);

impl Header {
    pub const BYTES: usize = 100;
    const PAGE_SIZE: usize = 16;
    const JOURNAL_KINDS: usize = 18;
    const CHANGE_COUNTER: usize = 24;
    const PAGE_COUNT: usize = 28;
    /// SQLite's "suggested cache size", which every program preserves and Loam overrides.
    const STAMP: usize = 48;
    const USER_VERSION: usize = 60;
    const APPLICATION_ID: usize = 68;
    const VERSION_VALID_FOR: usize = 92;

    /// The stamp is 0 in a save that has never had one.
    pub fn stamp(&self) -> u32 {
        self.word(Self::STAMP)
    }

    pub fn format(&self) -> u32 {
        self.word(Self::USER_VERSION)
    }

    pub fn application_id(&self) -> [u8; 4] {
        self.word(Self::APPLICATION_ID).to_be_bytes()
    }

    pub fn page_count(&self) -> u32 {
        self.word(Self::PAGE_COUNT)
    }

    pub fn uses_write_ahead_log(&self) -> bool {
        self.0[Self::JOURNAL_KINDS + 1] == 2
    }

    fn page_bytes(&self) -> u64 {
        match self.word(Self::PAGE_SIZE) >> 16 {
            1 => 1 << 16,
            bytes => bytes.into(),
        }
    }

    /// Where the last page ends.
    fn end(&self) -> u64 {
        u64::from(self.page_count()) * self.page_bytes()
    }

    /// Counting it as a change makes every connection read the header again.
    fn set_stamp(&mut self, stamp: u32) {
        let changes = self.word(Self::CHANGE_COUNTER).wrapping_add(1);
        for (at, word) in [
            (Self::STAMP, stamp),
            (Self::CHANGE_COUNTER, changes),
            (Self::VERSION_VALID_FOR, changes),
        ] {
            self.0[at..at + 4].copy_from_slice(&word.to_be_bytes());
        }
    }

    fn word(&self, at: usize) -> u32 {
        u32::from_be_bytes(std::array::from_fn(|index| self.0[at + index]))
    }
}

/// A handle of the save beside SQLite's. Write through it only while SQLite holds its write lock.
pub(crate) struct StampedFile {
    file: File,
}

impl StampedFile {
    /// A file that may not be written is opened to be read.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file =
            File::options().read(true).write(true).open(path).or_else(|_| File::open(path))?;
        Ok(Self { file })
    }

    /// SQLite takes the field for a positive number.
    pub fn new_stamp() -> u32 {
        fastrand::u32(1 << 16..1 << 31)
    }

    pub fn is_still_at(&self, path: &Path) -> io::Result<bool> {
        disk::is_still_at(&self.file, path)
    }

    pub fn header(&self) -> io::Result<Header> {
        self.read_at(0).map(Header)
    }

    /// Reads every byte, to learn whether the drive can.
    pub fn read_through(&self) -> io::Result<()> {
        let (mut buffer, mut at) = (vec![0; 1 << 16], 0);
        while let count @ 1.. = disk::read_at(&self.file, &mut buffer, at)? {
            at += count as u64;
        }
        Ok(())
    }

    /// Whether the file has all its pages, and no trailer of another commit. Other programs drop the
    /// trailer as they write, so whole pages alone will do.
    pub fn is_whole(&self) -> io::Result<bool> {
        let (header, length) = (self.header()?, self.file.metadata()?.len());
        Ok(self.is_stamped()?
            || length >= header.end() && length.is_multiple_of(header.page_bytes()))
    }

    /// Whether the file is as a finished commit leaves it.
    pub fn is_stamped(&self) -> io::Result<bool> {
        let header = self.header()?;
        Ok(self.file.metadata()?.len() == header.end() + TRAILER_BYTES
            && self.read_at(header.end())? == trailer(header.stamp()))
    }

    /// Marks the file as in the middle of a commit that will leave `page_count` pages.
    pub fn begin_stamp(&self, stamp: u32, page_count: u32) -> io::Result<()> {
        let header = self.header()?;
        let new_end = u64::from(page_count) * header.page_bytes();
        // The last one makes the file long enough that SQLite cuts it back to whole pages if it
        // rolls the commit back, even in a program that knows nothing of stamps.
        for at in [header.end(), new_end, new_end + header.page_bytes()] {
            self.write_at(at, &trailer(stamp))?;
        }
        Ok(())
    }

    /// Marks the commit with this `stamp` as finished.
    pub fn finish_stamp(&self, stamp: u32) -> io::Result<()> {
        let end = self.header()?.end();
        self.write_at(end, &trailer(stamp))?;
        self.file.set_len(end + TRAILER_BYTES)?;
        self.write_stamp(stamp)
    }

    /// Removes whatever follows the last page.
    pub fn remove_trailer(&self) -> io::Result<()> {
        self.file.set_len(self.header()?.end())?;
        disk::sync(&self.file)
    }

    /// Writes the header's stamp alone.
    pub fn write_stamp(&self, stamp: u32) -> io::Result<()> {
        let mut header = self.header()?;
        header.set_stamp(stamp);
        self.write_at(0, &header.0)?;
        disk::sync(&self.file)
    }

    /// Makes a closed database, which has no side files, a finished save.
    pub fn finish_new(&self, stamp: u32) -> io::Result<()> {
        self.write_at(Header::JOURNAL_KINDS as u64, &[1, 1])?;
        self.finish_stamp(stamp)
    }

    fn read_at<const N: usize>(&self, at: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        (&self.file).seek(SeekFrom::Start(at))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn write_at(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(at))?;
        (&self.file).write_all(bytes)
    }
}

fn trailer(stamp: u32) -> [u8; TRAILER_BYTES as usize] {
    (u64::from(u32::from_be_bytes(*TRAILER_MAGIC)) << 32 | u64::from(stamp)).to_be_bytes()
}
