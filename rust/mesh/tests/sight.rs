//! Occlusion culling against rays.

mod common;

use common::world;
use glam::{DVec3, IVec3};
use loam_map::{Cell, CellBox, ChunkPos, Map, Position, Ray, RayTargets};
use loam_mesh::{Passages, SectionPos, Sight};

fn sight(map: &Map, eye: Cell) -> Sight {
    let passages =
        |chunk| map.chunk(chunk).map_or(Passages::OPEN, |it| Passages::of(it, map.table()));
    let sections: Vec<_> = SectionPos::touching(CellBox::new(Cell::splat(-16), Cell::splat(47)))
        .map(|section| (section, section.chunks().map(passages)))
        .collect();
    let grid = CellBox::new(IVec3::splat(-2), IVec3::splat(3));
    Sight::new(ChunkPos::of(eye), grid, sections.iter().map(|(at, passages)| (*at, passages)))
}

#[test]
fn whatever_a_ray_hits_is_in_sight() {
    let (mut hits, mut hidden) = (0, 0);
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut point = || DVec3::from([(); 3].map(|()| random.f64() * 56.0 - 12.0));
        let eye = point();
        let ends = [point(), point(), point()];
        let in_tunnel = |cell: Cell, end: &DVec3| {
            let (along, from_eye) = (end - eye, cell.as_dvec3() + 0.5 - eye);
            let share = (from_eye.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            from_eye.distance(along * share) < 2.5
        };
        let map =
            world(|cell| if ends.iter().any(|end| in_tunnel(cell, end)) { "air" } else { "stone" });
        let origin = Position::from_point(eye).unwrap();
        let sight = sight(&map, origin.cell);
        for end in ends.iter().cycle().take(3000) {
            let targets = RayTargets { solid: true, passable: true, fluid: true };
            let ray = Ray {
                origin,
                direction: end - eye + (point() - 16.0) / 6.0,
                distance: 9.0,
                targets,
            };
            if let Some(hit) = ray.cast(&map) {
                assert!(sight.reaches(SectionPos::of(ChunkPos::of(hit.cell))), "seed {seed}");
                hits += 1;
            }
        }
        hidden += SectionPos::touching(
            map.bounds().cells().intersection(CellBox::of(Cell::splat(16)).grown(31)).unwrap(),
        )
        .filter(|&section| !sight.reaches(section))
        .count();
    }
    assert!(hits > 20_000 && hidden > 50, "{hits} hits, {hidden} hidden");
}

#[test]
fn a_cave_is_hidden_from_the_sky_until_a_shaft_reaches_it() {
    let cave = SectionPos(IVec3::new(0, -1, 0));
    for has_shaft in [false, true] {
        let map = world(|cell| match cell.to_array() {
            [4..12, -12..-4, 4..12] | [_, (20..), _] => "air",
            [8, (-4..), 8] if has_shaft => "air",
            _ => "stone",
        });
        assert_eq!(sight(&map, Cell::new(8, 40, 8)).reaches(cave), has_shaft);
    }
}
