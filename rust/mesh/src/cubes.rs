//! Whole faces of cells, merged into rectangles.
//!
//! Whether two faces merge is too irregular to predict, so these loops choose between values
//! where they could branch.

use std::hint::select_unpredictable;

use glam::Vec3;
use loam_map::Face;

use crate::neighborhood::Neighborhood;
use crate::rows::{PADDED, SmallSpot, beside};
use crate::shade::{Samples, Shade};
use crate::vertex::{Paint, Point, plane_axes};
use crate::{Appearances, Surface};

/// Turns sets of faces into quads. Faces merge where the result looks the same: they have one
/// paint, and their shade does not change along the way that they are joined.
pub(crate) struct Merger<'a> {
    pub near: &'a Neighborhood<'a>,
    pub samples: &'a Samples,
    pub appearances: &'a Appearances,
    pub lists: &'a mut RectangleLists,
}

/// By whether the shade is even along the first axis, plus twice whether along the second. Most
/// faces can merge one way at most, and are then spared the search for the other.
#[derive(Default)]
pub(crate) struct RectangleLists([Vec<Rectangle>; 4]);

/// In the padded section's cells, along the face's [`plane_axes`].
#[derive(Clone, Copy, Default)]
struct Rectangle {
    shades: [Shade; 4],
    paint: Paint,
    slice: u32,
    from: [u32; 2],
    /// One past the last.
    to: [u32; 2],
}

impl Merger<'_> {
    /// Adds the `face` of each of `cells`, sunk into its cell by `inset`.
    pub fn add(&mut self, surface: &mut Surface, face: Face, cells: &[SmallSpot], inset: f32) {
        // With the face known at compile time, all the picking of axes below folds away.
        let add = match face {
            Face::Left => Self::add_facing::<0>,
            Face::Right => Self::add_facing::<1>,
            Face::Bottom => Self::add_facing::<2>,
            Face::Top => Self::add_facing::<3>,
            Face::Front => Self::add_facing::<4>,
            Face::Back => Self::add_facing::<5>,
        };
        add(self, surface, cells, inset);
    }

    fn add_facing<const FACE: usize>(
        &mut self,
        surface: &mut Surface,
        cells: &[SmallSpot],
        inset: f32,
    ) {
        let face = Face::ALL[FACE];
        let [u_axis, v_axis] = plane_axes(face);
        for rectangles in &mut self.lists.0 {
            rectangles.clear();
            rectangles.push(Rectangle::default());
        }
        for &[x, y, z, _] in cells {
            let spot = [x.into(), y.into(), z.into()];
            let shades @ [a, b, c, d] = self.samples.corners(beside(spot, face), face);
            let evenness = usize::from((a == b) & (c == d)) + 2 * usize::from((a == d) & (b == c));
            let (u, v) = (spot[u_axis] as u32, spot[v_axis] as u32);
            self.lists.0[evenness].push(Rectangle {
                shades,
                paint: self.appearances.paint(self.near.block(spot), face),
                slice: spot[face.axis()] as u32,
                from: [u, v],
                to: [u + 1, v + 1],
            });
        }
        let [_, along_u, along_v, flat] = &mut self.lists.0;
        merge::<0>(along_u);
        merge::<1>(along_v);
        merge::<0>(flat);
        merge::<1>(flat);

        // The corner of the padding, moved out to the plane of the faces.
        let mut corner = Vec3::NEG_ONE;
        corner[face.axis()] += if face.is_positive() { 1.0 - inset } else { inset };
        let corner = Point::new(corner);
        for rectangle in self.lists.0.iter().flat_map(|rectangles| &rectangles[1..]) {
            let (plane, ends) =
                (corner.moved(face.axis(), rectangle.slice), [rectangle.from, rectangle.to]);
            surface.push_face(face, rectangle.shades, |[u, v]| {
                let point = plane.moved(u_axis, ends[u][0]).moved(v_axis, ends[v][1]);
                (point, rectangle.paint.sealed([u, v]))
            });
        }
    }
}

/// Joins each rectangle to the one that ends where it begins along `AXIS`, if they look the
/// same. They come in order along both axes, after an empty one that nothing joins.
fn merge<const AXIS: usize>(rectangles: &mut Vec<Rectangle>) {
    // For each slice, and each place across the axis, the last rectangle that began there.
    let mut last_at = [[0u16; PADDED]; PADDED];
    let mut count = 1;
    for index in 1..rectangles.len() {
        let next = rectangles[index];
        let last = &mut last_at[next.slice as usize][next.from[1 - AXIS] as usize];
        let earlier = &mut rectangles[usize::from(*last)];
        let joins = earlier.is_continued_by::<AXIS>(&next);
        earlier.to[AXIS] += u32::from(joins);
        *last = select_unpredictable(joins, *last, count as u16);
        rectangles[count] = next;
        count += usize::from(!joins);
    }
    rectangles.truncate(count);
}

impl Rectangle {
    /// `next` is one cell long along `AXIS`, and begins at the same place across it.
    #[inline(always)]
    fn is_continued_by<const AXIS: usize>(&self, next: &Self) -> bool {
        let touches = (self.to[AXIS] == next.from[AXIS]) & (self.to[1 - AXIS] == next.to[1 - AXIS]);
        let differences =
            (0..4).fold(0, |any, at| any | self.shades[at].bits() ^ next.shades[at].bits());
        touches & (differences == 0) & (self.paint == next.paint)
    }
}
