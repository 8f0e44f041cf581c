//! The mesher, rays, bodies and colliders against shapes that are worked out point by point.

mod common;

use fastrand::Rng;
use glam::{IVec3, Vec3};
use loam_map::{
    Aabb, Body, Cell, CellBox, Edit, Face, Map, Orientation, Position, Ray, RayTargets, Solids,
};
use loam_mesh::{Appearance, Appearances, ChunkSet, LookId, SectionPos, mesh_section};

const NAMES: [&str; 11] = [
    "fence",
    "fence",
    "wall",
    "pane",
    "wood_stairs",
    "stone_stairs",
    "wood_stairs",
    "stone_slab",
    "brick",
    "trapdoor[open=true]",
    "door",
];
/// How far each look goes, in sixteenths.
const RANGE: i32 = 40;

/// Whether the cube of a sixteenth at `point` is filled, as it is seen or as it stops bodies.
fn is_filled(map: &Map, point: IVec3, for_bodies: bool) -> bool {
    [0, 1].into_iter().any(|down| {
        let cell = (point >> 4) - Cell::Y * down;
        fills(map, cell, point - cell * 16, for_bodies)
    })
}

fn fills(map: &Map, cell: Cell, point: IVec3, for_bodies: bool) -> bool {
    let name_at = |cell| map.table()[map.get(cell).unwrap()].name.as_str();
    let turn = map.get(cell).unwrap().orientation();
    let own = (turn.matrix().transpose() * (point.as_vec3() - 7.5) + 7.5).round().as_ivec3();
    // How far the point is from the middle line of an arm that joins one of `others`.
    let from_arm = |others: &[&str]| {
        let sides =
            Face::SIDES.into_iter().filter(|side| others.contains(&name_at(cell + side.normal())));
        let towards = sides.filter(|side| (point[side.axis()] >= 8) == side.is_positive());
        towards.map(|side| (2 * point[2 - side.axis()] - 15).abs() / 2).min().unwrap_or(8)
    };
    let from_post = (2 * point.x - 15).abs().max((2 * point.z - 15).abs()) / 2;
    match (name_at(cell), for_bodies) {
        ("fence", true) => point.y < 24 && from_post.min(from_arm(&["fence", "brick"])) < 2,
        ("wall", true) => {
            point.y < 24 && (from_post < 4 || from_arm(&["wall", "pane", "brick"]) < 3)
        }
        _ if point.y >= 16 => false,
        ("fence", _) => {
            from_post < 2 || (from_arm(&["fence", "brick"]) < 1 && matches!(point.y, 6..9 | 12..15))
        }
        ("wall", _) => from_post < 4 || (from_arm(&["wall", "pane", "brick"]) < 3 && point.y < 14),
        ("pane", _) => from_post.min(from_arm(&["pane", "wall", "brick"])) < 1,
        ("stone_slab", _) => own.y < 8,
        ("wood_stairs" | "stone_stairs", _) => own.y < 8 || is_on_step(map, cell, point),
        ("trapdoor", _) => own.z >= 13,
        ("door", _) => own.z < 3,
        (name, _) => name == "brick",
    }
}

/// Whether `point` is over the high part of the stairs at `cell`.
fn is_on_step(map: &Map, cell: Cell, point: IVec3) -> bool {
    let axes = |cell| {
        let block = map.get(cell).unwrap();
        let turned = [IVec3::Y, IVec3::Z].map(|axis| block.orientation().turn(axis));
        map.table()[block].name.ends_with("stairs").then_some(turned)
    };
    let [up, rise] = axes(cell).unwrap();
    let is_towards = |way: IVec3| (2 * point - 15).dot(way) > 0;
    let across = |cell| axes(cell).filter(|it| it[0] == up && it[1].dot(rise) == 0).map(|it| it[1]);
    let runs_on = |side: IVec3| axes(cell + side) == Some([up, rise]);
    match (across(cell + rise), across(cell - rise)) {
        (Some(way), _) if !runs_on(-way) => is_towards(rise) && is_towards(way),
        (_, Some(way)) if !runs_on(way) => is_towards(rise) || is_towards(way),
        _ => is_towards(rise),
    }
}

