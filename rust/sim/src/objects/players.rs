//! The objects that stand for players, and what players do to others.

use std::sync::Arc;
use std::time::{Duration, Instant};

use loam_map::{Map, Position, Value};
use loam_objects::{Facts, Motion, Object, ObjectEvent, ObjectId, weight_of};

use super::{ObjectError, ObjectType, turn};
use crate::scene::Scene;
use crate::{Event, Simulation, WorldValues};

/// A player's script may answer a message with another, and so on without end.
const SETTLING_ROUNDS: usize = 4;
/// Or it may be slow. Its messages then wait for the next tick.
const MAX_SETTLING_TIME: Duration = Duration::from_millis(500);
pub(super) const INTERACT: &str = "interact";
/// At this many objects that were interacted with, those that have dealt with it are forgotten.
const MAX_INTERACTED: usize = 4096;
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
        self.try_notify(id, INTERACT, request, Some(player))?;
        if self.objects.interacted.len() >= MAX_INTERACTED {
            self.objects.interacted = self.with_mail(self.objects.interacted.iter()).collect();
        }
        self.objects.interacted.insert(id);
        Ok(())
    }

    /// Gives players, and the objects that they have interacted with, the messages that the next
    /// tick would, and runs the world's script. Players are not saved, so this comes before a save,
    /// and before one leaves. A tick may be running.
    pub fn settle(&mut self, map: &mut Map, values: &mut WorldValues) {
        self.adopt_scripts();
        // It may send players something, and they it.
        let is_done = self.run_script(map, values);
        let start = Instant::now();
        for _ in 0..SETTLING_ROUNDS {
            let receivers = self.objects.interacted.iter().chain(self.objects.players.values());
            let receivers: Vec<_> = self.with_mail(receivers).collect();
            for id in receivers.into_iter().take_while(|_| start.elapsed() < MAX_SETTLING_TIME) {
                let scene = Arc::new(Scene::lent(map, self));
                let turn = turn::take_mail(id, &scene, &self.interpreter);
                *map = Scene::give_back(scene);
                if let Some(turn) = turn {
                    self.objects.register.replace(id, Some(turn.after));
                    self.conclude_turn(id, turn.effects, turn.has_ended, map);
                }
            }
        }
        self.objects.interacted = self.with_mail(self.objects.interacted.iter()).collect();
        if is_done {
            self.run_script(map, values);
        }
    }

    /// The first message to or from a player that is waiting to be [polled](Self::poll_event), out of its turn.
    pub fn poll_player_message(&mut self) -> Option<ObjectEvent> {
        let is_for_player = |event: &Event| match event {
            Event::Object(ObjectEvent::Message(id, message, _)) => self
                .population()
                .get(*id)
                .is_some_and(|it| it.facts.peer.is_some() || **message == *INTERACT),
            _ => false,
        };
        let index = self.output.events.iter().position(is_for_player)?;
        let event = self.output.events.remove(index)?;
        self.note_heard(&event);
        let Event::Object(message) = event else { return None };
        Some(message)
    }

    /// Those of `ids` that the next tick has a message for.
    fn with_mail<'a>(
        &self,
        ids: impl Iterator<Item = &'a ObjectId>,
    ) -> impl Iterator<Item = ObjectId> {
        ids.copied().filter(|&id| {
            self.population().get(id).is_some_and(|it| it.message_by(self.stage.tick + 1).is_some())
        })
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
        let object = self.admit(
            own.unwrap_or_else(|| facts_of(&ObjectType::default())).into(),
            motion,
            None,
        );
        self.objects.players.insert(peer, object.id);
        self.tell_of(ObjectEvent::Spawned(object));
    }
}
