//! Rebuilding a save whose own pages are damaged, since SQLite cannot write to those.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use crate::disk::{self, beside};
use crate::error::{Failure, is_damage};
use crate::file::{create_tables, write_draft};
use crate::names::Names;
use crate::{SaveFile, stored_layers};

/// `world` and `blocks` were checked as the file opened and are written afresh, and `tiles` can
/// be made again.
const TABLES: [&str; 7] =
    ["generators", "chunks", "columns", "stored_layers", "edits", "world_data", "damaged"];

impl SaveFile {
    /// Keeps a copy of the file as it is, and then replaces its contents, in one transaction, with
    /// every row that can still be read, and with `names`.
    pub(crate) fn repair(&mut self, names: &Names) -> Result<(), Failure> {
        // What the drive fails to read would be left behind as if it were damaged.
        self.database.check_readable()?;
        let path = self.database.real_path.clone();
        let mut copies = (1u32..).map(|number| beside(&path, &format!("-damaged-{number}")));
        let copy = copies.find(|name| !name.exists()).ok_or("no name is free for a copy")?;
        self.back_up(&copy)?;

        let draft = beside(&path, "-repair");
        let rebuilt = write_draft(&draft, |draft| self.rebuild(draft, names));
        let outcome = rebuilt.and_then(|()| self.database.replace_with(&draft));
        let _ = disk::remove(&draft);
        self.has_sound_pages.set(None);
        if outcome.is_err() && self.has_sound_pages().is_ok_and(|is_sound| !is_sound) {
            // Nothing was replaced, and each new try would leave another copy.
            let _ = disk::remove(&copy);
        }
        outcome
    }

    fn rebuild(&self, draft: &mut Connection, names: &Names) -> Result<(), Failure> {
        // In one transaction, so that no other program's lock can pass for a damaged stretch.
        let (from, to) = (&self.database.sql.unchecked_transaction()?, draft.transaction()?);
        create_tables(&to)?;
        for table in TABLES {
            if from.prepare("SELECT 1 FROM pragma_table_list(?)")?.exists([table])? {
                salvage(from, &to, table)?;
            }
        }
        stored_layers::record_unrecorded(&to, self.definition().bounds.layers())?;
        self.definition().write(&to)?;
        names.write(&to)?;
        Ok(to.commit()?)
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
                    let values =
                        (1..=width).map(|column| row.get_ref(column).ok()?.try_into().ok());
                    if let Some(values) = values.collect::<Option<Vec<Value>>>() {
                        insert.execute(params_from_iter(values))?;
                    }
                }
                Err(error) if is_damage(&error) => break,
                Err(error) => return Err(error),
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
