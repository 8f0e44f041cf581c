//! Order, cancelling and shutting down, on real threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use loam_jobs::{Lane, Pool, Priority, Ticket};

/// Keeps the pool's one thread busy until the sender is dropped.
fn occupy(lane: &mut Lane<&'static str>) -> (Sender<()>, Ticket) {
    let ((release, released), (start, started)) = (channel::<()>(), channel());
    let ticket = lane.spawn(Priority::Edit, move || {
        start.send(()).unwrap();
        released.recv().unwrap_err();
        "first"
    });
    started.recv().unwrap();
    (release, ticket)
}

fn collect_all<T: Send + 'static>(lane: &mut Lane<T>) -> Vec<T> {
    let mut results = Vec::new();
    while lane.outstanding() > 0 {
        results.extend(lane.collect());
        std::thread::yield_now();
    }
    results
}

#[test]
fn an_edit_goes_before_generation_that_was_there_first() {
    let mut lane = Lane::new(&Pool::new(1).unwrap());
    let (release, _first) = occupy(&mut lane);
    let _tickets = [
        lane.spawn(Priority::Generate, || "old terrain"),
        lane.spawn(Priority::Generate, || "new terrain"),
        lane.spawn(Priority::Edit, || "edit"),
    ];
    drop(release);
    assert_eq!(collect_all(&mut lane), ["first", "edit", "old terrain", "new terrain"]);
}

#[test]
fn a_dropped_ticket_stops_a_waiting_job_and_hides_a_running_one() {
    let pool = Pool::new(1).unwrap();
    let mut lane = Lane::new(&pool);
    let (release, running) = occupy(&mut lane);
    let waiting = lane.spawn(Priority::Edit, || panic!("a cancelled job ran"));
    let _kept = lane.spawn(Priority::Edit, || "kept");
    drop((running, waiting));
    drop(release);
    assert_eq!(collect_all(&mut lane), ["kept"]);
    assert_eq!(pool.take_panic(), None);
}

#[test]
fn a_panic_is_reported_and_the_pool_goes_on() {
    let pool = Pool::new(1).unwrap();
    let mut lane = Lane::new(&pool);
    let _tickets =
        [lane.spawn(Priority::Edit, || panic!("oops")), lane.spawn(Priority::Edit, || 7)];
    assert_eq!(collect_all(&mut lane), [7]);
    assert_eq!(pool.take_panic().as_deref(), Some("oops"));
}

#[test]
fn no_job_outlives_the_pool() {
    let count = Arc::new(AtomicUsize::new(0));
    let mut lane = Lane::new(&Pool::new(4).unwrap());
    let spawn = |_| {
        let count = count.clone();
        lane.spawn(Priority::Generate, move || count.fetch_add(1, Ordering::Relaxed))
    };
    let _tickets: Vec<Ticket> = (0..1000).map(spawn).collect();
    drop(lane);
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn an_inline_pool_replays_from_its_seeds() {
    let order = |first_seed: u64| {
        let pool = Pool::inline();
        let mut lane = Lane::new(&pool);
        let _tickets: Vec<_> = (0..20).map(|n| lane.spawn(Priority::Light, move || n)).collect();
        (first_seed..first_seed + 100).for_each(|seed| pool.run_seeded(seed));
        collect_all(&mut lane)
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(500));
}
