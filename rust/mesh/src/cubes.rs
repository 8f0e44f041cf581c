//! Whole faces of cells, merged into rectangles.
//!
//! Whether two faces merge is too irregular to predict, so these loops choose between values
//! where they could branch.

use std::hint::select_unpredictable;

use glam::UVec3;
use loam_map::vectors::widest;
use loam_map::{Face, Transparency};

use crate::data::{Extent, MeshBuilder};
use crate::neighborhood::Neighborhood;
use crate::quad::{Kind, PackedQuad, Paint};
use crate::rows::{PADDED, PackedCell, beside, plane_axes};
use crate::shade::{Samples, Shade};
use crate::{Appearances, Texel};

/// Turns sets of faces into quads that look as the faces would. Faces of one paint merge where
/// their shade does not change along the way that they are joined.
///
/// Occlusion would leave most faces single then. But most have no block light, so that a shade takes
/// only a byte. These merge into a strip, whose shade may change across its first cell, its last, and
/// one in between.
pub(crate) struct FaceMerger<'a> {
    pub near: &'a Neighborhood<'a>,
    pub samples: &'a Samples,
    pub appearances: &'a Appearances,
    pub makes_strips: bool,
    pub rectangles: &'a mut Vec<Rectangle>,
}

/// Whole faces that look the same way.
pub(crate) struct Faces {
    pub transparency: Transparency,
    pub face: Face,
    pub cells: Vec<PackedCell>,
    /// Whether they are the open top of a fluid, which stands a little lower.
    pub are_brim: bool,
}

/// Merged faces, measured in the padded section's cells along the face's [`plane_axes`], U and V.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rectangle {
    /// The shades where U begins, one cell on, one cell before U ends, and there.
    rungs: [EdgeShades; 4],
    paint: Paint,
    /// How far along U the cell is across which the second rung becomes the third.
    middle: u32,
    slice: u32,
    from: [u32; 2],
    /// The U and V just past the last cell.
    to: [u32; 2],
}

/// The shades at both ends of V.
#[derive(Clone, Copy, Default, PartialEq)]
struct EdgeShades(u64);

impl FaceMerger<'_> {
    pub fn add(&mut self, mesh: &mut MeshBuilder, faces: &Faces) {
        // With the face known at compile time, all the picking of axes below folds away.
        let add = match faces.face {
            Face::Left => Self::add_facing::<0>,
            Face::Right => Self::add_facing::<1>,
            Face::Bottom => Self::add_facing::<2>,
            Face::Top => Self::add_facing::<3>,
            Face::Front => Self::add_facing::<4>,
            Face::Back => Self::add_facing::<5>,
        };
        add(self, mesh, faces);
    }

    fn add_facing<const FACE: usize>(&mut self, mesh: &mut MeshBuilder, faces: &Faces) {
        widest(
            #[inline(always)]
            || self.add_faces(mesh, faces, Face::ALL[FACE]),
        );
    }

    #[inline(always)]
    fn add_faces(&mut self, mesh: &mut MeshBuilder, faces: &Faces, face: Face) {
        // Blended faces are sorted by layers, then rows along X, then cells.
        let is_sorted = faces.transparency == Transparency::Blended;
        let mut count = self.merge_along_u(face, &faces.cells, !is_sorted || face.axis() != 0);
        if !is_sorted || face.axis() == 1 {
            count = merge_along_v(&mut self.rectangles[..count]);
        }
        for rectangle in &self.rectangles[1..count] {
            let quad = rectangle.finish(face, faces.are_brim, mesh);
            let [first, last] = rectangle.cells(face).map(|it| it.as_ivec3());
            mesh.push(
                faces.transparency,
                quad,
                Extent::of_cells(first, last, face),
                self.appearances,
            );
        }
    }

    /// Joins faces along U, if it `may_join` any. Gives how many rectangles it has made, counting an empty first one that
    /// nothing joins.
    #[inline(always)]
    fn merge_along_u(&mut self, face: Face, cells: &[PackedCell], may_join: bool) -> usize {
        let [u_axis, v_axis] = plane_axes(face);
        let room = self.rectangles.len().max(cells.len() + 1);
        self.rectangles.resize(room, Rectangle::default());
        let (mut last_in_slice, mut count) = ([0; PADDED], 1);
        for &[x, y, z, _] in cells {
            let spot = [x.into(), y.into(), z.into()];
            let [a, b, c, d] = self.samples.corners(beside(spot, face), face);
            let (start, end) = (EdgeShades::new(a, d), EdgeShades::new(b, c));
            let (u, v) = (spot[u_axis] as u32, spot[v_axis] as u32);
            let next = Rectangle {
                rungs: [start, end, end, end],
                paint: self.appearances.paint(self.near.own_block(spot), face),
                middle: 0,
                slice: spot[face.axis()] as u32,
                from: [u, v],
                to: [u + 1, v + 1],
            };
            let last = &mut last_in_slice[spot[face.axis()]];
            let has_joined = self.rectangles[*last].take_in(&next, self.makes_strips);
            *last = select_unpredictable(has_joined, *last, count * usize::from(may_join));
            self.rectangles[count] = next;
            count += usize::from(!has_joined);
        }
        count
    }
}

