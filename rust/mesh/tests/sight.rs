//! Culling and sorting against rays.

mod common;

use std::collections::HashMap;

use common::{meeting, world};
use fastrand::Rng;
use glam::{DVec3, IVec3};
use loam_light::LightMap;
use loam_map::{Cell, CellBox, ChunkPos, Edit, Hit, Map, Position, Ray, RayTargets};
use loam_mesh::{
    Appearance, Appearances, ChunkSet, LookId, MeshData, Octets, Openings, Quad, SectionPos, Sight,
    Source, Viewpoint, mesh_section, sort_far_to_near,
};

const SECTION: SectionPos = SectionPos(IVec3::ZERO);

struct Land(HashMap<ChunkPos, Openings>);

impl Land {
    fn of(map: &Map) -> Self {
        let openings = |at| Some((at, Openings::of(map.chunk(at)?, map.table())));
        Self(
            CellBox::new(Cell::splat(-16), Cell::splat(47)).chunks().filter_map(openings).collect(),
        )
    }

    fn at(&self, chunk: ChunkPos) -> &Openings {
        self.0.get(&chunk).unwrap_or(&Openings::All)
    }

    fn sight(&self, source: Source) -> Sight {
        Sight::new(source, CellBox::new(IVec3::splat(-1), IVec3::splat(2)), |chunk| self.at(chunk))
    }
}

fn from_eye(eye: Cell) -> Source {
    Source::Chunks(CellBox::of(ChunkPos::of(eye).0))
}

fn reaches(sight: &Sight, cell: Cell) -> bool {
    sight.reach(SectionPos::of(ChunkPos::of(cell))).overlaps(Octets::between(cell, cell))
}

fn point(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.f64() * 56.0 - 12.0))
}

fn cast(map: &Map, from: DVec3, direction: DVec3) -> Option<Hit> {
    let targets = RayTargets { solid: true, passable: true, fluid: true };
    Ray { origin: Position::from_point(from)?, direction, distance: 9.0, targets }.cast(map)
}

/// Stone with tunnels from `eye` to each of `ends`.
fn tunnels(eye: DVec3, ends: [DVec3; 3]) -> Map {
    let in_tunnel = |cell: Cell, end: &DVec3| {
        let (along, from_eye) = (end - eye, cell.as_dvec3() + 0.5 - eye);
        let share = (from_eye.dot(along) / along.length_squared()).clamp(0.0, 1.0);
        from_eye.distance(along * share) < 2.5
    };
    world(|cell| if ends.iter().any(|end| in_tunnel(cell, end)) { "air" } else { "stone" })
}

fn mesh(map: &Map) -> MeshData {
    let looks: Appearances =
        map.table().types().iter().map(|_| Appearance::plain(LookId(0))).collect();
    mesh_section(map, &LightMap::default(), &looks, SECTION, ChunkSet::ALL)
}

#[test]
fn whatever_a_ray_from_an_eye_hits_is_listed() {
    let (mut hits, mut listed, mut all) = (0, 0, 0);
    for seed in 0..10 {
        let random = &mut Rng::with_seed(seed);
        let (eye, ends) = (point(random), [(); 3].map(|()| point(random)));
        let map = tunnels(eye, ends);
        let (cell, mesh) = (eye.floor().as_ivec3(), mesh(&map));
        let sight = Land::of(&map).sight(from_eye(cell));
        let viewpoint = Viewpoint {
            eyes: CellBox::of(cell),
            octets: sight.reach(SECTION),
            shows_slight: true,
            shows_backs: true,
            shows_covered: true,
        };
        let quads: Vec<Quad> = mesh.quads(1).collect();
        let runs = mesh.surfaces.iter().flat_map(|it| it.runs_seen(&viewpoint));
        let seen: Vec<&Quad> =
            runs.flat_map(|it| &quads[it.first as usize..][..it.count.into()]).collect();
        for end in ends.iter().cycle().take(600) {
            let direction = end - eye + (point(random) - 16.0) / 6.0;
            let Some(hit) = cast(&map, eye, direction) else { continue };
            assert!(reaches(&sight, hit.cell), "seed {seed}");
            let meets = |quad: &Quad| meeting(quad, eye.as_vec3(), direction.as_vec3());
            if SECTION.cells().contains(hit.cell) {
                let nearest = quads
                    .iter()
                    .filter(|it| it.normal.dot(direction.as_vec3()) < 0.0)
                    .filter_map(meets);
                let nearest = nearest.reduce(f32::min);
                assert!(
                    nearest.is_none() || seen.iter().any(|it| meets(it) == nearest),
                    "seed {seed}"
                );
                hits += 1;
            }
        }
        (listed, all) = (listed + seen.len(), all + quads.len());
    }
    assert!(hits > 1000 && listed < all * 4 / 5, "{hits} hits, {listed} of {all} listed");
}

