//! Timing, and the table.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Another program's name, and its figure for the same work.
pub struct Competitor(pub String, pub f64);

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

/// What Luanti has just done, if xtask ran it, and else the `baseline`.
pub fn luanti(key: &str, baseline: f64) -> Option<Competitor> {
    let measured = std::env::var_os("LOAM_BENCH_LUANTI").map(|path| {
        let figures: Value =
            serde_json::from_slice(&fs::read(path).expect("xtask wrote it")).expect("it is JSON");
        Competitor("Luanti".into(), figures[key].as_f64().expect("it has every figure"))
    });
    measured.or(Some(Competitor("Luanti*".into(), baseline)))
}

pub fn heading() {
    println!("A peer marked * was not run: its figure is a baseline from a 2-core AMD EPYC.\n");
    line(["Work", "Loam", "Peer", "Loam is"]);
}

/// Prints a row where less is better.
pub fn cost(work: &str, value: f64, unit: &str, peer: Option<Competitor>) {
    row(work, value, unit, peer.map(|it| (it.1 / value, it)));
}

/// Prints a row where more is better.
pub fn rate(work: &str, value: f64, unit: &str, peer: Option<Competitor>) {
    row(work, value, unit, peer.map(|it| (value / it.1, it)));
}

pub fn note(text: &str) {
    println!("  {text}");
}

fn row(work: &str, value: f64, unit: &str, against: Option<(f64, Competitor)>) {
    let figure = |value: f64| {
        format!("{value:.*} {unit}", (2.0 - value.log10().floor()).clamp(0.0, 2.0) as usize)
    };
    let verdict = |gain: f64| {
        if gain >= 1.0 { format!("{gain:.2}x better") } else { format!("{:.2}x worse", 1.0 / gain) }
    };
    let texts = against.as_ref().map(|(gain, Competitor(name, value))| {
        (format!("{name} {}", figure(*value)), verdict(*gain))
    });
    let (peer, ratio) = texts.unwrap_or_default();
    line([work, &figure(value), &peer, &ratio]);
    if let Some(path) = std::env::var_os("LOAM_BENCH_ROWS") {
        let peer = against.map(
            |(gain, Competitor(name, value))| json!({ "name": name, "value": value, "gain": gain }),
        );
        let file = OpenOptions::new().create(true).append(true).open(path);
        let row = json!({ "work": work, "value": value, "unit": unit, "peer": peer });
        file.and_then(|mut file| writeln!(file, "{row}"))
            .expect("xtask chose a file that can be written");
    }
}

fn line([work, loam, peer, ratio]: [&str; 4]) {
    println!("{work:<48} {loam:>14}  {peer:<32} {ratio}");
}
