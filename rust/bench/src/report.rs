//! Timing, and the table.

use std::time::{Duration, Instant};

/// The shortest time of `runs`, with the last result.
pub fn best_of<T>(runs: usize, mut work: impl FnMut() -> T) -> (Duration, T) {
    let mut timed = || {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        (start.elapsed(), result)
    };
    let first = timed();
    (1..runs).map(|_| timed()).fold(first, |(best, _), (time, result)| (best.min(time), result))
}

pub fn micros_each(time: Duration, count: usize) -> f64 {
    time.as_secs_f64() * 1e6 / count as f64
}

pub fn heading() {
    println!("A peer marked * was not run: its figure is a baseline from a like machine.\n");
    row("Work", "Loam", "Peer", "Loam is");
}

pub fn row(work: &str, loam: &str, peer: &str, ratio: &str) {
    println!("{work:<44} {loam:>14}  {peer:<36} {ratio}");
}

/// For a cost, where less is better.
pub fn ratio(loam: f64, peer: f64) -> String {
    if loam <= peer {
        format!("{:.2}x better", peer / loam)
    } else {
        format!("{:.2}x worse", loam / peer)
    }
}

pub fn note(text: &str) {
    println!("  {text}");
}
