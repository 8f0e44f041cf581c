//! Items that have been picked up, kept until their takers have been told.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::Value;
use loam_objects::{Kind, Object, ObjectEvent, ObjectId};
use serde::{Deserialize, Serialize};

use super::ObjectError;
use crate::{Event, Simulation, Untold};

pub(crate) const PICKED_UP: &str = "picked_up";

/// By the taker's number and the item's. It is saved, so that no save lacks both an item and its news.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "SavedItems", into = "SavedItems")]
pub(crate) struct TakenItems(BTreeMap<(ObjectId, ObjectId), Object>);

type SavedItems = Vec<(ObjectId, Vec<u8>)>;

impl Simulation {
    pub(super) fn pick_up(
        &mut self,
        taker: ObjectId,
        item: ObjectId,
    ) -> Result<Object, ObjectError> {
        let object = self.population().get(item).ok_or(ObjectError::Gone)?;
        check_pick_up(taker, object)?;
        self.try_notify(taker, PICKED_UP, payload_of(object), Some(item))?;
        let object = self.take_out(item).ok_or(ObjectError::Gone)?;
        self.state.taken.0.insert((taker, item), object.clone());
        Ok(object)
    }

    /// Forgets `item`, since the taker's script has dealt with it.
    pub(super) fn hand_over(&mut self, taker: ObjectId, item: ObjectId) {
        if let Some(item) = self.state.taken.0.remove(&(taker, item)) {
            self.return_mail(&item);
        }
    }

    /// The same for the item that `event` tells the game of, if it tells of one.
    pub(crate) fn note_heard(&mut self, event: &Event) {
        if let Some((taker, item)) = self.state.taken.told_by(event) {
            self.hand_over(taker, item);
        }
    }

    /// Puts that item back instead, since nobody has heard of it.
    pub(crate) fn note_unheard(&mut self, event: &Event) {
        if let Some((taker, item)) = self.state.taken.told_by(event) {
            self.give_back(taker, item);
        }
    }

    /// Puts `item` back where it was, if `taker` has it yet.
    pub(super) fn give_back(&mut self, taker: ObjectId, item: ObjectId) {
        let Some(object) = self.state.taken.0.remove(&(taker, item)) else { return };
        self.objects.register.replace(item, Some(object.clone()));
        self.objects.register.wake(item);
        self.tell_of(ObjectEvent::Spawned(object));
    }

    /// Puts back all that `taker` has yet to be told of, and calls off the news.
    pub(super) fn give_back_all(&mut self, taker: ObjectId) {
        for item in self.state.taken.of(taker).cloned().collect::<Vec<_>>() {
            self.call_off(taker, &item);
            self.give_back(taker, item.id);
        }
    }

    /// For a save that has been opened. Players are not saved, so what they had taken goes back.
    pub(super) fn give_back_orphans(&mut self) {
        let takers = self.state.taken.0.keys().map(|&(taker, _)| taker);
        let gone: Vec<_> = takers.filter(|&id| self.population().get(id).is_none()).collect();
        let told = self.output.events.len();
        gone.into_iter().for_each(|taker| self.give_back_all(taker));
        // To the game they are objects of the save, like the others.
        self.output.events.truncate(told);
    }

    /// Removes the `picked_up` for `item`, which is a letter, an event or an event from a save.
    fn call_off(&mut self, taker: ObjectId, item: &Object) {
        if let Some(mut object) = self.population().get(taker).cloned()
            && let Some(index) = (object.mail.iter())
                .position(|it| *it.message == *PICKED_UP && it.sender == Some(item.id))
        {
            Arc::make_mut(&mut object.mail).remove(index);
            self.objects.register.replace(taker, Some(object));
            return;
        }
        let is_news = |it: &Untold| match it {
            Untold::Object(id, message, payload) => {
                *id == taker && is_news_of(item, message, payload)
            }
            Untold::Block(..) | Untold::Undelivered(..) => false,
        };
        let output = &mut self.output;
        if let Some(index) = output.untold.iter().position(is_news) {
            output.untold.remove(index);
        } else if let Some(index) =
            output.events.iter().position(|it| Untold::of(it).as_ref().is_some_and(is_news))
        {
            output.events.remove(index);
        }
    }
}

impl TakenItems {
    /// The taker and the item, if `event` is the `picked_up` of one of these.
    fn told_by(&self, event: &Event) -> Option<(ObjectId, ObjectId)> {
        let Event::Object(ObjectEvent::Message(taker, message, payload)) = event else {
            return None;
        };
        Some((*taker, self.of(*taker).find(|item| is_news_of(item, message, payload))?.id))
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

/// Bytes are compared, since a property may be NaN.
fn is_news_of(item: &Object, message: &str, payload: &Value) -> bool {
    message == PICKED_UP && payload.to_bytes() == payload_of(item).to_bytes()
}

impl From<SavedItems> for TakenItems {
    fn from(saved: SavedItems) -> Self {
        let read = |(taker, bytes): (ObjectId, Vec<u8>)| {
            let item = loam_objects::from_bytes(&bytes)?.pop()?;
            Some(((taker, item.id), item))
        };
        Self(saved.into_iter().filter_map(read).collect())
    }
}

impl From<TakenItems> for SavedItems {
    fn from(taken: TakenItems) -> Self {
        let write = |((taker, _), item)| (taker, loam_objects::to_bytes(&[item]));
        taken.0.into_iter().map(write).collect()
    }
}
