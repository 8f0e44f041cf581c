//! Smooth light and ambient occlusion, as one sum.

use std::cell::RefCell;

use glam::Vec4;
use loam_light::{Channel, ChunkLight};
use loam_map::Face;

use crate::neighborhood::{Neighborhood, PADDED, Rows, Spot};
use crate::vertex::plane_axes;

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
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    /// Only for comparing: occlusion counts most, and then the lack of light.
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
    /// Lends `work` the samples of every cell within one step of those in `drawn`. The others
    /// hold whatever the last section left there.
    pub fn with<T>(
        near: &Neighborhood,
        opaque: &Rows,
        drawn: &Rows,
        work: impl FnOnce(&Self) -> T,
    ) -> T {
        thread_local! {
            // Too large to clear for each section.
            static SCRATCH: RefCell<Box<Samples>> = RefCell::new(Box::new(Samples([0; _])));
        }
        SCRATCH.with_borrow_mut(|samples| {
            samples.fill(near, opaque, drawn);
            work(samples)
        })
    }

    /// The shades at the corners of a face that is lit from the open cell at `spot`, in the order
    /// of [`CORNERS`](crate::vertex::CORNERS).
    #[inline]
    pub fn corners(&self, spot: Spot, face: Face) -> [Shade; 4] {
        let [u, v] = plane_axes(face).map(|axis| STRIDES[axis]);
        let around = &self.0[index(spot) - u - v..][..2 * (u + v) + 1];
        let at = |along_u: usize, along_v: usize| around[along_u * u + along_v * v];
        [[0, 0], [2, 0], [2, 2], [0, 2]].map(|[along_u, along_v]| {
            let (one, other) = (at(along_u, 1), at(1, along_v));
            // Light must not leak through the seam where two blocks touch along an edge.
            let across = if one & other & OPAQUE == 0 { at(along_u, along_v) } else { OPAQUE };
            Shade(at(1, 1) + one + other + across)
        })
    }

    /// The light of the open cell at `spot` alone.
    pub fn flat(&self, spot: Spot) -> Shade {
        Shade(self.0[index(spot)] * 4)
    }

    fn fill(&mut self, near: &Neighborhood, opaque: &Rows, drawn: &Rows) {
        let needed = around(drawn);
        for (row, samples) in self.0.as_chunks_mut::<PADDED>().0.iter_mut().enumerate() {
            let (needed, opaque) = (needed.0[row], opaque.0[row]);
            if needed == 0 {
                continue;
            }
            let (y, z) = (row / PADDED, row % PADDED);
            for x in [1, 17] {
                if (needed >> x) as u16 != 0 {
                    let (light, cell) = near.light([x, y, z]);
                    samples[x..x + 16].copy_from_slice(&decode_row(
                        light,
                        cell.row(),
                        (opaque >> x) as u16,
                    ));
                }
            }
            for x in [0, PADDED - 1] {
                if needed >> x & 1 != 0 {
                    samples[x] =
                        if opaque >> x & 1 != 0 { OPAQUE } else { decode_cell(near, [x, y, z]) };
                }
            }
        }
    }
}

#[inline]
fn index([x, y, z]: Spot) -> usize {
    x + y * STRIDES[1] + z * STRIDES[2]
}

/// The cells within one step of the section's own `cells`, diagonals included.
fn around(cells: &Rows) -> Rows {
    let spread = |from: &Rows, stride: usize| {
        let mut to = Rows(from.0);
        to.0.iter_mut().zip(&from.0[stride..]).for_each(|(to, from)| *to |= from);
        to.0[stride..].iter_mut().zip(&from.0).for_each(|(to, from)| *to |= from);
        to
    };
    let mut near = spread(&spread(cells, 1), PADDED);
    near.0.iter_mut().for_each(|row| *row |= *row << 1 | *row >> 1);
    near
}

#[inline]
fn decode_row(light: Option<&ChunkLight>, row: usize, opaque: u16) -> [u32; 16] {
    let mut samples = [0; 16];
    let mut add = |cells: u16, value: u32| {
        for (x, sample) in samples.iter_mut().enumerate() {
            *sample |= if u32::from(cells) & 1 << x != 0 { value } else { 0 };
        }
    };
    add(opaque, OPAQUE);
    let channels = light.filter(|_| opaque != u16::MAX).map_or(&[][..], |light| &light.0);
    for (byte, channel) in channels.iter().enumerate() {
        match channel {
            Channel::Dark => {}
            Channel::Full => add(!opaque, 15 << (byte * 8)),
            Channel::Mixed(planes) => {
                for (bit, plane) in planes.iter().enumerate() {
                    // A lamp holds its own light, but it is opaque and must add nothing else.
                    add(plane.0[row] & !opaque, 1 << (byte * 8 + bit));
                }
            }
        }
    }
    samples
}

#[inline]
fn decode_cell(near: &Neighborhood, spot: Spot) -> u32 {
    let (light, cell) = near.light(spot);
    light.map_or(0, |light| u32::from_le_bytes(light.0.each_ref().map(|channel| channel.get(cell))))
}
