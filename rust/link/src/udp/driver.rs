//! The thread that joins an endpoint to the sockets and the clock.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token, Waker};

use super::sockets;
use crate::endpoint::{Endpoint, SHUTDOWN_GRACE};

/// How long stopping may take: the last messages' time, and a little more for the goodbye.
const STOP_LIMIT: Duration = SHUTDOWN_GRACE.saturating_add(Duration::from_millis(100));

/// Reading and writing alternate in batches this long, so that neither can shut out the other.
const BATCH_DATAGRAMS: usize = 64;

/// The shortest time for a round of the thread, which rests for what is left once it has caught up.
/// Among many peers, waking for each datagram would cost more than handling it.
const SHORTEST_ROUND: Duration = Duration::from_micros(500);

/// The size of the read buffer, which fits any datagram. Windows fails a read that does not, and
/// others would cut it short.
const BUFFER_BYTES: usize = 1 << 16;

/// The most of a name's addresses that are tried.
const MAX_HOST_ADDRESSES: usize = 8;

const WAKER: Token = Token(0);
const SOCKETS: Token = Token(1);

/// A host's addresses, or why it has none.
type Lookup = Result<Vec<SocketAddr>, String>;

/// What a link and its thread both hold.
pub struct DriverState {
    /// The protocol's state. It is never locked across a call to a socket, so the link's owner
    /// never waits for the network.
    endpoint: Mutex<Endpoint>,
    waker: Waker,
    /// Whether the thread has yet to answer a wake-up, which spares a system call.
    is_woken: AtomicBool,
    stop_by: OnceLock<Instant>,
}

impl DriverState {
    pub fn endpoint(&self) -> MutexGuard<'_, Endpoint> {
        self.endpoint.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wake(&self) {
        if !self.is_woken.swap(true, Ordering::SeqCst) {
            // Should this fail, the thread still wakes for its next report.
            self.waker.wake().ok();
        }
    }

    pub fn stop(&self) {
        let now = Instant::now();
        self.endpoint().shut_down(now);
        self.stop_by.get_or_init(|| now + STOP_LIMIT);
        self.wake();
    }
}

pub struct Driver {
    shared: Arc<DriverState>,
    poll: Poll,
    /// A host has one socket. A guest has one for each kind of address that its host may be at.
    sockets: Vec<(SocketAddr, UdpSocket)>,
    lookup: Option<Receiver<Lookup>>,
}

impl Driver {
    pub fn new(endpoint: Endpoint) -> io::Result<Self> {
        let poll = Poll::new()?;
        let shared = Arc::new(DriverState {
            endpoint: Mutex::new(endpoint),
            waker: Waker::new(poll.registry(), WAKER)?,
            is_woken: AtomicBool::new(false),
            stop_by: OnceLock::new(),
        });
        Ok(Self { shared, poll, sockets: Vec::new(), lookup: None })
    }

    pub fn shared(&self) -> Arc<DriverState> {
        Arc::clone(&self.shared)
    }

    pub fn listen(&mut self, mut socket: UdpSocket) -> io::Result<()> {
        self.poll.registry().register(&mut socket, SOCKETS, Interest::READABLE)?;
        self.sockets.push((socket.local_addr()?, socket));
        Ok(())
    }

    /// Looks a name up on a thread that nobody waits for, since a lookup cannot be interrupted
    /// and may outlast the link.
    pub fn look_up(&mut self, name: String, port: u16) -> io::Result<()> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let shared = self.shared();
        thread::Builder::new().name("loam-lookup".to_owned()).spawn(move || {
            let lookup = match (name.as_str(), port).to_socket_addrs() {
                Ok(addresses) => Ok(addresses.take(MAX_HOST_ADDRESSES).collect()),
                Err(_) => Err(format!("the name {name:?} was not found")),
            };
            if sender.send(lookup).is_ok() {
                shared.wake();
            }
        })?;
        self.lookup = Some(receiver);
        Ok(())
    }

    /// Points a guest at those of its host's addresses that this machine can send to.
    pub fn approach(&mut self, lookup: Lookup) {
        let usable = lookup.and_then(|mut addresses| {
            let mut failure = "it has no address".to_owned();
            addresses.retain(|&address| {
                let opened = self.open_towards(address);
                opened.map_err(|error| failure = error.to_string()).is_ok()
            });
            if addresses.is_empty() { Err(failure) } else { Ok(addresses) }
        });
        self.shared.endpoint().handle_host_addresses(Instant::now(), usable);
    }

    fn open_towards(&mut self, host: SocketAddr) -> io::Result<()> {
        match self.socket_towards(host) {
            Some(_) => Ok(()),
            None => self.listen(sockets::bind((sockets::local_ip_towards(host), 0).into())?),
        }
    }

    fn socket_towards(&self, peer: SocketAddr) -> Option<&UdpSocket> {
        let ip = sockets::local_ip_towards(peer);
        let (_, socket) = self.sockets.iter().find(|(local, _)| local.ip() == ip)?;
        Some(socket)
    }

    pub fn run(mut self) {
        let mut events = Events::with_capacity(8);
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            let began_at = Instant::now();
            // Cleared before the work, so that anything flushed during it wakes us again.
            self.shared.is_woken.store(false, Ordering::SeqCst);
            if let Some(lookup) = self.lookup.as_ref().and_then(|lookup| lookup.try_recv().ok()) {
                self.approach(lookup);
            }
            let has_read_all = self.read(&mut buffer);
            self.shared.endpoint().handle_timeout(Instant::now());
            let has_written_all = self.write();

            let now = Instant::now();
            let stop_by = self.shared.stop_by.get().copied();
            let endpoint = self.shared.endpoint();
            if endpoint.is_finished() || stop_by.is_some_and(|stop_by| now >= stop_by) {
                return;
            }
            let wake_at = endpoint.poll_timeout().into_iter().chain(stop_by).min();
            drop(endpoint);
            if has_read_all && has_written_all {
                thread::sleep(SHORTEST_ROUND.saturating_sub(now - began_at));
                // Waiting fails when a signal interrupts it, which is as good as waking.
                self.poll.poll(&mut events, wake_at.map(|at| at - Instant::now())).ok();
            }
        }
    }

    /// Reads a batch from each socket, and tells whether that emptied them.
    fn read(&self, buffer: &mut [u8]) -> bool {
        let mut has_read_all = true;
        for (_, socket) in &self.sockets {
            has_read_all &= self.read_socket(socket, buffer);
        }
        has_read_all
    }

    fn read_socket(&self, socket: &UdpSocket, buffer: &mut [u8]) -> bool {
        for _ in 0..BATCH_DATAGRAMS {
            match socket.recv_from(buffer) {
                Ok((length, from)) => {
                    self.shared.endpoint().handle_datagram(Instant::now(), from, &buffer[..length]);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return true,
                // Windows fails a read to say that an earlier send found nobody listening.
                // Other peers' datagrams wait behind that error.
                Err(_) => {}
            }
        }
        false
    }

    /// Writes a batch, and tells whether that was everything.
    fn write(&self) -> bool {
        for _ in 0..BATCH_DATAGRAMS {
            let Some(transmit) = self.shared.endpoint().poll_transmit(Instant::now()) else {
                return true;
            };
            let first = self.sockets.first().map(|(_, socket)| socket);
            if let Some(socket) = self.socket_towards(transmit.to).or(first) {
                // A datagram that the system will not take is one more lost on the way.
                socket.send_to(&transmit.bytes, transmit.to).ok();
            }
        }
        false
    }
}
