//! Carrying messages between a role and its link.

use std::time::Duration;

use loam_client::Replica;
use loam_link::{Event as LinkEvent, Transport};
use loam_map::Position;
use loam_protocol::{HOST, Move, Outgoing, PeerId, Pose};
use loam_server::Server;

use crate::role::Role;
use crate::{Parting, Traffic};

/// How often the local player's pose is sent.
const POSE_INTERVAL: Duration = Duration::from_millis(40);
/// The rest wait for the next step, so that a flood cannot stop the frame.
const MESSAGES_PER_STEP: usize = 16_384;

pub(crate) struct Network {
    pub link: Box<dyn Transport>,
    pub traffic: Traffic,
    last_pose: Option<(Duration, Position)>,
}

impl Network {
    pub fn new(link: Box<dyn Transport>) -> Self {
        Self { link, traffic: Traffic::default(), last_pose: None }
    }

    /// Hands `role` what has arrived. The error is a guest's, and is final.
    pub fn receive(&mut self, role: &mut Role, now: Duration) -> Result<(), Parting> {
        match role {
            Role::Host(server) => self.receive_as_host(server, now),
            Role::Guest(replica) => {
                let outcome = self.receive_as_guest(replica);
                replica.settle();
                outcome?;
            }
        }
        Ok(())
    }

    /// Sends all that `role` has to say.
    pub fn transmit(&mut self, role: &mut Role) {
        match role {
            Role::Host(server) => {
                server.drain_outgoing().for_each(|(peer, out)| self.send(peer, out))
            }
            Role::Guest(replica) => replica.drain_outgoing().for_each(|out| self.send(HOST, out)),
        }
        self.link.flush();
    }

    /// Reports `pose`, with the speed since the last that was due.
    pub fn report_pose(&mut self, role: &mut Role, mut pose: Pose, now: Duration) {
        let is_due = self.last_pose.is_none_or(|(then, _)| now >= then + POSE_INTERVAL);
        if let Some((then, there)) = self.last_pose.filter(|&(then, _)| now > then) {
            let velocity = (pose.position.point() - there.point()) / (now - then).as_secs_f64();
            // Anything faster was a teleport, and must not be carried on with.
            const MAX_SPEED: f64 = 800.0;
            pose.velocity =
                if velocity.length() < MAX_SPEED { velocity.as_vec3() } else { pose.velocity };
        }
        if is_due {
            self.last_pose = Some((now, pose.position));
        }
        let time_ms = now.as_millis() as u64;
        role.report_move(Move { peer: role.peer(), time_ms, placements: 0, pose }, is_due);
    }

    fn receive_as_host(&mut self, server: &mut Server, now: Duration) {
        for event in std::iter::from_fn(|| self.poll()).take(MESSAGES_PER_STEP) {
            match event {
                LinkEvent::Connected { peer, key, .. } => {
                    server.handle_connect(peer, key.to_bytes(), now)
                }
                LinkEvent::Message { peer, bytes } => server.handle_message(peer, &bytes, now),
                LinkEvent::Unreliable { peer, bytes } => {
                    server.handle_unreliable(peer, &bytes, now)
                }
                LinkEvent::Disconnected { peer, cause } => {
                    server.handle_disconnect(peer, cause.to_string())
                }
            }
        }
    }

    fn receive_as_guest(&mut self, replica: &mut Replica) -> Result<(), Parting> {
        for _ in 0..MESSAGES_PER_STEP {
            let outcome = match self.poll() {
                None => break,
                Some(LinkEvent::Connected { .. }) => Ok(()),
                Some(LinkEvent::Message { bytes, .. }) => replica.handle_message(&bytes),
                Some(LinkEvent::Unreliable { bytes, .. }) => replica.handle_unreliable(&bytes),
                Some(LinkEvent::Disconnected { cause, .. }) => return Err(Parting::Link(cause)),
            };
            outcome.map_err(|error| Parting::Protocol(error.into()))?;
            if replica.has_had_enough() {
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
