//! Creatures, items and buildings: making, ordering and ending them, on the main thread.
//!
//! In a tick, each object that moves or has mail takes a [`turn`] on a worker. That changes only
//! its own copy, and [`ticks`] puts the copies in and delivers the rest in a fixed order.

mod items;
mod motion;
mod order;
mod players;
mod register;
mod routes;
mod settings;
mod taken;
mod ticks;
pub mod turn;
mod undelivered;
mod walking;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use loam_map::{CellBox, Position, Value};
use loam_objects::{Facts, Letter, Motion, Object, ObjectEvent, ObjectId, Population};

pub(crate) use order::{MAX_ALL_MAIL, MAX_OWN_MAIL};
pub use order::{ObjectError, Order};
pub use register::Region;
use register::Register;
pub(crate) use register::letter_weight;
pub(crate) use routes::Errand;
use routes::Routes;
pub use settings::{ObjectSettings, ObjectType};
pub(crate) use taken::{TakenItems, check_pick_up};

use crate::clock::{AT_ONCE, Clock};
use crate::{Event, Simulation};

#[derive(Default)]
pub(crate) struct Objects {
    pub register: Register,
    /// Those for the next tick. With none, there are no types and no players.
    pub settings: Option<Arc<ObjectSettings>>,
    players: BTreeMap<u32, ObjectId>,
    /// Those that may have an `interact` waiting.
    interacted: BTreeSet<ObjectId>,
    routes: Routes,
    has_warned_of_count: bool,
    has_warned_of_mail: bool,
}

/// All that a new object is made from.
#[derive(Clone, Debug)]
pub struct Spawn {
    /// Its type's name.
    pub type_name: Arc<str>,
    /// Its feet.
    pub position: Position,
    /// In place of its type's.
    pub properties: Vec<(Arc<str>, Value)>,
    /// The sender of its first message.
    pub parent: Option<ObjectId>,
}

impl Simulation {
    /// All the objects, asleep or awake.
    pub fn population(&self) -> &Population {
        &self.objects.register.population
    }

    /// Those for the next tick.
    pub fn object_settings(&self) -> Option<&ObjectSettings> {
        self.objects.settings.as_deref()
    }

    /// Sets them. The objects that there are take on their types' kinds, sizes and new properties.
    pub fn set_object_settings(&mut self, settings: Option<ObjectSettings>) {
        self.objects.settings = settings.map(Arc::new);
        for mut object in self.population().iter().cloned().collect::<Vec<_>>() {
            let Some(kind) =
                self.object_settings().and_then(|it| it.types.get(&object.facts.type_name))
            else {
                continue;
            };
            let mut facts = Facts::clone(&object.facts);
            let given = self.state.given_properties.get(&facts.type_name);
            kind.impress(&mut facts, |name| given.is_none_or(|it| !it.contains(name)));
            let id = object.id;
            if facts != *object.facts && facts.is_valid() {
                object.facts = Arc::new(facts);
                self.objects.register.replace(id, Some(object));
            }
            self.objects.register.wake(id);
        }
        for (name, kind) in self.objects.settings.iter().flat_map(|it| &it.types) {
            self.state
                .given_properties
                .insert(name.clone(), kind.properties.keys().cloned().collect());
        }
    }

    /// Takes in those of a save.
    pub fn restore_objects(&mut self, objects: impl IntoIterator<Item = Object>) {
        for object in objects {
            self.state.last_object = self.state.last_object.max(object.id);
            self.objects.register.replace(object.id, Some(object));
        }
        self.objects.register.take_unsaved();
        self.give_back_orphans();
    }

    /// The regions that have changed since the last call, each with all that it now has to save.
    pub fn take_unsaved_objects(&mut self) -> Vec<(Region, Vec<Object>)> {
        self.objects.register.take_unsaved()
    }

