//! The objects that stand for players, and what players do to other objects.

use std::sync::Arc;

use loam_map::{Position, Value};
use loam_objects::{Motion, Object, ObjectEvent, ObjectId, ObjectInfo, weight_of};

use super::mail::{INTERACT, SPAWNED, may_carry_goods};
use super::order::ObjectError;
use super::portable::{PortableLetter, SavedPlayer};
use super::settings::ObjectType;
use super::state::{Objects, ObjectsMut};
use crate::clock::Clock;
use crate::event::{Event, PendingMessage};

/// At this many objects that were interacted with, those that have dealt with it are forgotten.
const MAX_INTERACTED: usize = 4096;
/// A game may have a type of this name, to give players properties and a script.
const PLAYER: &str = "player";

/// The numbers of one player's object.
#[derive(Clone, Copy)]
pub(crate) struct PlayerIds {
    /// The number on this visit.
    pub present: ObjectId,
    /// The number on the player's first visit, by which its followers know it again.
    pub first: ObjectId,
}

impl Objects {
    /// The number of the object of a peer's player.
    pub fn player(&self, peer: u32) -> Option<ObjectId> {
        self.players.get(&peer).copied()
    }

    /// What a save keeps of the object of a peer's player, if there is one: its properties, tags and
    /// timers. The bytes are a plain [`Value`], for [`ObjectsMut::place_player`]. They stay the same
    /// until the object changes or a timer runs.
    pub fn saved_player(&self, peer: u32) -> Option<Vec<u8>> {
        let player = self.table.get(self.player(peer)?)?;
        Some(self.player_bytes(player, lasting_mail(player, self.clock)))
    }

    /// What a save says of the messages that wait for players: they come back as undelivered.
    pub(crate) fn players_mail(&self) -> impl Iterator<Item = PendingMessage> {
        self.players.values().filter_map(|&id| self.table.get(id)).flat_map(|player| {
            player.mail.iter().filter(|letter| may_carry_goods(letter)).map(|letter| {
                PendingMessage::Undelivered(
                    player.id,
                    letter.message.clone(),
                    letter.payload.clone(),
                )
            })
        })
    }

    /// Whether `event` is a message to a player, or a player's `interact`.
    pub(crate) fn concerns_player(&self, event: &Event) -> bool {
        let Event::Object(ObjectEvent::Message(id, message, _)) = event else { return false };
        self.table.get(*id).is_some_and(|it| it.facts.peer.is_some() || **message == *INTERACT)
    }

    /// The players, and the objects that they have interacted with, that have a message by `tick`.
    pub(crate) fn players_receivers(&self, tick: u64) -> Vec<ObjectId> {
        let all = self.interacted.iter().chain(self.players.values()).copied();
        all.filter(|&id| self.table.has_message_by(id, tick)).collect()
    }

    /// Stops tracking the objects that were interacted with and have no message by `tick`.
    pub(crate) fn forget_answered_interactions(&mut self, tick: u64) {
        self.interacted.retain(|&id| self.table.has_message_by(id, tick));
    }

    fn player_bytes(&self, player: &Object, mail: Vec<PortableLetter>) -> Vec<u8> {
        let given = self.given_properties.get(PLAYER).into_iter().flatten().cloned().collect();
        let ObjectInfo { properties, tags, .. } = ObjectInfo::clone(&player.facts);
        let first_id = self.player_ids.iter().find(|it| it.present == player.id).map(|it| it.first);
        SavedPlayer { first_id, properties, tags, given, mail }.to_bytes()
    }
}

