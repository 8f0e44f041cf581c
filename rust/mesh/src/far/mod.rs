//! Meshing a tile of the far view.
//!
//! A tile's mesh is a closed solid: it has walls along its edges, and round what the near view
//! draws. So whatever stands next to it, no crack can open, and it needs no neighbours.

mod cover;
mod glow;
mod stack;

use glam::{IVec3, UVec3, Vec3};
use loam_map::{
    Aabb, BlockId, CellBox, ChunkPos, Face, Map, Matter, Orientation, Tile, TilePos, Transparency,
};

use crate::data::{Extent, MeshBuilder};
use crate::quad::{CORNERS, Kind, PackedQuad};
use crate::rows::plane_axes;
use crate::shade::Shade;
use crate::{Appearances, MeshData, Octets};
use cover::Cover;
use glow::Glow;
use stack::{Span, Stacks};

/// A pillar's share of a face, without the pillar's place. Equal facets merge.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Facet {
    face: u8,
    /// For a wall, its pillar's X or Z, so that it merges only along itself.
    row: u8,
    bottom: i16,
    top: i16,
    block: u16,
    /// The sky light at the facet's bottom and its top.
    light: [u8; 2],
    /// Whether the facet is a wall that stands on the ground, which darkens its foot.
    is_grounded: bool,
    lamp_light: [u8; 3],
}

/// Meshes `tile` but for the chunks that the `near` view draws. Only the bounds and the types of
/// `map` are read. The mesh's origin is the tile's lowest corner in the world. What no eye in the
/// `vantage` can see is set apart, to be drawn only for other eyes.
pub fn mesh_tile(
    position: TilePos,
    tile: &Tile,
    near: &[ChunkPos],
    vantage: Option<CellBox>,
    map: &Map,
    appearances: &Appearances,
) -> MeshData {
    let stacks = Stacks::new(position, tile, near, map);
    let glow = Glow::new(tile, position.step(), map.table());
    let cover =
        vantage.map(|it| Cover::new(&stacks, position.step(), it.shifted(-position.corner(0, 0))));
    let mut facets = Vec::new();
    for (x, z) in Tile::places() {
        let lit = |facet: Facet| Facet { lamp_light: glow.at(x, z, facet.top.into()), ..facet };
        let mut add = |facet| facets.push((lit(facet), x as u8, z as u8));
        add_levels(&stacks, x as i32, z as i32, &mut add);
        for face in Face::SIDES {
            add_walls(&stacks, x as i32, z as i32, face, &mut add);
        }
    }
    facets.sort_by_cached_key(|&(facet, x, z)| facet.sort_key(x, z));

    let (mut mesh, floor) = (MeshBuilder::default(), map.bounds().cells().min().y);
    for alike in facets.chunk_by(|a, b| a.0 == b.0) {
        let mut rows = [0u32; Tile::SIDE];
        alike.iter().for_each(|&(_, x, z)| rows[usize::from(z)] |= 1 << x);
        for &(facet, x, z) in alike {
            if let Some([width, length]) = take_rectangle(&mut rows, x.into(), z.into()) {
                let (first, size) =
                    (UVec3::new(x.into(), 0, z.into()), UVec3::new(width, 1, length));
                let ends = [first, first + size - 1].map(|it| [it.x as usize, it.z as usize]);
                let is_covered =
                    cover.as_ref().is_some_and(|it| it.hides(facet.top.into(), ends[0], ends[1]));
                let (transparency, quad) = facet.quad(first, size, map, appearances);
                let extent = Extent {
                    octets: Octets::ALL,
                    rear: facet.rear(first, position.step(), floor),
                    is_covered,
                };
                mesh.push(transparency, quad, extent, appearances);
            }
        }
    }
    let heights = || facets.iter().flat_map(|(facet, ..)| [facet.bottom, facet.top]);
    let [bottom, top] =
        [heights().min(), heights().max()].map(|y| (y.map_or(floor, i32::from) - floor) as f32);
    let bounds =
        Aabb::new(Vec3::Y * (bottom - 1.0), Vec3::splat(position.width() as f32).with_y(top));
    let mut mesh = MeshData { vantage, ..mesh.finish(bounds) };
    // So far off, the order of a sea's few quads does not show.
    mesh.surfaces.iter_mut().for_each(|surface| surface.is_layered = false);
    mesh
}

/// The floors and the ceilings within one pillar.
fn add_levels(stacks: &Stacks, x: i32, z: i32, add: &mut impl FnMut(Facet)) {
    let spans = stacks.at(x, z);
    for [upper, lower] in spans.array_windows() {
        for (face, own, open) in [(Face::Top, lower, upper), (Face::Bottom, upper, lower)] {
            if own.shows_towards(open) {
                let light = stacks.light(lower.top, open, spans, spans);
                add(Facet::new(face, 0, own, [lower.top; 2], [light; 2], false));
            }
        }
    }
}

