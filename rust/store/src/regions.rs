//! Records by region: objects, scheduled messages and awake chunks.
//!
//! All of a region's records of one kind are one row of `regions`. A row of `region_summaries` has
//! the same list without the records' bytes, and is all that opening a world decodes. Either table
//! shows up a row that the other has lost.

use std::collections::{BTreeMap, BTreeSet};

use loam_map::{Cell, CellBox, ColumnPos, Record, RecordKind, Region, RegionSummary};
use rusqlite::{Connection, OptionalExtension, Row, params};

use crate::StoreError;
use crate::codec::{seal_packed, unpack, unseal};
use crate::database::Database;
use crate::key::{Key, WorldId};
use crate::values::bytes_in;

/// Far above what objects at their limits come to in any real region.
const MAX_ROW_BYTES: u64 = 1 << 32;

/// Changes to one row by each record's key. `None` removes the record.
pub(crate) type RowChanges = BTreeMap<u64, Option<Record>>;

/// One region's records of one kind, as a save has them.
#[derive(Clone, Debug, Default)]
pub struct StoredRecords {
    /// The records, in the order of their keys.
    pub records: Vec<Record>,
    /// Why the records that were stored cannot be read.
    pub damage: Option<String>,
}

/// Which records one world of a save has.
#[derive(Clone, Debug, Default)]
pub struct RegionList {
    /// One for each region and kind that has any records.
    pub summaries: Vec<RegionSummary>,
    /// What is damaged so that the list may lack something, each as a sentence.
    pub damage: Vec<String>,
    /// Whether the tables disagree or could not be read through, as when a page is damaged.
    pub(crate) is_suspect: bool,
}

/// A row's key is made as a chunk's is, with the kind in place of the layer.
pub(crate) fn key(world: WorldId, kind: RecordKind, region: Region) -> Key {
    Key::of(world, ColumnPos { x: region.x, z: region.z }.chunk(kind as i32))
}

/// The sentence that tells a user of a damaged row.
pub(crate) fn damage_report(kind: RecordKind, region: Region, cause: &str) -> String {
    format!("the {} of {region} are damaged: {cause}", kind.plural())
}

/// Reads one row. Damage is no error: it is noted in the result.
pub(crate) fn read(database: &Database, key: Key) -> Result<StoredRecords, StoreError> {
    match database.read(|sql| Ok(try_read(sql, key)?)) {
        Err(StoreError::Damaged(_, cause)) => Ok(damaged(&cause)),
        outcome => outcome,
    }
}

/// Lists the records of `world`.
pub(crate) fn list(database: &Database, world: WorldId) -> Result<RegionList, StoreError> {
    let mut summaries = BTreeMap::new();
    let summaries_cut = scan(database, "key, bytes FROM region_summaries", world, |key, row| {
        let records = bytes_in(row, 1).ok().and_then(|bytes| decode_row(key, bytes));
        summaries.extend(records.map(|records| (key, summarize(key, &records))));
    })?;
    let mut keys = BTreeSet::new();
    let rows_cut = scan(database, "key FROM regions", world, |key, _| _ = keys.insert(key))?;

    let is_suspect =
        rows_cut.is_some() || summaries_cut.is_some() || !keys.iter().eq(summaries.keys());
    let mut damage = Vec::new();
    if let Some((cause, _)) = rows_cut.zip(summaries_cut) {
        damage.push(format!("the list of objects and scheduled messages is damaged: {cause}"));
    }
    for key in keys {
        if let Some((kind, region)) = place_of(key).filter(|_| !summaries.contains_key(&key)) {
            let stored = read(database, key)?;
            damage.extend(stored.damage.map(|cause| damage_report(kind, region, &cause)));
            summaries.insert(key, summarize(key, &stored.records));
        }
    }
    let summaries = summaries.into_values().flatten().filter(|it| !it.keys.is_empty()).collect();
    Ok(RegionList { summaries, damage, is_suspect })
}

/// Makes `changes` to one row. A damaged row is set aside, and counts as empty.
pub(crate) fn write(sql: &Connection, key: Key, changes: &RowChanges) -> rusqlite::Result<()> {
    let old = try_read(sql, key)?;
    if old.damage.is_some() {
        let set_aside =
            "INSERT INTO damaged SELECT key, 'regions', bytes FROM regions WHERE key = ?";
        sql.execute(set_aside, [key.0])?;
    }
    let records = changed(&old.records, changes);
    for (table, has_bytes) in [("regions", true), ("region_summaries", false)] {
        if records.is_empty() {
            sql.prepare_cached(&format!("DELETE FROM {table} WHERE key = ?"))?.execute([key.0])?;
        } else {
            let row = seal_packed(key, &encode(records.iter().copied(), has_bytes));
            let replace = format!("REPLACE INTO {table} VALUES (?, ?)");
            sql.prepare_cached(&replace)?.execute(params![key.0, row])?;
        }
    }
    Ok(())
}

