//! Bytes that are stored by name: the game's data, its players, and each world's own records.

use std::collections::BTreeMap;

use loam_map::BlockData;
use rusqlite::{Connection, Row, params};

use crate::codec::checksum;
use crate::key::WorldId;

/// Values by name.
#[derive(Clone, Debug, Default)]
pub struct WorldData {
    /// The values that are sound.
    pub values: BTreeMap<String, BlockData>,
    /// The names of the values that cannot be read.
    pub damaged: Vec<String>,
}

/// A set of names, each of which has one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Namespace {
    WorldData,
    Players,
    Records(WorldId),
}

impl Namespace {
    pub fn read(self, database: &Connection) -> rusqlite::Result<WorldData> {
        let mut data = WorldData::default();
        let sql = format!("SELECT name, bytes, checksum FROM {}", self.rows());
        let mut query = database.prepare(&sql)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let name = String::from_utf8_lossy(bytes_in(row, 0)?).into_owned();
            if self.is_sound(row)? {
                data.values.insert(name, bytes_in(row, 1)?.into());
            } else {
                data.damaged.push(name);
            }
        }
        Ok(data)
    }

    /// Empty `bytes` remove the name. A damaged row is set aside before it is written over.
    pub fn write(self, database: &Connection, name: &str, bytes: &[u8]) -> rusqlite::Result<()> {
        let (table, old) = (self.table(), format!("{} AND name = ?", self.rows()));
        let mut query =
            database.prepare_cached(&format!("SELECT name, bytes, checksum FROM {old}"))?;
        let is_sound = query.query_map([name], |row| self.is_sound(row))?.next().transpose()?;
        if is_sound == Some(false) {
            let set_aside = format!("INSERT INTO damaged SELECT name, '{table}', bytes FROM {old}");
            database.execute(&set_aside, [name])?;
        }
        if bytes.is_empty() {
            return database.execute(&format!("DELETE FROM {old}"), [name]).map(drop);
        }
        self.put(database, name, bytes, self.checksum(name.as_bytes(), bytes))
    }

    /// Writes a row with any `checksum`.
    pub fn put(
        self,
        database: &Connection,
        name: &str,
        bytes: &[u8],
        checksum: u32,
    ) -> rusqlite::Result<()> {
        let sql = match self {
            Self::Records(WorldId(world)) => {
                format!("REPLACE INTO world_records VALUES ({world}, ?, ?, ?)")
            }
            _ => format!("REPLACE INTO {} VALUES (?, ?, ?)", self.table()),
        };
        database.prepare_cached(&sql)?.execute(params![name, bytes, checksum]).map(drop)
    }

    pub fn checksum(self, name: &[u8], bytes: &[u8]) -> u32 {
        match self {
            Self::Records(world) => checksum(&[&u32::from(world.0).to_le_bytes(), name, bytes]),
            _ => checksum(&[name, bytes]),
        }
    }

    /// Judges a row that begins with a name, its bytes and their checksum.
    pub fn is_sound(self, row: &Row) -> rusqlite::Result<bool> {
        Ok(row.get(2) == Ok(self.checksum(bytes_in(row, 0)?, bytes_in(row, 1)?)))
    }

    fn table(self) -> &'static str {
        match self {
            Self::WorldData => "world_data",
            Self::Players => "players",
            Self::Records(_) => "world_records",
        }
    }

    /// The SQL after `FROM` that selects the whole namespace.
    fn rows(self) -> String {
        match self {
            Self::Records(WorldId(world)) => format!("world_records WHERE world = {world}"),
            _ => format!("{} WHERE true", self.table()),
        }
    }
}

/// Damage may have changed a column's type, so anything but text or a blob reads as empty.
pub(crate) fn bytes_in<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}
