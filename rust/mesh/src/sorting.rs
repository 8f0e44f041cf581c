//! The order in which blended quads are drawn.
//!
//! A straight line never turns back along any axis. So taking layers from the furthest to the nearest, then
//! the rows of each, and then their cells, is right for every line from the eye. The planes between those take
//! their turn too, and blended faces merge only where that keeps each within one layer, row or plane.

use std::cmp::Reverse;

use glam::Vec3;
use loam_map::Face;

use crate::quad::{Kind, PackedQuad, Paint};
use crate::shapes::FLUID_BRIM;
use crate::unpack::point_in;
use crate::{MeshData, Texel};

/// Sorts the quads of each [layered](crate::Surface::is_layered) surface for an `eye`, which is from the mesh's origin.
pub fn sort_far_to_near(mesh: &mut MeshData, eye: Vec3) {
    let count = mesh.quad_count();
    let (quads, extras) = mesh.texels.split_at_mut(count);
    for surface in mesh.surfaces.iter().filter(|surface| surface.is_layered) {
        let key = |&texel: &Texel| Reverse(distances(PackedQuad::of_texel(texel), extras, eye));
        quads[surface.quads.clone()].sort_by_cached_key(key);
    }
}

/// How far from the `eye` the quad's layer, row and cell are, and last the quad itself.
fn distances(quad: PackedQuad, extras: &[Texel], eye: Vec3) -> [u32; 4] {
    let (paint, face) = (quad.paint(), quad.paint().face());
    let cell = quad.cells()[0].as_vec3();
    let mut within = Vec3::splat(0.5);
    if quad.kind() == Kind::Shaped && paint.facing() <= Paint::PLANT {
        let points = extras[quad.values()[0] as usize];
        within = point_in(points, 0).midpoint(point_in(points, 2));
    } else if let Some(face) = face {
        within += face.normal().as_vec3() / 2.0;
        within.y *= if paint.is_marked() { FLUID_BRIM } else { 1.0 };
    }

    let mut place = Vec3::splat(0.5);
    if let Some(face) = face {
        let is_brim = face == Face::Top && within.y == FLUID_BRIM;
        let is_on_plane =
            quad.kind() != Kind::Shaped || is_brim || within[face.axis()].fract() == 0.0;
        // Of two faces in one plane, each is a little inside its own block.
        within -= face.normal().as_vec3() / 1024.0;
        place[face.axis()] = if is_on_plane { within[face.axis()] } else { 0.5 };
    }
    // The eye's own layer, row and cell are the nearest, wherever in them it is.
    let away = (cell + place - eye.floor() - 0.5).abs();
    [away.y, away.z, away.x, (cell + within).distance_squared(eye)].map(f32::to_bits)
}
