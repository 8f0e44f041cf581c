//! Carrying messages between a role and its link.

use std::time::Duration;

use loam_client::Guest;
use loam_link::{Event as LinkEvent, Transport};

use loam_protocol::{HOST, Outgoing, PeerId};
use loam_server::Host;

use crate::role::Role;
use crate::{Parting, Traffic};

/// Further messages wait for the next step, so that a flood cannot stop the frame.
const MESSAGES_PER_STEP: usize = 16_384;

pub(crate) struct Network {
    pub link: Box<dyn Transport>,
    pub traffic: Traffic,
}

impl Network {
    pub fn new(link: Box<dyn Transport>) -> Self {
        Self { link, traffic: Traffic::default() }
    }

    /// Hands `role` what has arrived. The error is a guest's, and is final.
    pub fn receive(&mut self, role: &mut Role, now: Duration) -> Result<(), Parting> {
        match role {
            Role::Host(host) => self.receive_as_host(host, now),
            Role::Guest(guest) => {
                let outcome = self.receive_as_guest(guest);
                guest.settle();
                outcome?;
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
                LinkEvent::Message { peer, bytes } => host.handle_message(peer, &bytes, true, now),
                LinkEvent::Unreliable { peer, bytes } => {
                    host.handle_message(peer, &bytes, false, now)
                }
                LinkEvent::Disconnected { peer, cause } => {
                    host.peers.handle_disconnect(peer, cause.to_string())
                }
            }
        }
    }

    fn receive_as_guest(&mut self, guest: &mut Guest) -> Result<(), Parting> {
        for _ in 0..MESSAGES_PER_STEP {
            let outcome = match self.poll() {
                None => break,
                Some(LinkEvent::Connected { .. }) => Ok(()),
                Some(LinkEvent::Message { bytes, .. }) => guest.handle_message(&bytes),
                Some(LinkEvent::Unreliable { bytes, .. }) => guest.handle_unreliable(&bytes),
                Some(LinkEvent::Disconnected { cause, .. }) => return Err(Parting::Link(cause)),
            };
            outcome.map_err(|error| Parting::Protocol(error.into()))?;
            if guest.has_had_enough() {
                break;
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
        if let Outgoing::Reliable(bytes) | Outgoing::Unreliable(bytes) = &outgoing {
            self.traffic.sent += bytes.len() as u64;
        }
        match outgoing {
            Outgoing::Reliable(bytes) => self.link.send(peer, &bytes),
            Outgoing::Unreliable(bytes) => self.link.send_unreliable(peer, &bytes),
            Outgoing::Disconnect(reason) => self.link.disconnect(peer, &reason),
        }
    }
}
