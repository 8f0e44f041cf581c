//! The transport over real sockets.

mod driver;
mod error;
mod shard;
mod sockets;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use driver::Driver;
pub use error::LinkError;
use shard::Shard;

use crate::endpoint::Endpoint;
use crate::{Event, GuestConfig, HOST, HostConfig, Lane, PeerId, Statistics, StreamId, Transport};

/// A host or a guest on UDP.
///
/// A thread of its own, or several on a large host, does the sending, acknowledging and timing out.
/// So its owner may stall for as long as it likes without dropping anyone. Dropping it says goodbye
/// to every peer, and waits up to 300 ms for them to hear it.
pub struct Link {
    shards: Vec<Arc<Shard>>,
    threads: Vec<JoinHandle<()>>,
    /// The shard that was last asked for an event. They take turns.
    polled: usize,
    port: u16,
    /// Whether messages were sent since the last flush. Waking the thread only for a whole frame's
    /// messages lets them share datagrams.
    has_unflushed: bool,
}

impl Link {
    /// Listens on an IP address of this machine, on `"localhost"`, or on `"*"` for every interface,
    /// by IPv4 and IPv6 alike where the system allows it. Port 0 picks a free [`port`](Self::port).
    pub fn host(bind_address: &str, port: u16, config: HostConfig) -> Result<Self, LinkError> {
        let socket = sockets::bind_host(bind_address, port)?;
        let port = socket.local_addr()?.port();
        let mut endpoints = Endpoint::hosts(Instant::now(), &config, config.thread_count());
        let mut first = Driver::new(endpoints.remove(0))?;
        first.listen(socket)?;
        let followers = endpoints.into_iter().map(|endpoint| first.add_follower(endpoint));
        let followers = followers.collect::<Result<Vec<_>, _>>()?;
        Self::start([first].into_iter().chain(followers), port)
    }

    /// Starts to join the host with this name or IP address, and returns at once. Within five
    /// seconds comes [`Event::Connected`] or [`Event::Disconnected`].
    pub fn join(address: &str, port: u16, config: GuestConfig) -> Result<Self, LinkError> {
        let literal = sockets::parse_ip(address);
        if address.is_empty() || port == 0 || literal.is_some_and(|ip| ip.is_unspecified()) {
            return Err(LinkError::BadAddress {
                address: format!("{address}:{port}"),
                fix: "give the host's name or IP address, and the port that it listens on",
            });
        }
        let mut driver = Driver::new(Endpoint::guest(Instant::now(), &config))?;
        match literal {
            Some(ip) => driver.approach(Ok(vec![SocketAddr::new(ip, port)])),
            None => driver.look_up(address.to_owned(), port)?,
        }
        Self::start([driver], port)
    }

    fn start(drivers: impl IntoIterator<Item = Driver>, port: u16) -> Result<Self, LinkError> {
        let mut link =
            Self { shards: Vec::new(), threads: Vec::new(), polled: 0, port, has_unflushed: false };
        for driver in drivers {
            link.shards.push(driver.shard());
            link.threads
                .push(thread::Builder::new().name("loam-link".to_owned()).spawn(|| driver.run())?);
        }
        Ok(link)
    }

    /// The shards give out ids in turn, so a peer's id tells which it belongs to.
    fn shard_of(&self, peer: PeerId) -> &Shard {
        &self.shards[peer.saturating_sub(HOST + 1) as usize % self.shards.len()]
    }

    /// The port that the host listens on, whichever end this is.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl Transport for Link {
    fn send_on(&mut self, peer: PeerId, stream: StreamId, message: &[u8]) {
        self.shard_of(peer).endpoint().send(Instant::now(), peer, stream, message);
        self.has_unflushed = true;
    }

    fn send_unreliable(&mut self, peer: PeerId, lane: Lane, message: &[u8]) {
        self.shard_of(peer).endpoint().send_unreliable(Instant::now(), peer, lane, message);
        self.has_unflushed = true;
    }

    fn backlog_bytes(&self, peer: PeerId) -> usize {
        self.shard_of(peer).endpoint().backlog_bytes(peer)
    }

    fn total_backlog_bytes(&self, peer: PeerId) -> usize {
        self.shard_of(peer).endpoint().total_backlog_bytes(peer)
    }

    fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.shard_of(peer).endpoint().disconnect(Instant::now(), peer, reason);
        self.shard_of(peer).wake();
    }

    fn poll(&mut self) -> Option<Event> {
        (0..self.shards.len()).find_map(|_| {
            self.polled = (self.polled + 1) % self.shards.len();
            self.shards[self.polled].endpoint().poll_event()
        })
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.has_unflushed) {
            self.shards.iter().for_each(|shard| shard.wake());
            self.threads.iter().for_each(|thread| thread.thread().unpark());
        }
    }

    fn statistics(&self) -> Statistics {
        Endpoint::statistics_of(self.shards.iter().map(|shard| shard.endpoint()))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shards.iter().for_each(|shard| shard.stop());
        for thread in self.threads.drain(..) {
            // A panic on that thread has been reported already.
            thread.join().ok();
        }
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Link").field("port", &self.port).finish_non_exhaustive()
    }
}
