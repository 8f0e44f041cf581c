//! Meshing a tile of the far view.
//!
//! A tile's mesh is a closed solid: it has walls along its edges, and round what the near view
//! draws. So whatever stands next to it, no crack can open, and it needs no neighbours.

mod stack;

use glam::{IVec3, Vec3};
use loam_map::{
    Aabb, BlockId, ChunkPos, Face, Map, Matter, Orientation, Tile, TilePos, Transparency,
};

use crate::rows::plane_axes;
use crate::shade::Shade;
use crate::shapes::FLUID_BRIM;
use crate::vertex::{CORNERS, VertexPosition};
use crate::{Appearances, MeshData};
use stack::{Span, Stacks};

/// A pillar's share of a face, without the pillar's place. Equal facets merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
}

/// Meshes `tile` but for the chunks that the `near` view draws. Only the bounds and the types of
/// `map` are read. The mesh's origin is the tile's lowest corner in the world.
pub fn mesh_tile(
    position: TilePos,
    tile: &Tile,
    near: &[ChunkPos],
    map: &Map,
    appearances: &Appearances,
) -> MeshData {
    let stacks = Stacks::new(position, tile, near, map);
    let mut facets = Vec::new();
    for (x, z) in Tile::places() {
        let mut add = |facet| facets.push((facet, x as u8, z as u8));
        add_levels(&stacks, x as i32, z as i32, &mut add);
        for face in Face::SIDES {
            add_walls(&stacks, x as i32, z as i32, face, &mut add);
        }
    }
    facets.sort_unstable();

    let mut mesh = MeshData::default();
    for alike in facets.chunk_by(|a, b| a.0 == b.0) {
        let mut rows = [0u32; Tile::SIDE];
        alike.iter().for_each(|&(_, x, z)| rows[usize::from(z)] |= 1 << x);
        for &(facet, x, z) in alike {
            if let Some([width, length]) = take_rectangle(&mut rows, x.into(), z.into()) {
                let from = IVec3::new(x.into(), 0, z.into()) * position.step();
                let to = from + IVec3::new(width, 0, length) * position.step();
                facet.draw(from, to, map, appearances, &mut mesh);
            }
        }
    }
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
fn take_rectangle(rows: &mut [u32; Tile::SIDE], x: usize, z: usize) -> Option<[i32; 2]> {
    let width = Some((rows[z] >> x).trailing_ones()).filter(|&width| width > 0)?;
    let bits = u32::MAX >> (32 - width) << x;
    let length = rows[z..].iter().take_while(|&&row| row & bits == bits).count();
    rows[z..z + length].iter_mut().for_each(|row| *row &= !bits);
    Some([width as i32, length as i32])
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
        }
    }

    /// Adds the facet's quad over the pillars whose corners are `from` and `to`.
    fn draw(
        self,
        from: IVec3,
        to: IVec3,
        map: &Map,
        appearances: &Appearances,
        mesh: &mut MeshData,
    ) {
        let (face, id) = (Face::ALL[usize::from(self.face)], BlockId(self.block));
        let is_clear = Matter::of(id, map.table()) == Matter::Clear;
        let height = |y: i16| (i32::from(y) - map.bounds().cells().min().y) as f32;
        let brim = if is_clear && face != Face::Bottom { 1.0 - FLUID_BRIM } else { 0.0 };
        let ends: [Vec3; 2] = [
            from.as_vec3().with_y(height(self.bottom)),
            to.as_vec3().with_y(height(self.top) - brim),
        ];

        let paint = appearances.paint(map.table().placed(id, Orientation::UPRIGHT), face);
        let shades = CORNERS
            .map(|[_, up]| Shade::of_sky(self.light[up], (self.is_grounded && up == 0).into()));
        let [across, up] = plane_axes(face);
        let surface = &mut mesh.surfaces
            [if is_clear { Transparency::Blended } else { Transparency::Opaque } as usize];
        surface.push_face(face, shades, |corner @ [u, v]| {
            let mut point = ends[usize::from(face.is_positive())];
            (point[across], point[up]) = (ends[u][across], ends[v][up]);
            (VertexPosition::in_tile(point), paint.sealed(corner))
        });
        let around = Aabb::new(ends[0], ends[1]);
        mesh.bounds = Some(mesh.bounds.map_or(around, |bounds| bounds.hull(around)));
    }
}
