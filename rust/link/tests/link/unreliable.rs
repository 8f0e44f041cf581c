//! Unreliable messages that are long, out of order, or more than the path carries.

use std::collections::BTreeSet;

use loam_link::{Event, Faults, HOST, Lane, Transport};

use crate::support::{GUEST, ORDERED, Pair, awful, distant, events, millis, seconds};

const UNORDERED: Lane = Lane { number: 0, is_ordered: false };

/// A message whose bytes follow from its number.
fn numbered(number: u32, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(number.into()).fill(&mut bytes);
    bytes[..4].copy_from_slice(&number.to_be_bytes());
    bytes
}

/// The numbers of the messages that have arrived, each of which must be intact.
fn numbers(receiver: &mut impl Transport) -> Vec<u32> {
    let number_of = |event| {
        let Event::Unreliable { bytes, .. } = event else { panic!("unexpected {event:?}") };
        let number = u32::from_be_bytes(*bytes.first_chunk().unwrap());
        assert!(bytes == numbered(number, bytes.len()), "message {number} is corrupt");
        number
    };
    events(receiver).into_iter().map(number_of).collect()
}

#[test]
fn a_long_message_arrives_whole_or_not_at_all() {
    for lane in [ORDERED, UNORDERED] {
        let Pair { network, mut host, mut guest } = Pair::new(1, awful());
        let mut arrived = Vec::new();
        for number in 0..1000 {
            guest.send_unreliable(HOST, lane, &numbered(number, 3000));
            network.advance(millis(10));
            arrived.extend(numbers(&mut host));
        }
        // Each of its three datagrams has four chances in five.
        assert!((400..560).contains(&arrived.len()), "{} arrived", arrived.len());
        assert_eq!(BTreeSet::from_iter(&arrived).len(), arrived.len());
        assert_eq!(arrived.is_sorted(), lane.is_ordered);
    }
}

#[test]
fn only_a_newer_message_of_its_own_ordered_lane_makes_one_stale() {
    let other = Lane { number: 1, ..ORDERED };
    for (slow, quick, expected) in [
        (ORDERED, ORDERED, &[1][..]),
        (ORDERED, other, &[1, 0]),
        (ORDERED, UNORDERED, &[1, 0]),
        (UNORDERED, UNORDERED, &[1, 0]),
    ] {
        let Pair { network, mut host, mut guest } = Pair::new(1, distant());
        guest.send_unreliable(HOST, slow, &numbered(0, 1350));
        network.advance(millis(1));
        network.set_faults(Faults::default());
        guest.send_unreliable(HOST, quick, &numbered(1, 1350));
        network.advance(seconds(1));
        assert_eq!(numbers(&mut host), expected);
    }
}

#[test]
fn a_lane_that_gets_too_much_stays_fresh_in_every_part_and_spares_the_others() {
    const PER_FRAME: u32 = 12;
    const FRAMES: u32 = 600;
    let narrow = Faults { bytes_per_second: Some(250_000), ..distant() };
    let Pair { network, mut host, mut guest } = Pair::new(1, narrow);
    let mut newest_frames = [0; PER_FRAME as usize];
    for frame in 0..FRAMES {
        for part in 0..PER_FRAME {
            host.send_unreliable(GUEST, UNORDERED, &numbered(frame * PER_FRAME + part, 1350));
        }
        network.advance(millis(16));
        for number in numbers(&mut guest) {
            let (sent_in, part) = (number / PER_FRAME, number % PER_FRAME);
            assert!(frame - sent_in < 32, "one of frame {sent_in} came in frame {frame}");
            newest_frames[part as usize] = sent_in;
        }
    }
    assert!(newest_frames.iter().all(|&frame| frame > FRAMES - 60), "{newest_frames:?}");

    host.send(GUEST, b"edit");
    host.send_unreliable(GUEST, ORDERED, b"pose");
    network.advance(millis(300));
    let arrived = events(&mut guest);
    assert!(arrived.contains(&Event::Message { peer: HOST, stream: 0, bytes: b"edit".into() }));
    assert!(arrived.contains(&Event::Unreliable { peer: HOST, bytes: b"pose".into() }));
}
