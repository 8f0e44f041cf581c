//! Looking over a whole save, for tools.

use std::sync::Arc;

use loam_map::{BlockTable, ColumnPos};

use crate::error::Context;
use crate::names::Names;
use crate::rows::{self, Key};
use crate::{SaveFile, StoreError, StoredColumn};

/// How much a save holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Its format.
    pub format: u32,
    /// Stored chunks.
    pub chunks: i64,
    /// Those of them that were edited.
    pub edited_chunks: i64,
    /// Edits that wait for their chunks, counting each once for each chunk.
    pub waiting_edits: i64,
    /// Damaged rows that were set aside when their chunk was edited.
    pub rows_set_aside: i64,
    /// The size of the database, as it would be once closed.
    pub bytes: i64,
}

impl SaveFile {
    /// Counts what it holds.
    pub fn summary(&self) -> Result<Summary, StoreError> {
        let number = |sql| {
            self.database.query_row(sql, [], |row| row.get::<_, i64>(0)).during("read", &self.path)
        };
        Ok(Summary {
            format: number("PRAGMA user_version")? as u32,
            chunks: number("SELECT count(*) FROM chunks")?,
            edited_chunks: number("SELECT count(*) FROM chunks WHERE generator = 0")?,
            waiting_edits: number("SELECT count(*) FROM edits")?,
            rows_set_aside: number("SELECT count(*) FROM damaged")?,
            bytes: number("PRAGMA page_count")? * number("PRAGMA page_size")?,
        })
    }

    /// What SQLite finds wrong with the file's own structure.
    pub fn structural_damage(&self) -> Vec<String> {
        let check = || {
            let mut query = self.database.prepare("PRAGMA integrity_check")?;
            query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()
        };
        let mut findings = check().unwrap_or_else(|error| vec![error.to_string()]);
        findings.retain(|finding| finding != "ok");
        findings
    }

    /// Every column that has a chunk or a waiting edit.
    pub fn columns(&self) -> Result<Vec<ColumnPos>, StoreError> {
        let read = || {
            let mut query = self
                .database
                .prepare("SELECT id FROM columns UNION SELECT key >> 12 FROM edits")?;
            query
                .query_map([], |row| row.get(0).map(Key::column_of))?
                .collect::<rusqlite::Result<_>>()
        };
        read().during("read", &self.path)
    }

    /// A function that reads a whole column, as blocks of `table`, which is from
    /// [`Self::table_for`].
    pub fn column_reader(&self, table: Arc<BlockTable>) -> impl Fn(ColumnPos) -> StoredColumn {
        let names = Arc::new(Names::new(self.saved_names.clone(), table));
        let layers = self.definition().bounds.layers();
        move |position| {
            let rows = rows::read(&self.database, position, layers);
            StoredColumn { position, layers, rows, names: names.clone() }
        }
    }
}
