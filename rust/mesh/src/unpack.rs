//! Reading quads back, as the shader does.

use glam::{IVec3, Vec2, Vec3};
use loam_map::{Face, Transparency};

use crate::quad::{
    CORNERS, Kind, MODEL_MIN, MODEL_STEPS_PER_CELL, POINT_MIN, POINT_STEPS_PER_CELL, PackedQuad,
    Paint,
};
use crate::rows::plane_axes;
use crate::shade::Shade;
use crate::shapes::FLUID_BRIM;
use crate::{LookId, MeshData, Texel};

/// Four corners, clockwise from the front, to be split along the line from the first to the third.
/// The last two of a triangle are the same.
#[derive(Clone, Copy, Debug)]
pub struct Quad {
    /// The corners, in cells from the mesh's origin.
    pub corners: [Vec3; 4],
    /// The texture coordinates of the corners. The texture repeats.
    pub uvs: [Vec2; 4],
    /// For each corner, the sums of red, green, blue and sky light in the four cells round it. Each
    /// opaque one adds 64 to the last.
    pub shades: [[u8; 4]; 4],
    /// How the shade changes between the corners, if not evenly.
    pub strip: Option<Strip>,
    /// The side of its block that the quad is, unless it is of a plant or a model.
    pub face: Option<Face>,
    /// The normal by which the quad is lit.
    pub normal: Vec3,
    /// The quad's texture and tint.
    pub look: LookId,
    /// The transparency of the quad's block.
    pub transparency: Transparency,
}

/// Faces in a row, whose shade changes across three of them.
#[derive(Clone, Copy, Debug)]
pub struct Strip {
    /// The axis that the row runs along.
    pub axis: usize,
    /// How far along it those three are.
    pub changes: [u32; 3],
    /// For each corner, the last byte of the shade along its edge: before each change, and after all.
    pub shades: [[u8; 4]; 4],
}

impl Quad {
    /// How bright each corner is: 1 in the open, and less in a crease.
    pub fn openness(&self) -> [f32; 4] {
        self.shades.map(|shade| 1.0 - 0.13 * f32::from(shade[3] / 64))
    }
}

impl MeshData {
    /// The quads, where a pillar is `step` cells wide. For a section that is 1.
    pub fn quads(&self, step: i32) -> impl Iterator<Item = Quad> {
        let extras = &self.texels[self.quad_count()..];
        self.surfaces.iter().flat_map(move |surface| {
            self.texels[surface.quads.clone()].iter().map(move |&texel| {
                let quad = PackedQuad::of_texel(texel);
                let own = extras.get(quad.values()[0] as usize..).unwrap_or_default();
                match quad.paint().face() {
                    Some(face) => side(quad, face, own, step, surface.transparency),
                    None => plant_or_model(quad, own, surface.transparency),
                }
            })
        })
    }
}

fn side(
    quad: PackedQuad,
    face: Face,
    extras: &[Texel],
    step: i32,
    transparency: Transparency,
) -> Quad {
    let ([first, last], paint, values) = (quad.cells(), quad.paint(), quad.values());
    let ([u, v], scale) = (plane_axes(face), IVec3::new(step, 1, step));
    let mut ends = [first, last + 1].map(|end| (end * scale).as_vec3());
    if quad.kind() == Kind::Far {
        (ends[0].y, ends[1].y) =
            (f32::from(values[0] as u16), f32::from((values[0] + values[1]) as u16));
    }
    ends[1].y -= if paint.is_marked() { 1.0 - FLUID_BRIM } else { 0.0 };
    let winding = if matches!(face, Face::Right | Face::Top | Face::Front) { 1 } else { 3 };
    let order = [0, 1, 2, 3].map(|turn| (turn + usize::from(paint.is_turned())) * winding % 4);

    let corners = order.map(|corner| {
        let mut point = ends[usize::from(face.is_positive())];
        (point[u], point[v]) = (ends[CORNERS[corner][0]][u], ends[CORNERS[corner][1]][v]);
        if quad.kind() == Kind::Shaped {
            first.as_vec3() + point_in(extras[0], corner)
        } else {
            point
        }
    });
    let edge = |corner: usize| {
        let end = CORNERS[corner][1];
        (values[end] | values[2] >> (8 * end) << 24).to_le_bytes()
    };
    let shades = order.map(|corner| match quad.kind() {
        Kind::Strip => [0, 0, 0, edge(corner)[3 * CORNERS[corner][0]]],
        Kind::Far => {
            let (levels, last) =
                ([values[0] >> 16 & 15, values[0] >> 20, values[1] >> 16], edge(corner)[3]);
            let [red, green, blue] = levels.map(|level| level as u8 * (4 - last / 64));
            [red, green, blue, last]
        }
        Kind::Lit => Shade::unpacked(extras[0].words()[corner]).bits().to_le_bytes(),
        Kind::Shaped => Shade::unpacked(extras[1].words()[corner]).bits().to_le_bytes(),
    });
    let length = (last - first)[u] as u32;
    let strip = || Strip { axis: u, changes: [0, paint.middle(), length], shades: order.map(edge) };
    let [normal, down] = [face, paint.down()].map(|it| it.normal().as_vec3());
    Quad {
        corners,
        uvs: corners.map(|at| Vec2::new(at.dot(normal.cross(down)), at.dot(down))),
        shades,
        strip: (quad.kind() == Kind::Strip && length > 0).then(strip),
        face: Some(face),
        normal,
        look: paint.look(),
        transparency,
    }
}

fn plant_or_model(quad: PackedQuad, extras: &[Texel], transparency: Transparency) -> Quad {
    let is_plant = quad.paint().facing() == Paint::PLANT;
    let corner = |corner: usize| {
        if is_plant {
            let point = quad.cells()[0].as_vec3() + point_in(extras[0], corner);
            return (point, CORNERS[corner].map(|step| step as f32).into());
        }
        let [x, y, z, rest] = extras[corner.min(2)].words();
        let uv = Vec2::from([rest as u8, (rest >> 8) as u8].map(f32::from)) / 128.0;
        (Vec3::new(x as f32, y as f32, z as f32) / MODEL_STEPS_PER_CELL + MODEL_MIN, uv)
    };
    let corners = [0, 1, 2, 3].map(|it| corner(it).0);
    let flat = (corners[2] - corners[0]).cross(corners[1] - corners[0]).normalize_or(Vec3::Y);
    Quad {
        corners,
        uvs: [0, 1, 2, 3].map(|it| corner(it).1),
        shades: [[0, 4, 8, 12].map(|shift| (quad.values()[1] >> shift & 15) as u8 * 4); 4],
        strip: None,
        face: None,
        normal: if is_plant { Vec3::Y } else { flat },
        look: quad.paint().look(),
        transparency,
    }
}

pub(crate) fn point_in(texel: Texel, corner: usize) -> Vec3 {
    let steps = [0, 10, 20].map(|shift| (texel.words()[corner] >> shift & 1023) as f32);
    Vec3::from(steps) / POINT_STEPS_PER_CELL + POINT_MIN
}
