//! Items that have been picked up, kept until their takers have been told.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::Value;
use loam_objects::{Kind, Object, ObjectEvent, ObjectId};
use serde::{Deserialize, Serialize};

use super::mail::{PICKED_UP, return_mail};
use super::order::ObjectError;
use super::table::ObjectTable;
use crate::event::PendingMessage;
use crate::output::Output;

/// Items whose takers have yet to be told, by the taker's number and the item's. They are saved, so
/// that no save lacks both an item and its news.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "SavedItems", into = "SavedItems")]
pub(crate) struct PickedUpItems(BTreeMap<(ObjectId, ObjectId), Object>);

type SavedItems = Vec<(ObjectId, Vec<u8>)>;

impl PickedUpItems {
    pub(super) fn insert(&mut self, taker: ObjectId, item: Object) {
        self.0.insert((taker, item.id), item);
    }

    /// Forgets `item`, since its taker's script or the game has dealt with it.
    pub(super) fn hand_over(&mut self, taker: ObjectId, item: ObjectId, output: &mut Output) {
        if let Some(item) = self.0.remove(&(taker, item)) {
            return_mail(&item, output);
        }
    }

    /// Puts `item` back where it was, if `taker` still has it.
    pub(super) fn give_back(
        &mut self,
        taker: ObjectId,
        item: ObjectId,
        table: &mut ObjectTable,
        output: &mut Output,
    ) {
        let Some(object) = self.0.remove(&(taker, item)) else { return };
        table.replace(item, Some(object.clone()));
        table.wake(item);
        output.tell_of(ObjectEvent::Spawned(object));
    }

    /// Puts back all that `taker` has yet to be told of, and calls off the news.
    pub(super) fn give_back_all(
        &mut self,
        taker: ObjectId,
        table: &mut ObjectTable,
        output: &mut Output,
    ) {
        for item in self.of(taker).cloned().collect::<Vec<_>>() {
            call_off(taker, &item, table, output);
            self.give_back(taker, item.id, table, output);
        }
    }

    /// Puts back the items of takers that a save lacks. Players come back under new numbers.
    pub(super) fn give_back_orphans(&mut self, table: &mut ObjectTable, output: &mut Output) {
        let takers = self.0.keys().map(|&(taker, _)| taker);
        let gone: Vec<_> = takers.filter(|&id| !table.population.contains(id)).collect();
        let told = output.events.len();
        gone.into_iter().for_each(|taker| self.give_back_all(taker, table, output));
        // To the game they are objects of the save, like the others.
        output.events.truncate(told);
    }

    /// The item that a message to `taker` tells of, if it is the `picked_up` of one.
    pub(super) fn told_by(
        &self,
        taker: ObjectId,
        message: &str,
        payload: &Value,
    ) -> Option<ObjectId> {
        Some(self.of(taker).find(|item| is_news_of(item, message, payload))?.id)
    }

    pub(super) fn items_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.0.values_mut()
    }

    fn of(&self, taker: ObjectId) -> impl Iterator<Item = &Object> {
        self.0.range((taker, 0)..=(taker, ObjectId::MAX)).map(|(_, item)| item)
    }
}

pub(crate) fn check_pick_up(taker: ObjectId, item: &Object) -> Result<(), ObjectError> {
    if item.facts.kind != Kind::Item || item.facts.peer.is_some() || item.id == taker {
        return Err(ObjectError::Senseless("only an item is picked up, and by another object"));
    }
    Ok(())
}

pub(super) fn payload_of(item: &Object) -> Value {
    let properties = item.facts.properties.iter().map(|(name, value)| (&**name, value.clone()));
    Value::record([
        ("type", Value::StringName(item.facts.type_name.clone())),
        ("properties", Value::record(properties)),
    ])
}

/// Removes the `picked_up` for `item`, which is a letter, an event or an event from a save.
fn call_off(taker: ObjectId, item: &Object, table: &mut ObjectTable, output: &mut Output) {
    if let Some(mut object) = table.get(taker).cloned()
        && let Some(index) = (object.mail.iter())
            .position(|it| *it.message == *PICKED_UP && it.sender == Some(item.id))
    {
        Arc::make_mut(&mut object.mail).remove(index);
        table.replace(taker, Some(object));
        return;
    }
    // Items that are alike have the same news, and only this one's goes.
    let mut is_first = true;
    output.withdraw(|pending| {
        let PendingMessage::Object(id, message, payload) = pending else { return false };
        *id == taker && is_news_of(item, message, payload) && std::mem::take(&mut is_first)
    });
}

/// Whether a message is the `picked_up` of `item`. Bytes are compared, since a property may be NaN.
fn is_news_of(item: &Object, message: &str, payload: &Value) -> bool {
    message == PICKED_UP && payload.to_bytes() == payload_of(item).to_bytes()
}

impl From<SavedItems> for PickedUpItems {
    fn from(saved: SavedItems) -> Self {
        let read = |(taker, bytes): (ObjectId, Vec<u8>)| {
            let item = loam_objects::from_bytes(&bytes)?.pop()?;
            Some(((taker, item.id), item))
        };
        Self(saved.into_iter().filter_map(read).collect())
    }
}

impl From<PickedUpItems> for SavedItems {
    fn from(taken: PickedUpItems) -> Self {
        let write = |((taker, _), item)| (taker, loam_objects::to_bytes(&[item]));
        taken.0.into_iter().map(write).collect()
    }
}
