//! What becomes of a datagram between two endpoints.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::datagram::Transmit;

/// What UDP and IPv4 add to a datagram.
const HEADER_BYTES: usize = 28;

/// How a [`FaultyNetwork`](crate::FaultyNetwork) treats each datagram, in both directions. The
/// default is a perfect network with no delay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Faults {
    /// The chance, from 0 to 1, that a datagram is lost.
    pub loss: f64,
    /// The chance that a datagram arrives twice.
    pub repeats: f64,
    /// The chance that a datagram is held back, by up to 50 ms, while later ones pass.
    pub reordering: f64,
    /// The delay one way, which is half the round trip.
    pub latency: Duration,
    /// The most that is added at random to each datagram's delay. This reorders them too.
    pub jitter: Duration,
    /// How fast each endpoint can send, if there is a limit. All guests share the host's.
    pub bytes_per_second: Option<u64>,
    /// How much may wait for that limit before datagrams are dropped. 256 KiB by default.
    pub queue_bytes: usize,
    /// Whether everything is lost.
    pub outage: bool,
}

const MAX_HOLD_BACK: Duration = Duration::from_millis(50);

impl Default for Faults {
    fn default() -> Self {
        Self {
            loss: 0.0,
            repeats: 0.0,
            reordering: 0.0,
            latency: Duration::ZERO,
            jitter: Duration::ZERO,
            bytes_per_second: None,
            queue_bytes: 256 << 10,
            outage: false,
        }
    }
}

pub struct Wires {
    pub faults: Faults,
    random: fastrand::Rng,
    /// The datagrams in flight, by time of arrival and then by order of sending.
    on_the_way: BTreeMap<(Instant, u64), (SocketAddr, Transmit)>,
    carried: u64,
    /// When each sender's queue will be empty.
    busy_until: HashMap<SocketAddr, Instant>,
}

impl Wires {
    pub fn new(seed: u64, faults: Faults) -> Self {
        Self {
            faults,
            random: fastrand::Rng::with_seed(seed),
            on_the_way: BTreeMap::new(),
            carried: 0,
            busy_until: HashMap::new(),
        }
    }

    pub fn send(&mut self, now: Instant, from: SocketAddr, transmit: Transmit) {
        let Some(leaves_at) = self.enqueue(now, from, transmit.bytes.len()) else {
            return;
        };
        if self.faults.outage || self.happens(self.faults.loss) {
            return;
        }
        if self.happens(self.faults.repeats) {
            self.carry(leaves_at, from, transmit.clone());
        }
        self.carry(leaves_at, from, transmit);
    }

    /// Gives the time at which a datagram leaves its sender's queue, unless that is full.
    fn enqueue(&mut self, now: Instant, from: SocketAddr, length_bytes: usize) -> Option<Instant> {
        let Some(rate) = self.faults.bytes_per_second else {
            return Some(now);
        };
        let time_for = |bytes: usize| Duration::from_secs_f64(bytes as f64 / rate.max(1) as f64);
        let busy_until = self.busy_until.entry(from).or_insert(now);
        if *busy_until - now > time_for(self.faults.queue_bytes) {
            return None;
        }
        *busy_until = now.max(*busy_until) + time_for(length_bytes + HEADER_BYTES);
        Some(*busy_until)
    }

    fn carry(&mut self, leaves_at: Instant, from: SocketAddr, transmit: Transmit) {
        let mut delay = self.faults.latency + self.faults.jitter.mul_f64(self.random.f64());
        if self.happens(self.faults.reordering) {
            delay += MAX_HOLD_BACK.mul_f64(self.random.f64());
        }
        self.carried += 1;
        self.on_the_way.insert((leaves_at + delay, self.carried), (from, transmit));
    }

    fn happens(&mut self, chance: f64) -> bool {
        self.random.f64() < chance
    }

    pub fn next_arrival_at(&self) -> Option<Instant> {
        self.on_the_way.keys().next().map(|&(at, _)| at)
    }

    /// Gives a datagram that has arrived by `now`, and its sender.
    pub fn poll_arrival(&mut self, now: Instant) -> Option<(SocketAddr, Transmit)> {
        let first = self.on_the_way.first_entry()?;
        (first.key().0 <= now).then(|| first.remove())
    }
}
