//! The game's values by name.

use std::collections::BTreeMap;

use loam_map::BlockData;
use rusqlite::{Connection, params};

use crate::codec::checksum;
use crate::{SaveFile, StoreError};

/// All that the game has stored by name.
#[derive(Clone, Debug, Default)]
pub struct WorldData {
    /// The values that are sound.
    pub values: BTreeMap<String, BlockData>,
    /// The names of those that are not.
    pub damaged: Vec<String>,
}

impl SaveFile {
    /// Reads all of it.
    pub fn world_data(&self) -> Result<WorldData, StoreError> {
        self.database.read(|sql| {
            let mut data = WorldData::default();
            let mut query = sql.prepare("SELECT name, bytes, checksum FROM world_data")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let [name, bytes] =
                    [row.get_ref(0)?, row.get_ref(1)?].map(|it| it.as_bytes().unwrap_or_default());
                let text = String::from_utf8_lossy(name).into_owned();
                if row.get(2) == Ok(checksum(&[name, bytes])) {
                    data.values.insert(text, bytes.into());
                } else {
                    data.damaged.push(text);
                }
            }
            Ok(data)
        })
    }
}

/// Empty `bytes` remove the name. With `is_damaged`, the old row is set aside first.
pub(crate) fn write(
    database: &Connection,
    name: &str,
    bytes: &[u8],
    is_damaged: bool,
) -> rusqlite::Result<()> {
    if is_damaged {
        let set_aside =
            "INSERT INTO damaged SELECT name, 'world_data', bytes FROM world_data WHERE name = ?";
        database.execute(set_aside, [name])?;
    }
    if bytes.is_empty() {
        database.execute("DELETE FROM world_data WHERE name = ?", [name])?;
    } else {
        let values = params![name, bytes, checksum(&[name.as_bytes(), bytes])];
        database.execute("REPLACE INTO world_data VALUES (?, ?, ?)", values)?;
    }
    Ok(())
}
