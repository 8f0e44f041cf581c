//! Looking over a whole save, for tools.

use std::sync::Arc;

use loam_map::{BlockTable, ColumnPos};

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
    /// The size of the database.
    pub bytes: i64,
}

impl SaveFile {
    /// Counts what it holds.
    pub fn summary(&self) -> Result<Summary, StoreError> {
        let number = |sql: &str| {
            self.database.read(|it| Ok(it.query_row(sql, [], |row| row.get::<_, i64>(0))?))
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
    pub fn structural_damage(&self) -> Result<Vec<String>, StoreError> {
        let check = || {
            self.database.read(|sql| {
                let mut query = sql.prepare("PRAGMA integrity_check")?;
                let findings = query.query_map([], |row| row.get::<_, String>(0))?;
                let findings = findings.filter(|it| !matches!(it.as_deref(), Ok("ok")));
                Ok(findings.collect::<Result<Vec<_>, _>>()?)
            })
        };
        let mut findings = check();
        if findings.as_ref().is_ok_and(|findings| !findings.is_empty()) {
            // It lists the pages that the drive failed to read among the damaged ones.
            findings = self.database.check_readable().and_then(|()| check());
        }
        match findings {
            Err(StoreError::Damaged(_, cause)) => Ok(vec![cause]),
            outcome => outcome,
        }
    }

    /// It reads the whole file the first time.
    pub(crate) fn has_sound_pages(&self) -> Result<bool, StoreError> {
        if self.has_sound_pages.get().is_none() {
            self.has_sound_pages.set(Some(self.structural_damage()?.is_empty()));
        }
        Ok(self.has_sound_pages.get() == Some(true))
    }

    /// Every column that has a chunk or a waiting edit.
    pub fn columns(&self) -> Result<Vec<ColumnPos>, StoreError> {
        self.database.read(|sql| {
            let mut query =
                sql.prepare("SELECT id FROM columns UNION SELECT key >> 12 FROM edits")?;
            let columns = query.query_map([], |row| row.get(0).map(Key::column_of))?;
            Ok(columns.collect::<Result<_, _>>()?)
        })
    }

    /// A function that reads a whole column, as blocks of `table`, which is from
    /// [`Self::table_for`].
    pub fn column_reader(
        &self,
        table: Arc<BlockTable>,
    ) -> impl Fn(ColumnPos) -> Result<StoredColumn, StoreError> {
        let names = Arc::new(Names::new(self.saved_names.clone(), table));
        let layers = self.definition().bounds.layers();
        move |position| {
            let rows = rows::read(self, position, layers)?;
            Ok(StoredColumn { position, layers, rows, names: names.clone() })
        }
    }
}
