//! The transport over real sockets.

mod driver;
mod error;
mod sockets;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use driver::{Driver, DriverState};
pub use error::LinkError;

use crate::endpoint::Endpoint;
use crate::{Event, GuestConfig, HostConfig, Lane, PeerId, Statistics, StreamId, Transport};

/// A host or a guest on UDP.
///
/// A thread of its own does the sending, acknowledging and timing out, so its owner may stall for
/// as long as it likes without dropping anyone. Dropping it says goodbye to every peer, and waits
/// up to 300 ms for them to hear it.
pub struct Link {
    shared: Arc<DriverState>,
    thread: Option<JoinHandle<()>>,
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
        let mut driver = Driver::new(Endpoint::host(Instant::now(), &config))?;
        driver.listen(socket)?;
        Self::start(driver, port)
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
        Self::start(driver, port)
    }

    fn start(driver: Driver, port: u16) -> Result<Self, LinkError> {
        let shared = driver.shared();
        let thread = thread::Builder::new().name("loam-link".to_owned()).spawn(|| driver.run())?;
        Ok(Self { shared, thread: Some(thread), port, has_unflushed: false })
    }

    /// The port that the host listens on, whichever end this is.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl Transport for Link {
    fn send_on(&mut self, peer: PeerId, stream: StreamId, message: &[u8]) {
        self.shared.endpoint().send(Instant::now(), peer, stream, message);
        self.has_unflushed = true;
    }

    fn send_unreliable(&mut self, peer: PeerId, lane: Lane, message: &[u8]) {
        self.shared.endpoint().send_unreliable(Instant::now(), peer, lane, message);
        self.has_unflushed = true;
    }

    fn backlog_bytes(&self, peer: PeerId) -> usize {
        self.shared.endpoint().backlog_bytes(peer)
    }

    fn total_backlog_bytes(&self, peer: PeerId) -> usize {
        self.shared.endpoint().total_backlog_bytes(peer)
    }

    fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.shared.endpoint().disconnect(Instant::now(), peer, reason);
        self.shared.wake();
    }

    fn poll(&mut self) -> Option<Event> {
        self.shared.endpoint().poll_event()
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.has_unflushed) {
            self.shared.wake();
        }
    }

    fn statistics(&self) -> Statistics {
        self.shared.endpoint().statistics()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.stop();
        if let Some(thread) = self.thread.take() {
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
