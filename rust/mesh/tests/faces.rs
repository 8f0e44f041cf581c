//! The mesher against one that looks at each face of each cell.

mod common;

use std::collections::BTreeMap;

use common::{block, lighting, world};
use glam::{IVec3, Vec3};
use loam_light::LightMap;
use loam_map::{Cell, CellBox, ChunkPos, Edit, Face, Map, Orientation, Shape, Transparency};
use loam_mesh::{
    Appearance, Appearances, ChunkSet, LookId, MeshData, Quad, SectionPos, mesh_section,
};

const SECTION: SectionPos = SectionPos(IVec3::ZERO);

/// For a cell and one of its sides: the material, the look, and the shade at each corner.
type Faces = BTreeMap<([i32; 3], usize), (usize, u16, BTreeMap<[i32; 3], [u8; 4]>)>;

/// Each type's number is its look, and its top has that plus 100.
fn mesh(map: &Map, light: &LightMap, chunks: ChunkSet) -> MeshData {
    let looks = |id| Face::ALL.map(|face| LookId(if face == Face::Top { id + 100 } else { id }));
    let ids = 0..map.table().types().len() as u16;
    let appearances =
        Appearances::from_iter(ids.map(|id| Appearance::new(&[looks(id)], Vec::new())));
    mesh_section(map, light, &appearances, SECTION, chunks)
}

fn mesh_all(map: &Map) -> MeshData {
    mesh(map, lighting(map).light(), ChunkSet::ALL)
}

fn quads(mesh: &MeshData, transparency: Transparency) -> Vec<Quad> {
    mesh.quads(1).filter(|quad| quad.transparency == transparency).collect()
}

fn area(Quad { corners: [a, b, c, _], .. }: &Quad) -> f32 {
    (b - a).cross(c - b).length()
}

/// Cuts merged quads back into single faces, as a graphics card would shade them.
fn covered_faces(mesh: &MeshData) -> Faces {
    let mut faces = Faces::new();
    for quad in mesh.quads(1) {
        let face = quad.face.unwrap();
        let [a, b, c, d] = quad.corners.map(|corner| corner.as_ivec3());
        assert_eq!((c - b).cross(b - a).signum(), face.normal(), "not clockwise");
        let shade_at = |corner: IVec3| {
            let share =
                |to: IVec3| (corner - a).dot(to - a) as f32 / (to - a).length_squared() as f32;
            let (s, t) = (share(b), share(d));
            let weights = [(1.0 - s) * (1.0 - t), s * (1.0 - t), s * t, (1.0 - s) * t];
            let mix = |shades: [[u8; 4]; 4]| {
                let byte = |at: usize| {
                    (0..4).map(|it| f32::from(shades[it][at]) * weights[it]).sum::<f32>()
                };
                [0, 1, 2, 3].map(|at| byte(at).round() as u8)
            };
            let Some(strip) = quad.strip else { return mix(quad.shades) };
            let along = (corner - a.min(c))[strip.axis] as u32;
            [0, 0, 0, mix(strip.shades)[strip.changes.iter().filter(|&&cell| cell < along).count()]]
        };
        let flat = IVec3::ONE - face.normal().abs();
        for corner in CellBox::new(a.min(c), a.max(c) - flat).cells() {
            let shades =
                CellBox::new(corner, corner + flat).cells().map(|at| (at.into(), shade_at(at)));
            let cell = corner - face.normal().max(IVec3::ZERO);
            let drawn = (quad.transparency as usize, quad.look.0, shades.collect());
            assert!(faces.insert((cell.into(), face as usize), drawn).is_none(), "drawn twice");
        }
    }
    faces
}

fn naive_faces(map: &Map, light: &LightMap, chunks: ChunkSet) -> Faces {
    let is_opaque = |cell| map.table()[map.get(cell).unwrap()].is_opaque_cube();
    let shade = |front: Cell, one: IVec3, other: IVec3| {
        let is_sealed = is_opaque(front + one) && is_opaque(front + other);
        let mut sums = [0; 4];
        for cell in [front, front + one, front + other, front + one + other] {
            let light = light.get(cell).unwrap();
            let is_dark = is_opaque(cell) || (is_sealed && cell == front + one + other);
            let [red, green, blue] = light.block;
            let adds = if is_dark { [0, 0, 0, 64] } else { [red, green, blue, light.sky] };
            sums = [0, 1, 2, 3].map(|byte| sums[byte] + adds[byte]);
        }
        sums
    };
    let mut faces = Faces::new();
    for cell in chunks.chunks(SECTION).flat_map(|chunk| chunk.cells().cells()) {
        let block = map.get(cell).unwrap();
        for face in Face::ALL {
            let front = cell + face.normal();
            if map.table()[block].shape != Shape::Cube
                || is_opaque(front)
                || map.get(front) == Some(block)
            {
                continue;
            }
            let [u, v] = [1, 2].map(|turn| IVec3::AXES[(face.axis() + turn) % 3]);
            let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(s, t)| {
                let corner = cell + face.normal().max(IVec3::ZERO) + u * s + v * t;
                (corner.into(), shade(front, u * (2 * s - 1), v * (2 * t - 1)))
            });
            let look = block.id().0 + if face == Face::Top { 100 } else { 0 };
            let material = map.table()[block].transparency as usize;
            faces.insert((cell.into(), face as usize), (material, look, corners.into()));
        }
    }
    faces
}

