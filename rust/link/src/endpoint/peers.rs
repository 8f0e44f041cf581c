//! An endpoint's sessions, found by id or address and served in turn.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::time::Instant;

use crate::datagram::Transmit;
use crate::session::Session;
use crate::{Event, PeerId};

#[derive(Default)]
pub struct Peers {
    sessions: BTreeMap<PeerId, Session>,
    /// The newest session at each address.
    ids: HashMap<SocketAddr, PeerId>,
    transmit_turn: PeerId,
    event_turn: PeerId,
}

impl Peers {
    /// Adds a session, and ends any older one at its address: that peer has started afresh.
    pub fn insert(&mut self, id: PeerId, session: Session) {
        if let Some(older) = self.at_mut(session.address()) {
            older.end("The player joined again.");
        }
        self.ids.insert(session.address(), id);
        self.sessions.insert(id, session);
    }

    pub fn get(&self, id: PeerId) -> Option<&Session> {
        self.sessions.get(&id)
    }

    pub fn get_mut(&mut self, id: PeerId) -> Option<&mut Session> {
        self.sessions.get_mut(&id)
    }

    pub fn at_mut(&mut self, address: SocketAddr) -> Option<&mut Session> {
        self.sessions.get_mut(self.ids.get(&address)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions.values_mut()
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        self.iter_mut().for_each(|session| session.handle_timeout(now));
        self.sessions.retain(|_, session| !session.is_spent());
        if self.ids.len() > self.sessions.len() {
            self.ids.retain(|_, id| self.sessions.contains_key(id));
        }
    }

    pub fn poll_transmit(&mut self, now: Instant) -> Option<Transmit> {
        take_turns(&mut self.sessions, &mut self.transmit_turn, |session| {
            session.poll_transmit(now)
        })
    }

    /// Ended sessions go first, so that a player who rejoins is never seen to be here twice.
    pub fn poll_event(&mut self) -> Option<Event> {
        let last_words =
            self.iter_mut().filter(|session| !session.is_open()).find_map(Session::poll_event);
        last_words
            .or_else(|| take_turns(&mut self.sessions, &mut self.event_turn, Session::poll_event))
    }
}

/// Polls each session once, starting from `turn`, and moves `turn` past the first that answers.
fn take_turns<T>(
    sessions: &mut BTreeMap<PeerId, Session>,
    turn: &mut PeerId,
    mut poll: impl FnMut(&mut Session) -> Option<T>,
) -> Option<T> {
    let mut poll = |(id, session): (&PeerId, &mut Session)| Some((*id, poll(session)?));
    let (id, answer) = (sessions.range_mut(*turn..).find_map(&mut poll))
        .or_else(|| sessions.range_mut(..*turn).find_map(&mut poll))?;
    *turn = id + 1;
    Some(answer)
}
