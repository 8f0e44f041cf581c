//! Joining, being refused, and the ways a connection ends.

use loam_link::{
    Cause, Event, Faults, FaultyNetwork, GuestConfig, HOST, HostConfig, MAX_REASON_BYTES,
    PrivateKey, Transport,
};

use crate::support::{
    GUEST, Pair, awful, closed, disconnected, distant, events, message, millis, seconds,
};

#[test]
fn each_side_learns_the_others_key() {
    let (host_key, guest_key) = (PrivateKey::generate(), PrivateKey::from_bytes([3; 32]));
    let network = FaultyNetwork::new(1, distant());
    let mut host = network.host(HostConfig { key: host_key.clone(), ..HostConfig::default() });
    let mut guest = network.join(GuestConfig { key: guest_key.clone(), ..GuestConfig::default() });
    network.advance(millis(300));
    assert_eq!(
        events(&mut host),
        [Event::Connected { peer: GUEST, own_id: HOST, key: guest_key.public_key() }]
    );
    assert_eq!(
        events(&mut guest),
        [Event::Connected { peer: HOST, own_id: GUEST, key: host_key.public_key() }]
    );
}

#[test]
fn only_the_right_password_is_admitted() {
    for (seed, expected, given) in
        [(1, "open", "open"), (2, "open", "shut"), (3, "open", ""), (4, "", "open")]
    {
        println!("seed {seed}");
        let network = FaultyNetwork::new(seed, awful());
        let mut host =
            network.host(HostConfig { password: expected.to_owned(), ..HostConfig::default() });
        let mut guest =
            network.join(GuestConfig { password: given.to_owned(), ..GuestConfig::default() });
        network.advance(seconds(5));
        if given == expected {
            assert!(matches!(events(&mut guest)[..], [Event::Connected { .. }]));
        } else {
            assert_eq!(events(&mut guest), [disconnected(HOST, Cause::WrongPassword)]);
            assert_eq!(events(&mut host), []);
        }
    }
}

#[test]
fn a_full_host_refuses_until_a_seat_is_free_and_never_reuses_an_id() {
    let config = HostConfig { max_guests: 1, ..HostConfig::default() };
    let Pair { network, host: _host, guest } = Pair::with_config(1, distant(), config);
    let mut refused = network.join(GuestConfig::default());
    network.advance(seconds(1));
    assert_eq!(events(&mut refused), [disconnected(HOST, Cause::Full)]);

    drop(guest);
    let mut admitted = network.join(GuestConfig::default());
    network.advance(seconds(1));
    assert!(matches!(admitted.poll(), Some(Event::Connected { own_id: 3, .. })));
}

#[test]
fn guests_that_come_and_go_cannot_pile_up_on_a_stalled_host() {
    let network = FaultyNetwork::new(1, Faults::default());
    let mut host = network.host(HostConfig { max_guests: 2, ..HostConfig::default() });
    let visit = || {
        let mut guest = network.join(GuestConfig::default());
        network.advance(millis(10));
        matches!(guest.poll(), Some(Event::Connected { .. }))
    };
    assert_eq!((0..30).filter(|_| visit()).count(), 20);
    assert_eq!(events(&mut host).len(), 40);
    assert!(visit());
}

#[test]
fn joining_gives_up_after_five_seconds() {
    let network = FaultyNetwork::new(1, distant());
    let mut guest = network.join(GuestConfig::default());
    network.advance(millis(4999));
    assert_eq!(guest.poll(), None);
    network.advance(millis(1));
    assert!(matches!(
        events(&mut guest)[..],
        [Event::Disconnected { peer: HOST, cause: Cause::Unreachable(_) }]
    ));
}

#[test]
fn joining_can_be_called_off() {
    let network = FaultyNetwork::new(1, distant());
    let mut host = network.host(HostConfig::default());
    let mut guest = network.join(GuestConfig::default());
    network.advance(millis(120));
    guest.disconnect(HOST, "");
    network.advance(seconds(10));
    assert_eq!((host.poll(), guest.poll()), (None, None));
}

