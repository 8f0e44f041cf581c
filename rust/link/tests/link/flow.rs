//! How fast data goes, and where it waits. All times are virtual; `--nocapture` shows the figures.

use std::time::Duration;

use loam_link::{Cause, Event, Faults, GuestConfig, HOST, MAX_MESSAGE_BYTES, Transport};

use crate::support::{GUEST, ORDERED, Pair, Stream, awful, distant, events, millis, seconds};

/// A path of 2 Mbit/s.
const NARROW_BYTES_PER_SECOND: u64 = 250_000;

#[derive(Debug)]
struct Throughput {
    bytes_per_second: f64,
    /// Bytes that the host sent for each that was delivered.
    cost: f64,
}

/// Keeps the host busy from a standing start.
fn measure(pair: &mut Pair, duration_seconds: u64) -> Throughput {
    measure_stream(pair, &mut Stream::new(GUEST, 12_000), seconds(duration_seconds))
}

fn measure_stream(pair: &mut Pair, stream: &mut Stream, duration: Duration) -> Throughput {
    let (sent_before, received_before) = (pair.host.statistics().bytes_sent, stream.received_bytes);
    for _ in 0..duration.as_millis() / 10 {
        stream.top_up(&mut pair.host, 200_000);
        pair.network.advance(millis(10));
        stream.receive(&mut pair.guest);
    }
    let received_bytes = (stream.received_bytes - received_before) as f64;
    let throughput = Throughput {
        bytes_per_second: received_bytes / duration.as_secs_f64(),
        cost: (pair.host.statistics().bytes_sent - sent_before) as f64 / received_bytes,
    };
    println!("{throughput:.2?}, round trip {:.0?}", pair.host.statistics().round_trip);
    throughput
}

#[test]
fn light_loss_leaves_three_megabytes_a_second() {
    let throughput = measure(&mut Pair::new(1, Faults { loss: 0.02, ..distant() }), 10);
    assert!(throughput.bytes_per_second > 3e6 && throughput.cost < 1.15);
}

#[test]
fn heavy_random_loss_is_not_taken_for_congestion() {
    let throughput = measure(&mut Pair::new(1, awful()), 10);
    assert!(throughput.bytes_per_second > 1.5e6 && throughput.cost < 1.6);
}

#[test]
fn heavy_jitter_neither_breeds_resends_nor_is_taken_for_loss() {
    for seed in 0..6 {
        let throughput =
            measure(&mut Pair::new(seed, Faults { jitter: millis(50), ..distant() }), 5);
        assert!(throughput.bytes_per_second > 1e6 && throughput.cost < 2.0);
    }
}

#[test]
fn a_shallow_bottleneck_is_filled_but_not_flooded() {
    for rate in [NARROW_BYTES_PER_SECOND, 1_000_000] {
        let faults = Faults { bytes_per_second: Some(rate), queue_bytes: 12_000, ..distant() };
        let throughput = measure(&mut Pair::new(1, faults), 20);
        assert!(throughput.bytes_per_second > 0.8 * rate as f64 && throughput.cost < 1.13);
    }
}

#[test]
fn jitter_does_not_hide_a_bottleneck() {
    for seed in 0..4 {
        let narrow = Faults { bytes_per_second: Some(500_000), queue_bytes: 12_000, ..distant() };
        let throughput = measure(&mut Pair::new(seed, Faults { jitter: millis(10), ..narrow }), 20);
        assert!(throughput.bytes_per_second > 0.75 * 500_000.0 && throughput.cost < 1.15);
    }
}

#[test]
fn the_pace_recovers_after_a_bad_spell() {
    let outage = Faults { outage: true, ..distant() };
    let trickle = Faults { bytes_per_second: Some(50_000), queue_bytes: 12_000, ..distant() };
    for (faults, spell, recovery) in [
        (outage, millis(80), seconds(3)),
        (outage, seconds(4), seconds(4)),
        (trickle, seconds(20), seconds(12)),
    ] {
        let (mut pair, mut stream) = (Pair::new(1, distant()), Stream::new(GUEST, 12_000));
        for (faults, duration) in [(distant(), seconds(2)), (faults, spell), (distant(), recovery)]
        {
            pair.network.set_faults(faults);
            measure_stream(&mut pair, &mut stream, duration);
        }
        assert!(measure_stream(&mut pair, &mut stream, seconds(1)).bytes_per_second > 3e6);
    }
}

