//! The far view's rows. They can all be made again from the chunks, so one that is missing or
//! cannot be read is no damage. But one that is there is current: it goes in the same transaction
//! as any change beneath it.

use std::collections::BTreeSet;

use loam_map::{ColumnPos, Layers, PillarSet, Tile, TilePos, WorldBounds};
use rusqlite::{Connection, params};

use crate::block_numbers::BlockNumbers;
use crate::codec::{seal_packed, unpack, unseal};
use crate::error::is_damage;
use crate::key::{Key, WorldId};

/// A tile's key is made as a chunk's is, with the depth in place of the layer.
pub(crate) fn key(world: WorldId, position: TilePos) -> Key {
    Key::of(world, ColumnPos { x: position.x, z: position.z }.chunk(position.depth.into()))
}

pub(crate) fn encode(key: Key, tile: &Tile, numbers: &BlockNumbers) -> Vec<u8> {
    let plain = tile.to_bytes(&PillarSet::ALL, |id| numbers.id_in_file(id).unwrap_or(id));
    seal_packed(key, &plain)
}

pub(crate) fn decode(payload: &[u8], bounds: WorldBounds, numbers: &BlockNumbers) -> Option<Tile> {
    let plain = unpack(payload, Tile::MAX_BYTES as u64)?;
    Tile::from_bytes(&plain, None, bounds, |id| numbers.id_in_world(id))
}

/// The tile at `key`, if it was saved under that `generator`.
pub(crate) fn read(
    database: &Connection,
    key: Key,
    generator: i64,
    bounds: WorldBounds,
    numbers: &BlockNumbers,
) -> Option<Tile> {
    let sql = "SELECT bytes FROM tiles WHERE key = ? AND generator = ?";
    let mut query = database.prepare_cached(sql).ok()?;
    let row: Vec<u8> = query.query_row(params![key.0, generator], |row| row.get(0)).ok()?;
    decode(unseal(key, &row)?, bounds, numbers)
}

/// Removes the tiles over the `changed` columns, and then stores `tiles`.
pub(crate) fn write(
    database: &Connection,
    world: WorldId,
    changed: impl Iterator<Item = ColumnPos>,
    tiles: &[(Key, Vec<u8>)],
    generator: i64,
) -> rusqlite::Result<()> {
    let stale: BTreeSet<_> = changed.flat_map(|at| TilePos::over(at.chunk(0).origin())).collect();
    for position in stale {
        database
            .prepare_cached("DELETE FROM tiles WHERE key = ?")?
            .execute([key(world, position).0])?;
    }
    for (key, bytes) in tiles {
        let mut insert = database.prepare_cached("REPLACE INTO tiles VALUES (?, ?, ?)")?;
        insert.execute(params![key.0, generator, bytes])?;
    }
    Ok(())
}

/// The columns of `region` that are not as that `generator` would make them.
/// Columns on a damaged page are left out.
pub(crate) fn changed_columns(
    database: &Connection,
    world: WorldId,
    region: TilePos,
    generator: i64,
) -> rusqlite::Result<Vec<ColumnPos>> {
    const SQL: &str = "SELECT key >> 12 FROM chunks WHERE key BETWEEN ?1 AND ?2
            AND generator != ?3
        UNION SELECT key >> 12 FROM edits WHERE key BETWEEN ?1 AND ?2";
    let Layers { bottom, top } = region.cells().layers();
    let [first, last] = [region.cells().min(), region.cells().max()].map(ColumnPos::of);
    let row_of_columns = |x| -> rusqlite::Result<Vec<ColumnPos>> {
        let from = Key::of(world, ColumnPos { x, ..first }.chunk(bottom));
        let to = Key::of(world, ColumnPos { x, ..last }.chunk(top));
        let mut query = database.prepare_cached(SQL)?;
        query
            .query_map(params![from.0, to.0, generator], |row| row.get(0).map(Key::column_of))?
            .collect()
    };
    let rows = (first.x..=last.x).map(row_of_columns);
    let rows = rows.filter(|row| !row.as_ref().is_err_and(|error| is_damage(error)));
    Ok(rows.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Removes a world's tiles that were made under another generator than this one, whose chunks would
/// outdate them unnoticed.
pub(crate) fn remove_other_generators(
    database: &Connection,
    world: WorldId,
    generator: i64,
) -> rusqlite::Result<()> {
    let [first, last] = world.keys();
    let sql = "DELETE FROM tiles WHERE key BETWEEN ? AND ? AND generator != ?";
    database.execute(sql, [first, last, generator]).map(drop)
}