/// What `changes` make of `records`, in the order of their keys.
pub(crate) fn changed<'a>(records: &'a [Record], changes: &'a RowChanges) -> Vec<&'a Record> {
    let kept = records.iter().filter(|record| !changes.contains_key(&record.key));
    let mut all: Vec<_> = kept.chain(changes.values().flatten()).collect();
    all.sort_by_key(|record| record.key);
    all
}

pub(crate) fn summarize<'a>(
    key: Key,
    records: impl IntoIterator<Item = &'a Record, IntoIter: Clone>,
) -> Option<RegionSummary> {
    let ((kind, region), records) = (place_of(key)?, records.into_iter());
    let keys = records.clone().map(|record| record.key).collect();
    Some(RegionSummary { kind, region, keys, cells: records.filter_map(|it| it.cells).collect() })
}

pub(crate) fn encode<'a>(records: impl Iterator<Item = &'a Record>, has_bytes: bool) -> Vec<u8> {
    let mut row = Vec::new();
    for record in records {
        row.extend(record.key.to_le_bytes());
        row.push(record.cells.is_some().into());
        let corners = record.cells.into_iter().flat_map(|cells| [cells.min(), cells.max()]);
        row.extend(corners.flat_map(|corner| corner.to_array()).flat_map(i32::to_le_bytes));
        let bytes = if has_bytes { &record.bytes[..] } else { &[] };
        row.extend((bytes.len() as u32).to_le_bytes());
        row.extend(bytes);
    }
    row
}

pub(crate) fn decode(mut rest: &[u8]) -> Option<Vec<Record>> {
    fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
        rest.split_off(..N)?.try_into().ok()
    }
    let cell = |rest: &mut &[u8]| {
        Some(Cell::from([take(rest)?, take(rest)?, take(rest)?].map(i32::from_le_bytes)))
    };
    let mut records = Vec::new();
    while !rest.is_empty() {
        let key = u64::from_le_bytes(take(&mut rest)?);
        let cells = match take(&mut rest)? {
            [0] => None,
            [1] => Some(CellBox::new(cell(&mut rest)?, cell(&mut rest)?)),
            _ => return None,
        };
        let length = u32::from_le_bytes(take(&mut rest)?) as usize;
        records.push(Record { key, cells, bytes: rest.split_off(..length)?.to_vec() });
    }
    records.is_sorted_by(|one, next| one.key < next.key).then_some(records)
}

fn decode_row(key: Key, row: &[u8]) -> Option<Vec<Record>> {
    decode(&unpack(unseal(key, row)?, MAX_ROW_BYTES)?)
}

fn try_read(sql: &Connection, key: Key) -> rusqlite::Result<StoredRecords> {
    let mut query = sql.prepare_cached("SELECT bytes FROM regions WHERE key = ?")?;
    let row = query.query_row([key.0], |row| Ok(decode_row(key, bytes_in(row, 0)?))).optional()?;
    let was_stored =
        || sql.prepare_cached("SELECT 1 FROM region_summaries WHERE key = ?")?.exists([key.0]);
    Ok(match row {
        Some(Some(records)) => StoredRecords { records, damage: None },
        Some(None) => damaged("their bytes are not as they were written"),
        None if was_stored()? => damaged("they were stored, and cannot be found"),
        None => StoredRecords::default(),
    })
}

fn damaged(cause: &str) -> StoredRecords {
    StoredRecords { records: Vec::new(), damage: Some(cause.into()) }
}

/// `None` for a kind that this Loam does not know.
fn place_of(key: Key) -> Option<(RecordKind, Region)> {
    let ColumnPos { x, z } = Key::column_of(key.column_id());
    Some((*RecordKind::ALL.get(usize::try_from(key.layer()).ok()?)?, Region { x, z }))
}

/// Shows `visit` each row that `select` has for `world`, and gives any damage that it meets.
/// It goes through all worlds' rows, since a garbled key would end a search for a range unnoticed.
fn scan(
    database: &Database,
    select: &str,
    world: WorldId,
    visit: impl FnMut(Key, &Row),
) -> Result<Option<String>, StoreError> {
    let (visit, [first, last]) = (std::cell::RefCell::new(visit), world.keys());
    let outcome = database.read(|sql| {
        let mut query = sql.prepare(&format!("SELECT {select}"))?;
        let mut rows = query.query([])?;
        let (mut previous, mut is_in_order) = (None, true);
        while let Some(row) = rows.next()? {
            let key = row.get(0)?;
            is_in_order &= previous.replace(key) < Some(key);
            if (first..=last).contains(&key) {
                visit.borrow_mut()(Key(key), row);
            }
        }
        if !is_in_order {
            return Err("its rows are out of order".into());
        }
        Ok(())
    });
    match outcome {
        Err(StoreError::Damaged(_, cause)) => Ok(Some(cause)),
        outcome => outcome.map(|()| None),
    }
}
