//! Which world a save is.

use loam_map::{BlockType, WorldBounds};
use rusqlite::Connection;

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

type Failure = Box<dyn std::error::Error>;

impl Definition {
    pub(crate) fn read(database: &Connection) -> Result<Self, Failure> {
        let (seed, min_y, max_y, generator) = database.query_row(
            "SELECT seed, min_y, max_y, settings FROM world JOIN generators ON generator = id",
            [],
            |row| row.try_into(),
        )?;
        let mut query = database
            .prepare("SELECT properties FROM blocks WHERE properties NOT NULL ORDER BY id")?;
        let blocks = query.query_map([], |row| row.get::<_, String>(0))?;
        let blocks =
            blocks.map(|json| Ok(serde_json::from_str(&json?)?)).collect::<Result<_, Failure>>()?;
        Ok(Self { seed, bounds: WorldBounds::new(min_y, max_y)?, blocks, generator })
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
