//! What a game chooses about its objects. Saves hold these as JSON, so a field may be added but
//! not renamed.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::Value;
use loam_objects::{Facts, Kind};
use loam_path::Agent;
use serde::{Deserialize, Serialize};

use crate::Script;

/// The types, and the limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectSettings {
    /// By name. An object whose type is missing is kept as it is.
    pub types: BTreeMap<Arc<str>, ObjectType>,
    /// How far from a player's box an object may be for it to interact, in cells.
    pub reach: f32,
    /// No more are spawned while there are this many.
    pub max_objects: u32,
    /// How far round its viewers a guest is told of objects, in cells.
    pub view_distance: u32,
}

/// A kind of creature, item or building.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectType {
    /// Which of those it is.
    pub kind: Kind,
    /// Its size, and how it walks.
    pub agent: Agent,
    /// How fast, in cells a second.
    pub speed: f32,
    /// Those that a new one has.
    pub tags: Vec<Arc<str>>,
    /// Those that a new one has. One that is added here is given to the older ones too.
    pub properties: BTreeMap<Arc<str>, Value>,
    /// `think` is handed what is within this many cells.
    pub sight_range: f32,
    /// It gives a table with a function for each message.
    pub script: Option<Script>,
}

impl ObjectType {
    /// The highest `speed`.
    pub const MAX_SPEED: f32 = 20.0;
    /// The highest `sight_range`, which is also as far as a script can `find`.
    pub const MAX_SIGHT_RANGE: f32 = 256.0;

    /// Makes `facts` those of one of its objects, with those of its properties that they lack and
    /// that `is_due` passes.
    pub(super) fn impress(&self, facts: &mut Facts, is_due: impl Fn(&str) -> bool) {
        (facts.kind, facts.size) = (self.kind, self.agent.bounded_size());
        for (name, value) in &self.properties {
            if *facts.get(name) == Value::Nil && is_due(name) {
                facts.set(name.clone(), value.clone());
            }
        }
    }
}

impl Default for ObjectSettings {
    fn default() -> Self {
        Self { types: BTreeMap::new(), reach: 8.0, max_objects: 50_000, view_distance: 96 }
    }
}
