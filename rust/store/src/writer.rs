//! Turning commits into transactions, and holding on to those that fail.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use loam_map::{BlockData, BlockTable, Chunk, ChunkPos, ColumnPos, Edit, Layers, Tile, TilePos};
use rusqlite::{Connection, params};

use crate::codec::encode_chunk;
use crate::definition::write_generator;
use crate::edits::encode_edit;
use crate::error::{Context, Failure, is_damage};
use crate::file::upgrade;
use crate::names::Names;
use crate::rows::{self, Key, Row};
use crate::{SaveFile, StoreError, StoredColumn, stored_layers, tiles, world_data};

/// Other requests queue behind one that waits for another program, so it gives up and is retried.
const BUSY_TIMEOUT: Duration = Duration::from_millis(5);

/// All that changed in a world between two moments.
#[derive(Default)]
pub struct Commit {
    /// The world's block types.
    pub table: Arc<BlockTable>,
    /// Each replaces the stored chunk and the edits that waited for it. A later one wins.
    pub chunks: Vec<(ChunkPos, Chunk, Origin)>,
    /// These go after the chunks, and after the edits that are waiting already.
    pub edits: Vec<(ChunkPos, Edit)>,
    /// An empty value removes its name.
    pub world_data: Vec<(String, BlockData)>,
    /// The same, for values that are slow to make. They are made on the store's thread.
    pub slow_data: Vec<(String, Encoder)>,
    /// Each shows the world as of this commit. Any other over a change is removed.
    pub tiles: Vec<(TilePos, Tile)>,
}

/// Gives some bytes to be saved.
pub type Encoder = Box<dyn FnOnce() -> Vec<u8> + Send>;

/// How a chunk came to be as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The generator made it so.
    Generated,
    /// It was edited.
    Edited,
    /// It was edited after its stored bytes proved damaged. Those are set aside, not overwritten.
    EditedOverDamage,
}

pub(crate) struct Writer {
    file: SaveFile,
    names: Arc<Names>,
    generator: String,
    /// The generator's number, once it and the present names are in the file.
    generator_id: Option<i64>,
    /// The number that the file has for it, or one that no generator has. Its settings may be megabytes.
    known_id: i64,
    /// Not yet in the file. Reads see it all the same.
    unwritten: BTreeMap<Key, Unwritten>,
    unwritten_data: BTreeMap<String, BlockData>,
    damaged_data: Vec<String>,
    /// Those of the last commit alone, since a later one may outdate them.
    unwritten_tiles: Vec<(TilePos, Vec<u8>)>,
    /// Whether the last commit failed, which may be after its rows went in.
    has_failed: bool,
}

#[derive(Default)]
struct Unwritten {
    chunk: Option<(Vec<u8>, Origin)>,
    edits: Vec<Vec<u8>>,
    covers_damage: bool,
}

impl Unwritten {
    fn is_change(&self) -> bool {
        !self.edits.is_empty() || !matches!(self.chunk, Some((_, Origin::Generated)))
    }
}

impl Writer {
    pub fn new(
        mut file: SaveFile,
        table: Arc<BlockTable>,
        generator: String,
        damaged_data: Vec<String>,
    ) -> Result<Self, StoreError> {
        let names = Arc::new(Names::new(std::mem::take(&mut file.saved_names), table));
        let (unwritten, unwritten_data) = Default::default();
        let known_id = file.database.sql.query_row(
            "SELECT id FROM generators WHERE settings = ?",
            [&generator],
            |row| row.get(0),
        );
        file.database.sql.busy_timeout(BUSY_TIMEOUT).during("opened", &file.database.path)?;
        Ok(Self {
            known_id: known_id.unwrap_or(-1),
            file,
            names,
            generator,
            generator_id: None,
            unwritten,
            unwritten_data,
            damaged_data,
            unwritten_tiles: Vec::new(),
            has_failed: false,
        })
    }

    /// As of the last commit, whether or not that reached the file.
    pub fn read(&self, position: ColumnPos, layers: Layers) -> Result<StoredColumn, StoreError> {
        let mut rows = rows::read(&self.file, position, layers)?;
        for (row, layer) in rows.iter_mut().zip(layers.iter().rev()) {
            let Some(newer) = self.unwritten.get(&Key::of(position.chunk(layer))) else { continue };
            if let Some((bytes, origin)) = &newer.chunk {
                *row = Row {
                    chunk: Some(bytes.clone()),
                    is_edited: *origin != Origin::Generated,
                    ..Row::default()
                };
            }
            row.edits.extend_from_slice(&newer.edits);
        }
        Ok(StoredColumn { position, layers, rows, names: self.names.clone() })
    }

    /// As of the last commit, if the file has that.
    pub fn read_tile(&self, position: TilePos) -> Option<Tile> {
        let (database, bounds) = (&self.file.database.sql, self.file.definition().bounds);
        tiles::read(database, position, self.known_id, bounds, &self.names)
            .filter(|_| self.unwritten.is_empty())
    }

