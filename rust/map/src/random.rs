//! Chance that is a function of the seed and the place.
//!
//! It is written out here because a crate's next version may change its numbers, and with them
//! every world.

use std::ops::RangeInclusive;

use crate::Cell;

/// 2^64 divided by the golden ratio, whose multiples are spread as evenly as any can be.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A stream of random numbers, from which any number of unrelated streams can be derived.
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream that all of a world's streams are derived from.
    pub fn new(seed: i64) -> Self {
        Self(mix(seed as u64))
    }

    /// The stream for one purpose, so that a change to one feature moves no other.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |random, byte| random.keyed(byte.into()))
    }

    /// The stream for one point of a plane.
    #[inline]
    pub fn at(self, x: i32, z: i32) -> Self {
        self.keyed(i64::from(x) << 32 | i64::from(z as u32))
    }

    /// The stream for one cell.
    #[inline]
    pub fn at_cell(self, cell: Cell) -> Self {
        self.at(cell.x, cell.z).keyed(cell.y.into())
    }

    /// The stream for one number.
    #[inline]
    pub fn keyed(self, key: i64) -> Self {
        Self(mix(self.0.wrapping_add(GOLDEN) ^ key as u64))
    }

    /// The next 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }

    /// A number from 0 up to, but never, 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// A number from `low` up to `high`.
    #[inline]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// True with the probability `chance`.
    #[inline]
    pub fn chance(&mut self, chance: f32) -> bool {
        self.unit() < chance
    }

    /// A whole number in `range`, which must not be empty.
    #[inline]
    pub fn int(&mut self, range: RangeInclusive<i32>) -> i32 {
        let count = (range.end() - range.start() + 1) as u64;
        range.start() + (((self.bits() >> 32) * count) >> 32) as i32
    }

    /// A random item of `items`, which must not be empty.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.int(0..=items.len() as i32 - 1) as usize]
    }

    /// A level direction, of length 1.
    pub fn direction(&mut self) -> [f32; 2] {
        let x = self.between(-1.0, 1.0);
        let z = if self.chance(0.5) { 1.0 - x.abs() } else { x.abs() - 1.0 };
        let length = (x * x + z * z).sqrt();
        [x / length, z / length]
    }
}

/// SplitMix64's finaliser.
#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
