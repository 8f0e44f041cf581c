//! Messages that their receivers never deal with. They go back to the game, since they may carry goods.

use std::sync::Arc;

use loam_map::Value;
use loam_objects::{Letter, Object, ObjectEvent, ObjectId};

use super::players::INTERACT;
use super::taken::PICKED_UP;
use crate::{Event, Simulation, Untold};

/// Loam's own messages bring only news. An item that was picked up is put back instead.
const NEWS: [&str; 8] =
    ["spawned", "arrived", "blocked", "crushed", "edited", "think", INTERACT, PICKED_UP];

impl Simulation {
    /// For the mail of an object that has ended.
    pub(super) fn return_mail(&mut self, object: &Object) {
        for letter in object.mail.iter().filter(|letter| may_carry_goods(letter)) {
            self.tell_of(undelivered(object.id, letter));
        }
    }

    /// What a save says of the messages that wait for players, whose objects it does not hold.
    pub(crate) fn players_mail(&self) -> impl Iterator<Item = Untold> {
        let players = self.objects.players.values().filter_map(|&id| self.population().get(id));
        players.flat_map(|player| {
            let letters = player.mail.iter().filter(|letter| may_carry_goods(letter));
            letters.map(|it| Untold::Undelivered(player.id, it.message.clone(), it.payload.clone()))
        })
    }

    /// `event` as the game is to be told it now. The world's script hears of what is undelivered too.
    pub(crate) fn readdressed(&mut self, mut event: Event) -> Event {
        if let Event::Object(ObjectEvent::Message(id, message, payload)) = &event
            && self.population().get(*id).is_none()
            && !is_news(message)
        {
            event = Event::Object(ObjectEvent::Undelivered(*id, message.clone(), payload.clone()));
        }
        if let Event::Object(ObjectEvent::Undelivered(id, message, payload)) = &event {
            self.tell_script("message_undelivered", || {
                vec![Value::Int(*id as i64), Value::String(message.clone()), payload.clone()]
            });
        }
        event
    }
}

/// Whether the game is to be told if `letter` is never dealt with. A timer brings nothing.
pub(super) fn may_carry_goods(letter: &Letter) -> bool {
    letter.period == 0 && !is_news(&letter.message)
}

pub(super) fn undelivered(receiver: ObjectId, letter: &Letter) -> ObjectEvent {
    ObjectEvent::Undelivered(receiver, letter.message.clone(), letter.payload.clone())
}

fn is_news(message: &Arc<str>) -> bool {
    NEWS.contains(&&**message)
}
