//! Whole faces of cells, merged into rectangles.

use loam_map::{Face, ones};

use crate::neighborhood::{Neighborhood, PADDED, Rows, beside};
use crate::shade::{Samples, Shade};
use crate::vertex::{CORNERS, Paint, plane_axes, steps};
use crate::{Appearances, Surface};

/// Turns sets of faces into quads. Faces merge where the result looks the same: they have one
/// paint, and their shade does not change along the way that they are joined.
pub(crate) struct Merger<'a> {
    near: &'a Neighborhood<'a>,
    samples: &'a Samples,
    appearances: &'a Appearances,
    rectangles: Vec<Rectangle>,
}

/// In the padded section's cells, along the face's [`plane_axes`].
#[derive(Clone, Copy)]
struct Rectangle {
    shades: [Shade; 4],
    paint: Paint,
    from: [u8; 2],
    /// One past the last.
    to: [u8; 2],
}

impl<'a> Merger<'a> {
    pub fn new(near: &'a Neighborhood, samples: &'a Samples, appearances: &'a Appearances) -> Self {
        Self { near, samples, appearances, rectangles: Vec::with_capacity(256) }
    }

    /// Adds the `face` of each of `cells`, sunk into its cell by `inset`.
    pub fn add(&mut self, surface: &mut Surface, face: Face, cells: &Rows, inset: f32) {
        // With the face known at compile time, all the picking of axes below folds away.
        let add = match face {
            Face::Left => Self::add_facing::<0>,
            Face::Right => Self::add_facing::<1>,
            Face::Bottom => Self::add_facing::<2>,
            Face::Top => Self::add_facing::<3>,
            Face::Front => Self::add_facing::<4>,
            Face::Back => Self::add_facing::<5>,
        };
        add(self, surface, cells, (inset * f32::from(steps(1) - steps(0))) as u16);
    }

    fn add_facing<const FACE: usize>(&mut self, surface: &mut Surface, cells: &Rows, inset: u16) {
        let face = Face::ALL[FACE];
        let slices = Slices::new(cells, face.axis());
        for slice in ones(slices.used) {
            self.merge_slice::<FACE>(&slices, slice);
            let plane =
                if face.is_positive() { steps(slice) - inset } else { steps(slice - 1) + inset };
            surface.reserve(self.rectangles.len());
            for rectangle in self.rectangles.drain(..) {
                let points = CORNERS.map(|corner| {
                    let mut point = [plane, plane, plane, 0];
                    for (along, axis) in plane_axes(face).into_iter().enumerate() {
                        let ends = [rectangle.from[along], rectangle.to[along]];
                        point[axis] = steps(usize::from(ends[corner[along]]) - 1);
                    }
                    point
                });
                let paints = CORNERS.map(|corner| rectangle.paint.sealed(corner));
                surface.push_face(face, points, rectangle.shades, paints);
            }
        }
    }

    /// Joins faces into runs along the first axis, and equal runs along the second.
    #[inline]
    fn merge_slice<const FACE: usize>(&mut self, slices: &Slices, slice: usize) {
        let face = Face::ALL[FACE];
        let [u_axis, v_axis] = plane_axes(face);
        // For each place where a run can start, the last rectangle that started there.
        let mut last_at = [u16::MAX; 64];
        for v in ones(slices.used_rows[slice]) {
            let mut faces = ones(slices.rows[slice][v]).map(|u| {
                let mut spot = [slice; 3];
                (spot[u_axis], spot[v_axis]) = (u, v);
                Rectangle {
                    shades: self.samples.corners(beside(spot, face), face),
                    paint: self.appearances.paint(self.near.block(spot), face),
                    from: [u as u8, v as u8],
                    to: [u as u8 + 1, v as u8 + 1],
                }
            });
            let mut next = faces.next();
            while let Some(mut run) = next {
                next = faces.next();
                while let Some(cell) = next.filter(|cell| run.continues_along_u(cell)) {
                    run.to[0] = cell.to[0];
                    next = faces.next();
                }
                let last = &mut last_at[usize::from(run.from[0]) % 64];
                match self.rectangles.get_mut(usize::from(*last)) {
                    Some(earlier) if earlier.continues_along_v(&run) => earlier.to[1] = run.to[1],
                    _ => {
                        *last = self.rectangles.len() as u16;
                        self.rectangles.push(run);
                    }
                }
            }
        }
    }
}

impl Rectangle {
    // These use `&` because the outcome is too irregular for a branch after each comparison.
    #[inline]
    fn continues_along_u(&self, next: &Self) -> bool {
        let [a, b, c, d] = self.shades;
        (self.to[0] == next.from[0]) & (a == b) & (c == d) & self.looks_like(next)
    }

    #[inline]
    fn continues_along_v(&self, next: &Self) -> bool {
        let [a, b, c, d] = self.shades;
        (self.to == [next.to[0], next.from[1]]) & (a == d) & (b == c) & self.looks_like(next)
    }

    #[inline]
    fn looks_like(&self, other: &Self) -> bool {
        (self.paint == other.paint) & (self.shades == other.shades)
    }
}

/// A set of cells cut across one axis: `rows[slice][v]` holds bit `u`.
struct Slices {
    rows: [[u64; PADDED]; PADDED],
    used_rows: [u64; PADDED],
    used: u64,
}

impl Slices {
    #[inline]
    fn new(cells: &Rows, axis: usize) -> Self {
        let mut slices = Self { rows: [[0; _]; _], used_rows: [0; _], used: 0 };
        let mut add = |slice: usize, v: usize, bits: u64| {
            slices.rows[slice][v] |= bits;
            slices.used_rows[slice] |= 1 << v;
            slices.used |= 1 << slice;
        };
        for (y, layer) in cells.0.as_chunks::<PADDED>().0.iter().enumerate() {
            if layer.iter().fold(0, |any, row| any | row) == 0 {
                continue;
            }
            let used = layer.iter().rfold(0u64, |used, &row| used << 1 | u64::from(row != 0));
            for z in ones(used) {
                match axis {
                    0 => ones(layer[z]).for_each(|x| add(x, y, 1 << z)),
                    1 => add(y, z, layer[z]),
                    _ => add(z, y, layer[z]),
                }
            }
        }
        slices
    }
}
