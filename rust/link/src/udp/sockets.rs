//! Choosing local addresses and opening sockets on them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use mio::net::UdpSocket;
use socket2::{Domain, Protocol, Socket, Type};

use super::error::LinkError;

/// The size asked for a socket's buffers, to hold a few peers' full windows while the thread is not
/// running. Systems may grant less.
const SYSTEM_BUFFER_BYTES: usize = 2 << 20;

pub fn bind_host(address: &str, port: u16) -> Result<UdpSocket, LinkError> {
    let bad_address = || LinkError::BadAddress {
        address: address.to_owned(),
        fix: "give one of this machine's IP addresses, or \"*\" for all of them",
    };
    let bound = match address {
        "*" => bind((Ipv6Addr::UNSPECIFIED, port).into()).or_else(|error| match error.kind() {
            io::ErrorKind::AddrInUse => Err(error),
            // This machine has no IPv6.
            _ => bind((Ipv4Addr::UNSPECIFIED, port).into()),
        }),
        "localhost" => bind((Ipv4Addr::LOCALHOST, port).into()),
        _ => bind((parse_ip(address).ok_or_else(bad_address)?, port).into()),
    };
    bound.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => LinkError::PortInUse(port),
        io::ErrorKind::AddrNotAvailable => bad_address(),
        _ => LinkError::System(error),
    })
}

/// Reads an IP address, with or without the brackets that URLs put around IPv6.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    bare.unwrap_or(text).parse().ok().map(|ip: IpAddr| ip.to_canonical())
}

/// Where a guest binds. Staying on loopback when it can keeps firewalls from asking the player.
pub fn local_ip_towards(host: SocketAddr) -> IpAddr {
    match host.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
    if address.ip() == Ipv6Addr::UNSPECIFIED {
        // Systems differ in whether such a socket takes IPv4 too unless told.
        socket.set_only_v6(false)?;
    }
    // Smaller buffers only mean more loss in a burst.
    socket.set_recv_buffer_size(SYSTEM_BUFFER_BYTES).ok();
    socket.set_send_buffer_size(SYSTEM_BUFFER_BYTES).ok();
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    Ok(UdpSocket::from_std(socket.into()))
}
