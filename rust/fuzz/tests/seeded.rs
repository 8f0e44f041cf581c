//! Every target on its samples, on junk, and on samples that are cut or damaged.

use std::panic;

use fastrand::Rng;
use loam_fuzz::{TARGETS, Target};

const SEEDS: u64 = 300;

/// Values at which lengths, counts and coordinates tend to go wrong, in binary and in JSON.
const EXTREMES: [&[u8]; 9] = [
    &[0; 4],
    &[0xff; 8],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0, 0, 0, 0x80],
    &[0xfc, 0xff, 0xff, 0xff, 0xff],
    b"-",
    b"e39",
    b"99999",
    b"2147483647",
];

#[test]
fn every_sample_is_valid() {
    for target in TARGETS {
        let samples = (target.samples)();
        assert!(!samples.is_empty(), "{} has no samples", target.name);
        for (index, sample) in samples.iter().enumerate() {
            assert!((target.run)(sample), "{} refuses its sample {index}", target.name);
        }
    }
}

#[test]
fn junk_breaks_no_promise() {
    run_all(|random, _| {
        let max_bytes = 1 << random.u32(..12);
        let max_value = if random.bool() { 8 } else { u8::MAX };
        (0..random.usize(..max_bytes)).map(|_| random.u8(..=max_value)).collect()
    });
}

#[test]
fn a_cut_sample_breaks_no_promise() {
    run_all(|random, sample| sample[..random.usize(..sample.len())].to_vec());
}

#[test]
fn a_damaged_sample_breaks_no_promise() {
    run_all(|random, sample| {
        let mut bytes = sample.to_vec();
        (0..random.usize(1..=3)).for_each(|_| damage(random, &mut bytes));
        bytes
    });
}

#[test]
fn a_block_type_whose_box_overflows_is_refused() {
    let target = target("block_type");
    let mut samples = (target.samples)().into_iter().flat_map(String::from_utf8);
    let slab = samples.find(|json| json.contains("0.5")).unwrap();
    assert!(!(target.run)(slab.replace("0.5", "1e39").as_bytes()));
}

#[test]
fn a_block_type_that_would_move_bodies_as_no_game_can_is_refused() {
    let target = target("block_type");
    let usual: serde_json::Value = serde_json::from_slice(&(target.samples)()[0]).unwrap();
    for (property, highest) in [("friction", 1.0), ("bounce", 1.0), ("speed_scale", 4.0)] {
        for value in [-0.5, 0.01, highest, highest + 0.5, 1e39] {
            let mut kind = usual.clone();
            kind["behavior"][property] = value.into();
            let is_read = (target.run)(kind.to_string().as_bytes());
            assert_eq!(is_read, (0.0..=highest).contains(&value), "{property} of {value}");
        }
    }
}

#[test]
fn a_player_who_faces_a_way_but_is_nowhere_is_refused() {
    let (data, facing) = ([1, 1, 0, 0, 0, 7], [3, 4, 0, 0, 0, 0, 0, 0, 0x40]);
    assert!((target("player_row").run)(&data));
    assert!(!(target("player_row").run)(&[&data[..], &facing].concat()));
}

fn target(name: &str) -> &'static Target {
    TARGETS.iter().find(|target| target.name == name).unwrap()
}

/// Runs every target on what `make_input` makes of its samples.
fn run_all(make_input: fn(&mut Rng, &[u8]) -> Vec<u8>) {
    for Target { name, run, samples } in TARGETS {
        let samples = samples();
        for (seed, sample) in (0..SEEDS).zip(samples.iter().cycle()) {
            let input = make_input(&mut Rng::with_seed(seed), sample);
            assert!(panic::catch_unwind(|| run(&input)).is_ok(), "{name} failed on seed {seed}");
        }
    }
}

fn damage(random: &mut Rng, bytes: &mut Vec<u8>) {
    let at = random.usize(..bytes.len());
    let end = bytes.len().min(at + random.usize(1..40));
    let extreme = EXTREMES[random.usize(..EXTREMES.len())];
    match random.u8(..6) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes[at] = random.u8(..),
        2 => bytes[at..].iter_mut().zip(extreme).for_each(|(byte, value)| *byte = *value),
        3 => drop(bytes.splice(at..at, extreme.iter().copied())),
        4 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        // One is kept, so that something is always left to damage.
        _ => drop(bytes.drain(at + 1..end)),
    }
}
