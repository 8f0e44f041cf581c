//! An endpoint's sessions, found by id or address and served in turn.
//!
//! A session is looked at only after it was used or its alarm went off, so a datagram costs the same
//! among a thousand guests as among two.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::seats::TakenSeat;
use crate::datagram::Transmit;
use crate::session::PeerSession;
use crate::{Event, PeerId};

#[derive(Default)]
pub struct Peers {
    entries: FxHashMap<PeerId, Entry>,
    /// The newest session at each address.
    ids: HashMap<SocketAddr, PeerId>,
    /// When each session had its next work, as of when it last had nothing to send.
    alarms: BTreeSet<(Instant, PeerId)>,
    /// The sessions that may have something to send.
    may_send: RoundRobin,
    /// The open sessions that may have an event.
    may_have_event: RoundRobin,
    /// The ended sessions that may have an event.
    ended: BTreeSet<PeerId>,
}

struct Entry {
    session: PeerSession,
    alarm: Option<Instant>,
    /// A guest's seat, while its session is open.
    seat: Option<TakenSeat>,
}

/// A set of peers who are served in turn: each is next once before any is again.
#[derive(Default)]
struct RoundRobin {
    waiting: BTreeSet<PeerId>,
    last: PeerId,
}

impl Peers {
    pub fn insert(&mut self, id: PeerId, session: PeerSession, seat: Option<TakenSeat>) {
        self.ids.insert(session.address(), id);
        self.entries.insert(id, Entry { session, alarm: None, seat });
        self.may_send.waiting.insert(id);
        self.may_have_event.waiting.insert(id);
    }

    /// Ends the session at `address`, if there is one, with no goodbye.
    pub fn end_at(&mut self, address: SocketAddr, reason: &str) {
        if let Some(id) = self.id_at(address) {
            self.with(id, |session| session.end(reason));
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: PeerId) -> Option<&PeerSession> {
        self.entries.get(&id).map(|entry| &entry.session)
    }

    pub fn id_at(&self, address: SocketAddr) -> Option<PeerId> {
        self.ids.get(&address).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = &PeerSession> {
        self.entries.values().map(|entry| &entry.session)
    }

    /// Lets `work` change the session `id`, if there is one.
    pub fn with<T>(&mut self, id: PeerId, work: impl FnOnce(&mut PeerSession) -> T) -> Option<T> {
        let Entry { session, seat, .. } = self.entries.get_mut(&id)?;
        let outcome = work(session);
        self.may_send.waiting.insert(id);
        if !session.is_open() {
            *seat = None;
            self.ended.insert(id);
        } else if session.has_event() {
            self.may_have_event.waiting.insert(id);
        }
        Some(outcome)
    }

    pub fn with_each(&mut self, work: impl Fn(&mut PeerSession)) {
        for id in Vec::from_iter(self.entries.keys().copied()) {
            self.with(id, &work);
        }
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        self.ring_alarms(now);
        for id in Vec::from_iter(self.may_send.waiting.iter().copied()) {
            self.with(id, |session| session.handle_timeout(now));
        }
    }

    pub fn poll_transmit(&mut self, now: Instant) -> Option<Transmit> {
        self.ring_alarms(now);
        while let Some(id) = self.may_send.next() {
            let transmit = self.with(id, |session| {
                session.handle_timeout(now);
                session.poll_transmit(now)
            });
            match transmit.flatten() {
                Some(transmit) => return Some(transmit),
                None => self.let_rest(id),
            }
        }
        None
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        let may_send = self.may_send.waiting.iter().filter_map(|&id| self.get(id)?.poll_timeout());
        may_send.chain(self.alarms.first().map(|&(alarm, _)| alarm)).min()
    }

    /// The next event of any session. Ended sessions go first, the oldest first, so that a player
    /// who rejoins is never seen to be here twice.
    pub fn poll_event(&mut self) -> Option<Event> {
        while let Some(id) = self.ended.first().copied().or_else(|| self.may_have_event.next()) {
            let session = self.entries.get_mut(&id).map(|entry| &mut entry.session);
            if let Some(event) = session.and_then(PeerSession::poll_event) {
                if matches!(event, Event::Disconnected { .. }) {
                    // It may be spent now.
                    self.may_send.waiting.insert(id);
                }
                return Some(event);
            }
            self.ended.remove(&id);
            self.may_have_event.waiting.remove(&id);
        }
        None
    }

    fn ring_alarms(&mut self, now: Instant) {
        while let Some(&(_, id)) = self.alarms.first().filter(|&&(alarm, _)| alarm <= now) {
            self.alarms.pop_first();
            self.may_send.waiting.insert(id);
            self.entries.entry(id).and_modify(|entry| entry.alarm = None);
        }
    }

    /// Sets the alarm of a session that has nothing to send, or removes it if it never will have.
    fn let_rest(&mut self, id: PeerId) {
        self.may_send.waiting.remove(&id);
        let Some(Entry { session, alarm, .. }) = self.entries.get_mut(&id) else { return };
        let old = std::mem::replace(alarm, session.poll_timeout());
        if old != *alarm {
            if let Some(old) = old {
                self.alarms.remove(&(old, id));
            }
            self.alarms.extend(alarm.map(|alarm| (alarm, id)));
        }
        if session.is_spent() {
            if self.ids.get(&session.address()) == Some(&id) {
                self.ids.remove(&session.address());
            }
            self.entries.remove(&id);
        }
    }
}

impl RoundRobin {
    fn next(&mut self) -> Option<PeerId> {
        let later = self.waiting.range(self.last + 1..).next();
        self.last = *later.or(self.waiting.first())?;
        Some(self.last)
    }
}
