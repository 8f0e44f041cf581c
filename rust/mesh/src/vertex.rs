//! The 16 bytes of a vertex. `addons/loam/shaders/loam.gdshaderinc` decodes them.
//!
//! | Bytes | Holds |
//! |---|---|
//! | position, 4 x u16 | X, Y and Z in 1,024ths of a cell from [`POSITION_MIN`], and 0. In a tile, in eighths from 0 |
//! | attributes, 4 x u8 | A [`Shade`]. On a [strip](crate::cubes::FaceMerger), the highest byte of each of four, along the edge that this corner is on. On a plant or a model, [a shade with more](Shade::of_free_corner) |
//! | attributes, u16 | The look in 13 bits, then 3 of facing: a [`Face`], 6 for a plant, 7 for a model |
//! | attributes, u16 | On a face: the texture's downward [`Face`] in 3 bits, 3 for [sealing](Paint::sealed) and 10 for a [strip](Paint::of_strip). Otherwise: U and V in 128ths, a byte each |

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use glam::{Vec2, Vec3};
use loam_map::{Face, Transparency};

use crate::shade::Shade;

const STEPS_PER_CELL: f32 = 1024.0;
/// The lowest coordinate of a vertex, from its section's origin. Models may overhang this far.
pub const POSITION_MIN: f32 = -16.0;
/// The distance from the lowest coordinate to the highest.
pub const POSITION_SPAN: f32 = u16::MAX as f32 / STEPS_PER_CELL;

const TILE_STEPS_PER_CELL: f32 = 8.0;
/// The distance from a tile's lowest coordinate, which is 0, to its highest.
pub const TILE_POSITION_SPAN: f32 = u16::MAX as f32 / TILE_STEPS_PER_CELL;

/// The quads of one material in one section. Each is four vertices, clockwise from the front, to
/// be split along the line from the first to the third.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surface {
    positions: Vec<[u64; 4]>,
    attributes: Vec<[u64; 4]>,
}

/// A texture with a tint, as a number that the renderer looks up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LookId(pub u16);

impl LookId {
    /// How many looks a vertex has room for.
    pub const COUNT: usize = 1 << 13;
}

/// Four corners, clockwise from the front. The last two of a triangle are the same.
#[derive(Clone, Copy, Debug)]
pub struct Quad {
    /// The corners, in cells from the lowest corner of the blocks.
    pub corners: [Vec3; 4],
    /// The texture coordinates of the corners. The texture repeats.
    pub uvs: [Vec2; 4],
    /// How bright each corner is: 1 in the open, and less in a crease.
    pub openness: [f32; 4],
    /// The normal by which the quad is lit.
    pub normal: Vec3,
    /// The quad's texture and tint.
    pub look: LookId,
    /// The transparency of the quad's block.
    pub transparency: Transparency,
}

/// A vertex position as it is stored.
#[derive(Clone, Copy)]
pub(crate) struct VertexPosition(u64);

/// A vertex's look, and how the texture lies there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Paint(u32);

impl Surface {
    /// The most quads in one surface. No arrangement of cubes comes near it; thousands of detailed
    /// models can, and the rest of them are left out.
    pub const MAX_QUADS: usize = 1 << 20;

    /// How many quads there are.
    pub fn quad_count(&self) -> usize {
        self.positions.len()
    }