#[test]
fn a_deep_queue_is_kept_short() {
    let bytes_per_second = Some(NARROW_BYTES_PER_SECOND);
    let mut pair = Pair::new(1, Faults { bytes_per_second, queue_bytes: 4 << 20, ..distant() });
    assert!(measure(&mut pair, 60).bytes_per_second > 0.9 * NARROW_BYTES_PER_SECOND as f64);
    assert!(pair.host.statistics().round_trip < millis(300));
}

#[test]
fn the_window_follows_a_path_that_grows_longer() {
    let mut pair = Pair::new(1, Faults::default());
    pair.network.set_faults(distant());
    pair.network.advance(seconds(1));
    assert!(measure(&mut pair, 3).bytes_per_second > 2e6);
}

#[test]
fn guests_share_the_hosts_bandwidth() {
    let Pair { network, mut host, guest } =
        Pair::new(1, Faults { bytes_per_second: Some(1_000_000), ..distant() });
    let mut guests = vec![(guest, Stream::new(GUEST, 4000))];
    for id in 3..=5 {
        let mut guest = network.join(GuestConfig::default());
        network.advance(seconds(1));
        assert!(matches!(guest.poll(), Some(Event::Connected { .. })));
        guests.push((guest, Stream::new(id, 4000)));
    }
    for _ in 0..1000 {
        network.advance(millis(10));
        for (guest, stream) in &mut guests {
            stream.top_up(&mut host, 50_000);
            stream.receive(guest);
        }
    }
    let shares: Vec<_> = guests.iter().map(|(_, stream)| stream.received_bytes).collect();
    assert!(shares.iter().all(|&bytes| bytes > 1_800_000), "{shares:?}");
}

#[test]
fn unreliable_messages_pass_a_long_backlog() {
    let faults = Faults { bytes_per_second: Some(NARROW_BYTES_PER_SECOND), ..distant() };
    let Pair { network, mut host, mut guest } = Pair::new(1, faults);
    host.send(GUEST, &vec![0; MAX_MESSAGE_BYTES]);
    network.advance(seconds(2));
    host.send_unreliable(GUEST, ORDERED, b"here");
    network.advance(millis(300));
    assert_eq!(events(&mut guest), [Event::Unreliable { peer: HOST, bytes: b"here".to_vec() }]);
}

#[test]
fn a_stalled_reader_holds_the_sender_back_and_loses_nothing() {
    let Pair { network, mut host, mut guest } = Pair::new(1, Faults::default());
    let mut stream = Stream::new(GUEST, 50_000);
    stream.top_up(&mut host, 12 << 20);
    network.advance(seconds(20));
    assert!(host.backlog_bytes(GUEST) >= 4 << 20);

    stream.receive(&mut guest);
    network.advance(seconds(2));
    stream.receive(&mut guest);
    assert!(stream.is_complete());
}

#[test]
fn a_peer_that_falls_too_far_behind_is_dropped_with_a_reason() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    let longest = vec![0; MAX_MESSAGE_BYTES];
    (0..16).for_each(|_| host.send(GUEST, &longest));
    network.advance(seconds(1));
    for side in [&mut host, &mut guest] {
        assert!(matches!(
            &events(side)[..],
            [Event::Disconnected { cause: Cause::Closed(reason), .. }] if reason.contains("64 MiB")
        ));
    }
}

#[test]
fn the_backlog_counts_a_message_until_it_is_on_the_wire() {
    let Pair { network, mut host, guest: _guest } = Pair::new(1, distant());
    host.send(GUEST, &[0; 100]);
    host.send(99, &[0; 100]);
    assert_eq!((host.backlog_bytes(GUEST), host.backlog_bytes(99)), (104, 0));
    network.advance(millis(1));
    assert_eq!(host.backlog_bytes(GUEST), 0);
}

#[test]
fn an_idle_connection_costs_little_and_knows_its_round_trip() {
    let Pair { network, host, guest } = Pair::new(1, distant());
    network.advance(seconds(55));
    for statistics in [host.statistics(), guest.statistics()] {
        assert!(statistics.bytes_sent < 60_000 && statistics.bytes_received < 60_000);
        assert_eq!(statistics.round_trip.as_millis(), 100);
    }
}
