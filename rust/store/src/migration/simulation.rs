//! Moving objects and the schedule out of an old save's named values, and into records by region.

use std::collections::BTreeMap;

use loam_map::{Cell, CellBox, Record, RecordKind, Region, Value};
use serde_json::{Value as Json, json};

use super::OldRecord;
use crate::key::{Key, WorldId};
use crate::regions::{self, RowChanges};

/// Followed by a region's X and Z.
const OBJECTS: &str = "objects ";
const STATE: &str = "simulation state";
const SETTINGS: &str = "simulation settings";
const DEFAULT_TICK_RATE: u64 = 20;
const MAX_TICK_RATE: u64 = 240;

/// Takes the objects and the schedule out of `records`, and gives them as rows. A value that cannot be
/// converted is left whole and marked as damaged, so that it is reported and its bytes are kept.
pub(super) fn extract(records: &mut [OldRecord]) -> BTreeMap<Key, RowChanges> {
    let json = |name: &str| {
        let record = records.iter().find(|record| record.name == name && record.is_sound)?;
        serde_json::from_slice::<Json>(&record.bytes).ok()
    };
    // Format 2 counted delays at the rate of its settings.
    let rate = [STATE, SETTINGS].into_iter().find_map(|name| json(name)?["tick_rate"].as_u64());
    let rate = rate.unwrap_or(DEFAULT_TICK_RATE).clamp(1, MAX_TICK_RATE) as u32;

    let mut rows = BTreeMap::<Key, RowChanges>::new();
    for record in records.iter_mut().filter(|record| record.is_sound) {
        let (kind, converted) = match &*record.name {
            STATE => (RecordKind::ScheduledMessage, convert_state(&record.bytes, rate)),
            name if name.starts_with(OBJECTS) => (
                RecordKind::Object,
                convert_objects(&record.bytes, rate).map(|it| (it, Vec::new())),
            ),
            _ => continue,
        };
        let Some((extracted, rest)) = converted else {
            record.is_sound = false;
            continue;
        };
        record.bytes = rest;
        for (cell, record) in extracted {
            let key = regions::key(WorldId::MAIN, kind, Region::of(cell));
            rows.entry(key).or_default().insert(record.key, Some(record));
        }
    }
    rows
}

/// Records, each with the cell that decides its region.
type Placed = Vec<(Cell, Record)>;

/// Gives the scheduled messages, and the state without them.
fn convert_state(bytes: &[u8], rate: u32) -> Option<(Placed, Vec<u8>)> {
    let mut state: serde_json::Map<String, Json> = serde_json::from_slice(bytes).ok()?;
    let schedule = state.remove("schedule").unwrap_or(json!([]));
    let schedule = (1..).zip(schedule.as_array()?).map(|(key, it)| convert_message(key, it, rate));
    let schedule = schedule.collect::<Option<_>>()?;
    state.remove("tick_rate");
    state.insert("timeline".into(), json!({"rate": rate, "start_tick": 0, "start_seconds": 0.0}));
    for taken in state.get_mut("taken").and_then(Json::as_array_mut).into_iter().flatten() {
        let bytes: Vec<u8> = serde_json::from_value(taken.get(1)?.clone()).ok()?;
        let items = Value::from_typed_bytes(&bytes)?;
        let items = array(&items)?.iter().map(with_remainders).collect::<Option<_>>()?;
        taken[1] = Value::Array(items).to_bytes().into();
    }
    Some((schedule, serde_json::to_vec(&state).ok()?))
}

fn convert_message(key: u64, message: &Json, rate: u32) -> Option<(Cell, Record)> {
    let cell: Cell = serde_json::from_value(message["cell"].clone()).ok()?;
    let (block, name) = (message["block"].as_str()?, message["message"].as_str()?);
    let mut bytes = timeline(rate);
    bytes.extend(message["tick"].as_u64()?.to_le_bytes());
    bytes.extend((message["remainder"].as_f64().unwrap_or(0.0) as f32).to_le_bytes());
    bytes.extend(cell.to_array().into_iter().flat_map(i32::to_le_bytes));
    bytes.extend((block.len() as u32).to_le_bytes());
    bytes.extend(block.bytes().chain(name.bytes()));
    Some((cell, Record { key, cells: None, bytes }))
}

fn convert_objects(bytes: &[u8], rate: u32) -> Option<Placed> {
    let convert = |object: &Value| {
        let fields = array(object)?;
        let (&Value::Int(id), &Value::Vector3i(cell)) = (fields.first()?, fields.get(4)?) else {
            return None;
        };
        let cells = match array(fields.get(10)?) {
            Some(&[Value::Vector3i(from), Value::Vector3i(to)]) => Some(CellBox::new(from, to)),
            _ => None,
        };
        let mut bytes = timeline(rate);
        // The types' revision: no change to them has been numbered yet.
        bytes.extend(0u64.to_le_bytes());
        bytes.extend(Value::Array([with_remainders(object)?].into()).to_bytes());
        Some((cell, Record { key: id.try_into().ok()?, cells, bytes }))
    };
    array(&Value::from_typed_bytes(bytes)?)?.iter().map(convert).collect()
}

/// Format 2's messages lack their last two fields, the seconds that whole ticks leave over.
fn with_remainders(object: &Value) -> Option<Value> {
    let complete = |message: &Value| {
        let fields = array(message)?.iter().cloned();
        Some(Value::Array(fields.chain([Value::Float(0.0), Value::Float(0.0)]).take(7).collect()))
    };
    let mut fields = array(object)?.to_vec();
    let mail = fields.get_mut(12)?;
    *mail = Value::Array(array(mail)?.iter().map(complete).collect::<Option<_>>()?);
    Some(Value::Array(fields.into()))
}

/// The start of a record whose ticks are counted at `rate`, from tick 0 and second 0.
fn timeline(rate: u32) -> Vec<u8> {
    [&rate.to_le_bytes()[..], &0u64.to_le_bytes(), &0f64.to_le_bytes()].concat()
}

fn array(value: &Value) -> Option<&[Value]> {
    if let Value::Array(items) = value { Some(items) } else { None }
}
