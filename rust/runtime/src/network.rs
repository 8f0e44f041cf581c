//! Carrying messages between a role and its link.

use std::collections::VecDeque;
use std::time::Duration;

use loam_client::{Guest, ProtocolError};
use loam_link::{Cause, Event as LinkEvent, Lane, MAIN_STREAM, Transport};
use loam_protocol::{HOST, Outgoing, PeerId, Route};
use loam_server::Host;

use crate::role::Role;
use crate::{Parting, Traffic};

/// Further messages wait for the next step, so that a flood cannot stop the frame.
const MESSAGES_PER_STEP: usize = 16_384;
/// A guest stops polling while it has put this much of the main stream off. Credit keeps a host's
/// terrain far below it.
const MAX_UNREAD_BYTES: usize = 4 << 20;

pub(crate) struct Network {
    pub link: Box<dyn Transport>,
    pub traffic: Traffic,
    /// The main stream's messages that a guest has had no time for. Taking them off the link lets
    /// the other streams and the unreliable messages by.
    unread: VecDeque<Vec<u8>>,
    unread_bytes: usize,
    /// Why a guest's link has ended, which it is told once it has read all.
    ending: Option<Cause>,
}

impl Network {
    pub fn new(link: Box<dyn Transport>) -> Self {
        let (traffic, unread, unread_bytes, ending) = Default::default();
        Self { link, traffic, unread, unread_bytes, ending }
    }

    /// Hands `role` what has arrived. The error is a guest's, and is final.
    pub fn receive(&mut self, role: &mut Role, now: Duration) -> Result<(), Parting> {
        match role {
            Role::Host(host) => self.receive_as_host(host, now),
            Role::Guest(guest) => {
                let outcome = self.receive_as_guest(guest);
                guest.settle();
                outcome.map_err(|error| Parting::Protocol(error.into()))?;
                if let Some(transfer) = guest.take_transfer() {
                    return Err(Parting::Transferred(transfer));
                }
                if let Some(cause) = self.ending.take_if(|_| self.unread.is_empty()) {
                    return Err(Parting::Link(cause));
                }
            }
        }
        Ok(())
    }

    /// Sends all that `role` has to say.
    pub fn transmit(&mut self, role: &mut Role) {
        match role {
            Role::Host(host) => {
                host.peers.drain_outgoing().for_each(|(peer, out)| self.send(peer, out))
            }
            Role::Guest(guest) => guest.drain_outgoing().for_each(|out| self.send(HOST, out)),
        }
        self.link.flush();
    }

    fn receive_as_host(&mut self, host: &mut Host, now: Duration) {
        for event in std::iter::from_fn(|| self.poll()).take(MESSAGES_PER_STEP) {
            match event {
                LinkEvent::Connected { peer, key, .. } => {
                    host.handle_connect(peer, key.to_bytes(), now)
                }
                LinkEvent::Message { peer, stream, bytes } => {
                    let route = if stream == MAIN_STREAM { Route::Main } else { Route::Side };
                    host.handle_message(peer, &bytes, route, now)
                }
                LinkEvent::Unreliable { peer, bytes } => {
                    host.handle_message(peer, &bytes, Route::Unreliable, now)
                }
                LinkEvent::Disconnected { peer, cause } => {
                    host.peers.handle_disconnect(peer, cause.to_string())
                }
            }
        }
    }

    fn receive_as_guest(&mut self, guest: &mut Guest) -> Result<(), ProtocolError> {
        for _ in 0..MESSAGES_PER_STEP {
            while let Some(bytes) = self.unread.pop_front_if(|_| !guest.has_had_enough()) {
                self.unread_bytes -= weight_of(&bytes);
                guest.handle_message(&bytes)?;
            }
            match (self.unread_bytes < MAX_UNREAD_BYTES).then(|| self.poll()).flatten() {
                None => break,
                Some(LinkEvent::Connected { .. }) => {}
                Some(LinkEvent::Message { stream: MAIN_STREAM, bytes, .. }) => {
                    self.unread_bytes += weight_of(&bytes);
                    self.unread.push_back(bytes);
                }
                Some(LinkEvent::Message { bytes, .. }) => guest.handle_side_message(&bytes)?,
                Some(LinkEvent::Unreliable { bytes, .. }) => guest.handle_unreliable(&bytes)?,
                Some(LinkEvent::Disconnected { cause, .. }) => self.ending = Some(cause),
            }
        }
        Ok(())
    }

    fn poll(&mut self) -> Option<LinkEvent> {
        let event = self.link.poll()?;
        if let LinkEvent::Message { bytes, .. } | LinkEvent::Unreliable { bytes, .. } = &event {
            self.traffic.received += bytes.len() as u64;
        }
        Some(event)
    }

    fn send(&mut self, peer: PeerId, outgoing: Outgoing) {
        self.traffic.sent += match &outgoing {
            Outgoing::Reliable(bytes)
            | Outgoing::Side(_, bytes)
            | Outgoing::Unreliable { bytes, .. } => bytes.len() as u64,
            Outgoing::Shared(bytes) => bytes.len() as u64,
            Outgoing::Disconnect(_) => 0,
        };
        match outgoing {
            Outgoing::Reliable(bytes) => self.link.send(peer, &bytes),
            Outgoing::Shared(bytes) => self.link.send(peer, &bytes),
            Outgoing::Side(stream, bytes) => self.link.send_on(peer, stream, &bytes),
            Outgoing::Unreliable { lane: number, is_ordered, bytes } => {
                self.link.send_unreliable(peer, Lane { number, is_ordered }, &bytes)
            }
            Outgoing::Disconnect(reason) => self.link.disconnect(peer, &reason),
        }
    }
}

fn weight_of(message: &[u8]) -> usize {
    size_of::<Vec<u8>>() + message.len()
}
