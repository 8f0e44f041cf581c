//! What arrives, and in what order.

use loam_link::{Event, Faults, HOST, MAX_MESSAGE_BYTES, MAX_SIDE_MESSAGE_BYTES, Transport};

use crate::support::{
    GUEST, ORDERED, Pair, Stream, awful, distant, events, message, millis, seconds,
};

/// Set `LOAM_LINK_SEEDS` to try more networks.
#[test]
fn messages_arrive_whole_and_in_order_on_random_networks() {
    let seeds = std::env::var("LOAM_LINK_SEEDS").map_or(20, |count| count.parse().unwrap());
    (0..seeds).for_each(converse_on_a_random_network);
}

fn converse_on_a_random_network(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let Pair { network, mut host, mut guest } = Pair::new(seed, random_faults(&mut random));
    let mut down = Stream::new(GUEST, 1 << random.u32(4..17));
    let mut up = Stream::new(HOST, 1 << random.u32(4..13));

    for phase in 0..5 {
        let outage = phase == 2;
        network.set_faults(Faults { outage, ..random_faults(&mut random) });
        let down_backlog_bytes = 1 << random.u32(..15);
        for _ in 0..if outage { 200 } else { 100 } {
            down.top_up(&mut host, down_backlog_bytes);
            up.top_up(&mut guest, random.usize(..3000));
            network.advance(millis(20));
            down.receive(&mut guest);
            up.receive(&mut host);
        }
    }
    network.advance(seconds(30));
    down.receive(&mut guest);
    up.receive(&mut host);
    assert!(down.is_complete() && up.is_complete());
}

fn random_faults(random: &mut fastrand::Rng) -> Faults {
    Faults {
        loss: random.f64() * 0.2,
        repeats: random.f64() * 0.2,
        reordering: random.f64() * 0.2,
        latency: millis(random.u64(..=150)),
        jitter: millis(random.u64(..=50)),
        bytes_per_second: random.bool().then(|| random.u64(100_000..2_000_000)),
        queue_bytes: 1 << random.u32(14..19),
        outage: false,
    }
}

#[test]
fn order_holds_past_the_wrap_of_sixteen_bit_numbers() {
    let Pair { network, mut host, mut guest } =
        Pair::new(1, Faults { latency: millis(2), ..awful() });
    let mut stream = Stream::new(GUEST, 40);
    let mut segments = 0;
    while segments < 70_000 {
        // A message sent into an empty backlog starts a segment of its own.
        if host.backlog_bytes(GUEST) == 0 {
            stream.send(&mut host);
            segments += 1;
        }
        network.advance(millis(1));
        stream.receive(&mut guest);
        assert_eq!(host.poll(), None);
    }
    network.advance(seconds(10));
    stream.receive(&mut guest);
    assert!(stream.is_complete());
}

#[test]
fn a_lost_last_message_is_resent() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    network.set_faults(Faults { outage: true, ..distant() });
    host.send(GUEST, b"last");
    network.advance(millis(1));
    assert_eq!(host.backlog_bytes(GUEST), 0);

    network.set_faults(distant());
    network.advance(millis(320));
    assert_eq!(events(&mut guest), [message(HOST, b"last")]);
}

#[test]
fn one_way_traffic_goes_on_without_resends() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    let mut stream = Stream::new(HOST, 2000);
    for _ in 0..6000 {
        stream.send(&mut guest);
        network.advance(millis(5));
        stream.receive(&mut host);
    }
    network.advance(seconds(1));
    stream.receive(&mut host);
    assert!(stream.is_complete());
    assert!(guest.statistics().bytes_sent < stream.received_bytes as u64 * 11 / 10);
}

#[test]
fn the_shortest_and_longest_messages_arrive() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    let longest = vec![9; MAX_MESSAGE_BYTES];
    for bytes in [&[][..], &longest, &[]] {
        host.send(GUEST, bytes);
    }
    network.advance(seconds(5));
    assert!(
        events(&mut guest) == [message(HOST, &[]), message(HOST, &longest), message(HOST, &[])]
    );
}

#[test]
fn unreliable_messages_are_never_repeated_or_older() {
    let Pair { network, mut host, mut guest } = Pair::new(1, awful());
    let mut numbers = Vec::new();
    for number in 0..2000_u32 {
        guest.send_unreliable(HOST, ORDERED, &number.to_be_bytes());
        network.advance(millis(10));
        numbers.extend(events(&mut host).into_iter().map(|event| match event {
            Event::Unreliable { bytes, .. } => u32::from_be_bytes(bytes.try_into().unwrap()),
            other => panic!("unexpected {other:?}"),
        }));
    }
    assert!(numbers.is_sorted_by(|older, newer| older < newer));
    assert!((1400..1700).contains(&numbers.len()), "{} arrived", numbers.len());
}

#[test]
fn an_unreliable_message_that_is_too_long_is_lost() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    guest.send_unreliable(HOST, ORDERED, &vec![1; MAX_SIDE_MESSAGE_BYTES + 1]);
    guest.send_unreliable(HOST, ORDERED, &vec![2; MAX_SIDE_MESSAGE_BYTES]);
    network.advance(seconds(3));
    let bytes = vec![2; MAX_SIDE_MESSAGE_BYTES];
    assert_eq!(events(&mut host), [Event::Unreliable { peer: GUEST, bytes }]);
}

#[test]
fn only_the_newest_unreliable_messages_wait_for_a_stalled_reader() {
    let Pair { network, mut host, mut guest } = Pair::new(1, Faults::default());
    for number in 0..3000_u32 {
        guest.send_unreliable(HOST, ORDERED, &number.to_be_bytes());
        network.advance(millis(1));
    }
    let waiting = events(&mut host);
    let bytes = 2999_u32.to_be_bytes().to_vec();
    assert_eq!(waiting.len(), 1024);
    assert_eq!(waiting.last(), Some(&Event::Unreliable { peer: GUEST, bytes }));
}

#[test]
fn a_seed_replays_a_run() {
    let run = || {
        let Pair { network, mut host, mut guest } = Pair::new(5, awful());
        Stream::new(GUEST, 5000).top_up(&mut host, 2 << 20);
        network.advance(seconds(2));
        (events(&mut guest).len(), host.statistics(), guest.statistics())
    };
    assert_eq!(run(), run());
}
