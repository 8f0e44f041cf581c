//! Bringing a save of format 1, 2 or 3 to the present one. No other code knows of those formats.
//!
//! Such a save has one world. Its chunks, edits and tiles already have the keys of the main world,
//! so only the world's own row and Loam's entries in `world_data` move, however large the save is.

mod simulation;

use std::collections::BTreeSet;

use loam_map::WorldBounds;
use rusqlite::{Connection, params};

use crate::block_numbers::BlockNumbers;
use crate::codec::checksum;
use crate::database::Database;
use crate::definition::{read_block_types, write_worlds};
use crate::error::{Context, Failure, is_damage};
use crate::file::SCHEMA;
use crate::key::WorldId;
use crate::values::{Namespace, bytes_in};
use crate::{FORMAT, StoreError, WorldDefinition, regions, repair, stored_layers};

const MAIN_NAME: &str = "main";
const RECORDS: Namespace = Namespace::Records(WorldId::MAIN);

/// A row of `world_data` that was Loam's own, which a zero byte before its name marked.
struct OldRecord {
    rowid: i64,
    name: String,
    bytes: Vec<u8>,
    is_sound: bool,
}

/// Migrates the file in one transaction, if it is old. A file that is refused is not changed.
pub(crate) fn migrate(database: &mut Database) -> Result<(), StoreError> {
    if database.format()? == FORMAT {
        return Ok(());
    }
    let world = database.read(|sql| {
        let world = read_world(sql)?;
        read_block_types(sql)?;
        BlockNumbers::read_saved(sql)?;
        Namespace::WorldData.read(sql)?;
        Ok(world)
    })?;
    let _lock = database.begin_commit()?;
    let outcome = match database.transact(|sql| rewrite(sql, &world)) {
        Err(error) if is_damage(&*error) => repair::replace_contents(database, |from, to| {
            copy_readable(from, to)?;
            rewrite(to, &world)?;
            Ok(stored_layers::record_unrecorded(to, WorldId::MAIN, world.bounds.layers())?)
        }),
        outcome => outcome,
    };
    let outcome = outcome.during("updated to the present format", &database.path);
    outcome.and(database.finish_commit())
}

/// Makes an old file read as a migrated one would, without changing it. The tables that differ are
/// temporary ones, which SQLite looks in before the file's own.
pub(crate) fn migrate_temporarily(database: &Database) -> Result<(), StoreError> {
    if database.format()? == FORMAT {
        return Ok(());
    }
    let world = database.read(read_world)?;
    let records = match database.read(|sql| Ok(read_records(sql)?)) {
        // Whoever reads the world's data is told.
        Err(StoreError::Damaged(..)) => Vec::new(),
        records => records?,
    };
    let shadow = |sql: &Connection| {
        create_missing_tables(sql, "CREATE TEMP TABLE")?;
        if !records.is_empty() {
            sql.execute_batch(
                "CREATE TEMP TABLE world_data (name, bytes, checksum);
                INSERT INTO temp.world_data (rowid, name, bytes, checksum)
                    SELECT rowid, * FROM main.world_data",
            )?;
        }
        move_rows(sql, &world, records)
    };
    shadow(&database.sql).during("read", &database.path)
}

fn rewrite(sql: &Connection, world: &WorldDefinition) -> rusqlite::Result<()> {
    create_missing_tables(sql, "CREATE TABLE")?;
    move_rows(sql, world, read_records(sql)?)?;
    sql.execute_batch("DROP TABLE world")?;
    sql.pragma_update(None, "user_version", FORMAT)
}

fn move_rows(
    sql: &Connection,
    world: &WorldDefinition,
    mut records: Vec<OldRecord>,
) -> rusqlite::Result<()> {
    write_worlds(sql, std::slice::from_ref(world))?;
    for (key, changes) in simulation::extract(&mut records) {
        regions::write(sql, key, &changes)?;
    }
    for OldRecord { rowid, name, bytes, is_sound } in records {
        sql.execute("DELETE FROM world_data WHERE rowid = ?", params![rowid])?;
        if bytes.is_empty() && is_sound {
            continue;
        }
        // What was damaged stays so, and is reported when it is read.
        let checksum = RECORDS.checksum(name.as_bytes(), &bytes);
        RECORDS.put(sql, &name, &bytes, if is_sound { checksum } else { !checksum })?;
    }
    Ok(())
}

/// `create` takes the place of each statement's first two words.
fn create_missing_tables(sql: &Connection, create: &str) -> rusqlite::Result<()> {
    let present: BTreeSet<String> = old_tables(sql)?.into_iter().map(|(name, _)| name).collect();
    for statement in SCHEMA.split("CREATE ").filter_map(|it| it.strip_prefix("TABLE ")) {
        if statement.split_once(' ').is_some_and(|(name, _)| !present.contains(name)) {
            sql.execute_batch(&format!("{create} {statement}"))?;
        }
    }
    Ok(())
}

/// Fills the empty database `to` with the tables of `from`, and all of their rows that can be read.
fn copy_readable(from: &Connection, to: &Connection) -> rusqlite::Result<()> {
    for (table, create) in old_tables(from)? {
        to.execute_batch(&create)?;
        if table != "tiles" {
            repair::salvage(from, to, &table)?;
        }
    }
    to.execute_batch("CREATE INDEX edits_by_key ON edits (key)")
}

/// The name of each table, and the statement that made it.
fn old_tables(sql: &Connection) -> rusqlite::Result<Vec<(String, String)>> {
    let mut query = sql.prepare(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name IN ('world', 'generators',
        'blocks', 'chunks', 'columns', 'stored_layers', 'edits', 'tiles', 'world_data', 'damaged')",
    )?;
    query.query_map([], |row| row.try_into())?.collect()
}

fn read_world(sql: &Connection) -> Result<WorldDefinition, Failure> {
    let (seed, min_y, max_y, sum, generator): (i64, i32, i32, u32, String) = sql.query_row(
        "SELECT seed, min_y, max_y, checksum, settings FROM world JOIN generators ON generator = id",
        [],
        |row| row.try_into(),
    )?;
    if checksum(&[&seed.to_le_bytes(), &min_y.to_le_bytes(), &max_y.to_le_bytes()]) != sum {
        return Err("its seed or its height is not as it was written".into());
    }
    let bounds = WorldBounds::new(min_y, max_y)?;
    Ok(WorldDefinition { name: MAIN_NAME.into(), seed, bounds, generator })
}

fn read_records(sql: &Connection) -> rusqlite::Result<Vec<OldRecord>> {
    let mut query = sql.prepare("SELECT name, bytes, checksum, rowid FROM world_data")?;
    let (mut rows, mut records) = (query.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        if let Some(name) = bytes_in(row, 0)?.strip_prefix(b"\0") {
            records.push(OldRecord {
                rowid: row.get(3)?,
                name: String::from_utf8_lossy(name).into_owned(),
                bytes: bytes_in(row, 1)?.to_vec(),
                is_sound: Namespace::WorldData.is_sound(row)?,
            });
        }
    }
    Ok(records)
}
