//! The built-in noise: gradient noise in a form that compiles to vector instructions, which no crate's does.

use std::ops::Range;

use loam_map::Random;

/// How much finer each octave is than the last: a little over 2, so that their grids never line up.
pub const LACUNARITY: f64 = 2.07;
/// These spread one octave over -1 to 1, which it seldom reaches.
const GAIN_2D: f32 = 1.85 / 128.0;
const GAIN_3D: f32 = 1.8 / 128.0;
/// Large odd numbers that set the axes apart in a corner's hash.
const STRIDES: [u32; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];

/// A sum of octaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    octaves: Vec<Octave>,
}

#[derive(Clone, Debug, PartialEq)]
struct Octave {
    seed: u32,
    amplitude: f64,
    frequency: f64,
    /// Turns and scales X and Z. The turn keeps the grid from showing along the axes.
    basis: [f64; 2],
    offset: [f64; 3],
}

impl Noise {
    /// The `octaves` of a noise whose first has bumps `scale` apart and `amplitude` high. Each is half as high as the last.
    pub fn new(random: Random, scale: f64, amplitude: f64, octaves: Range<usize>) -> Self {
        let all =
            std::iter::successors(Some((1.0 / scale, amplitude)), |(frequency, amplitude)| {
                Some((frequency * LACUNARITY, amplitude / 2.0))
            });
        let octave = |(number, (frequency, amplitude)): (usize, (f64, f64))| {
            let mut random = random.keyed(number as i64);
            Octave {
                seed: random.bits() as u32,
                amplitude,
                frequency,
                basis: random.direction().map(|part| f64::from(part) * frequency),
                offset: [(); 3].map(|()| random.unit().into()),
            }
        };
        Self {
            octaves: all.enumerate().take(octaves.end).skip(octaves.start).map(octave).collect(),
        }
    }

    pub fn octave_count(&self) -> usize {
        self.octaves.len()
    }

    /// The most that the noise is from 0.
    pub fn limit(&self) -> f64 {
        self.octaves.iter().fold(0.0, |sum, octave| sum + octave.amplitude)
    }

    /// About the most that the noise changes as a coordinate does by 1.
    pub fn slope(&self) -> f64 {
        self.octaves.iter().map(|octave| 2.0 * octave.amplitude * octave.frequency).sum()
    }

    #[inline(always)]
    pub fn in_plane<const N: usize>(&self, out: &mut [f64; N], [x, z]: [&[f64; N]; 2]) {
        *out = [0.0; N];
        for octave in &self.octaves {
            for lane in 0..N {
                let [east, south] = octave.turned(x[lane], z[lane]);
                let corners = |corner: u32, offset: f32| {
                    south.blend(
                        #[inline(always)]
                        |other, across| {
                            let [x, _, z] = gradient(octave.seed ^ corner ^ other);
                            x * offset + z * across
                        },
                    )
                };
                let value = (east.blend(corners) * GAIN_2D).clamp(-1.0, 1.0);
                out[lane] += octave.amplitude * f64::from(value);
            }
        }
    }

    #[inline(always)]
    pub fn in_space<const N: usize>(&self, out: &mut [f64; N], [x, y, z]: [&[f64; N]; 3]) {
        *out = [0.0; N];
        for octave in &self.octaves {
            for lane in 0..N {
                let [east, south] = octave.turned(x[lane], z[lane]);
                let up = Between::new(y[lane] * octave.frequency + octave.offset[1], STRIDES[1]);
                let value = east.blend(
                    #[inline(always)]
                    |first, along| {
                        south.blend(
                            #[inline(always)]
                            |second, across| {
                                up.blend(
                                    #[inline(always)]
                                    |third, above| {
                                        let [x, y, z] =
                                            gradient(octave.seed ^ first ^ second ^ third);
                                        x * along + y * above + z * across
                                    },
                                )
                            },
                        )
                    },
                );
                out[lane] += octave.amplitude * f64::from((value * GAIN_3D).clamp(-1.0, 1.0));
            }
        }
    }
}

impl Octave {
    #[inline(always)]
    fn turned(&self, x: f64, z: f64) -> [Between; 2] {
        let [cos, sin] = self.basis;
        [
            Between::new(x * cos - z * sin + self.offset[0], STRIDES[0]),
            Between::new(x * sin + z * cos + self.offset[2], STRIDES[2]),
        ]
    }
}

/// A place between two lines of the noise's grid.
#[derive(Clone, Copy)]
struct Between {
    hashes: [u32; 2],
    offset: f32,
    share: f32,
}

impl Between {
    #[inline(always)]
    fn new(at: f64, stride: u32) -> Self {
        // Adding this rounds to a whole number, and leaves that in the low bits. `floor` and `as` have no plain vector form.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let line = at - 0.5 + ROUNDER;
        let offset = ((at - (line - ROUNDER)) as f32).clamp(0.0, 1.0);
        let hash = (line.to_bits() as u32).wrapping_mul(stride);
        let share = offset * offset * offset * (offset * (offset * 6.0 - 15.0) + 10.0);
        Self { hashes: [hash, hash.wrapping_add(stride)], offset, share }
    }

    /// Blends what `side` makes of each line's hash and of the way from that line.
    #[inline(always)]
    fn blend(self, side: impl Fn(u32, f32) -> f32) -> f32 {
        let (first, second) =
            (side(self.hashes[0], self.offset), side(self.hashes[1], self.offset - 1.0));
        first + (second - first) * self.share
    }
}

/// Three numbers from -128 to 127.
#[inline(always)]
fn gradient(corner: u32) -> [f32; 3] {
    let bits = (corner ^ corner >> 15).wrapping_mul(0x2c1b_3c6d) as i32;
    [(bits >> 24) as f32, (bits << 16 >> 24) as f32, (bits << 8 >> 24) as f32]
}
