//! Some of one item.

use std::sync::Arc;

use loam_map::Value;
use serde::{Deserialize, Serialize};

use crate::Name;

/// The key of a tool's data that counts its uses.
const WEAR: &str = "wear";

/// Some of one item, all with the same data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The item's name.
    pub item: Name,
    /// How many there are.
    pub count: u32,
    /// What sets these apart from others of their name.
    pub data: ItemData,
}

/// A dictionary of plain values. Two with the same entries are equal, whatever their order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<u8>", try_from = "Vec<u8>")]
pub struct ItemData(Arc<[u8]>);

/// A value that an item cannot have as its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "an item's data is a dictionary of at most {} bytes, nested at most {} deep",
    ItemData::MAX_BYTES,
    ItemData::MAX_DEPTH
)]
pub struct BadItemData;

impl Stack {
    /// So many of `item`, with no data.
    pub fn new(item: impl Into<Name>, count: u32) -> Self {
        Self { item: item.into(), count, data: ItemData::default() }
    }

    /// Another number of the same thing.
    pub fn with_count(&self, count: u32) -> Self {
        Self { count, ..self.clone() }
    }

    /// Whether the two may share a slot.
    pub fn is_like(&self, other: &Self) -> bool {
        self.item == other.item && self.data == other.data
    }
}

impl ItemData {
    /// The most bytes that the data takes in a save.
    pub const MAX_BYTES: usize = 4 << 10;
    /// It leaves room for what the data is stored in.
    const MAX_DEPTH: usize = 16;

    /// `value` as an item's data. Nil is none.
    pub fn new(value: &Value) -> Result<Self, BadItemData> {
        value.weight(Self::MAX_DEPTH).ok_or(BadItemData)?;
        let data = Self::unlimited(value).ok_or(BadItemData)?;
        if data.0.len() <= Self::MAX_BYTES { Ok(data) } else { Err(BadItemData) }
    }

    /// The dictionary, or nil for no data.
    pub fn value(&self) -> Value {
        Value::from_typed_bytes(&self.0).unwrap_or_default()
    }

    /// Whether there is no data.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How often a tool with this data has been used.
    pub fn wear(&self) -> u32 {
        crate::stored::count_in(&crate::stored::entry(&self.value(), WEAR)).unwrap_or(0)
    }

    /// The data after one more use.
    pub(crate) fn worn(&self) -> Self {
        let wear = Value::Int(i64::from(self.wear()) + 1);
        Self::unlimited(&crate::stored::with_entry(&self.value(), WEAR, wear)).unwrap_or_default()
    }

    /// The data without the keys that stay on the host.
    pub(crate) fn public(&self) -> Self {
        Self::unlimited(&self.value().public()).unwrap_or_default()
    }

    /// Data that is stored already is kept, however large it is.
    pub(crate) fn unlimited(value: &Value) -> Option<Self> {
        Some(Self(sorted(&value.clone().into_dictionary()?.untyped()).to_bytes().into()))
    }
}

/// `value` with its dictionaries in one order, and their keys of one kind of string.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => Value::Array(items.iter().map(sorted).collect()),
        Value::Dictionary(entries) => {
            let plain = |key: &Value| key.as_text().cloned().map_or(key.clone(), Value::String);
            let mut entries: Vec<_> = entries.iter().map(|(k, v)| (plain(k), sorted(v))).collect();
            entries.sort_by_cached_key(|(key, _)| key.to_bytes());
            Value::Dictionary(entries.into())
        }
        other => other.clone(),
    }
}

impl From<ItemData> for Vec<u8> {
    fn from(data: ItemData) -> Self {
        data.0.to_vec()
    }
}

impl TryFrom<Vec<u8>> for ItemData {
    type Error = BadItemData;

    fn try_from(bytes: Vec<u8>) -> Result<Self, BadItemData> {
        Value::from_typed_bytes(&bytes).as_ref().and_then(Self::unlimited).ok_or(BadItemData)
    }
}
