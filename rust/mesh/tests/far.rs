//! A tile's mesh against the faces that its cells have.

mod common;

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::{IVec3, Vec3};
use loam_map::{
    BlockId, Cell, CellBox, ChunkPos, Face, Map, Matter, Pillar, Run, Tile, TilePos, WorldBounds,
    starter,
};
use loam_mesh::{Appearance, Appearances, LookId, MeshData, Octets, Viewpoint, mesh_tile};

const FLOOR: i32 = -20;

/// The look on each side of a sample, which is a pillar wide and a cell high.
type Faces = HashMap<(IVec3, usize), u16>;

fn drawn(mesh: &MeshData, step: i32) -> Faces {
    let mut faces = Faces::new();
    for quad in mesh.quads(step) {
        let (corner, face, look) = (|at: usize| quad.corners[at], quad.face.unwrap(), quad.look.0);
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
    faces
}

#[test]
fn it_closes_the_solid_round_its_edges_and_round_the_near_view() {
    let map = Map::new(WorldBounds::new(FLOOR, 27).unwrap(), Arc::new(starter::table()));
    let blocks = ["air", "water", "stone", "grass"].map(|name| map.table().id(name).unwrap());
    let looks = Appearances::from_iter((0..999).map(|id| Appearance::plain(LookId(id))));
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
            drawn(&mesh_tile(position, &tile, &near, None, &map, &looks), position.step())
                == expected,
            "{seed}"
        );
    }
}

#[test]
fn no_line_from_its_vantage_first_meets_what_is_covered() {
    let map = Map::new(WorldBounds::new(0, 63).unwrap(), Arc::new(starter::table()));
    let (stone, looks) =
        (map.table().id("stone").unwrap(), (0..99).map(|_| Appearance::plain(LookId(0))).collect());
    let (position, mut covered) = (TilePos { depth: 2, x: 0, z: 0 }, 0);
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let tile = Tile::from_fn(|x, z, runs| {
            let hill = 12.0 * (x as f32 / 4.0).sin() * (z as f32 / 5.0).cos();
            runs.push(Run { top: 20 + hill as i16 + random.i16(0..6), block: stone });
        });
        let middle = Vec3::X.rotate_y(random.f32() * 6.3) * 600.0
            + Vec3::new(64.0, 10.0 * seed as f32, 64.0);
        let reach = IVec3::new(80, 10, 80);
        let vantage = CellBox::new(middle.as_ivec3() - reach, middle.as_ivec3() + reach);
        let mesh = mesh_tile(position, &tile, &[], Some(vantage), &map, &looks);
        let viewpoint = Viewpoint {
            eyes: vantage.hull(position.cells()),
            octets: Octets::ALL,
            shows_slight: true,
            shows_backs: true,
            shows_covered: false,
        };
        let mut quads: Vec<_> = mesh.quads(position.step()).map(|quad| (quad, false)).collect();
        for run in mesh.surfaces[0].runs_seen(&viewpoint) {
            quads[run.first as usize..][..run.count.into()].iter_mut().for_each(|it| it.1 = true);
        }
        covered += quads.iter().filter(|it| !it.1).count();
        let mut within = |size: Vec3| Vec3::from([(); 3].map(|()| random.f32())) * size;
        for _ in 0..300 {
            let eye = vantage.min().as_vec3() + within(vantage.size().as_vec3());
            let direction = within(Vec3::new(128.0, 40.0, 128.0)) - eye;
            let met = quads.iter().filter_map(|(quad, is_listed)| {
                Some((common::meeting(quad, eye, direction)?, *is_listed))
            });
            assert!(met.min_by(|a, b| a.0.total_cmp(&b.0)).is_none_or(|it| it.1), "seed {seed}");
        }
    }
    assert!(covered > 8000, "{covered}");
}