    /// As of the last commit, whether or not that reached the file.
    pub fn changed_columns(&self, region: TilePos) -> rusqlite::Result<Vec<ColumnPos>> {
        let mut columns = tiles::changed_columns(&self.file.database.sql, region, self.known_id)?;
        let is_inside = |column: &ColumnPos| region.cells().contains(column.chunk(0).origin());
        let unwritten = unwritten_changes(&self.unwritten).filter(is_inside);
        columns.extend(unwritten);
        columns.sort_unstable_by_key(|column| (column.x, column.z));
        columns.dedup();
        Ok(columns)
    }

    /// Writes all that was taken in, or keeps it for the next try.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        if self.generator_id.is_some()
            && !self.has_failed
            && self.unwritten.is_empty()
            && self.unwritten_data.is_empty()
            && self.unwritten_tiles.is_empty()
        {
            return Ok(());
        }
        let _lock = self.file.database.begin_commit()?;
        let written = self.repair_and_write().during("written", &self.file.database.path);
        if let Ok(id) = written {
            (self.known_id, self.generator_id) = (id, Some(id));
            self.damaged_data.retain(|name| !self.unwritten_data.contains_key(name));
            self.unwritten.clear();
            self.unwritten_data.clear();
            self.unwritten_tiles.clear();
        }
        let outcome = written.and(self.file.database.finish_commit());
        self.has_failed = outcome.is_err();
        outcome
    }

    /// Adds `commit` to what the next [`Self::flush`] writes.
    pub fn take_in(&mut self, commit: Commit) {
        if commit.table.types().len() > self.names.table.types().len() {
            (self.names, self.generator_id) = (Arc::new(self.names.extended(commit.table)), None);
        }
        for (position, chunk, origin) in commit.chunks {
            let key = Key::of(position);
            let unwritten = self.unwritten.entry(key).or_default();
            unwritten.chunk = Some((encode_chunk(key, &chunk, &self.names), origin));
            unwritten.edits.clear();
            unwritten.covers_damage |= origin == Origin::EditedOverDamage;
        }
        for (position, edit) in commit.edits {
            let row = encode_edit(position, &edit, &self.names);
            self.unwritten.entry(Key::of(position)).or_default().edits.extend(row);
        }
        let encode =
            |(position, tile): &_| (*position, tiles::encode(*position, tile, &self.names));
        self.unwritten_tiles = commit.tiles.iter().map(encode).collect();
        self.unwritten_data.extend(commit.world_data);
        self.unwritten_data
            .extend(commit.slow_data.into_iter().map(|(name, encode)| (name, encode().into())));
    }

    fn repair_and_write(&mut self) -> Result<i64, Failure> {
        // SQLite may write to a damaged page without noticing, where it could never be read again.
        let is_suspect = self.unwritten.values().any(|unwritten| unwritten.covers_damage);
        if !is_suspect || self.file.structural_damage()?.is_empty() {
            match self.write() {
                Err(error) if is_damage(&*error) => {}
                outcome => return outcome,
            }
        }
        self.file.repair(&self.names)?;
        self.generator_id = None;
        self.write()
    }

    /// Returns the generator's number.
    fn write(&mut self) -> Result<i64, Failure> {
        self.file.database.transact(|transaction| self.write_rows(transaction))
    }

    fn write_rows(&self, transaction: &Connection) -> rusqlite::Result<i64> {
        let generator_id = match self.generator_id {
            Some(id) => id,
            None => {
                upgrade(transaction)?;
                self.names.write(transaction)?;
                let id = write_generator(transaction, &self.generator)?;
                // Chunks of this generator would outdate them unnoticed.
                transaction.execute("DELETE FROM tiles WHERE generator != ?", [id])?;
                id
            }
        };
        let run =
            |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        let mut stored = Vec::new();
        for (&place @ Key(ref key), unwritten) in &self.unwritten {
            if unwritten.covers_damage {
                run(
                    "INSERT INTO damaged SELECT key, 'chunks', bytes FROM chunks WHERE key = ?",
                    &[key],
                )?;
                run(
                    "INSERT INTO damaged SELECT key, 'edits', bytes FROM edits WHERE key = ?",
                    &[key],
                )?;
            }
            if let Some((bytes, origin)) = &unwritten.chunk {
                let generator = if *origin == Origin::Generated { generator_id } else { 0 };
                run("REPLACE INTO chunks VALUES (?, ?, ?)", params![key, generator, bytes])?;
                run("DELETE FROM edits WHERE key = ?", &[key])?;
                stored.push(place);
            }
            for bytes in &unwritten.edits {
                run("INSERT INTO edits (key, bytes) VALUES (?, ?)", params![key, bytes])?;
            }
        }
        stored_layers::record(transaction, &stored, self.file.definition().bounds.layers())?;
        for (name, bytes) in &self.unwritten_data {
            world_data::write(transaction, name, bytes, self.damaged_data.contains(name))?;
        }
        let changed = unwritten_changes(&self.unwritten);
        tiles::write(transaction, changed, &self.unwritten_tiles, generator_id)?;
        Ok(generator_id)
    }
}

/// The column of each chunk that is no longer as it was generated.
fn unwritten_changes(unwritten: &BTreeMap<Key, Unwritten>) -> impl Iterator<Item = ColumnPos> {
    let changed = unwritten.iter().filter(|(_, unwritten)| unwritten.is_change());
    changed.map(|(key, _)| Key::column_of(key.column_id()))
}