    /// Makes an object, which gets `spawned` in the next tick. No event tells of it.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<Object, ObjectError> {
        let settings = self.objects.settings.clone().unwrap_or_default();
        let facts = spawn.facts(&settings)?;
        let limit = Population::MAX_COUNT.min(settings.max_objects as usize);
        if self.population().count() >= limit {
            return Err(self.warn_once(ObjectError::TooMany(limit)));
        }
        Ok(self.admit(facts.into(), Motion::at(spawn.position, 0.0), spawn.parent))
    }

    /// Has the object `id` obey `order` at once. It gives the object that this has ended, if any, of
    /// which no event tells.
    pub fn order(&mut self, id: ObjectId, order: Order) -> Result<Option<Object>, ObjectError> {
        let mut object = self.population().get(id).ok_or(ObjectError::Gone)?.clone();
        match order.apply(&mut object, self.stage.clock()).map_err(|error| self.warn_once(error))? {
            Some(Order::Despawn) => return Ok(self.remove(id)),
            Some(Order::PickUp(item)) => return self.pick_up(id, item).map(Some),
            Some(Order::Send(message, payload, delay, sender)) => {
                // Or its mail would be copied.
                drop(object);
                let letter = self.letter(message, payload, delay, sender);
                let outcome = self.objects.register.try_post(id, letter, false);
                return outcome.map(|()| None).map_err(|error| self.warn_once(error));
            }
            Some(Order::Claim(cells)) => {
                let other =
                    self.population().owners_of(cells).into_iter().find(|&owner| owner != id);
                other.map_or(Ok(()), |owner| Err(ObjectError::Claimed(owner)))?;
                Arc::make_mut(&mut object.facts).cells = Some(cells);
            }
            _ => {}
        }
        self.objects.register.replace(id, Some(object));
        Ok(None)
    }

    /// Sends `edited` to the buildings that own any of `cells`, which `peer` has edited.
    #[inline]
    pub fn tell_owners(&mut self, cells: CellBox, peer: u32) {
        for id in self.population().owners_of(cells) {
            let [from, to] = [cells.min(), cells.max()].map(Value::Vector3i);
            self.notify(
                id,
                "edited",
                Value::record([("from", from), ("to", to), ("peer", Value::Int(peer.into()))]),
                None,
            );
        }
    }

    /// Sends one of Loam's own messages.
    pub(crate) fn notify(
        &mut self,
        id: ObjectId,
        message: &str,
        payload: Value,
        sender: Option<ObjectId>,
    ) {
        // Its object is gone, or there has been a warning.
        let _ = self.try_notify(id, message, payload, sender);
    }

    fn try_notify(
        &mut self,
        id: ObjectId,
        message: &str,
        payload: Value,
        sender: Option<ObjectId>,
    ) -> Result<(), ObjectError> {
        let letter = Letter {
            due: self.stage.tick + 1,
            period: 0,
            remainders: [AT_ONCE, 0.0],
            message: message.into(),
            payload,
            sender,
        };
        self.objects.register.try_post(id, letter, true).map_err(|error| self.warn_once(error))
    }

    /// Gives `error` back, having told of it if it is the first of a limit that may be met again and again.
    pub(crate) fn warn_once(&mut self, error: ObjectError) -> ObjectError {
        let has_warned = match error {
            ObjectError::TooMany(_) => &mut self.objects.has_warned_of_count,
            ObjectError::MailFull => &mut self.objects.has_warned_of_mail,
            _ => return error,
        };
        if !std::mem::replace(has_warned, true) {
            self.warn(error.to_string());
        }
        error
    }

    fn tell_of(&mut self, event: ObjectEvent) {
        self.output.events.push_back(Event::Object(event));
    }

    /// Ends the object `id`, if it is there, and tells of that.
    fn despawn(&mut self, id: ObjectId) {
        if let Some(object) = self.remove(id) {
            self.tell_of(ObjectEvent::Despawned(object));
        }
    }

    /// Ends the object `id`, and tells nobody of that.
    fn remove(&mut self, id: ObjectId) -> Option<Object> {
        self.take_out(id).inspect(|object| self.return_mail(object))
    }

    /// Takes the object `id` out of the world, with its mail.
    fn take_out(&mut self, id: ObjectId) -> Option<Object> {
        self.give_back_all(id);
        self.objects.register.replace(id, None)
    }

    fn letter(
        &self,
        message: Arc<str>,
        payload: Value,
        delay: f64,
        sender: Option<ObjectId>,
    ) -> Letter {
        let (due, remainder) = self.stage.clock().after(delay);
        Letter { due, period: 0, remainders: [remainder, 0.0], message, payload, sender }
    }

    /// Counts in the ticks of `new` all messages and timers, which were counted in those of `old`.
    pub(crate) fn convert_mail(&mut self, old: Clock, new: Clock) {
        let convert = |object: &mut Object| {
            for letter in Arc::unwrap_or_clone(std::mem::take(&mut object.mail)) {
                let (due, late) = new.convert_moment(old, letter.due, letter.remainders[0]);
                let (period, longer) = match letter.period {
                    0 => (0, 0.0),
                    ticks => new.convert_length(old, ticks, letter.remainders[1]),
                };
                object.post(Letter { due, period, remainders: [late, longer], ..letter });
            }
        };
        let with_mail = self.population().iter().filter(|it| !it.mail.is_empty());
        for mut object in with_mail.cloned().collect::<Vec<_>>() {
            convert(&mut object);
            self.objects.register.replace(object.id, Some(object));
        }
        self.state.taken.items_mut().for_each(convert);
    }

    fn admit(&mut self, facts: Arc<Facts>, motion: Motion, parent: Option<ObjectId>) -> Object {
        self.state.last_object += 1;
        let object = Object::new(self.state.last_object, facts, motion);
        self.objects.register.replace(object.id, Some(object.clone()));
        self.notify(object.id, "spawned", Value::Nil, parent);
        object
    }
}

impl Spawn {
    /// Those of the object that it would make.
    pub(crate) fn facts(&self, settings: &ObjectSettings) -> Result<Facts, ObjectError> {
        let (name, kind) = settings
            .types
            .get_key_value(&self.type_name)
            .ok_or_else(|| ObjectError::UnknownType(self.type_name.clone()))?;
        let mut facts =
            Facts { type_name: name.clone(), tags: kind.tags.clone(), ..Facts::default() };
        facts.properties =
            self.properties.iter().filter(|(_, value)| *value != Value::Nil).cloned().collect();
        facts.properties.sort_by(|(a, _), (b, _)| a.cmp(b));
        facts.properties.dedup_by(|(a, _), (b, _)| a == b);
        kind.impress(&mut facts, |_| true);
        if facts.is_valid() { Ok(facts) } else { Err(ObjectError::TooLarge) }
    }
}