/// How far it is from `start` to the first of `boxes` in the direction of `face`.
fn distance_to(boxes: &[Aabb], start: Vec3, face: Face) -> f32 {
    let gap = |it: &Aabb| {
        let mut entry = start;
        entry[face.axis()] =
            if face.is_positive() { it.min[face.axis()] } else { it.max[face.axis()] };
        let is_met = entry.cmpge(it.min).all() && entry.cmple(it.max).all();
        Some((entry - start).dot(face.normal().as_vec3())).filter(|&gap| is_met && gap > 0.0)
    };
    boxes.iter().filter_map(gap).fold(f32::INFINITY, f32::min)
}

fn drawn_quads(map: &Map) -> Vec<Aabb> {
    let plain = map.table().types().iter().map(|_| Appearance::plain(LookId(0)));
    let (light, section) = (common::lighting(map), SectionPos(IVec3::ZERO));
    let mesh =
        mesh_section(map, light.light(), &Appearances::from_iter(plain), section, ChunkSet::ALL);
    mesh.quads(1).map(|quad| Aabb::new(quad.corners[0], quad.corners[2])).collect()
}

#[test]
fn all_that_has_a_shape_agrees_with_a_slow_reference_across_chunk_borders() {
    let (empty, area) = (common::world(|_| "air"), CellBox::new(Cell::splat(12), Cell::splat(19)));
    let is_level = |turn: &Orientation| turn.turn_face(Face::Top).axis() == 1;
    let level: Vec<_> = Orientation::all().filter(is_level).collect();
    for seed in 0..6 {
        let (mut map, mut random) = (empty.clone(), Rng::with_seed(seed));
        for cell in area.cells() {
            let name = if seed % 3 == 0 { "wood_stairs" } else { random.choice(NAMES).unwrap() };
            let turns = if ["fence", "wall", "pane"].contains(&name) {
                &Orientation::YAWS
            } else {
                &level[..]
            };
            let block =
                map.table().placed(map.table().id(name).unwrap(), *random.choice(turns).unwrap());
            if random.u8(..4) > 0 {
                map.apply(&Edit::Block { cell, block });
            }
        }
        let quads = drawn_quads(&map);
        let boxes_of = |at| {
            Solids::of(&map, at)
                .boxes()
                .into_iter()
                .map(move |it| it.shifted(at.origin().as_vec3()))
        };
        let colliders: Vec<Aabb> = area.chunks().flat_map(boxes_of).collect();
        for _ in 0..1500 {
            let point = IVec3::from([(); 3].map(|()| random.i32(12 * 16..20 * 16)));
            let (start, face) = ((point.as_vec3() + 0.5) / 16.0, random.choice(Face::ALL).unwrap());
            let check = |what: &str, for_bodies: bool, measure: &dyn Fn() -> f32| {
                let steps =
                    (0..RANGE).find(|&it| is_filled(&map, point + face.normal() * it, for_bodies));
                if steps != Some(0) {
                    let sixteenths = (measure() * 16.0 + 0.5).round().min(RANGE as f32) as i32;
                    assert_eq!(
                        sixteenths,
                        steps.unwrap_or(RANGE),
                        "seed {seed}: {what} from {start} to {face:?}"
                    );
                }
            };
            let origin = Position::from_point(start.as_dvec3()).unwrap();
            let ray = Ray {
                origin,
                direction: face.normal().as_dvec3(),
                distance: 9.0,
                targets: RayTargets::SOLID,
            };
            let slide = || {
                let feet = origin.shifted(Vec3::NEG_Y / 128.0);
                let mut body = Body::new(feet, Vec3::splat(1.0 / 64.0), 0.0);
                body.slide(&map, face.normal().as_vec3() * 3.0);
                body.position.point().distance(feet.point()) as f32
            };
            check("the mesh", false, &|| distance_to(&quads, start, face));
            check("a ray", false, &|| ray.cast(&map).map_or(9.0, |hit| hit.distance as f32));
            check("a collider", true, &|| distance_to(&colliders, start, face));
            check("a body", true, &slide);
        }
    }
}
