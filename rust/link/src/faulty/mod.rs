//! The transport in memory, on virtual time, for tests.

mod network;
mod wires;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use network::{NodeId, VirtualNetwork};
pub use wires::Faults;

use crate::endpoint::Endpoint;
use crate::{Event, GuestConfig, HostConfig, Lane, PeerId, Statistics, StreamId, Transport};

/// A network that loses, delays, reorders and repeats, between a host and its guests in one process.
///
/// It runs the same protocol as [`Link`](crate::Link), encryption included. Nothing moves except
/// during [`advance`](Self::advance), and the same seed and calls give the same events.
pub struct FaultyNetwork {
    network: SharedNetwork,
}

impl FaultyNetwork {
    /// An empty network, whose faults are drawn from `seed`.
    pub fn new(seed: u64, faults: Faults) -> Self {
        Self { network: SharedNetwork(Arc::new(Mutex::new(VirtualNetwork::new(seed, faults)))) }
    }

    /// Changes what happens to the datagrams sent from now on.
    pub fn set_faults(&self, faults: Faults) {
        self.network.lock().set_faults(faults);
    }

    /// Starts the host. An earlier host crashes, since the new one takes its address.
    pub fn host(&self, config: HostConfig) -> VirtualLink {
        self.link(self.network.lock().add_host(&config))
    }

    /// Starts a guest at a new address, which sets about joining the host.
    pub fn join(&self, config: GuestConfig) -> VirtualLink {
        self.link(self.network.lock().add_guest(&config, None))
    }

    /// Crashes a guest of this network, and starts another at the same address.
    pub fn rejoin(&self, crashed: VirtualLink, config: GuestConfig) -> VirtualLink {
        let node = self.network.lock().add_guest(&config, Some(crashed.node));
        self.link(node)
    }

    /// Lets time pass, with every datagram and timer at its own moment within it.
    pub fn advance(&self, duration: Duration) {
        self.network.lock().advance(duration);
    }

    /// How much time has passed since the network was made.
    pub fn elapsed(&self) -> Duration {
        self.network.lock().elapsed()
    }

    fn link(&self, node: NodeId) -> VirtualLink {
        VirtualLink { network: self.network.clone(), node }
    }
}

/// A host or a guest on a [`FaultyNetwork`]. Dropping it says goodbye, as the network advances.
pub struct VirtualLink {
    network: SharedNetwork,
    node: NodeId,
}

impl VirtualLink {
    /// Vanishes without a goodbye, as a killed process does.
    pub fn crash(self) {
        self.network.lock().remove(self.node);
    }

    /// Runs `action` on this link's endpoint. A node that has lost its address to another does
    /// nothing.
    fn with_endpoint<T: Default>(&self, action: impl FnOnce(&mut Endpoint, Instant) -> T) -> T {
        let mut network = self.network.lock();
        let now = network.now();
        network.endpoint(self.node).map(|endpoint| action(endpoint, now)).unwrap_or_default()
    }
}

impl Transport for VirtualLink {
    fn send_on(&mut self, peer: PeerId, stream: StreamId, message: &[u8]) {
        self.with_endpoint(|endpoint, now| endpoint.send(now, peer, stream, message));
    }

    fn send_unreliable(&mut self, peer: PeerId, lane: Lane, message: &[u8]) {
        self.with_endpoint(|endpoint, now| endpoint.send_unreliable(now, peer, lane, message));
    }

    fn backlog_bytes(&self, peer: PeerId) -> usize {
        self.with_endpoint(|endpoint, _| endpoint.backlog_bytes(peer))
    }

    fn total_backlog_bytes(&self, peer: PeerId) -> usize {
        self.with_endpoint(|endpoint, _| endpoint.total_backlog_bytes(peer))
    }

    fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.with_endpoint(|endpoint, now| endpoint.disconnect(now, peer, reason));
    }

    fn poll(&mut self) -> Option<Event> {
        self.with_endpoint(|endpoint, _| endpoint.poll_event())
    }

    fn statistics(&self) -> Statistics {
        self.with_endpoint(|endpoint, _| endpoint.statistics())
    }
}

impl Drop for VirtualLink {
    fn drop(&mut self) {
        self.with_endpoint(Endpoint::shut_down);
    }
}

#[derive(Clone)]
struct SharedNetwork(Arc<Mutex<VirtualNetwork>>);

impl SharedNetwork {
    /// Locks the network, poisoned or not: links are dropped while a failed test unwinds, and must
    /// not panic again.
    fn lock(&self) -> MutexGuard<'_, VirtualNetwork> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
