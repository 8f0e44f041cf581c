//! laminar's connection, driven without its socket.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::Instant;

use laminar::{
    Config, Connection as _, ConnectionMessenger, OrderingGuarantee, Packet, SocketEvent,
    VirtualConnection,
};

use super::header::STREAM;
use crate::datagram::MAX_DATAGRAM_BYTES;
use crate::transport::TIMEOUT;

/// A peer that leaves more packets unacknowledged is dropped. Segments and nudges stop at half of
/// it, so that no outage takes an honest peer this far.
pub const MAX_UNSETTLED_PACKETS: usize = 4096;

/// laminar wants an address for the peer, but only ever hands it back.
const PEER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

pub struct LaminarConnection {
    laminar: VirtualConnection,
    output: LaminarOutput,
}

struct LaminarOutput {
    config: Config,
    packets: VecDeque<Vec<u8>>,
    /// How many of the peer's segments have come, up to the first gap.
    delivered_segments: u64,
}

impl LaminarConnection {
    pub fn new(now: Instant) -> Self {
        let config = Config {
            // Larger than any segment, so that none is ever fragmented.
            fragment_size: MAX_DATAGRAM_BYTES as u16,
            max_packets_in_flight: MAX_UNSETTLED_PACKETS as u16,
            idle_connection_timeout: TIMEOUT,
            // Its heartbeats carry no acknowledgements; reports do their job.
            heartbeat_interval: None,
            ..Config::default()
        };
        let mut output = LaminarOutput { config, packets: VecDeque::new(), delivered_segments: 0 };
        let laminar = VirtualConnection::create_connection(&mut output, PEER, now);
        Self { laminar, output }
    }

    pub fn send_segment(&mut self, now: Instant, segment: Vec<u8>) {
        let packet = Packet::reliable_ordered(PEER, segment, Some(STREAM));
        self.laminar.process_event(&mut self.output, packet, now);
    }

    pub fn send_blank(&mut self, now: Instant) {
        let packet = Packet::reliable_unordered(PEER, Vec::new());
        self.laminar.process_event(&mut self.output, packet, now);
    }

    pub fn receive(&mut self, now: Instant, packet: &[u8]) {
        self.laminar.process_packet(&mut self.output, packet, now);
    }

    pub fn resend(&mut self, now: Instant) {
        self.laminar.update(&mut self.output, now);
    }

    pub fn poll_packet(&mut self) -> Option<Vec<u8>> {
        self.output.packets.pop_front()
    }

    pub fn delivered_segments(&self) -> u64 {
        self.output.delivered_segments
    }
}

impl ConnectionMessenger<SocketEvent> for LaminarOutput {
    fn config(&self) -> &Config {
        &self.config
    }

    fn send_event(&mut self, _: &SocketAddr, event: SocketEvent) {
        if let SocketEvent::Packet(packet) = event
            && packet.order_guarantee() != OrderingGuarantee::None
        {
            self.delivered_segments += 1;
        }
    }

    fn send_packet(&mut self, _: &SocketAddr, packet: &[u8]) {
        self.packets.push_back(packet.to_vec());
    }
}
