//! Tests that handle the datagrams themselves, which the public transports never show.

mod rogue;
mod tampering;

use std::iter;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

const HOST_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 1));
const GUEST_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 2));

fn random_bytes(random: &mut fastrand::Rng, max_bytes: usize) -> Vec<u8> {
    let length_bytes = random.usize(..=max_bytes);
    iter::repeat_with(|| random.u8(..)).take(length_bytes).collect()
}
