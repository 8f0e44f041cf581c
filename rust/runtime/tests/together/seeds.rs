//! Running a seeded test on all cores. `LOAM_SEEDS=100..200` picks the seeds, as `cargo xtask simulate` does.

use std::ops::Range;
use std::sync::Mutex;
use std::thread;

/// Fails with all the seeds that `run` fails for.
pub fn for_each_seed(run: fn(u64)) {
    let seeds = Mutex::new(seeds());
    let next = || seeds.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for seed in std::iter::from_fn(next) {
                    if std::panic::catch_unwind(|| run(seed)).is_err() {
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(
        failed.is_empty(),
        "replay one with `cargo xtask simulate --first SEED --count 1`: {failed:?}"
    );
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("LOAM_SEEDS") else { return 0..16 };
    let (first, end) = range.split_once("..").expect("LOAM_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}
