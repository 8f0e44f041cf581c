//! Rebuilding a save whose own pages are damaged, since SQLite cannot write to those.

use std::fs;

use rusqlite::backup::Progress;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, MAIN_DB, params_from_iter};

use crate::SaveFile;
use crate::error::Failure;
use crate::file::create_tables;
use crate::lock::beside;
use crate::names::Names;

/// `world` and `blocks` were checked as the file opened and are written afresh, and `tiles` can
/// be made again.
const TABLES: [&str; 6] = ["generators", "chunks", "columns", "edits", "world_data", "damaged"];

impl SaveFile {
    /// Keeps a copy of the file as it is, and then replaces its contents, in one transaction, with
    /// every row that can still be read, and with `names`.
    pub(crate) fn repair(&mut self, names: &Names) -> Result<(), Failure> {
        let mut copies = (1u32..).map(|number| beside(&self.path, &format!("-damaged-{number}")));
        let copy = copies.find(|name| !name.exists()).ok_or("no name is free for a copy")?;
        self.back_up(&copy)?;

        let draft = beside(&std::path::absolute(&self.path)?, "-repair");
        let _ = fs::remove_file(&draft);
        let definition = self.definition().clone();
        let rebuild = |database: &mut Connection| {
            let mut rebuilt = Connection::open(&draft)?;
            let transaction = rebuilt.transaction()?;
            create_tables(&transaction)?;
            TABLES.iter().try_for_each(|table| salvage(database, &transaction, table))?;
            definition.write(&transaction)?;
            names.write(&transaction)?;
            transaction.commit()?;
            database.flush_prepared_statement_cache();
            database.restore(MAIN_DB, &draft, None::<fn(Progress)>)
        };
        let outcome = rebuild(&mut self.database);
        let _ = fs::remove_file(&draft);
        if outcome.is_err() {
            // Nothing was replaced, and each new try would leave another copy.
            let _ = fs::remove_file(&copy);
        }
        Ok(outcome?)
    }
}

/// Copies the rows of `table` in order, stepping over the stretches that cannot be read.
fn salvage(from: &Connection, to: &Connection, table: &str) -> rusqlite::Result<()> {
    let mut select = from.prepare(&format!("SELECT rowid, * FROM {table} WHERE rowid >= ?"))?;
    let width = select.column_count() - 1;
    let mut insert = to.prepare(&format!(
        "INSERT OR IGNORE INTO {table} VALUES ({})",
        ["?"].repeat(width).join(", ")
    ))?;
    // Finding a key is led astray by damage that reading from the beginning gets past.
    let mut select_all = from.prepare(&format!("SELECT rowid, * FROM {table}"))?;
    let (mut start, mut leap) = (0i64, 1i64);
    loop {
        let mut rows = if start == 0 { select_all.query([])? } else { select.query([start])? };
        let mut keys: Vec<i64> = Vec::new();
        loop {
            match rows.next() {
                Ok(None) => return Ok(()),
                Ok(Some(row)) => {
                    keys.push(row.get(0)?);
                    // A value that is no longer even valid text is left behind.
                    let values = (1..=width).map(|column| row.get_ref(column).ok().and_then(owned));
                    if let Some(values) = values.collect::<Option<Vec<Value>>>() {
                        insert.execute(params_from_iter(values))?;
                    }
                }
                Err(_) => break,
            }
        }
        drop(rows);
        // The last keys may be noise, and going on from one of those could skip the whole table.
        let is_real = |&key: &i64| select.query_row([key], |row| row.get(0)) == Ok(key);
        let last = keys.into_iter().rfind(is_real).unwrap_or(start);
        // A damaged page can answer a search and then fail again, whatever key is sought.
        leap = if last > start { 1 } else { leap.saturating_mul(2) };
        let is_readable = |start: i64| select.exists([start]).is_ok();
        let Some(next) = first_after(last.max(start).saturating_add(leap - 1), is_readable) else {
            return Ok(());
        };
        start = next;
    }
}

fn owned(value: ValueRef) -> Option<Value> {
    let is_spoilt_text = matches!(value, ValueRef::Text(_)) && value.as_str().is_err();
    (!is_spoilt_text).then(|| value.into())
}

/// Keys are sparse, so the far side of a damaged page is found by doubling and then halving.
fn first_after(failed: i64, mut is_readable: impl FnMut(i64) -> bool) -> Option<i64> {
    let mut steps = (0..62).filter_map(|power| failed.checked_add(1 << power));
    let (mut low, mut high) = (failed, steps.find(|&start| is_readable(start))?);
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if is_readable(middle) { &mut high } else { &mut low }) = middle;
    }
    Some(high)
}
