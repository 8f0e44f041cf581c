//! The path between the guest and the host, which keeps copies of what passes.

use std::collections::VecDeque;
use std::net::{SocketAddr, UdpSocket};

use fastrand::Rng;

use crate::bind;

/// The first datagrams, which are the handshake, are kept for good, and as many of the newest.
const KEPT_DATAGRAMS: usize = 32;

pub struct Relay {
    socket: UdpSocket,
    host: SocketAddr,
    guest: Option<SocketAddr>,
    captured: VecDeque<Vec<u8>>,
}

impl Relay {
    pub fn new(host: SocketAddr) -> Self {
        let socket = bind();
        socket.set_nonblocking(true).unwrap();
        Self { socket, host, guest: None, captured: VecDeque::new() }
    }

    /// Where the guest joins.
    pub fn port(&self) -> u16 {
        self.socket.local_addr().unwrap().port()
    }

    /// Passes on all that waits.
    pub fn forward(&mut self) {
        let mut buffer = [0; 2000];
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            let to = if from == self.host {
                self.guest.expect("the guest speaks first")
            } else {
                self.guest.get_or_insert(from);
                self.host
            };
            // One that the system will not take is lost, as on any path.
            self.socket.send_to(&buffer[..length], to).ok();
            self.captured.push_back(buffer[..length].to_vec());
            if self.captured.len() > 2 * KEPT_DATAGRAMS {
                self.captured.remove(KEPT_DATAGRAMS);
            }
        }
    }

    /// Sends `datagram` to both ends, from the address at which each knows the other.
    pub fn inject(&self, datagram: &[u8]) {
        for to in self.guest.into_iter().chain([self.host]) {
            self.socket.send_to(datagram, to).ok();
        }
    }

    pub fn any_captured(&self, random: &mut Rng) -> &[u8] {
        &self.captured[random.usize(..self.captured.len())]
    }

    pub fn captured_bytes(&self) -> usize {
        self.captured.iter().map(Vec::len).sum()
    }
}
