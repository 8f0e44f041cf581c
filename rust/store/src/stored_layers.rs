//! Which chunks of each column were stored, so that a lost row is told from one that never was.

use loam_map::Layers;
use rusqlite::{Connection, OptionalExtension, params};

use crate::codec::{seal, unseal};
use crate::error::is_damage;
use crate::key::{Key, WorldId};

/// A set of layers, as a bit for each from the bottom of the world up.
pub(crate) struct StoredLayers {
    world: Layers,
    bits: Vec<u8>,
}

impl StoredLayers {
    /// `None` if the file has no sound record for the column with this `id`.
    pub fn read(database: &Connection, id: i64, world: Layers) -> rusqlite::Result<Option<Self>> {
        let row = database
            .prepare_cached("SELECT bytes FROM stored_layers WHERE id = ?")
            .and_then(|mut query| query.query_row([id], |row| row.get::<_, Vec<u8>>(0)));
        let row = absent_if_damaged(row)?;
        let bits = row.as_ref().and_then(|row| unseal(Key(id), row)?.get(1..));
        Ok(bits.map(|bits| Self { world, bits: bits.to_vec() }))
    }

    pub fn contains(&self, layer: i32) -> bool {
        let index = (layer - self.world.bottom) as usize;
        self.bits.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    fn empty(world: Layers) -> Self {
        Self { world, bits: Vec::new() }
    }

    fn write_with(
        mut self,
        layers: impl IntoIterator<Item = i32>,
        database: &Connection,
        id: i64,
    ) -> rusqlite::Result<()> {
        let Layers { bottom, top } = self.world;
        self.bits.resize((top - bottom) as usize / 8 + 1, 0);
        for layer in layers.into_iter().filter(|layer| (bottom..=top).contains(layer)) {
            let index = (layer - bottom) as usize;
            self.bits[index / 8] |= 1 << (index % 8);
        }
        let mut replace = database.prepare_cached("REPLACE INTO stored_layers VALUES (?, ?)")?;
        replace.execute(params![id, seal(Key(id), 0, &self.bits)]).map(drop)
    }
}

/// Records the chunks at `keys`, which ascend and are in the table `chunks`.
pub(crate) fn record(database: &Connection, keys: &[Key], world: Layers) -> rusqlite::Result<()> {
    for column in keys.chunk_by(|one, next| one.column_id() == next.column_id()) {
        let id = column[0].column_id();
        let deepen = "INSERT INTO columns VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bottom = min(bottom, ?2)";
        database.prepare_cached(deepen)?.execute(params![id, column[0].layer()])?;
        match StoredLayers::read(database, id, world)? {
            Some(stored) => stored.write_with(column.iter().map(|it| it.layer()), database, id)?,
            None => {
                StoredLayers::empty(world).write_with(found(database, id, world)?, database, id)?
            }
        }
    }
    Ok(())
}

/// The lowest stored layer of a column. Most of those above it were stored too.
pub(crate) fn bottom(database: &Connection, id: i64) -> rusqlite::Result<Option<i32>> {
    let mut query = database.prepare_cached("SELECT bottom FROM columns WHERE id = ?")?;
    absent_if_damaged(query.query_row([id], |row| row.get(0)))
}

/// For a rebuilt file, where any chunk that is missing above a column's bottom may have been lost.
pub(crate) fn record_unrecorded(
    database: &Connection,
    id: WorldId,
    world: Layers,
) -> rusqlite::Result<()> {
    let sql = "SELECT id, bottom FROM columns WHERE id NOT IN (SELECT id FROM stored_layers)
        AND typeof(bottom) = 'integer' AND bottom BETWEEN ? AND ? AND id BETWEEN ? AND ?";
    let [first, last] = id.keys().map(|key| Key(key).column_id());
    let columns: Vec<(i64, i32)> = database
        .prepare(sql)?
        .query_map(params![world.bottom, world.top, first, last], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    for (id, bottom) in columns {
        StoredLayers::empty(world).write_with(bottom..=world.top, database, id)?;
    }
    Ok(())
}

/// The layers of a column that the table `chunks` has.
fn found(database: &Connection, id: i64, world: Layers) -> rusqlite::Result<Vec<i32>> {
    let range = [world.bottom, world.top].map(|layer| Key::in_column(id, layer).0);
    let mut query = database.prepare_cached("SELECT key FROM chunks WHERE key BETWEEN ? AND ?")?;
    query.query_map(range, |row| Ok(Key(row.get(0)?).layer()))?.collect()
}

fn absent_if_damaged<T>(row: rusqlite::Result<T>) -> rusqlite::Result<Option<T>> {
    row.optional().or_else(|error| if is_damage(&error) { Ok(None) } else { Err(error) })
}
