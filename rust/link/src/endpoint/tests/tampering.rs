//! A host and a guest, and someone without their keys on the path between them.

use std::iter;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::{GUEST_ADDRESS, HOST_ADDRESS, random_bytes};
use crate::datagram::{Datagram, MAX_DATAGRAM_BYTES, VERSION};
use crate::endpoint::Endpoint;
use crate::{Cause, Event, GuestConfig, HOST, HostConfig, Lane, MAIN_STREAM};

struct Pair {
    now: Instant,
    host: Endpoint,
    guest: Endpoint,
}

impl Pair {
    fn new(host_addresses: Result<Vec<SocketAddr>, String>) -> Self {
        let now = Instant::now();
        let mut guest = Endpoint::guest(now, &GuestConfig::default());
        guest.handle_host_addresses(now, host_addresses);
        Self { now, host: Endpoint::host(now, &HostConfig::default()), guest }
    }

    /// Runs for a quarter of a second, delivering what `path` makes of each datagram.
    fn run(&mut self, mut path: impl FnMut(Vec<u8>) -> Vec<Vec<u8>>) {
        for _ in 0..25 {
            self.now += Duration::from_millis(10);
            self.guest.handle_timeout(self.now);
            while let Some(transmit) = self.guest.poll_transmit(self.now) {
                assert!(transmit.bytes.len() <= MAX_DATAGRAM_BYTES);
                for bytes in path(transmit.bytes).iter().filter(|_| transmit.to == HOST_ADDRESS) {
                    self.host.handle_datagram(self.now, GUEST_ADDRESS, bytes);
                }
            }
            self.host.handle_timeout(self.now);
            while let Some(transmit) = self.host.poll_transmit(self.now) {
                for bytes in path(transmit.bytes) {
                    self.guest.handle_datagram(self.now, HOST_ADDRESS, &bytes);
                }
            }
        }
    }

    /// Requires that joining and a message of each kind give each of their events exactly once.
    fn converse(&mut self, mut path: impl FnMut(Vec<u8>) -> Vec<Vec<u8>>) {
        self.run(&mut path);
        assert!(matches!(events(&mut self.host)[..], [Event::Connected { peer: 2, .. }]));
        assert!(matches!(events(&mut self.guest)[..], [Event::Connected { own_id: 2, .. }]));

        self.guest.send(self.now, HOST, MAIN_STREAM, &[7; 3000]);
        self.guest.send_unreliable(self.now, HOST, Lane::default(), b"here");
        self.run(&mut path);
        let expected = [
            Event::Message { peer: 2, stream: MAIN_STREAM, bytes: vec![7; 3000] },
            Event::Unreliable { peer: 2, bytes: b"here".to_vec() },
        ];
        assert_eq!(events(&mut self.host), expected);
        assert_eq!(events(&mut self.guest), []);
    }

    fn failure(&mut self) -> Cause {
        match &events(&mut self.guest)[..] {
            [Event::Disconnected { peer: HOST, cause }] => cause.clone(),
            other => panic!("expected a failure to join, not {other:?}"),
        }
    }
}

fn pair() -> Pair {
    Pair::new(Ok(vec![HOST_ADDRESS]))
}

fn events(endpoint: &mut Endpoint) -> Vec<Event> {
    iter::from_fn(|| endpoint.poll_event()).collect()
}

#[test]
fn cut_and_oversized_datagrams_are_ignored() {
    pair().converse(|datagram| {
        let cut = (0..datagram.len()).map(|length| datagram[..length].to_vec());
        let padded = [1, 60_000].map(|extra| [&datagram[..], &vec![0; extra]].concat());
        cut.chain(padded).chain([datagram.clone()]).collect()
    });
}

#[test]
fn junk_of_every_kind_is_ignored() {
    let mut random = fastrand::Rng::with_seed(1);
    pair().converse(|datagram| {
        let junk = (0..500)
            .map(|kind: u16| [vec![(kind % 10) as u8], random_bytes(&mut random, 120)].concat());
        junk.chain([datagram]).collect()
    });
}

#[test]
fn an_altered_challenge_or_frame_is_ignored() {
    pair().converse(|datagram| {
        let is_protected = matches!(
            Datagram::decode(&datagram),
            Some(Datagram::Challenge(..) | Datagram::Sealed(..))
        );
        let altered = (1..datagram.len()).filter(|_| is_protected).map(|index| {
            let mut altered = datagram.clone();
            altered[index] ^= 1;
            altered
        });
        altered.chain([datagram.clone()]).collect()
    });
}

#[test]
fn replaying_everything_ever_sent_changes_nothing() {
    let mut recorded = Vec::new();
    let mut pair = pair();
    pair.converse(|datagram| {
        recorded.push(datagram.clone());
        vec![datagram; 2]
    });

    let received_bytes = pair.host.statistics().bytes_received;
    for _ in 0..60 {
        for datagram in &recorded {
            pair.host.handle_datagram(pair.now, GUEST_ADDRESS, datagram);
            pair.guest.handle_datagram(pair.now, HOST_ADDRESS, datagram);
        }
        pair.run(|datagram| vec![datagram]);
    }
    assert!(pair.host.statistics().bytes_received > received_bytes);
    assert_eq!(events(&mut pair.host), []);
    assert_eq!(events(&mut pair.guest), []);
}

#[test]
fn messages_cannot_be_read_on_the_way() {
    pair().converse(|datagram| {
        assert!(!datagram.windows(16).any(|window| window == [7; 16]));
        vec![datagram]
    });
}

#[test]
fn a_guest_of_another_version_is_told_the_hosts() {
    let mut pair = pair();
    pair.run(|datagram| match Datagram::decode(&datagram) {
        Some(Datagram::Hello(attempt, ..)) => {
            vec![Datagram::ForeignHello(attempt, VERSION + 1).encode()]
        }
        _ => vec![datagram],
    });
    assert!(matches!(pair.failure(), Cause::WrongVersion { host: VERSION, .. }));
    assert_eq!(events(&mut pair.host), []);
}

#[test]
fn every_address_of_a_name_is_tried() {
    let silent = |port| SocketAddr::new(HOST_ADDRESS.ip(), port);
    Pair::new(Ok(vec![silent(8), HOST_ADDRESS, silent(9)])).converse(|datagram| vec![datagram]);
}

#[test]
fn a_name_with_no_address_is_unreachable() {
    let mut pair = Pair::new(Err("no such name".to_owned()));
    assert_eq!(pair.failure().to_string(), "Could not reach the host: no such name.");
}

#[test]
fn a_flood_of_hellos_leaves_a_bounded_queue_of_replies() {
    let mut pair = pair();
    let hello = Datagram::Hello([1; 8], [0; 16], [0; 48]).encode();
    for port in 1..2000 {
        pair.host.handle_datagram(pair.now, SocketAddr::new(GUEST_ADDRESS.ip(), port), &hello);
    }
    assert_eq!(pair.host.replies.len(), crate::endpoint::MAX_WAITING_REPLIES);
}

#[test]
fn whatever_decodes_as_a_datagram_encodes_to_the_same_bytes() {
    for seed in 0..100_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let bytes = [vec![random.u8(..10)], random_bytes(&mut random, 110)].concat();
        if let Some(datagram) = Datagram::decode(&bytes) {
            assert_eq!(datagram.encode(), bytes, "seed {seed}");
        }
    }
}
