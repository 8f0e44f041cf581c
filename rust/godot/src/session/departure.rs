//! Seeing a guest's last edits through after its world has closed.

use std::time::{Duration, Instant};

use godot::global::Error;
use godot::prelude::*;
use loam_protocol::{HOST, RequestId};
use loam_runtime::Event;

use super::{Colliders, Session};
use crate::completion::Completion;
use crate::nodes::{Handles, clock};

/// A game that is quitting waits for its host this long after anything last got through.
const PATIENCE: Duration = Duration::from_secs(1);

/// The connection of a guest that has left, kept until the host has answered all that it asked.
pub struct Departure {
    session: Box<Session>,
    /// Asked for once no edit is postponed any more.
    sync: Option<RequestId>,
    /// `None` once it is over.
    completion: Option<Completion>,
}

impl Departure {
    /// Takes a closed world's `session` over, unless there is nothing to wait for.
    pub fn new(mut session: Box<Session>, node: InstanceId) -> Option<Self> {
        let is_waiting =
            session.world.replica()?.has_open_requests() || session.colors.has_postponed();
        if !is_waiting || session.world.link().is_none() {
            return None;
        }
        session.renderer = None;
        (session.colliders, session.handles) = (Colliders::new(node), Handles::new(node));
        session.waits.clear();
        session.paths.clear();
        session.world.set_viewers(&[]);
        let completion = Some(Completion::yielding(Error::ERR_CONNECTION_ERROR));
        let mut departure = Self { session, sync: None, completion };
        // At once, since a game may close the peer that carries it next.
        departure.send();
        Some(departure)
    }

    /// Yields `OK` once the host has answered, and `ERR_CONNECTION_ERROR` if it never does.
    pub fn signal(&self) -> Option<Signal> {
        self.completion.as_ref().map(Completion::signal)
    }

    /// Returns whether there is more to wait for.
    pub fn step(&mut self) -> bool {
        let session = &mut *self.session;
        session.world.receive(clock());
        session.names.extend_to(session.world.map().table());
        self.send();
        while let Some(event) = self.session.world.poll_event(clock()) {
            if matches!(event, Event::Disconnected(_)) {
                self.completion = None;
            }
        }
        self.completion.is_some()
    }

    fn send(&mut self) {
        let session = &mut *self.session;
        session.make_postponed_edits();
        if let Some(replica) = session.world.replica_mut() {
            replica.send_all_cargo();
            self.sync =
                self.sync.or_else(|| (!session.colors.has_postponed()).then(|| replica.sync()));
            if let Some(completion) =
                self.completion.take_if(|_| self.sync.is_some_and(|it| replica.has_synced(it)))
            {
                completion.finish(Error::OK);
            }
        }
        session.world.advance(clock());
    }

    fn unsent(&self) -> (bool, usize) {
        let bytes = self.session.world.link().map_or(0, |link| link.backlog_bytes(HOST));
        (self.session.colors.has_postponed(), bytes)
    }
}

impl Drop for Departure {
    /// There are no more frames, so it waits here while anything gets through. The host applies all
    /// that has reached it, even if it has no time to answer.
    fn drop(&mut self) {
        let (mut unsent, mut moved_at) = (self.unsent(), Instant::now());
        while self.completion.is_some() && moved_at.elapsed() < PATIENCE && self.step() {
            if std::mem::replace(&mut unsent, self.unsent()) > unsent {
                moved_at = Instant::now();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
