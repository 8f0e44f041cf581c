//! The objects that stand for players, and what players do to others.

use std::sync::Arc;

use loam_map::{Position, Value};
use loam_objects::{Facts, Motion, Object, ObjectEvent, ObjectId, weight_of};

use super::{ObjectError, ObjectType};
use crate::Simulation;

/// A game may have a type of this name, to give players properties and a script.
const PLAYER: &str = "player";

impl Simulation {
    /// The object of that peer's player.
    pub fn player(&self, peer: u32) -> Option<ObjectId> {
        self.objects.players.get(&peer).copied()
    }

    /// Gives each of these peers, which are in order, an object at its position and facing, and ends any other's.
    pub fn set_players(&mut self, players: &[(u32, Position, f32)]) {
        let players = if self.objects.settings.is_some() { players } else { &[] };
        let is_gone =
            |peer: &u32, _: &mut _| players.binary_search_by_key(peer, |it| it.0).is_err();
        for (_, id) in self.objects.players.extract_if(.., is_gone).collect::<Vec<_>>() {
            self.despawn(id);
        }
        for &(peer, position, facing) in players {
            let motion = Motion { is_resting: true, ..Motion::at(position, facing) };
            match self.player(peer).and_then(|id| self.population().get(id)) {
                None => self.add_player(peer, motion),
                // A change would copy the population that the workers are reading, and it can wait.
                Some(object)
                    if object.motion == motion || self.objects.register.disturbed.is_some() => {}
                Some(object) => {
                    _ = self
                        .objects
                        .register
                        .replace(object.id, Some(Object { motion, ..object.clone() }))
                }
            }
        }
    }

    /// Sends the object `id` the message `interact` from the player of `peer`, if that is in reach.
    pub fn interact(
        &mut self,
        peer: u32,
        id: ObjectId,
        action: Arc<str>,
        payload: Value,
    ) -> Result<(), ObjectError> {
        let object = self.population().get(id).ok_or(ObjectError::Gone)?;
        let reach = self.object_settings().map_or(0.0, |it| it.reach).into();
        let player = self.player(peer).and_then(|id| self.population().get(id));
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
        self.notify(id, "interact", request, Some(player));
        Ok(())
    }

    fn add_player(&mut self, peer: u32, motion: Motion) {
        let facts_of = |kind: &ObjectType| {
            let mut facts = Facts {
                type_name: PLAYER.into(),
                peer: Some(peer),
                tags: kind.tags.clone(),
                ..Facts::default()
            };
            kind.impress(&mut facts, |_| true);
            facts
        };
        let own = self
            .object_settings()
            .and_then(|it| it.types.get(PLAYER))
            .map(facts_of)
            .filter(Facts::is_valid);
        let object =
            self.admit(own.unwrap_or_else(|| facts_of(&ObjectType::default())), motion, None);
        self.objects.players.insert(peer, object.id);
        self.tell_of(ObjectEvent::Spawned(object));
    }
}
