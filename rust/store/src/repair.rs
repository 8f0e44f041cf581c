//! Rebuilding a save whose own pages are damaged, since SQLite cannot write to those.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use crate::block_numbers::BlockNumbers;
use crate::database::{Database, mark_as_save};
use crate::definition::write_worlds;
use crate::disk::{self, beside};
use crate::error::{Failure, is_damage};
use crate::file::{back_up, create_tables, write_draft};
use crate::key::WorldId;
use crate::{WorldDefinition, stored_layers};

/// `worlds` and `blocks` were checked as the file opened and are written afresh, and `tiles` can
/// be made again.
const SALVAGED_TABLES: [&str; 11] = [
    "generators",
    "chunks",
    "columns",
    "stored_layers",
    "edits",
    "regions",
    "region_summaries",
    "world_data",
    "players",
    "world_records",
    "damaged",
];

/// Replaces the file's contents with every row that can still be read, and with `worlds` and `numbers`.
pub(crate) fn repair(
    database: &mut Database,
    worlds: &[WorldDefinition],
    numbers: &BlockNumbers,
) -> Result<(), Failure> {
    replace_contents(database, |from, to| {
        create_tables(to)?;
        for table in SALVAGED_TABLES {
            if from.prepare("SELECT 1 FROM pragma_table_list(?)")?.exists([table])? {
                salvage(from, to, table)?;
            }
        }
        for (id, world) in (0..).map(WorldId).zip(worlds) {
            stored_layers::record_unrecorded(to, id, world.bounds.layers())?;
        }
        write_worlds(to, worlds)?;
        Ok(numbers.write(to)?)
    })
}

/// Keeps a copy of the file as it is, has `fill` fill an empty database from it, and makes that the
/// file's contents in one transaction.
pub(crate) fn replace_contents(
    database: &mut Database,
    fill: impl FnOnce(&Connection, &Connection) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // What the drive fails to read would be left behind as if it were damaged.
    database.check_readable()?;
    let path = database.real_path.clone();
    let mut copies = (1u32..).map(|number| beside(&path, &format!("-damaged-{number}")));
    let copy = copies.find(|name| !name.exists()).ok_or("no name is free for a copy")?;
    back_up(database, &copy)?;

    let draft = beside(&path, "-repair");
    let rebuilt = write_draft(&draft, |draft| {
        // In one transaction, so that no other program's lock can pass for a damaged stretch.
        let (from, to) = (database.sql.unchecked_transaction()?, draft.transaction()?);
        mark_as_save(&to)?;
        fill(&from, &to)?;
        Ok(to.commit()?)
    });
    let outcome = rebuilt.and_then(|()| database.replace_with(&draft));
    let _ = disk::remove(&draft);
    if outcome.is_err() && database.structural_damage().is_ok_and(|damage| !damage.is_empty()) {
        // Nothing was replaced, and each new try would leave another copy.
        let _ = disk::remove(&copy);
    }
    outcome
}

/// Copies the rows of `table` in order, stepping over the stretches that cannot be read.
pub(crate) fn salvage(from: &Connection, to: &Connection, table: &str) -> rusqlite::Result<()> {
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
