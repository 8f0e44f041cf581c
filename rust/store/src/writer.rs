//! Turning commits into transactions, and holding on to those that fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::{BlockData, BlockTable, Chunk, ChunkPos, ColumnPos, Edit, Layers};
use rusqlite::{TransactionBehavior, params};

use crate::codec::{encode_chunk, encode_edit};
use crate::definition::write_generator;
use crate::error::Context;
use crate::names::Names;
use crate::rows::{self, Key, Row};
use crate::{SaveFile, StoreError, StoredColumn};

/// All that changed in a world between two moments.
#[derive(Debug, Default)]
pub struct Commit {
    /// The world's block types.
    pub table: Arc<BlockTable>,
    /// Each replaces the stored chunk and the edits that waited for it. A later one wins.
    pub chunks: Vec<(ChunkPos, Chunk, Origin)>,
    /// These go after the chunks, and after the edits that are waiting already.
    pub edits: Vec<(ChunkPos, Edit)>,
    /// An empty value removes its name.
    pub world_data: Vec<(String, BlockData)>,
}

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
    /// Not yet in the file. Reads see it all the same.
    unwritten: BTreeMap<Key, Unwritten>,
    unwritten_data: BTreeMap<String, BlockData>,
}

#[derive(Default)]
struct Unwritten {
    chunk: Option<(Vec<u8>, Origin)>,
    edits: Vec<Vec<u8>>,
    covers_damage: bool,
}

impl Writer {
    pub fn new(mut file: SaveFile, table: Arc<BlockTable>, generator: String) -> Self {
        let names = Arc::new(Names::new(std::mem::take(&mut file.saved_names), table));
        let (unwritten, unwritten_data) = Default::default();
        Self { file, names, generator, generator_id: None, unwritten, unwritten_data }
    }

    /// As of the last commit, whether or not that reached the file.
    pub fn read(&self, position: ColumnPos, layers: Layers) -> StoredColumn {
        let mut rows = rows::read(&self.file.database, position, layers);
        for (row, layer) in rows.iter_mut().zip(layers.iter().rev()) {
            let Some(newer) = self.unwritten.get(&Key::of(position.chunk(layer))) else { continue };
            if let Some((bytes, _)) = &newer.chunk {
                *row = Row { chunk: Some(bytes.clone()), ..Row::default() };
            }
            row.edits.extend_from_slice(&newer.edits);
        }
        StoredColumn { position, layers, rows, names: self.names.clone() }
    }

    /// Writes `commit` together with any that failed before it, or keeps them all for the next try.
    pub fn commit(&mut self, commit: Commit) -> Result<(), StoreError> {
        self.take_in(commit);
        if self.generator_id.is_none()
            || !self.unwritten.is_empty()
            || !self.unwritten_data.is_empty()
        {
            self.generator_id = Some(self.write().during("written", &self.file.path)?);
            self.unwritten.clear();
            self.unwritten_data.clear();
        }
        Ok(())
    }

    fn take_in(&mut self, commit: Commit) {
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
            let key = Key::of(position);
            self.unwritten.entry(key).or_default().edits.push(encode_edit(key, &edit, &self.names));
        }
        self.unwritten_data.extend(commit.world_data);
    }

    /// Returns the generator's number.
    fn write(&mut self) -> rusqlite::Result<i64> {
        let transaction =
            self.file.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let generator_id = match self.generator_id {
            Some(id) => id,
            None => {
                self.names.write(&transaction)?;
                write_generator(&transaction, &self.generator)?
            }
        };
        let run =
            |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        for (Key(key), unwritten) in &self.unwritten {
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
            }
            for bytes in &unwritten.edits {
                run("INSERT INTO edits (key, bytes) VALUES (?, ?)", params![key, bytes])?;
            }
        }
        for (name, bytes) in &self.unwritten_data {
            match &bytes[..] {
                [] => run("DELETE FROM world_data WHERE name = ?", &[name])?,
                bytes => run("REPLACE INTO world_data VALUES (?, ?)", params![name, bytes])?,
            };
        }
        transaction.commit()?;
        Ok(generator_id)
    }
}