impl ObjectsMut<'_> {
    /// Moves the object of a peer's player, or makes it and tells the game. Without object settings
    /// this does nothing.
    ///
    /// A new object goes on from `saved`, unless that is empty. It then also gets the properties
    /// that its type has gained since, and no `spawned`.
    pub fn place_player(&mut self, peer: u32, position: Position, facing: f32, saved: &[u8]) {
        let Objects { settings: Some(settings), table, players, .. } = self.objects else { return };
        let motion = Motion { is_resting: true, ..Motion::at(position, facing) };
        match players.get(&peer).and_then(|&id| table.get(id)) {
            // A change would copy the population that the workers are reading, and it can wait.
            Some(object) if object.motion == motion || table.disturbed.is_some() => {}
            Some(object) => _ = table.replace(object.id, Some(Object { motion, ..object.clone() })),
            None => {
                let kind = settings.types.get(PLAYER).cloned().unwrap_or_default();
                let object = self.add_player(peer, motion, &kind, saved);
                self.objects.players.insert(peer, object.id);
                let first = SavedPlayer::from_bytes(saved).and_then(|it| it.first_id);
                let ids = PlayerIds { present: object.id, first: first.unwrap_or(object.id) };
                Arc::make_mut(&mut self.objects.player_ids).push(ids);
                self.output.tell_of(ObjectEvent::Spawned(object));
            }
        }
        self.carry_mount(peer, position, facing);
    }

    /// Ends the object of a peer's player and tells the game. Gives what
    /// [`Objects::saved_player`] would, with or without object settings.
    ///
    /// A player who `takes_mail` to another world has all waiting messages in those bytes. Otherwise
    /// the messages come back to the game as undelivered.
    pub fn remove_player(&mut self, peer: u32, takes_mail: bool) -> Option<Vec<u8>> {
        self.end_ride(peer);
        let id = self.objects.players.remove(&peer)?;
        let (player, mail) = if takes_mail {
            self.take_out_with_mail(id)?
        } else {
            let player = self.remove(id)?;
            let mail = lasting_mail(&player, self.objects.clock);
            (player, mail)
        };
        let bytes = self.objects.player_bytes(&player, mail);
        Arc::make_mut(&mut self.objects.player_ids).retain(|it| it.present != id);
        self.output.tell_of(ObjectEvent::Despawned(player));
        Some(bytes)
    }

    /// Sends the object `id` the message `interact` from the player of `peer`, if that is in reach.
    pub fn interact(
        &mut self,
        peer: u32,
        id: ObjectId,
        action: Arc<str>,
        payload: Value,
    ) -> Result<(), ObjectError> {
        let objects = &*self.objects;
        let object = objects.table.get(id).ok_or(ObjectError::Gone)?;
        let reach = objects.object_settings().map_or(0.0, |it| it.reach).into();
        let player = objects.player(peer).and_then(|id| objects.table.get(id));
        let is_near = |player: &&Object| {
            let [low, high] = player.corners();
            object.distance_to(object.point().clamp(low, high)) <= reach
        };
        let player = player.filter(is_near).ok_or(ObjectError::OutOfReach)?.id;
        let request = Value::record([
            ("action", Value::StringName(action)),
            ("payload", payload),
            ("peer", Value::Int(peer.into())),
            ("player", Value::Int(player as i64)),
        ]);
        weight_of(&request).ok_or(ObjectError::TooLarge)?;
        self.try_notify(id, INTERACT, request, Some(player))?;
        if self.objects.interacted.len() >= MAX_INTERACTED {
            self.objects.forget_answered_interactions(self.objects.clock.tick + 1);
        }
        self.objects.interacted.insert(id);
        Ok(())
    }

    fn add_player(&mut self, peer: u32, motion: Motion, kind: &ObjectType, saved: &[u8]) -> Object {
        let bare =
            ObjectInfo { type_name: PLAYER.into(), peer: Some(peer), ..ObjectInfo::default() };
        // The type's new properties are left out if the object has no room for them.
        let complete = |facts: ObjectInfo, given: &[Arc<str>]| {
            [true, false].into_iter().find_map(|adds| {
                let mut facts = facts.clone();
                kind.apply_to(&mut facts, |name| adds && !given.iter().any(|it| **it == *name));
                facts.is_valid().then(|| Arc::new(facts))
            })
        };
        if let Some(SavedPlayer { properties, tags, given, mail, .. }) =
            SavedPlayer::from_bytes(saved)
            && let Some(facts) = complete(ObjectInfo { properties, tags, ..bare.clone() }, &given)
        {
            return self.insert(facts, motion, mail);
        }
        if !saved.is_empty() {
            self.output.warn(format!(
                "what was saved of the player of peer {peer} cannot be read, so it starts afresh"
            ));
        }
        let facts = complete(ObjectInfo { tags: kind.tags.clone(), ..bare.clone() }, &[]);
        let facts = facts.or_else(|| complete(bare, &[])).expect("facts with nothing in them fit");
        self.create(facts, motion, None)
    }
}

/// The mail that a player keeps between visits: its timers, and a `spawned` that it has yet to get.
fn lasting_mail(player: &Object, clock: Clock) -> Vec<PortableLetter> {
    let lasting = player.mail.iter().filter(|it| it.period > 0 || *it.message == *SPAWNED);
    lasting.map(|letter| PortableLetter::of(letter, clock)).collect()
}
