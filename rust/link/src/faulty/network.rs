//! The virtual clock, and the endpoints that it drives.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::{Duration, Instant};

use super::wires::{Faults, Wires};
use crate::endpoint::Endpoint;
use crate::{GuestConfig, HostConfig};

/// Addresses here are only names: no socket is ever opened.
const HOST_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 1));

/// Tells an endpoint from others that have had its address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId {
    address: SocketAddr,
    serial: u32,
}

pub struct VirtualNetwork {
    started_at: Instant,
    now: Instant,
    wires: Wires,
    nodes: BTreeMap<SocketAddr, (NodeId, Endpoint)>,
    added_nodes: u32,
}

impl VirtualNetwork {
    pub fn new(seed: u64, faults: Faults) -> Self {
        // Only differences between instants matter, so the real one is as good a start as any.
        let now = Instant::now();
        Self {
            started_at: now,
            now,
            wires: Wires::new(seed, faults),
            nodes: BTreeMap::new(),
            added_nodes: 0,
        }
    }

    pub fn now(&self) -> Instant {
        self.now
    }

    pub fn elapsed(&self) -> Duration {
        self.now - self.started_at
    }

    pub fn set_faults(&mut self, faults: Faults) {
        self.wires.faults = faults;
    }

    pub fn add_host(&mut self, config: &HostConfig) -> NodeId {
        self.add(HOST_ADDRESS, Endpoint::host(self.now, config))
    }

    pub fn add_guest(&mut self, config: &GuestConfig, replaced: Option<NodeId>) -> NodeId {
        let unused_ip = Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + 1 + self.added_nodes);
        let address = replaced.map_or((unused_ip, 1).into(), |node| node.address);
        let mut guest = Endpoint::guest(self.now, config);
        guest.handle_host_addresses(self.now, Ok(vec![HOST_ADDRESS]));
        self.add(address, guest)
    }

    fn add(&mut self, address: SocketAddr, endpoint: Endpoint) -> NodeId {
        let node = NodeId { address, serial: self.added_nodes };
        self.added_nodes += 1;
        self.nodes.insert(address, (node, endpoint));
        node
    }

    pub fn remove(&mut self, node: NodeId) {
        self.nodes.retain(|_, (id, _)| *id != node);
    }

    pub fn endpoint(&mut self, node: NodeId) -> Option<&mut Endpoint> {
        let (id, endpoint) = self.nodes.get_mut(&node.address)?;
        (*id == node).then_some(endpoint)
    }

    pub fn advance(&mut self, duration: Duration) {
        let end = self.now + duration;
        self.step();
        while let Some(next) = self.next_work_at().filter(|&next| next <= end) {
            self.now = self.now.max(next);
            self.step();
        }
        self.now = end;
    }

    fn step(&mut self) {
        while let Some((from, transmit)) = self.wires.poll_arrival(self.now) {
            if let Some((_, endpoint)) = self.nodes.get_mut(&transmit.to) {
                endpoint.handle_datagram(self.now, from, &transmit.bytes);
            }
        }
        for (&address, (_, endpoint)) in &mut self.nodes {
            endpoint.handle_timeout(self.now);
            while let Some(transmit) = endpoint.poll_transmit(self.now) {
                self.wires.send(self.now, address, transmit);
            }
        }
        self.nodes.retain(|_, (_, endpoint)| !endpoint.is_finished());
    }

    fn next_work_at(&self) -> Option<Instant> {
        let timeouts = self.nodes.values().filter_map(|(_, endpoint)| endpoint.poll_timeout());
        timeouts.chain(self.wires.next_arrival_at()).min()
    }
}
