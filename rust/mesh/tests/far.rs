//! A tile's mesh against the faces that its cells have.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::{IVec3, Vec3};
use loam_map::{
    BlockId, Cell, CellBox, ChunkPos, Face, Map, Matter, Pillar, Tile, TilePos, WorldBounds,
    starter,
};
use loam_mesh::{Appearance, Appearances, LookId, MeshData, mesh_tile};

const FLOOR: i32 = -20;

/// The look on each side of a sample, which is a pillar wide and a cell high.
type Faces = HashMap<(IVec3, usize), u16>;

fn drawn(mesh: &MeshData, step: i32) -> Faces {
    let mut faces = Faces::new();
    for surface in &mesh.surfaces {
        let number = |bytes: &[u8], at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        for (points, attributes) in
            surface.position_bytes().chunks(32).zip(surface.attribute_bytes().chunks(32))
        {
            let corner = |at: usize| {
                Vec3::from([0, 2, 4].map(|axis| f32::from(number(points, at * 8 + axis)) / 8.0))
            };
            let (face, look) =
                (Face::ALL[usize::from(number(attributes, 4) >> 13)], number(attributes, 4) & 8191);
            let clockwise = (corner(2) - corner(0)).cross(corner(1) - corner(0));
            assert!(clockwise.dot(face.normal().as_vec3()) > 0.0);
            let [a, b] = [0, 2].map(|at| corner(at).round().as_ivec3() / IVec3::new(step, 1, step));
            let (mut from, mut to) = (a.min(b), a.max(b) - 1);
            from[face.axis()] -= i32::from(face.is_positive());
            to[face.axis()] = from[face.axis()];
            for sample in CellBox::new(from, to).cells() {
                assert_eq!(faces.insert((sample + IVec3::Y * FLOOR, face as usize), look), None);
            }
        }
    }
    faces
}

#[test]
fn it_closes_the_solid_round_its_edges_and_round_the_near_view() {
    let map = Map::new(WorldBounds::new(FLOOR, 27).unwrap(), Arc::new(starter::table()));
    let blocks = ["air", "water", "stone", "grass"].map(|name| map.table().id(name).unwrap());
    let looks = Appearances((0..99).map(|id| Appearance::plain(LookId(id))).collect());
    for seed in 0..12 {
        let (random, position) =
            (&mut Rng::with_seed(seed), TilePos { depth: 1 + seed as u8 % 4, x: -1, z: 2 });
        let mut pillar = Pillar::new(map.bounds());
        let tile = Tile::from_fn(|_, _, runs| {
            if random.u8(..4) == 0 {
                pillar.fill_below(random.i32(FLOOR..30), *random.choice(&blocks).unwrap());
            }
            runs.extend(pillar.runs());
        });
        let cells = position.cells().between(FLOOR, 27).unwrap();
        let near: Vec<ChunkPos> = cells.chunks().filter(|_| random.u8(..4) == 0).collect();

        let own = CellBox::new(IVec3::new(0, FLOOR, 0), IVec3::new(31, 28, 31));
        let block_at = |at: IVec3| {
            let cell: Cell = own
                .contains(at)
                .then(|| position.corner(at.x as usize, at.z as usize).with_y(at.y))?;
            let run = tile
                .pillar(at.x as usize, at.z as usize)
                .iter()
                .rfind(|run| i32::from(run.top) > at.y);
            (!near.contains(&ChunkPos::of(cell))).then(|| run.map_or(BlockId::AIR, |run| run.block))
        };
        let mut expected = Faces::new();
        for (at, block) in own.cells().filter_map(|at| Some((at, block_at(at)?))) {
            for face in Face::ALL.into_iter().filter(|face| (at + face.normal()).y >= FLOOR) {
                let cover = block_at(at + face.normal())
                    .map_or(Matter::Clear, |it| Matter::of(it, map.table()));
                if Matter::of(block, map.table()) > cover {
                    expected.insert((at, face as usize), block.0);
                }
            }
        }
        assert!(
            drawn(&mesh_tile(position, &tile, &near, &map, &looks), position.step()) == expected,
            "{seed}"
        );
    }
}
