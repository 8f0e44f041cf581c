//! The far view's rows. They can all be made again from the chunks, so one that is missing or
//! cannot be read is no damage. But one that is there is current: it goes in the same transaction
//! as any change beneath it.

use std::collections::BTreeSet;

use loam_map::{ColumnPos, Layers, PillarSet, Tile, TilePos, WorldBounds};
use rusqlite::{Connection, params};

use crate::codec::{seal_packed, unpack, unseal};
use crate::error::is_damage;
use crate::names::Names;
use crate::rows::Key;

/// Format 1 has no such table, and that is all that its upgrade takes.
pub(crate) const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS tiles (
    key INTEGER PRIMARY KEY,
    generator INTEGER NOT NULL,
    bytes BLOB NOT NULL
)";

pub(crate) fn encode(position: TilePos, tile: &Tile, names: &Names) -> Vec<u8> {
    let plain = tile.to_bytes(&PillarSet::ALL, |id| names.id_in_file(id).unwrap_or(id));
    seal_packed(key(position), &plain)
}

pub(crate) fn decode(payload: &[u8], bounds: WorldBounds, names: &Names) -> Option<Tile> {
    let plain = unpack(payload, Tile::MAX_BYTES as u64)?;
    Tile::from_bytes(&plain, None, bounds, |id| names.id_in_world(id))
}

/// The tile at `position`, if it was saved under that `generator`.
pub(crate) fn read(
    database: &Connection,
    position: TilePos,
    generator: i64,
    bounds: WorldBounds,
    names: &Names,
) -> Option<Tile> {
    let sql = "SELECT bytes FROM tiles WHERE key = ? AND generator = ?";
    let mut query = database.prepare_cached(sql).ok()?;
    let row: Vec<u8> =
        query.query_row(params![key(position).0, generator], |row| row.get(0)).ok()?;
    decode(unseal(key(position), &row)?, bounds, names)
}

/// Removes the tiles over the `changed` columns, and then stores `tiles`.
pub(crate) fn write(
    database: &Connection,
    changed: impl Iterator<Item = ColumnPos>,
    tiles: &[(TilePos, Vec<u8>)],
    generator: i64,
) -> rusqlite::Result<()> {
    let stale: BTreeSet<_> = changed.flat_map(|at| TilePos::over(at.chunk(0).origin())).collect();
    for position in stale {
        database.prepare_cached("DELETE FROM tiles WHERE key = ?")?.execute([key(position).0])?;
    }
    for (position, bytes) in tiles {
        let mut insert = database.prepare_cached("REPLACE INTO tiles VALUES (?, ?, ?)")?;
        insert.execute(params![key(*position).0, generator, bytes])?;
    }
    Ok(())
}

/// The columns of `region` that are not as that `generator` would make them.
/// Those on a damaged page are left out.
pub(crate) fn changed_columns(
    database: &Connection,
    region: TilePos,
    generator: i64,
) -> rusqlite::Result<Vec<ColumnPos>> {
    const SQL: &str = "SELECT key >> 12 FROM chunks WHERE key BETWEEN ?1 AND ?2
            AND generator != ?3
        UNION SELECT key >> 12 FROM edits WHERE key BETWEEN ?1 AND ?2";
    let Layers { bottom, top } = region.cells().layers();
    let [first, last] = [region.cells().min(), region.cells().max()].map(ColumnPos::of);
    let row_of_columns = |x| -> rusqlite::Result<Vec<ColumnPos>> {
        let from = Key::of(ColumnPos { x, ..first }.chunk(bottom));
        let to = Key::of(ColumnPos { x, ..last }.chunk(top));
        let mut query = database.prepare_cached(SQL)?;
        query
            .query_map(params![from.0, to.0, generator], |row| row.get(0).map(Key::column_of))?
            .collect()
    };
    let rows = (first.x..=last.x).map(row_of_columns);
    let rows = rows.filter(|row| !row.as_ref().is_err_and(|error| is_damage(error)));
    Ok(rows.collect::<Result<Vec<_>, _>>()?.concat())
}

/// As a chunk's, with the depth in place of the layer.
fn key(position: TilePos) -> Key {
    Key::of(ColumnPos { x: position.x, z: position.z }.chunk(position.depth.into()))
}
