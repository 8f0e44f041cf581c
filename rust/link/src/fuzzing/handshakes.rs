//! Handshakes with someone on the path.
//!
//! Keys and cookies are new in every run, so no fixed bytes get past them. Each step of an input
//! therefore says what becomes of the datagram that is really due: a byte of flags, and then bytes
//! to XOR it with.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::{GUEST_ADDRESS, HOST_ADDRESS, datagram_samples, transmits};
use crate::datagram::Datagram;
use crate::endpoint::Endpoint;
use crate::{Event, GuestConfig, HostConfig, PrivateKey};

/// A step's flag: its bytes are sent as they are.
const REPLACED: u8 = 1;
/// A step's flag: the datagram ends where the step's bytes do.
const CUT: u8 = 2;
/// A step's flag: the datagram comes from another port.
const MISPLACED: u8 = 4;
/// The flags above this bit count the tenths of a second that pass first.
const DELAY_SHIFT: u8 = 3;

const PASSWORD: &str = "right";
const HOST_KEY: PrivateKey = PrivateKey::from_bytes([1; 32]);

/// Checks that a host admits nobody without the password, sends an unproved address less than it
/// got, and still admits a real guest afterwards. The input is valid if the host answered it.
pub fn check_gate(steps: &[&[u8]]) -> bool {
    let mut now = Instant::now();
    let (mut host, mut stranger) = (host(now), guest(now, "wrong"));
    let (mut due, mut cookies, mut has_answered) = (Vec::new(), Vec::new(), false);
    for step in steps {
        due = transmits(&mut stranger, now).pop().map_or(due, |transmit| transmit.bytes);
        let (from, request) = tamper(step, &due, GUEST_ADDRESS, &mut now);
        host.handle_datagram(now, from, &request);
        let is_proved = matches!(
            Datagram::decode(&request),
            Some(Datagram::Hello(_, cookie, _)) if cookies.contains(&(from, cookie))
        );
        let replies = transmits(&mut host, now);
        assert!(replies.len() <= 1);
        for reply in replies {
            assert_eq!(reply.to, from);
            assert!(is_proved || reply.bytes.len() < request.len(), "a reply amplifies");
            if let Some(Datagram::Retry(_, cookie)) = Datagram::decode(&reply.bytes) {
                cookies.push((from, cookie));
            }
            stranger.handle_datagram(now, HOST_ADDRESS, &reply.bytes);
            has_answered = true;
        }
        assert_eq!(host.poll_event(), None);
    }

    let (mut guest, elsewhere) = (guest(now, PASSWORD), SocketAddr::from(([127, 0, 0, 2], 1)));
    for _round_trip in 0..3 {
        for reply in ask(&mut guest, elsewhere, &mut host, now) {
            guest.handle_datagram(now, HOST_ADDRESS, &reply);
        }
    }
    assert!(matches!(guest.poll_event(), Some(Event::Connected { .. })), "a guest is locked out");
    has_answered
}

/// Checks that a guest joins the real host or gives up, and does not hang. The input is valid if it
/// joined.
pub fn check_applicant(steps: &[&[u8]]) -> bool {
    let mut now = Instant::now();
    let (mut host, mut guest) = (host(now), guest(now, PASSWORD));
    let mut due = Vec::new();
    for step in steps {
        due = ask(&mut guest, GUEST_ADDRESS, &mut host, now).into_iter().next().unwrap_or(due);
        let (from, reply) = tamper(step, &due, HOST_ADDRESS, &mut now);
        guest.handle_datagram(now, from, &reply);
    }

    guest.handle_timeout(now + Duration::from_secs(60));
    match std::iter::from_fn(|| guest.poll_event()).collect::<Vec<_>>()[..] {
        [Event::Connected { key, .. }, Event::Disconnected { .. }] => {
            assert_eq!(key, HOST_KEY.public_key());
            true
        }
        [Event::Disconnected { .. }] => false,
        ref events => panic!("joining came to {events:?}"),
    }
}

/// The three round trips untouched, and with a stray datagram of each kind among them.
pub fn handshake_samples() -> Vec<Vec<Vec<u8>>> {
    let untouched = vec![vec![0; 1 + 105]; 3];
    let with_stray = datagram_samples().into_iter().map(|datagram| {
        let mut steps = untouched.clone();
        steps.insert(1, [&[REPLACED | 1 << DELAY_SHIFT], &datagram[..]].concat());
        steps
    });
    with_stray.chain([untouched.clone()]).collect()
}

/// Lets the step's time pass, and gives the sender and the bytes that arrive in place of `due`.
fn tamper(step: &[u8], due: &[u8], sender: SocketAddr, now: &mut Instant) -> (SocketAddr, Vec<u8>) {
    let (&flags, bytes) = step.split_first().unwrap_or((&0, &[]));
    *now += Duration::from_millis(100) * u32::from(flags >> DELAY_SHIFT);
    let mut datagram = due.to_vec();
    datagram.iter_mut().zip(bytes).for_each(|(byte, change)| *byte ^= change);
    if flags & CUT != 0 {
        datagram.truncate(bytes.len());
    }
    let from = if flags & MISPLACED != 0 { SocketAddr::new(sender.ip(), 9) } else { sender };
    (from, if flags & REPLACED != 0 { bytes.to_vec() } else { datagram })
}

/// Delivers what `guest` has to say, and gives the host's replies.
fn ask(guest: &mut Endpoint, from: SocketAddr, host: &mut Endpoint, now: Instant) -> Vec<Vec<u8>> {
    for request in transmits(guest, now) {
        host.handle_datagram(now, from, &request.bytes);
    }
    let replies = transmits(host, now).into_iter().filter(|reply| reply.to == from);
    replies.map(|reply| reply.bytes).collect()
}

fn host(now: Instant) -> Endpoint {
    let config = HostConfig { password: PASSWORD.into(), key: HOST_KEY, ..HostConfig::default() };
    Endpoint::host(now, &config)
}

fn guest(now: Instant, password: &str) -> Endpoint {
    let config = GuestConfig { password: password.into(), ..GuestConfig::default() };
    let mut guest = Endpoint::guest(now, &config);
    guest.handle_host_addresses(now, Ok(vec![HOST_ADDRESS]));
    guest
}
