//! The shapes that a physics engine is given.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::{IVec3, Vec3, Vec3Swizzles};
use loam_map::{
    Aabb, BlockTable, Cell, CellBox, Chunk, ChunkPos, ColumnPos, LocalCell, Map, Mask, Orientation,
    Solids, Triangle, WorldBounds, level_floor, starter,
};

/// The same chunk over and over, beside itself and above.
struct Tiling {
    table: BlockTable,
    chunk: Chunk,
}

impl Tiling {
    /// Ground with caves, steps and slabs of both halves.
    fn random(seed: u64) -> Self {
        let (table, mut random) = (starter::table(), Rng::with_seed(seed));
        let (mut chunk, odds) = (Chunk::AIR, random.u32(2..60));
        let upside_down = (0..24).filter_map(Orientation::new);
        let upside_down = upside_down.min_by_key(|it| it.turn_point(Vec3::Y).y as i32).unwrap();
        for cell in Mask::FULL.cells().filter(|cell| cell.offset().y < 5) {
            let odd = ["air", "air", "water", "slab", "slab", "stairs", "glass"];
            let name = if random.u32(..odds) == 0 { random.choice(odd).unwrap() } else { "stone" };
            let turn = random.choice([Orientation::UPRIGHT, upside_down]).unwrap();
            chunk.set(cell, table.placed(table.id(name).unwrap(), turn));
        }
        Self { table, chunk }
    }

    fn floors_and_boxes(&self) -> (Vec<Triangle>, Vec<Aabb>) {
        let solids = solids_of(&self.chunk, &self.table);
        Solids::floors_and_boxes(|_| &solids)
    }

    fn is_solid(&self, point: Vec3) -> bool {
        let block = self.chunk.get(LocalCell::of(point.floor().as_ivec3()));
        let mut parts = self.table.shape_of(block, |_| None).boxes();
        self.table[block].stops_bodies() && parts.any(|it| holds(it, point - point.floor()))
    }
}

fn holds(bounds: Aabb, point: Vec3) -> bool {
    point.cmpge(bounds.min).all() && point.cmple(bounds.max).all()
}

/// A map of just that chunk.
fn map_of(chunk: &Chunk, table: &BlockTable) -> Map {
    let mut map = Map::new(WorldBounds::new(0, 15).unwrap(), Arc::new(table.clone()));
    map.load(ColumnPos { x: 0, z: 0 }, vec![chunk.clone()]);
    map
}

fn solids_of(chunk: &Chunk, table: &BlockTable) -> Solids {
    Solids::of(&map_of(chunk, table), ChunkPos(IVec3::ZERO))
}

/// The way that a triangle faces, as long as twice its area.
fn normal([a, b, c]: &Triangle) -> Vec3 {
    (c - a).cross(b - a)
}

#[test]
fn boxes_cover_all_that_is_solid_and_nothing_else() {
    for seed in 0..12 {
        let tiling = Tiling::random(seed);
        let plain = solids_of(&tiling.chunk, &tiling.table).boxes();
        let (_, under_floors) = tiling.floors_and_boxes();
        for eighth in CellBox::new(IVec3::ZERO, IVec3::new(31, 11, 31)).cells() {
            let point = eighth.as_vec3() / 2.0 + 0.25;
            let count = |boxes: &[Aabb]| boxes.iter().filter(|&&it| holds(it, point)).count();
            let expected = usize::from(tiling.is_solid(point));
            assert_eq!(
                [count(&plain), count(&under_floors).min(1)],
                [expected; 2],
                "seed {seed}, at {point}"
            );
        }
    }
}

#[test]
fn a_floors_mesh_faces_out_of_solids_and_has_no_seam_in_its_chunk() {
    for seed in 0..12 {
        let tiling = Tiling::random(seed);
        let (floors, boxes) = tiling.floors_and_boxes();
        let mut edges: HashMap<_, u32> = HashMap::new();
        for triangle @ &[a, b, c] in &floors {
            let behind = (a + b + c) / 3.0 - normal(triangle).normalize() * 0.01;
            assert!(tiling.is_solid(behind), "seed {seed}: {triangle:?}");
            for edge in [[a, b], [b, c], [c, a]] {
                *edges.entry(edge.map(|it| it.to_array().map(f32::to_bits))).or_default() += 1;
            }
        }
        for &[from, to] in edges.keys() {
            let [a, b] = [from, to].map(|it| Vec3::from(it.map(f32::from_bits)));
            let middle = a.midpoint(b);
            let is_inside = middle.y == 5.0 && middle.x % 16.0 != 0.0 && middle.z % 16.0 != 0.0;
            assert!(!is_inside || edges.contains_key(&[to, from]), "seed {seed}: {a} to {b}");
        }
        let spans_cells =
            |it: &&Aabb| it.min.xz().fract() + it.max.xz().fract() == glam::Vec2::ZERO;
        assert!(boxes.iter().filter(spans_cells).all(|it| it.max.y < 4.96), "seed {seed}");
    }
}

#[test]
fn plain_ground_takes_few_shapes() {
    let table = starter::table();
    let (stone, air) =
        (solids_of(&Chunk::uniform(table.block("stone").unwrap()), &table), Solids::NONE);
    let counts = |(floors, boxes): (Vec<_>, Vec<_>)| (floors.len(), boxes.len());
    assert_eq!(stone.boxes().len(), 1);
    assert_eq!(counts(Solids::floors_and_boxes(|_| &stone)), (0, 1));
    assert_eq!(
        counts(Solids::floors_and_boxes(|at| if at.y == 0 { &stone } else { &air })),
        (36, 1)
    );
}

#[test]
fn a_level_floor_is_the_larger_side_of_a_hole_and_none_is_over_one() {
    let (table, mut chunk) = (starter::table(), Chunk::AIR);
    for cell in Mask::FULL.cells().filter(|cell| cell.offset().y == 0) {
        chunk.set(cell, table.block("slab").unwrap());
    }
    chunk.set(LocalCell::new(5, 0, 5), table.block("air").unwrap());
    let map = map_of(&chunk, &table);
    let under = |x, y, z| {
        let min = Vec3::new(x, y, z);
        let floor = level_floor(&map, Cell::X, Aabb { min, max: min + 2.0 })?;
        Some([floor.min, floor.max].map(<[f32; 3]>::from))
    };
    assert_eq!(under(0.5, 0.49, 1.5), Some([[0.5, 0.5, 1.5], [2.5, 0.5, 3.5]]));
    assert_eq!(under(2.75, 0.5, 3.25), Some([[2.75, 0.5, 3.25], [4.75, 0.5, 5.0]]));
    assert_eq!([under(3.5, 0.5, 4.5), under(0.5, 1.0, 1.5)], [None; 2]);
}

#[test]
fn a_difference_is_only_where_bodies_would_notice() {
    let Tiling { table, mut chunk } = Tiling::random(1);
    let (at, before) = (ChunkPos(IVec3::X), solids_of(&chunk, &table));
    chunk.set(LocalCell::new(1, 9, 1), table.block("water").unwrap());
    assert_eq!(solids_of(&chunk, &table).difference(&before, at), None);
    chunk.set(LocalCell::new(3, 9, 4), table.block("slab").unwrap());
    chunk.set(LocalCell::new(5, 8, 4), table.block("brick").unwrap());
    let cells = CellBox::new(IVec3::new(19, 8, 4), IVec3::new(21, 9, 4));
    assert_eq!(solids_of(&chunk, &table).difference(&before, at), Some(cells));
}