fn add_walls(stacks: &Stacks, x: i32, z: i32, face: Face, add: &mut impl FnMut(Facet)) {
    let (own, beside) = (stacks.at(x, z), stacks.at(x + face.normal().x, z + face.normal().z));
    let row = if face.axis() == 0 { x } else { z };
    let (mut own_index, mut beside_index) = (0, 0);
    while let (Some(span), Some(open)) = (own.get(own_index), beside.get(beside_index)) {
        let heights = [span.bottom.max(open.bottom), span.top.min(open.top)];
        if span.shows_towards(open) {
            let light = heights.map(|y| stacks.light(y, open, beside, own));
            let ground = beside.get(beside_index + 1).filter(|ground| ground.top == heights[0]);
            let is_grounded =
                ground.is_some_and(|it| it.matter == Matter::Solid && !it.is_elsewhere);
            add(Facet::new(face, row, span, heights, light, is_grounded));
        }
        own_index += usize::from(span.bottom == heights[0]);
        beside_index += usize::from(open.bottom == heights[0]);
    }
}

/// Takes the largest rectangle that begins at `x` and `z` out of `rows`, and gives its size.
fn take_rectangle(rows: &mut [u32; Tile::SIDE], x: usize, z: usize) -> Option<[u32; 2]> {
    let width = Some((rows[z] >> x).trailing_ones()).filter(|&width| width > 0)?;
    let bits = u32::MAX >> (32 - width) << x;
    let length = rows[z..].iter().take_while(|&&row| row & bits == bits).count();
    rows[z..z + length].iter_mut().for_each(|row| *row &= !bits);
    Some([width, length as u32])
}

impl Span {
    /// Whether the span has a face towards `other`. A fluid has no face towards another mesh, where
    /// it most likely goes on.
    fn shows_towards(&self, other: &Self) -> bool {
        let is_seen = if other.is_elsewhere {
            self.matter == Matter::Solid
        } else {
            self.matter > other.matter
        };
        is_seen && !self.is_elsewhere
    }
}

impl Facet {
    fn new(
        face: Face,
        row: i32,
        span: &Span,
        heights: [i32; 2],
        light: [u8; 2],
        is_grounded: bool,
    ) -> Self {
        let [bottom, top] = heights.map(|y| y as i16);
        Self {
            face: face as u8,
            row: row as u8,
            bottom,
            top,
            block: span.block.0,
            light,
            is_grounded,
            lamp_light: [0; 3],
        }
    }

    /// All its fields and then its place, as one number, which sorts much faster than they do.
    fn sort_key(self, x: u8, z: u8) -> u128 {
        let Self { face, row, bottom, top, block, light, is_grounded, lamp_light } = self;
        let [bottom, top] = [bottom, top].map(|y| y.abs_diff(i16::MIN).to_be_bytes());
        let [red, green, blue] = lamp_light;
        let (block, rest) = (block.to_be_bytes(), [is_grounded.into(), red]);
        let pairs = [[face, row], bottom, top, block, light, rest, [green, blue], [x, z]];
        u128::from_be_bytes(bytemuck::cast(pairs))
    }

    /// How far it is from its tile's origin in the direction that it faces, or a little less.
    fn rear(self, first: UVec3, step: i32, floor: i32) -> i16 {
        let face = Face::ALL[usize::from(self.face)];
        let plane = (first.as_ivec3() + face.normal().max(IVec3::ZERO)) * step;
        (plane.with_y(i32::from(self.bottom) - floor).dot(face.normal()) - 1) as i16
    }

    /// The facet's quad over `size` pillars from the `first`.
    fn quad(
        self,
        first: UVec3,
        size: UVec3,
        map: &Map,
        appearances: &Appearances,
    ) -> (Transparency, PackedQuad) {
        let (face, id) = (Face::ALL[usize::from(self.face)], BlockId(self.block));
        let is_clear = Matter::of(id, map.table()) == Matter::Clear;
        let shade = |up: usize| Shade::of_sky(self.light[up], (self.is_grounded && up == 0).into());
        let paint = appearances.paint(map.table().placed(id, Orientation::UPRIGHT), face);
        let paint = paint.marked(is_clear).split_for(CORNERS.map(|[_, up]| shade(up)));
        let [red, green, blue] = self.lamp_light.map(u32::from);
        let values = [
            (i32::from(self.bottom) - map.bounds().cells().min().y) as u32
                | red << 16
                | green << 20,
            (self.top - self.bottom) as u32 | blue << 16,
            shade(0).bits() >> 24 | shade(1).bits() >> 16,
        ];
        let quad = PackedQuad::new(
            Kind::Far,
            first,
            plane_axes(face).map(|axis| size[axis]),
            paint,
            values,
        );
        (if is_clear { Transparency::Blended } else { Transparency::Opaque }, quad)
    }
}
