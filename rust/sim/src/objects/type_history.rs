//! What has changed in the types of objects, for the stored objects that were not there to get it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use loam_map::Value;
use loam_objects::{Kind, Object, ObjectInfo};
use serde::{Deserialize, Serialize};

use super::settings::ObjectSettings;

/// The last kind and size of each type that there has been, and when each gained its properties.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TypeHistory {
    /// Rises each time that a type gains a property. An object is saved with the revision of its day.
    pub revision: u64,
    types: BTreeMap<Arc<str>, TypeRecord>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct TypeRecord {
    kind: Kind,
    size: Vec3,
    /// By name, the revision in which the type's objects were last given a property, and its value.
    gained: BTreeMap<Arc<str>, (u64, Value)>,
}

impl TypeHistory {
    /// Notes the types of `settings`. `has_given` says whether the objects of a type had been given a
    /// property before. Returns whether stored objects may now read otherwise.
    pub fn note(
        &mut self,
        settings: &ObjectSettings,
        has_given: impl Fn(&str, &str) -> bool,
    ) -> bool {
        let (revision, mut has_changed) = (self.revision.saturating_add(1), false);
        for (name, kind) in &settings.types {
            let (record, shape) = (
                self.types.entry(name.clone()).or_default(),
                (kind.kind, kind.agent.bounded_size()),
            );
            has_changed |= (record.kind, record.size) != shape;
            (record.kind, record.size) = shape;
            for (property, value) in kind.properties.iter().filter(|(it, _)| !has_given(name, it)) {
                record.gained.insert(property.clone(), (revision, value.clone()));
                (self.revision, has_changed) = (revision, true);
            }
        }
        has_changed
    }

    /// Does to `object`, which was saved at `revision`, what was done since to the loaded objects.
    pub fn catch_up(&self, object: &mut Object, revision: u64) {
        let Some(record) = self.types.get(&object.facts.type_name) else { return };
        let mut missed = record.gained.iter().filter(|(_, (at, _))| *at > revision).peekable();
        let shape = (record.kind, record.size);
        if missed.peek().is_none() && (object.facts.kind, object.facts.size) == shape {
            return;
        }
        let mut facts = ObjectInfo::clone(&object.facts);
        (facts.kind, facts.size) = shape;
        for (name, (_, value)) in missed.filter(|(name, _)| *object.facts.get(name) == Value::Nil) {
            facts.set(name.clone(), value.clone());
        }
        if facts.is_valid() {
            object.facts = Arc::new(facts);
        }
    }
}