#[test]
fn whatever_the_sun_shines_on_is_in_its_sight() {
    let mut hits = 0;
    for seed in 0..8 {
        let random = &mut Rng::with_seed(seed);
        // Steep enough for the shaft to open to the sky.
        let (middle, down) =
            (point(random) / 2.0 + 8.0, ((point(random) - 16.0) / 100.0).with_y(-1.0));
        let map = tunnels(middle, [middle - down * 120.0, point(random), point(random)]);
        let sight = Land::of(&map).sight(Source::Afar(down.cmplt(DVec3::ZERO)));
        for _ in 0..300 {
            let near = middle + (point(random) - 16.0) / 20.0;
            if let Some(hit) = cast(&map, near, down * 9.0) {
                assert!(reaches(&sight, hit.cell), "seed {seed}");
                hits += 1;
            }
        }
    }
    assert!(hits > 1000, "{hits}");
}

#[test]
fn a_cave_is_hidden_from_the_sky_until_a_shaft_is_dug_to_it() {
    let mut map = world(|cell| match cell.to_array() {
        [4..12, -12..-4, 4..12] | [_, (20..), _] => "air",
        _ => "stone",
    });
    let floor = Cell::new(8, -13, 8);
    for source in [from_eye(Cell::new(8, 40, 8)), Source::Afar([false, true, false].into())] {
        let mut sight = Land::of(&map).sight(source);
        assert!(!reaches(&sight, floor) && reaches(&sight, floor.with_y(19)));
        let shaft = CellBox::new(floor.with_y(-4), floor.with_y(19));
        map.apply(&Edit::Box { cells: shaft, block: common::block(&map, "glass") });
        let (land, mut changed) = (Land::of(&map), Vec::new());
        // The cave's own section comes first, so that only following the lines finds it.
        for section in [SectionPos(IVec3::NEG_Y), SECTION] {
            sight.update(section, |chunk| land.at(chunk), |it| changed.push(it));
        }
        assert!(reaches(&sight, floor) && changed.contains(&SectionPos(IVec3::NEG_Y)));
        map.apply(&Edit::Box { cells: shaft, block: common::block(&map, "stone") });
    }
}

#[test]
fn a_line_from_the_eye_meets_sorted_blended_quads_from_last_to_first() {
    let random = &mut Rng::with_seed(0);
    let box_of = CellBox::new(Cell::splat(8), Cell::splat(23));
    let map =
        world(|cell| if box_of.contains(cell) && random.u8(..3) == 0 { "stained" } else { "air" });
    let (mut mesh, mut pairs) = (mesh(&map), 0);
    for _ in 0..20 {
        let eye = (point(random) / 2.0 + 8.0).as_vec3();
        sort_far_to_near(&mut mesh, eye);
        let quads: Vec<Quad> = mesh.quads(1).collect();
        for _ in 0..40 {
            let direction = (point(random) / 4.0 + 12.0).as_vec3() - eye;
            let met: Vec<f32> = quads.iter().filter_map(|it| meeting(it, eye, direction)).collect();
            assert!(met.is_sorted_by(|a, b| a >= b), "{eye} {direction} {met:?}");
            pairs += met.len().saturating_sub(1);
        }
    }
    assert!(pairs > 3000, "{pairs}");
}