    /// The vertices' positions, at eight bytes a vertex.
    pub fn position_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.positions)
    }

    /// The vertices' attributes, at eight bytes a vertex.
    pub fn attribute_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.attributes)
    }

    /// The look of each quad.
    pub fn looks(&self) -> impl Iterator<Item = LookId> {
        self.attributes.iter().map(|corners| Paint((corners[0] >> 32) as u32).look())
    }

    /// Sorts the quads into a surface for each value that `group_of` gives their looks.
    pub fn split<K: Ord>(&self, group_of: impl Fn(LookId) -> K) -> BTreeMap<K, Self> {
        let mut groups = BTreeMap::<K, Self>::new();
        for (quad, look) in self.looks().enumerate() {
            let group = groups.entry(group_of(look)).or_default();
            group.positions.push(self.positions[quad]);
            group.attributes.push(self.attributes[quad]);
        }
        groups
    }

    /// Reads a section's quads back, as the shader does.
    pub(crate) fn quads(
        &self,
        origin: Vec3,
        transparency: Transparency,
    ) -> impl Iterator<Item = Quad> {
        self.positions.iter().zip(&self.attributes).map(move |(positions, attributes)| {
            let steps = |bits: u64| {
                Vec3::from_array([0, 16, 32].map(|shift| f32::from((bits >> shift) as u16)))
            };
            let corners =
                positions.map(|bits| steps(bits) / STEPS_PER_CELL + POSITION_MIN + origin);
            let paint = Paint((attributes[0] >> 32) as u32);
            let facing = paint.0 >> Paint::FACING_SHIFT & 7;
            let face = Face::ALL.get(facing as usize).map(|face| face.normal().as_vec3());
            let uv = |corner: usize| match face {
                Some(normal) => {
                    let down = Face::ALL[(paint.0 >> 16 & 7) as usize].normal().as_vec3();
                    Vec2::new(corners[corner].dot(normal.cross(down)), corners[corner].dot(down))
                }
                None => {
                    Vec2::from_array(
                        [48, 56].map(|shift| f32::from((attributes[corner] >> shift) as u8)),
                    ) / 128.0
                }
            };
            let flat =
                (corners[2] - corners[0]).cross(corners[1] - corners[0]).normalize_or(Vec3::Y);
            Quad {
                corners,
                uvs: std::array::from_fn(uv),
                openness: attributes
                    .map(|bits| face.map_or(1.0, |_| 1.0 - 0.13 * (bits as u32 >> 30) as f32)),
                normal: face.unwrap_or(if facing == Paint::PLANT { Vec3::Y } else { flat }),
                look: paint.look(),
                transparency,
            }
        })
    }

    pub(crate) fn reserve(&mut self, quads: usize) {
        self.positions.reserve(quads);
        self.attributes.reserve(quads);
    }

    /// Adds a rectangle that faces `face`. `corner` is asked about each of [`CORNERS`].
    #[inline(always)]
    pub(crate) fn push_face(
        &mut self,
        face: Face,
        shades: [Shade; 4],
        corner: impl Fn([usize; 2]) -> (VertexPosition, Paint),
    ) {
        // Splitting along the brighter diagonal keeps a dark corner from smearing across.
        let darkness = |a: usize, b: usize| shades[a].darkness() + shades[b].darkness();
        let is_turned = darkness(0, 2) > darkness(1, 3);
        let step = if matches!(face, Face::Right | Face::Top | Face::Front) { 1 } else { 3 };
        let vertex = |turn: usize| {
            let (point, paint) = corner(CORNERS[turn * step % 4]);
            (point.0, paint.with(shades[turn * step % 4]))
        };
        let [a, b, c, d] = [vertex(0), vertex(1), vertex(2), vertex(3)];
        let turned = |even, odd| select_unpredictable(is_turned, odd, even);
        self.positions.push([
            turned(a.0, b.0),
            turned(b.0, c.0),
            turned(c.0, d.0),
            turned(d.0, a.0),
        ]);
        self.attributes.push([
            turned(a.1, b.1),
            turned(b.1, c.1),
            turned(c.1, d.1),
            turned(d.1, a.1),
        ]);
    }

    /// Adds any quad, clockwise from the front.
    pub(crate) fn push_quad(&mut self, corners: [Vec3; 4], shades: [Shade; 4], paints: [Paint; 4]) {
        self.positions.push(corners.map(|corner| VertexPosition::new(corner).0));
        self.attributes.push(std::array::from_fn(|corner| paints[corner].with(shades[corner])));
    }
}

/// The corners of a rectangle, as steps along its [`plane_axes`](crate::rows::plane_axes).
pub(crate) const CORNERS: [[usize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];

impl VertexPosition {
    /// The point at `position` from a section's origin.
    #[inline]
    pub(crate) fn new(position: Vec3) -> Self {
        Self::of_steps((position - POSITION_MIN) * STEPS_PER_CELL)
    }

    /// The point at `position` from a tile's origin.
    #[inline]
    pub(crate) fn in_tile(position: Vec3) -> Self {
        Self::of_steps(position * TILE_STEPS_PER_CELL)
    }

    #[inline]
    fn of_steps(steps: Vec3) -> Self {
        let steps = (steps + 0.5).as_u16vec3().as_u64vec3();
        Self(steps.x | steps.y << 16 | steps.z << 32)
    }

    /// The point so many whole `cells` further along `axis`.
    #[inline]
    pub(crate) fn moved(self, axis: usize, cells: u32) -> Self {
        Self(self.0 + ((u64::from(cells) * STEPS_PER_CELL as u64) << (16 * axis)))
    }
}

impl Paint {
    const FACING_SHIFT: u32 = 13;
    const PLANT: u32 = 6;
    const MODEL: u32 = 7;

    /// A paint whose texture lies on a face by position, so that it repeats over merged cells.
    pub(crate) fn projected(look: LookId, facing: Face, down: Face) -> Self {
        Self(u32::from(look.0) | (facing as u32) << Self::FACING_SHIFT | (down as u32) << 16)
    }

    pub(crate) fn plant(look: LookId, uv: Vec2) -> Self {
        Self::mapped(look, Self::PLANT, uv)
    }

    pub(crate) fn model(look: LookId, uv: Vec2) -> Self {
        Self::mapped(look, Self::MODEL, uv)
    }

    /// Tells the shader which way is out from this corner of a merged face. It moves the corner
    /// by a fraction of a pixel, which closes the pinholes where it meets a longer edge.
    #[inline]
    pub(crate) fn sealed(self, [u, v]: [usize; 2]) -> Self {
        Self(self.0 | ((1 | u << 1 | v << 2) as u32) << 19)
    }

    /// The paint for a strip of `length` cells, which is at least 2, whose shade changes across
    /// cell `middle`.
    #[inline]
    pub(crate) fn of_strip(self, length: u32, middle: u32) -> Self {
        Self(self.0 | (length - 1) << 22 | middle << 27)
    }

    pub(crate) fn look(self) -> LookId {
        LookId(self.0 as u16 % LookId::COUNT as u16)
    }

    /// The attribute bytes of a vertex.
    #[inline]
    fn with(self, shade: Shade) -> u64 {
        u64::from(shade.bits()) | u64::from(self.0) << 32
    }

    fn mapped(look: LookId, facing: u32, uv: Vec2) -> Self {
        let uv = (uv * 128.0 + 0.5).as_u8vec2().as_uvec2();
        Self(u32::from(look.0) | facing << Self::FACING_SHIFT | uv.x << 16 | uv.y << 24)
    }
}
