//! Finding a chunk's rows.

use loam_map::{ChunkPos, ColumnPos, Layers};
use rusqlite::Connection;

use crate::error::Context;
use crate::stored_layers::{self, StoredLayers};
use crate::{SaveFile, StoreError};

/// A chunk's position as one number. Those of a column are consecutive, from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(pub i64);

/// One chunk's bytes, not yet checked.
#[derive(Clone, Default)]
pub(crate) struct Row {
    pub chunk: Option<Vec<u8>>,
    pub is_edited: bool,
    pub edits: Vec<Vec<u8>>,
    /// The damage that keeps SQLite from giving them.
    pub error: Option<String>,
}

impl Key {
    const LAYER_BITS: u32 = 12;
    const COLUMN_BITS: u32 = 20;

    pub fn of(chunk: ChunkPos) -> Self {
        let field = |value: i32, bits: u32| i64::from(value) + (1 << (bits - 1));
        let column = field(chunk.0.x, Self::COLUMN_BITS) << Self::COLUMN_BITS
            | field(chunk.0.z, Self::COLUMN_BITS);
        Self(column << Self::LAYER_BITS | field(chunk.0.y, Self::LAYER_BITS))
    }

    /// The number of its column in the table `columns`.
    pub fn column_id(self) -> i64 {
        self.0 >> Self::LAYER_BITS
    }

    pub fn layer(self) -> i32 {
        (self.0 & ((1 << Self::LAYER_BITS) - 1)) as i32 - (1 << (Self::LAYER_BITS - 1))
    }

    pub fn column_of(id: i64) -> ColumnPos {
        let field = |bits: i64| {
            (bits & ((1 << Self::COLUMN_BITS) - 1)) as i32 - (1 << (Self::COLUMN_BITS - 1))
        };
        ColumnPos { x: field(id >> Self::COLUMN_BITS), z: field(id) }
    }
}

/// The rows of `layers`, the highest first. Damage is no error: it is noted in the rows.
pub(crate) fn read(
    file: &SaveFile,
    position: ColumnPos,
    layers: Layers,
) -> Result<Vec<Row>, StoreError> {
    let (sql, path) = (&file.database.sql, &file.database.path);
    // The file is then locked once, and not for each query.
    let transaction = sql.is_autocommit().then(|| sql.unchecked_transaction());
    let _transaction = transaction.transpose().during("read", path)?;
    let mut rows = read_around_damage(file, position, layers)?;
    if rows.iter().all(|row| row.chunk.is_some()) {
        return Ok(rows);
    }

    // Without this, a row that is lost would pass for a chunk that was never stored.
    let id = Key::of(position.chunk(layers.bottom)).column_id();
    let stored =
        StoredLayers::read(sql, id, file.definition().bounds.layers()).during("read", path)?;
    let bottom = file.database.read(|sql| Ok(stored_layers::bottom(sql, id)?))?;
    let missing = rows.iter_mut().zip(layers.iter().rev()).filter(|(row, _)| row.chunk.is_none());
    for (row, layer) in missing {
        let is_lost = match &stored {
            Some(stored) => stored.contains(layer),
            // With no record, a gap counts only in a file that is known to have lost something.
            None => bottom.is_some_and(|bottom| layer >= bottom) && !file.has_sound_pages()?,
        };
        if is_lost {
            row.error.get_or_insert_with(|| "it was stored, and cannot be found".into());
        }
    }
    Ok(rows)
}

/// A damaged page spoils only the chunks that are on it.
fn read_around_damage(
    file: &SaveFile,
    position: ColumnPos,
    layers: Layers,
) -> Result<Vec<Row>, StoreError> {
    match file.database.read(|sql| Ok(try_read(sql, position, layers)?)) {
        Err(StoreError::Damaged(_, cause)) if layers.bottom == layers.top => {
            Ok(vec![Row { error: Some(cause), ..Row::default() }])
        }
        Err(StoreError::Damaged(..)) => {
            let one =
                |layer| read_around_damage(file, position, Layers { bottom: layer, top: layer });
            Ok(layers.iter().rev().map(one).collect::<Result<Vec<_>, _>>()?.concat())
        }
        outcome => outcome,
    }
}

fn try_read(
    database: &Connection,
    position: ColumnPos,
    layers: Layers,
) -> rusqlite::Result<Vec<Row>> {
    let mut rows = vec![Row::default(); layers.iter().count()];
    let [lowest, highest] =
        [layers.bottom, layers.top].map(|layer| Key::of(position.chunk(layer)).0);
    let mut gather = |sql: &str, put: fn(&mut Row, Vec<u8>, bool)| {
        for found in
            database.prepare_cached(sql)?.query_map([lowest, highest], |row| row.try_into())?
        {
            let (key, bytes, is_edited): (i64, Vec<u8>, Option<bool>) = found?;
            let row = rows.get_mut(highest.wrapping_sub(key) as usize);
            put(
                row.ok_or(rusqlite::Error::IntegralValueOutOfRange(0, key))?,
                bytes,
                is_edited == Some(true),
            );
        }
        Ok::<_, rusqlite::Error>(())
    };
    gather(
        "SELECT key, bytes, generator = 0 FROM chunks WHERE key BETWEEN ? AND ?",
        |row, bytes, is_edited| (row.chunk, row.is_edited) = (Some(bytes), is_edited),
    )?;
    gather(
        "SELECT key, bytes, NULL FROM edits WHERE key BETWEEN ? AND ? ORDER BY key, id",
        |row, bytes, _| row.edits.push(bytes),
    )?;
    Ok(rows)
}
