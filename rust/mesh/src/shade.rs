//! Smooth light and ambient occlusion, as one sum.

use std::hint::select_unpredictable;

use glam::Vec4;
use loam_light::Channel;
use loam_map::Face;
use loam_map::vectors::widest;

use crate::neighborhood::Neighborhood;
use crate::rows::{PADDED, PaddedCell, SectionMask, plane_axes};

/// The four cells round a vertex, added up: a byte each of red, green, blue and sky light, and in
/// the top two bits how many of the four are opaque. The shader does the dividing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shade(u32);

/// What an opaque cell adds to a [`Shade`].
const OPAQUE: u32 = 1 << 30;
const STRIDES: [usize; 3] = [1, PADDED * PADDED, PADDED];

/// What each cell of the padded section adds to a [`Shade`].
pub(crate) struct Samples([u32; PADDED * PADDED * PADDED]);

impl Shade {
    /// A shade of sky light at `level` and no other light, with so many of the four cells `opaque`.
    pub fn of_sky(level: u8, opaque: u32) -> Self {
        Self(((u32::from(level) * (4 - opaque)) << 24) + opaque * OPAQUE)
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    /// The shade in 26 bits, since the sum of a colour takes only 6.
    #[inline]
    pub fn packed(self) -> u32 {
        self.0 & 63 | self.0 >> 2 & 63 << 6 | self.0 >> 4 & 63 << 12 | self.0 >> 24 << 18
    }

    pub fn unpacked(bits: u32) -> Self {
        Self(bits & 63 | (bits >> 6 & 63) << 8 | (bits >> 12 & 63) << 16 | bits >> 18 << 24)
    }

    /// A number for comparing shades: occlusion counts most, and then the lack of light.
    #[inline]
    pub fn darkness(self) -> i32 {
        let light = (self.0 & !(3 * OPAQUE)).wrapping_mul(0x0101_0101) >> 24;
        (self.0 / OPAQUE * 256) as i32 - light as i32
    }

    /// The shade at `u` and `v`, each 0 to 1, between the corners of a face.
    pub fn between(corners: [Self; 4], u: f32, v: f32) -> Self {
        let weights = [(1.0 - u) * (1.0 - v), u * (1.0 - v), u * v, (1.0 - u) * v];
        let (mut light, mut opaque) = (Vec4::ZERO, 0.0);
        for (corner, weight) in corners.into_iter().zip(weights) {
            let count = (corner.0 / OPAQUE) as f32;
            let sums = (corner.0 % OPAQUE).to_le_bytes().map(f32::from);
            light += Vec4::from(sums) / (4.0 - count) * weight;
            opaque += count * weight;
        }
        let opaque = (opaque + 0.5) as u32;
        let sums = (light * (4 - opaque) as f32 + 0.5).as_u8vec4();
        Self(u32::from_le_bytes(sums.into()) + opaque * OPAQUE)
    }
}

impl Samples {
    pub fn new() -> Box<Self> {
        Box::new(Self([0; _]))
    }

    /// The shades at the corners of a face that is lit from the open cell at `spot`, in the order
    /// of [`CORNERS`](crate::quad::CORNERS).
    #[inline(always)]
    pub fn corners(&self, spot: PaddedCell, face: Face) -> [Shade; 4] {
        let [u, v] = plane_axes(face);
        let (u, v) = (STRIDES[u], STRIDES[v]);
        let around = &self.0[index(spot) - u - v..][..2 * (u + v) + 1];
        let corner = |to_u: usize, to_v: usize| {
            let (one, other) = (around[to_u + v], around[u + to_v]);
            // Light must not leak through the seam where two blocks touch along an edge.
            let across =
                select_unpredictable(one & other & OPAQUE == 0, around[to_u + to_v], OPAQUE);
            Shade(around[u + v] + one + other + across)
        };
        [corner(0, 0), corner(2 * u, 0), corner(2 * u, 2 * v), corner(0, 2 * v)]
    }

    /// The red, green, blue and sky light of the open cell at `spot` alone, in four bits each.
    pub fn levels(&self, spot: PaddedCell) -> u32 {
        (0..4).fold(0, |all, byte| all | (self.0[index(spot)] >> (8 * byte) & 15) << (4 * byte))
    }

    /// Samples every cell within one step of those in `drawn`. The others keep whatever the last
    /// section left there.
    pub fn fill(&mut self, near: &Neighborhood, opaque: &SectionMask, drawn: &SectionMask) {
        widest(
            #[inline(always)]
            || self.sample(near, opaque, drawn),
        );
    }

    #[inline(always)]
    fn sample(&mut self, near: &Neighborhood, opaque: &SectionMask, drawn: &SectionMask) {
        let mut needed = around(drawn);
        let rows = self.0.as_chunks_mut::<PADDED>().0;
        for ((samples, &needed), &opaque) in rows.iter_mut().zip(&needed.0).zip(&opaque.0) {
            if needed != 0 {
                *samples = [0; PADDED];
                add_row(&mut samples[..16], opaque as u16, OPAQUE);
                add_row(&mut samples[16..32], (opaque >> 16) as u16, OPAQUE);
                add_row(&mut samples[32..], (opaque >> 32) as u16, OPAQUE);
            }
        }

        // A lamp holds its own light, but it is opaque and must add nothing else.
        needed.combine(opaque, |needed, opaque| needed & !opaque);
        for (part, light) in near.lights() {
            for (byte, channel) in
                light.0.iter().enumerate().filter(|(_, it)| **it != Channel::Dark)
            {
                part.for_each_row(
                    #[inline(always)]
                    |in_chunk, padded| {
                        let open = (needed.0[padded] >> part.to_x) as u16 & part.row_mask();
                        if open == 0 {
                            return;
                        }
                        for (bit, plane) in channel.row(in_chunk).into_iter().enumerate() {
                            let (cells, value) =
                                (plane >> part.from_x & open, 1 << (byte * 8 + bit));
                            match part.width {
                                1 => rows[padded][part.to_x] |= u32::from(cells) * value,
                                _ => add_row(&mut rows[padded][part.to_x..][..16], cells, value),
                            }
                        }
                    },
                );
            }
        }
    }
}

#[inline]
fn index([x, y, z]: PaddedCell) -> usize {
    x + y * STRIDES[1] + z * STRIDES[2]
}

/// The cells within one step of the section's own `cells`, diagonals included.
#[inline(always)]
fn around(cells: &SectionMask) -> SectionMask {
    let spread = |from: &SectionMask, stride: usize| {
        let mut to = SectionMask(from.0);
        to.0.iter_mut().zip(&from.0[stride..]).for_each(|(to, from)| *to |= from);
        to.0[stride..].iter_mut().zip(&from.0).for_each(|(to, from)| *to |= from);
        to
    };
    let mut near = spread(&spread(cells, 1), PADDED);
    near.0.iter_mut().for_each(|row| *row |= *row << 1 | *row >> 1);
    near
}

/// Adds `value` to the samples whose bit is set in `cells`.
#[inline(always)]
fn add_row(samples: &mut [u32], cells: u16, value: u32) {
    for (x, sample) in samples.iter_mut().enumerate() {
        *sample |= if u32::from(cells) & 1 << x != 0 { value } else { 0 };
    }
}
