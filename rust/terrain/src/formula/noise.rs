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
        self.sum(
            out,
            GAIN_2D,
            #[inline(always)]
            |octave, values| {
                let [east, south] = octave.turned(x, z);
                for (lane, value) in values.iter_mut().enumerate() {
                    let south = south.at(lane, STRIDES[2]);
                    *value = east.at(lane, STRIDES[0]).blend(
                        #[inline(always)]
                        |first, along| {
                            south.blend(|second, across| {
                                let [x, _, z] = gradient(octave.seed ^ first ^ second);
                                x * along + z * across
                            })
                        },
                    );
                }
            },
        );
    }

    #[inline(always)]
    pub fn in_space<const N: usize>(&self, out: &mut [f64; N], [x, y, z]: [&[f64; N]; 3]) {
        self.sum(
            out,
            GAIN_3D,
            #[inline(always)]
            |octave, values| {
                let [east, south] = octave.turned(x, z);
                let up = Axis::<N>::new(|lane| y[lane] * octave.frequency + octave.offset[1]);
                for (lane, value) in values.iter_mut().enumerate() {
                    let (south, up) = (south.at(lane, STRIDES[2]), up.at(lane, STRIDES[1]));
                    *value = east.at(lane, STRIDES[0]).blend(
                        #[inline(always)]
                        |first, along| {
                            south.blend(
                                #[inline(always)]
                                |second, across| {
                                    up.blend(|third, above| {
                                        let [x, y, z] =
                                            gradient(octave.seed ^ first ^ second ^ third);
                                        x * along + y * above + z * across
                                    })
                                },
                            )
                        },
                    );
                }
            },
        );
    }

    /// Wide numbers and narrow ones have loops of their own, so that a vector holds twice as many of the narrow.
    #[inline(always)]
    fn sum<const N: usize>(
        &self,
        out: &mut [f64; N],
        gain: f32,
        fill: impl Fn(&Octave, &mut [f32; N]),
    ) {
        let (mut sums, mut values) = ([0.0; N], [0.0; N]);
        for octave in &self.octaves {
            fill(octave, &mut values);
            for (sum, value) in sums.iter_mut().zip(&values) {
                *sum += octave.amplitude * f64::from((value * gain).clamp(-1.0, 1.0));
            }
        }
        *out = sums;
    }
}

impl Octave {
    #[inline(always)]
    fn turned<const N: usize>(&self, x: &[f64; N], z: &[f64; N]) -> [Axis<N>; 2] {
        let [cos, sin] = self.basis;
        [
            Axis::new(|lane| x[lane] * cos - z[lane] * sin + self.offset[0]),
            Axis::new(|lane| x[lane] * sin + z[lane] * cos + self.offset[2]),
        ]
    }
}

/// For each lane, the last line of the noise's grid along one axis, and the way from that.
struct Axis<const N: usize> {
    lines: [u32; N],
    offsets: [f32; N],
}

impl<const N: usize> Axis<N> {
    #[inline(always)]
    fn new(place: impl Fn(usize) -> f64) -> Self {
        // Adding this rounds to a whole number, and leaves that in the low bits. `floor` and `as` have no plain vector form.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let mut axis = Self { lines: [0; N], offsets: [0.0; N] };
        for lane in 0..N {
            let (at, line) = (place(lane), place(lane) - 0.5 + ROUNDER);
            (axis.lines[lane], axis.offsets[lane]) =
                (line.to_bits() as u32, (at - (line - ROUNDER)) as f32);
        }
        axis
    }

    #[inline(always)]
    fn at(&self, lane: usize, stride: u32) -> Between {
        let (hash, offset) =
            (self.lines[lane].wrapping_mul(stride), self.offsets[lane].clamp(0.0, 1.0));
        let share = offset * offset * offset * (offset * (offset * 6.0 - 15.0) + 10.0);
        Between { hashes: [hash, hash.wrapping_add(stride)], offset, share }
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
