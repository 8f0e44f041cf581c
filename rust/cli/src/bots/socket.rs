//! A bot's own UDP socket.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use loam_link::{Arrival, Carrier, HOST, PeerId};

/// A bot's socket. It is polled, since a thread for each of hundreds of bots would cost more than
/// the server does.
pub struct Socket(UdpSocket);

impl Socket {
    pub fn towards(server: SocketAddr) -> io::Result<Self> {
        let local: IpAddr = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }
}

impl Carrier for Socket {
    fn own_id(&self) -> Option<PeerId> {
        None
    }

    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        // One that the system will not take is one more lost on the way.
        let _ = self.0.send(datagram);
    }

    fn poll(&mut self) -> Option<Arrival> {
        let mut buffer = [0; 1500];
        let length = self.0.recv(&mut buffer).ok()?;
        Some(Arrival::Datagram(HOST, buffer[..length].to_vec()))
    }
}