#[test]
fn merged_quads_cover_and_shade_exactly_the_faces_of_a_naive_mesher() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (rarity, slope) = ([4, 30, 300, 3000][seed as usize % 4], random.i32(2..9));
        let map = world(|cell| match random.u32(..rarity) {
            0 if cell.z < 12 && random.u32(..6) == 0 => "red_lamp",
            0 => random.choice(["air", "air", "dirt", "glass", "leaves", "stained"]).unwrap(),
            _ if cell.y == 28 && cell.x < 20 => "glass",
            _ if cell.y == 24 && cell.z < 20 => "brick",
            _ if cell.y < 12 + cell.x / slope - cell.z / 7 => "stone",
            _ => "air",
        });
        let lighting = lighting(&map);
        let some: ChunkSet = SECTION.chunks().into_iter().filter(|_| random.bool()).collect();
        for chunks in [ChunkSet::ALL, some] {
            let mesh = mesh(&map, lighting.light(), chunks);
            assert!(
                covered_faces(&mesh) == naive_faces(&map, lighting.light(), chunks),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_checkerboard_meshes() {
    let map = world(|cell| if cell.element_sum() % 2 == 0 { "stone" } else { "air" });
    let (mesh, lighting) = (mesh_all(&map), lighting(&map));
    assert_eq!(mesh.quad_count(), 32 * 32 * 32 / 2 * 6);
    assert!(covered_faces(&mesh) == naive_faces(&map, lighting.light(), ChunkSet::ALL));
}

#[test]
fn level_ground_is_one_quad_and_buried_ground_is_none() {
    let ground = mesh_all(&world(|cell| if cell.y < 5 { "stone" } else { "air" }));
    assert_eq!(ground.quad_count(), 1);
    let bounds = ground.bounds.unwrap();
    assert_eq!((bounds.min, bounds.max), (Vec3::Y * 4.0, Vec3::new(32.0, 5.0, 32.0)));
    assert_eq!(mesh_all(&world(|_| "stone")), MeshData::default());
}

#[test]
fn a_floor_between_two_walls_is_one_strip() {
    let is_stone = |cell: Cell| cell.y < 5 || (cell.y == 5 && !(3..20).contains(&cell.x));
    let mesh = mesh_all(&world(|cell| if is_stone(cell) { "stone" } else { "air" }));
    let mut floor = quads(&mesh, Transparency::Opaque);
    floor.retain(|quad| quad.corners.iter().all(|corner| corner.y == 5.0));
    assert_eq!(floor.len(), 1);
    assert_eq!(floor[0].strip.unwrap().shades[0].map(|byte| byte / 64), [2, 0, 0, 2]);
}

#[test]
fn a_turned_block_takes_its_textures_along() {
    for orientation in Orientation::all() {
        let mut map = world(|_| "air");
        let log = map.table().placed(map.table().id("log").unwrap(), orientation);
        map.apply(&Edit::Block { cell: Cell::splat(16), block: log });
        let chunk = ChunkSet::of(ChunkPos::of(Cell::splat(16)));
        for quad in mesh(&map, &LightMap::default(), chunk).quads(1) {
            let (up, face) = (orientation.turn_face(Face::Top), quad.face.unwrap());
            assert_eq!(quad.look.0 >= 100, face == up);
            if face.axis() != up.axis() {
                assert_eq!(
                    quad.uvs.map(|uv| -uv.y),
                    quad.corners.map(|at| at.dot(up.normal().as_vec3()))
                );
            }
        }
    }
}

#[test]
fn a_sea_and_its_water_have_one_skin() {
    let pool = |cell: Cell| CellBox::new(Cell::new(10, 4, 10), Cell::new(19, 6, 19)).contains(cell);
    let mut map = world(|cell| match (pool(cell), cell.x < 15) {
        (true, true) => "sea",
        (true, false) => "water",
        _ if cell.y < 4 => "stone",
        _ => "air",
    });
    let skin =
        |map: &Map| quads(&mesh_all(map), Transparency::Blended).iter().map(area).sum::<f32>();
    let whole = 100.0 + 40.0 * 2.875;
    assert_eq!(skin(&map), whole);

    // A bump shows its own four sides, and the lips below them.
    map.apply(&Edit::Block { cell: Cell::new(17, 7, 17), block: block(&map, "water") });
    assert!((skin(&map) - (whole + 4.0)).abs() < 0.01);

    // A dip slopes, which takes more skin than a plane and less than steps would.
    for cell in CellBox::new(Cell::new(12, 6, 12), Cell::new(14, 6, 14)).cells() {
        map.apply(&Edit::Level { cell, level: 3 });
    }
    let extra = skin(&map) - (whole + 4.0);
    assert!(extra > 0.8 && extra < 12.0 * 0.7 / 2.0, "{extra}");
}

#[test]
fn slabs_hide_what_rests_on_the_ground_or_runs_into_the_next() {
    let map = world(|cell| match cell.to_array() {
        [15 | 16, 4, 3] => "slab",
        [20, 4, 20] => "flower",
        [_, ..4, _] => "stone",
        _ => "air",
    });
    let mesh = mesh_all(&map);
    let slab = block(&map, "slab").id().0;
    let of_slabs = mesh.quads(1).filter(|quad| quad.look.0 % 100 == slab);
    assert_eq!(of_slabs.map(|quad| area(&quad)).sum::<f32>(), 2.0 + 6.0 * 0.5);
    assert_eq!(quads(&mesh, Transparency::Cutout).len(), 2);
}
