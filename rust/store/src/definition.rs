//! Which world a save is.

use loam_map::{BlockType, WorldBounds};
use rusqlite::{Connection, params};

use crate::codec::checksum;
use crate::error::Failure;

/// All that a program needs to go on with a world, without the game that made it.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// It never changes.
    pub seed: i64,
    /// They never change.
    pub bounds: WorldBounds,
    /// The library that it was last opened with.
    pub blocks: Vec<BlockType>,
    /// The generator that it was last opened with, as JSON that this crate does not look into.
    pub generator: String,
}

impl Definition {
    pub(crate) fn read(database: &Connection) -> Result<Self, Failure> {
        let (seed, min_y, max_y, sum, generator): (_, _, _, u32, _) = database.query_row(
            "SELECT seed, min_y, max_y, checksum, settings FROM world JOIN generators ON generator = id",
            [],
            |row| row.try_into(),
        )?;
        let mut query = database
            .prepare("SELECT properties FROM blocks WHERE properties NOT NULL ORDER BY id")?;
        let blocks = query.query_map([], |row| row.get::<_, String>(0))?;
        let blocks =
            blocks.map(|json| Ok(serde_json::from_str(&json?)?)).collect::<Result<_, Failure>>()?;
        let definition = Self { seed, bounds: WorldBounds::new(min_y, max_y)?, blocks, generator };
        if definition.checksum() != sum {
            return Err("its seed or its height is not as it was written".into());
        }
        Ok(definition)
    }

    /// Writes all but the blocks into a new file.
    pub(crate) fn write(&self, database: &Connection) -> rusqlite::Result<()> {
        let [min_y, max_y] = self.bounds.into();
        let values = params![self.seed, min_y, max_y, self.checksum()];
        database.execute("INSERT INTO world VALUES (?, ?, ?, 0, ?)", values)?;
        write_generator(database, &self.generator).map(drop)
    }

    fn checksum(&self) -> u32 {
        let [min_y, max_y] = <[i32; 2]>::from(self.bounds).map(i32::to_le_bytes);
        checksum(&[&self.seed.to_le_bytes(), &min_y, &max_y])
    }
}

/// Makes `settings` the world's generator, and returns its number.
pub(crate) fn write_generator(database: &Connection, settings: &str) -> rusqlite::Result<i64> {
    database.execute("INSERT OR IGNORE INTO generators (settings) VALUES (?)", [settings])?;
    database.query_row(
        "UPDATE world SET generator = (SELECT id FROM generators WHERE settings = ?) RETURNING generator",
        [settings],
        |row| row.get(0),
    )
}
