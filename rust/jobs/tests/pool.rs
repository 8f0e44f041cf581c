//! Order, cancelling and shutting down, on real threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use loam_jobs::{JobQueue, Pool, Priority, Ticket};

/// Keeps the pool's one thread busy until the sender is dropped.
fn occupy(job_queue: &mut JobQueue<&'static str>) -> (Sender<()>, Ticket) {
    let ((release, released), (start, started)) = (channel::<()>(), channel());
    let ticket = job_queue.spawn(Priority::Edit, move || {
        start.send(()).unwrap();
        released.recv().unwrap_err();
        "first"
    });
    started.recv().unwrap();
    (release, ticket)
}

fn collect_all<T: Send + 'static>(job_queue: &mut JobQueue<T>) -> Vec<T> {
    let mut results = Vec::new();
    while job_queue.outstanding() > 0 {
        results.extend(job_queue.collect());
        std::thread::yield_now();
    }
    results
}

#[test]
fn an_edit_goes_before_generation_that_was_there_first() {
    let mut job_queue = JobQueue::new(&Pool::new(1).unwrap());
    let (release, _first) = occupy(&mut job_queue);
    let _tickets = [
        job_queue.spawn(Priority::Generate, || "old terrain"),
        job_queue.spawn(Priority::Generate, || "new terrain"),
        job_queue.spawn(Priority::Edit, || "edit"),
    ];
    drop(release);
    assert_eq!(collect_all(&mut job_queue), ["first", "edit", "old terrain", "new terrain"]);
}

#[test]
fn a_dropped_ticket_stops_a_waiting_job_and_hides_a_running_one() {
    let pool = Pool::new(1).unwrap();
    let mut job_queue = JobQueue::new(&pool);
    let (release, running) = occupy(&mut job_queue);
    let waiting = job_queue.spawn(Priority::Edit, || panic!("a cancelled job ran"));
    let _kept = job_queue.spawn(Priority::Edit, || "kept");
    drop((running, waiting));
    drop(release);
    assert_eq!(collect_all(&mut job_queue), ["kept"]);
    assert_eq!(pool.take_panic(), None);
}

#[test]
fn a_panic_is_reported_and_the_pool_goes_on() {
    let pool = Pool::new(1).unwrap();
    let mut job_queue = JobQueue::new(&pool);
    let _tickets =
        [job_queue.spawn(Priority::Edit, || panic!("oops")), job_queue.spawn(Priority::Edit, || 7)];
    assert_eq!(collect_all(&mut job_queue), [7]);
    assert_eq!(pool.take_panic().as_deref(), Some("oops"));
}

#[test]
fn no_job_outlives_the_pool() {
    let count = Arc::new(AtomicUsize::new(0));
    let mut job_queue = JobQueue::new(&Pool::new(4).unwrap());
    let spawn = |_| {
        let count = count.clone();
        job_queue.spawn(Priority::Generate, move || count.fetch_add(1, Ordering::Relaxed))
    };
    let _tickets: Vec<Ticket> = (0..1000).map(spawn).collect();
    drop(job_queue);
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn an_inline_pool_replays_from_its_seeds() {
    let order = |first_seed: u64| {
        let pool = Pool::inline();
        let mut job_queue = JobQueue::new(&pool);
        let _tickets: Vec<_> =
            (0..20).map(|n| job_queue.spawn(Priority::Light, move || n)).collect();
        (first_seed..first_seed + 100).for_each(|seed| pool.run_seeded(seed));
        collect_all(&mut job_queue)
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(500));
}
