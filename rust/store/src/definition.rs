//! Which worlds a save has, and the blocks that they share.

use std::path::Path;

use loam_map::{BlockType, WorldBounds};
use rusqlite::{Connection, OptionalExtension, params};

use crate::StoreError;
use crate::codec::checksum;
use crate::error::Failure;
use crate::key::{MAX_WORLDS, WorldId};

/// All that a program needs to go on with a save, without the game that made it.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The library that the save was last opened with.
    pub blocks: Vec<BlockType>,
    /// The main world, and then the others in the order that they were added.
    pub worlds: Vec<WorldDefinition>,
}

/// One world of a save.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldDefinition {
    /// No two worlds of a save have the same name.
    pub name: String,
    /// A world's seed never changes.
    pub seed: i64,
    /// A world's bounds never change.
    pub bounds: WorldBounds,
    /// The generator that it was last opened with, as JSON that this crate does not look into.
    pub generator: String,
}

impl Definition {
    pub(crate) fn read(database: &Connection) -> Result<Self, Failure> {
        let worlds = read_worlds(database)?;
        Ok(Self { blocks: read_block_types(database)?, worlds })
    }
}

impl WorldDefinition {
    /// Covers `count`, the number of worlds, so that the loss of the last one's row is noticed.
    fn checksum(&self, id: usize, count: usize) -> u32 {
        let [id, count] = [id, count].map(|number| (number as u32).to_le_bytes());
        let [min_y, max_y] = <[i32; 2]>::from(self.bounds).map(i32::to_le_bytes);
        checksum(&[&id, &count, &self.seed.to_le_bytes(), &min_y, &max_y, self.name.as_bytes()])
    }
}

pub(crate) fn read_block_types(database: &Connection) -> Result<Vec<BlockType>, Failure> {
    let mut query =
        database.prepare("SELECT properties FROM blocks WHERE properties NOT NULL ORDER BY id")?;
    let types = query.query_map([], |row| row.get::<_, String>(0))?;
    types.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}

fn read_worlds(database: &Connection) -> Result<Vec<WorldDefinition>, Failure> {
    let mut query = database.prepare(
        "SELECT name, seed, min_y, max_y, checksum, settings
        FROM worlds JOIN generators ON generator = generators.id ORDER BY worlds.id",
    )?;
    let rows: Vec<(String, i64, i32, i32, u32, String)> =
        query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let (count, mut worlds) = (rows.len(), Vec::new());
    if !(1..=MAX_WORLDS).contains(&count) {
        return Err(format!("it lists {count} worlds").into());
    }
    for (name, seed, min_y, max_y, sum, generator) in rows {
        let world =
            WorldDefinition { name, seed, bounds: WorldBounds::new(min_y, max_y)?, generator };
        if world.checksum(worlds.len(), count) != sum {
            return Err(
                "its seed, its height or its list of worlds is not as it was written".into()
            );
        }
        worlds.push(world);
    }
    Ok(worlds)
}

/// Writes the whole list of worlds, and returns the number of each one's generator.
pub(crate) fn write_worlds(
    database: &Connection,
    worlds: &[WorldDefinition],
) -> rusqlite::Result<Vec<i64>> {
    let mut generators = Vec::new();
    for (id, world) in worlds.iter().enumerate() {
        let generator = match find_generator(database, &world.generator)? {
            Some(generator) => generator,
            None => database
                .prepare("INSERT INTO generators (settings) VALUES (?)")?
                .insert([&world.generator])?,
        };
        let ([min_y, max_y], sum) = (world.bounds.into(), world.checksum(id, worlds.len()));
        database.execute(
            "REPLACE INTO worlds VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![id as i64, world.name, world.seed, min_y, max_y, generator, sum],
        )?;
        generators.push(generator);
    }
    Ok(generators)
}

/// The number of the generator with these `settings`, if any world has had it.
pub(crate) fn find_generator(
    database: &Connection,
    settings: &str,
) -> rusqlite::Result<Option<i64>> {
    let sql = "SELECT id FROM generators WHERE settings = ?";
    database.query_row(sql, [settings], |row| row.get(0)).optional()
}

pub(crate) fn find_world(worlds: &[WorldDefinition], name: &str) -> Option<WorldId> {
    worlds.iter().position(|world| world.name == name).map(|index| WorldId(index as u16))
}

/// Checks that the save at `path` can hold `worlds`.
pub(crate) fn check_worlds(worlds: &[WorldDefinition], path: &Path) -> Result<(), StoreError> {
    if !(1..=MAX_WORLDS).contains(&worlds.len()) {
        return Err(StoreError::WorldCount(path.to_owned(), worlds.len()));
    }
    let mut names = std::collections::BTreeSet::new();
    match worlds.iter().find(|world| !names.insert(&world.name)) {
        Some(world) => Err(StoreError::WorldNameTaken(path.to_owned(), world.name.clone())),
        None => Ok(()),
    }
}