#[test]
fn a_kicked_guest_gets_what_was_sent_and_then_the_reason() {
    for seed in 0..20 {
        let Pair { network, mut host, mut guest } = Pair::new(seed, awful());
        guest.send(HOST, b"unheard");
        host.send(GUEST, &[5; 20_000]);
        host.disconnect(GUEST, "No griefing.");
        host.send(GUEST, b"too late");
        network.advance(seconds(10));
        assert_eq!(events(&mut guest), [message(HOST, &[5; 20_000]), closed(HOST, "No griefing.")]);
        assert_eq!(events(&mut host), []);
    }
}

#[test]
fn a_guest_leaves_with_a_reason_cut_to_whole_characters() {
    let Pair { network, mut host, mut guest } = Pair::new(1, awful());
    guest.disconnect(HOST, &"語".repeat(MAX_REASON_BYTES));
    network.advance(seconds(2));
    assert_eq!(events(&mut host), [closed(GUEST, &"語".repeat(MAX_REASON_BYTES / 3))]);
    assert_eq!(events(&mut guest), []);
}

#[test]
fn dropping_the_host_says_goodbye() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    host.send(GUEST, b"saved");
    drop(host);
    network.advance(seconds(1));
    assert_eq!(
        events(&mut guest),
        [message(HOST, b"saved"), closed(HOST, "The host ended the game.")]
    );
}

#[test]
fn a_guest_that_sends_too_long_a_message_is_dropped_and_told_why() {
    let config = HostConfig { max_guest_message_bytes: 100, ..HostConfig::default() };
    let Pair { network, mut host, mut guest } = Pair::with_config(1, distant(), config);
    guest.send(HOST, &[1; 100]);
    guest.send(HOST, &[2; 101]);
    network.advance(seconds(1));
    let cause = Cause::Violation("a message of 101 bytes is over the limit of 100".to_owned());
    assert_eq!(events(&mut guest), [closed(HOST, &cause.to_string())]);
    assert_eq!(events(&mut host), [message(GUEST, &[1; 100]), disconnected(GUEST, cause)]);
}

#[test]
fn both_sides_time_out_after_ten_silent_seconds() {
    let Pair { network, mut host, mut guest } = Pair::new(1, distant());
    network.set_faults(Faults { outage: true, ..distant() });
    network.advance(millis(9800));
    assert_eq!((host.poll(), guest.poll()), (None, None));
    network.advance(millis(400));
    assert_eq!(events(&mut host), [disconnected(GUEST, Cause::TimedOut)]);
    assert_eq!(events(&mut guest), [disconnected(HOST, Cause::TimedOut)]);
}

#[test]
fn a_crashed_guest_times_out() {
    let Pair { network, mut host, guest } = Pair::new(1, distant());
    guest.crash();
    network.advance(seconds(11));
    assert_eq!(events(&mut host), [disconnected(GUEST, Cause::TimedOut)]);
}

#[test]
fn a_guest_rejoins_from_the_same_address_into_its_own_seat() {
    for seed in 0..10 {
        let config = HostConfig { max_guests: 1, ..HostConfig::default() };
        let Pair { network, mut host, guest } = Pair::with_config(seed, awful(), config);
        host.send(GUEST, &[1; 100_000]);
        let mut guest = network.rejoin(guest, GuestConfig::default());
        network.advance(seconds(5));
        assert!(matches!(
            events(&mut host)[..],
            [Event::Disconnected { peer: GUEST, .. }, Event::Connected { peer: 3, .. }]
        ));
        assert!(matches!(events(&mut guest)[..], [Event::Connected { own_id: 3, .. }]));

        host.send(3, b"welcome back");
        guest.send(HOST, b"thanks");
        network.advance(seconds(5));
        assert_eq!(events(&mut guest), [message(HOST, b"welcome back")]);
        assert_eq!(events(&mut host), [message(3, b"thanks")]);
    }
}

#[test]
fn a_guest_that_rejoins_and_leaves_unseen_is_never_there_twice() {
    let Pair { network, mut host, mut guest } = Pair::new(1, Faults::default());
    guest.send(HOST, b"first");
    network.advance(seconds(1));
    let mut guest = network.rejoin(guest, GuestConfig::default());
    network.advance(seconds(1));
    guest.disconnect(HOST, "Bye.");
    network.advance(seconds(1));
    assert!(matches!(
        events(&mut host)[..],
        [
            Event::Message { peer: GUEST, .. },
            Event::Disconnected { peer: GUEST, .. },
            Event::Connected { peer: 3, .. },
            Event::Disconnected { peer: 3, .. }
        ]
    ));
}
