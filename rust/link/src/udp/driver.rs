//! The thread that joins an endpoint to the sockets and the clock.

use std::hash::{BuildHasher, RandomState};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{io, thread};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use super::shard::Shard;
use super::sockets;
use crate::endpoint::Endpoint;

/// Reading and writing alternate in batches this long, so that neither can shut out the other.
const BATCH_DATAGRAMS: usize = 64;

/// Once it has caught up, the thread rests for what is left of this long for each peer, up to a limit.
/// Among many peers, waking for each datagram would cost more than handling it.
const ROUND_PER_PEER: Duration = Duration::from_micros(25);
const LONGEST_ROUND: Duration = Duration::from_millis(4);

/// The size of the read buffer, which fits any datagram. Windows fails a read that does not, and
/// others would cut it short.
const BUFFER_BYTES: usize = 1 << 16;

/// The most of a name's addresses that are tried.
const MAX_HOST_ADDRESSES: usize = 8;

const WAKER: Token = Token(0);
const SOCKETS: Token = Token(1);

/// A host's addresses, or why it has none.
type Lookup = Result<Vec<SocketAddr>, String>;

pub struct Driver {
    shard: Arc<Shard>,
    /// The other shards that this thread reads for. An address always goes to the same one.
    followers: Vec<Arc<Shard>>,
    router: RandomState,
    /// Whether another thread reads the sockets, so that this one only writes to them.
    is_follower: bool,
    poll: Poll,
    /// A host has one socket. A guest has one for each kind of address that its host may be at.
    sockets: Vec<(SocketAddr, Arc<UdpSocket>)>,
    lookup: Option<Receiver<Lookup>>,
}

impl Driver {
    pub fn new(endpoint: Endpoint) -> io::Result<Self> {
        let poll = Poll::new()?;
        Ok(Self {
            shard: Arc::new(Shard::new(endpoint, poll.registry(), WAKER)?),
            followers: Vec::new(),
            router: RandomState::new(),
            is_follower: false,
            poll,
            sockets: Vec::new(),
            lookup: None,
        })
    }

    /// A driver that takes a share of the peers at this one's sockets.
    pub fn add_follower(&mut self, endpoint: Endpoint) -> io::Result<Self> {
        let follower =
            Self { is_follower: true, sockets: self.sockets.clone(), ..Self::new(endpoint)? };
        self.followers.push(follower.shard());
        Ok(follower)
    }

    pub fn shard(&self) -> Arc<Shard> {
        Arc::clone(&self.shard)
    }

    pub fn listen(&mut self, mut socket: UdpSocket) -> io::Result<()> {
        self.poll.registry().register(&mut socket, SOCKETS, Interest::READABLE)?;
        self.sockets.push((socket.local_addr()?, Arc::new(socket)));
        Ok(())
    }

    /// Looks a name up on a thread that nobody waits for, since a lookup cannot be interrupted
    /// and may outlast the link.
    pub fn look_up(&mut self, name: String, port: u16) -> io::Result<()> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let shard = self.shard();
        thread::Builder::new().name("loam-lookup".to_owned()).spawn(move || {
            let lookup = match (name.as_str(), port).to_socket_addrs() {
                Ok(addresses) => Ok(addresses.take(MAX_HOST_ADDRESSES).collect()),
                Err(_) => Err(format!("the name {name:?} was not found")),
            };
            if sender.send(lookup).is_ok() {
                shard.wake();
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
        self.shard.endpoint().handle_host_addresses(Instant::now(), usable);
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
        Some(&**socket)
    }

    pub fn run(mut self) {
        let mut events = Events::with_capacity(8);
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            let began_at = Instant::now();
            for (from, datagram) in self.shard.begin_round() {
                self.shard.endpoint().handle_datagram(began_at, from, &datagram);
            }
            if let Some(lookup) = self.lookup.as_ref().and_then(|lookup| lookup.try_recv().ok()) {
                self.approach(lookup);
            }
            let has_read_all = self.is_follower || self.read(&mut buffer);
            self.shard.endpoint().handle_timeout(Instant::now());
            let has_written_all = self.write();

            let now = Instant::now();
            let stop_by = self.shard.stop_by();
            let endpoint = self.shard.endpoint();
            // The answers to the followers' goodbyes come through this thread, so it ends last.
            let has_finished = |shard: &Arc<Shard>| shard.endpoint().is_finished();
            let is_finished = endpoint.is_finished() && self.followers.iter().all(has_finished);
            if is_finished || stop_by.is_some_and(|stop_by| now >= stop_by) {
                return;
            }
            let wake_at = endpoint.poll_timeout().into_iter().chain(stop_by).min();
            let round = (ROUND_PER_PEER * endpoint.peer_count() as u32).min(LONGEST_ROUND);
            drop(endpoint);
            if has_read_all && has_written_all {
                rest(round.saturating_sub(now - began_at));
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
        let mut failures = 0;
        for _ in 0..BATCH_DATAGRAMS {
            match socket.recv_from(buffer) {
                Ok((length, from)) => self.route(from, &buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return true,
                // Windows fails a read to say that an earlier send found nobody listening.
                // Other peers' datagrams wait behind that error.
                Err(_) => failures += 1,
            }
        }
        // A socket that has broken for good must not keep a core busy.
        if failures == BATCH_DATAGRAMS {
            thread::sleep(LONGEST_ROUND);
        }
        false
    }

    /// Gives a datagram to the shard that has its sender's session.
    fn route(&self, from: SocketAddr, datagram: &[u8]) {
        // The number after the last follower's stands for this thread's own shard.
        let index = match self.followers.len() {
            0 => 0,
            count => self.router.hash_one(from) as usize % (count + 1),
        };
        match self.followers.get(index) {
            Some(follower) => follower.forward(from, datagram),
            None => self.shard.endpoint().handle_datagram(Instant::now(), from, datagram),
        }
    }

    /// Writes a batch, and tells whether that was everything.
    fn write(&self) -> bool {
        for _ in 0..BATCH_DATAGRAMS {
            let Some(transmit) = self.shard.endpoint().poll_transmit(Instant::now()) else {
                return true;
            };
            let first = self.sockets.first().map(|(_, socket)| &**socket);
            if let Some(socket) = self.socket_towards(transmit.to).or(first) {
                // A datagram that the system will not take is one more lost on the way.
                socket.send_to(&transmit.bytes, transmit.to).ok();
            }
        }
        false
    }
}

/// Waits for `time`, or until the link's owner flushes. Windows parks a thread for whole ticks of its
/// timer, which can be 16 ms, so there a flush waits instead.
fn rest(time: Duration) {
    if cfg!(windows) { thread::sleep(time) } else { thread::park_timeout(time) }
}