/// Joins each rectangle to the one that ends where it begins along V, if they look the same.
/// Gives how many are left.
fn merge_along_v(rectangles: &mut [Rectangle]) -> usize {
    // For each slice, and each place along U, the last rectangle that began there.
    let mut last_at = [[0u16; PADDED]; PADDED];
    let mut count = 1;
    for index in 1..rectangles.len() {
        let next = rectangles[index];
        let last = &mut last_at[next.slice as usize][next.from[0] as usize];
        let earlier = &mut rectangles[usize::from(*last)];
        let joins = earlier.is_continued_by(&next);
        earlier.to[1] += u32::from(joins);
        *last = select_unpredictable(joins, *last, count as u16);
        rectangles[count] = next;
        count += usize::from(!joins);
    }
    count
}

impl Rectangle {
    /// Grows along U by the single face `next`, if it can. Faces that touch share their shades there.
    #[inline(always)]
    fn take_in(&mut self, next: &Self, makes_strips: bool) -> bool {
        let ([first, second, third, last], end) = (self.rungs, next.rungs[3]);
        let touches = (self.to[0] == next.from[0]) & (self.from[1] == next.from[1]);
        let is_even = (first == last) & (last == end) & (second == last) & (third == last);
        let has_room = (second == third) | (third == last);
        let is_strip = makes_strips & has_room & are_unlit([first, last, end]);
        let joins = touches & (self.paint == next.paint) & (is_even | is_strip);

        let last_cell = self.to[0].wrapping_sub(self.from[0] + 1);
        self.middle = select_unpredictable(joins & (third != last), last_cell, self.middle);
        self.rungs[2] = select_unpredictable(joins, last, third);
        self.rungs[3] = select_unpredictable(joins, end, last);
        self.to[0] += u32::from(joins);
        joins
    }

    /// Whether `next` can be joined on along V. It is one cell long along V, and begins at the same
    /// U.
    #[inline(always)]
    fn is_continued_by(&self, next: &Self) -> bool {
        let touches = (self.to[1] == next.from[1]) & (self.to[0] == next.to[0]);
        let differences = (0..4).fold(0, |any, at| any | self.rungs[at].0 ^ next.rungs[at].0);
        touches & (differences == 0) & (self.paint == next.paint) & (self.middle == next.middle)
    }

    /// Its first cell and its last, from the section's origin.
    #[inline(always)]
    fn cells(&self, face: Face) -> [UVec3; 2] {
        let ([u, v], mut ends) = (plane_axes(face), [UVec3::splat(self.slice - 1); 2]);
        (ends[0][u], ends[0][v]) = (self.from[0] - 1, self.from[1] - 1);
        (ends[1][u], ends[1][v]) = (self.to[0] - 2, self.to[1] - 2);
        ends
    }

    #[inline(always)]
    fn finish(&self, face: Face, is_brim: bool, mesh: &mut MeshBuilder) -> PackedQuad {
        let ([first, .., last], [cell, _]) = (self.rungs, self.cells(face));
        let size = [0, 1].map(|axis| self.to[axis] - self.from[axis]);
        let ([a, d], [b, c]) = (first.shades(), last.shades());
        let paint = self.paint.marked(is_brim).split_for([a, b, c, d]);
        if !are_unlit([first, last]) {
            let shades = mesh.push_extras([Texel::of_shades([a, b, c, d])]);
            return PackedQuad::new(Kind::Lit, cell, size, paint, [shades, 0, 0]);
        }
        // With no block light, a shade is all in its highest byte.
        let all = (0..3).fold(0, |bytes, at| bytes | self.rungs[at].0 >> (24 - 8 * at));
        let values = [all as u32, (all >> 32) as u32, b.bits() >> 24 | c.bits() >> 16];
        PackedQuad::new(Kind::Strip, cell, size, paint.with_middle(self.middle), values)
    }
}

impl EdgeShades {
    #[inline(always)]
    fn new(low: Shade, high: Shade) -> Self {
        Self(u64::from(low.bits()) | u64::from(high.bits()) << 32)
    }

    #[inline(always)]
    fn shades(self) -> [Shade; 2] {
        [self.0 as u32, (self.0 >> 32) as u32].map(Shade::from_bits)
    }
}

/// Whether no block light falls on any of `rungs`.
#[inline(always)]
fn are_unlit<const N: usize>(rungs: [EdgeShades; N]) -> bool {
    rungs.iter().fold(0, |any, rung| any | rung.0) & 0x00ff_ffff_00ff_ffff == 0
}
