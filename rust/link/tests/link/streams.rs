//! Streams keep their own order, and do not hold one another up.

use std::collections::BTreeMap;

use loam_link::{Event, Faults, HOST, MAIN_STREAM, MAX_SIDE_MESSAGE_BYTES, StreamId, Transport};

use crate::support::{GUEST, Pair, awful, closed, distant, events, millis, seconds};

fn messages(receiver: &mut impl Transport) -> Vec<(StreamId, Vec<u8>)> {
    let unpack = |event| match event {
        Event::Message { stream, bytes, .. } => (stream, bytes),
        other => panic!("unexpected {other:?}"),
    };
    events(receiver).into_iter().map(unpack).collect()
}

#[test]
fn each_stream_arrives_whole_and_in_order_on_an_awful_network() {
    for seed in 0..6 {
        let Pair { network, mut host, mut guest } = Pair::new(seed, awful());
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut sent, mut received) = <(BTreeMap<_, Vec<_>>, BTreeMap<_, Vec<_>>)>::default();
        for step in 0..1500 {
            if step < 500 {
                let stream = [0, 1, 2, 255, random.u8(..)][random.usize(..5)];
                let max_bytes = 1 << random.u32(..15);
                let mut bytes = vec![0; random.usize(..max_bytes)];
                random.fill(&mut bytes);
                guest.send_on(HOST, stream, &bytes);
                sent.entry(stream).or_default().push(bytes);
            }
            network.advance(millis(10));
            for (stream, bytes) in messages(&mut host) {
                received.entry(stream).or_default().push(bytes);
            }
        }
        assert!(sent == received);
    }
}

#[test]
fn a_loss_holds_up_only_its_own_stream() {
    for (unlucky, other) in [(MAIN_STREAM, 1), (1, MAIN_STREAM), (1, 2)] {
        let Pair { network, mut host, mut guest } = Pair::new(1, distant());
        network.set_faults(Faults { outage: true, ..distant() });
        host.send_on(GUEST, unlucky, b"lost");
        network.advance(millis(1));
        network.set_faults(distant());
        host.send_on(GUEST, unlucky, b"behind");
        host.send_on(GUEST, other, b"beside");
        network.advance(millis(55));
        assert_eq!(messages(&mut guest), [(other, b"beside".to_vec())]);
        network.advance(seconds(1));
        let late = [(unlucky, b"lost".to_vec()), (unlucky, b"behind".to_vec())];
        assert_eq!(messages(&mut guest), late);
    }
}

#[test]
fn a_long_backlog_holds_up_only_its_own_stream() {
    for (busy, other) in [(MAIN_STREAM, 1), (1, MAIN_STREAM), (1, 2)] {
        let narrow = Faults { bytes_per_second: Some(250_000), ..distant() };
        let Pair { network, mut host, mut guest } = Pair::new(1, narrow);
        (0..8).for_each(|_| host.send_on(GUEST, busy, &vec![0; MAX_SIDE_MESSAGE_BYTES]));
        network.advance(seconds(2));
        assert_eq!(host.backlog_bytes(GUEST) > 0, busy == MAIN_STREAM);
        assert!(host.total_backlog_bytes(GUEST) > 7 << 20);
        host.send_on(GUEST, other, &[1; 5000]);
        network.advance(millis(400));
        assert_eq!(messages(&mut guest), [(other, vec![1; 5000])]);
    }
}

#[test]
fn long_messages_on_many_streams_all_arrive_and_a_short_one_first() {
    let Pair { network, mut host, mut guest } = Pair::new(1, Faults::default());
    (0..12).for_each(|id| guest.send_on(HOST, id, &vec![id; MAX_SIDE_MESSAGE_BYTES]));
    network.advance(millis(20));
    guest.send_on(HOST, 99, b"short");
    let mut streams = Vec::new();
    for _ in 0..1000 {
        network.advance(millis(10));
        streams.extend(messages(&mut host).into_iter().map(|(stream, _)| stream));
    }
    assert_eq!(streams.remove(0), 99);
    streams.sort();
    assert_eq!(streams, Vec::from_iter(0..12));
}

#[test]
fn a_goodbye_waits_for_every_stream() {
    let Pair { network, mut host, mut guest } = Pair::new(1, awful());
    host.send_on(GUEST, 5, &[5; 200_000]);
    host.disconnect(GUEST, "Bye.");
    network.advance(seconds(10));
    let last = Event::Message { peer: HOST, stream: 5, bytes: vec![5; 200_000] };
    assert!(events(&mut guest) == [last, closed(HOST, "Bye.")]);
}
