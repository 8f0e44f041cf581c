//! Grass, saplings and leaves, and land that is left alone.

use loam_map::{Behavior, BlockType, Cell, CellBox};
use loam_runtime::Blueprint;
use loam_sim::Settings;

use crate::lab::{Lab, blueprint, cells};

#[test]
fn grass_spreads_in_the_light_and_dies_under_cover() {
    let mut lab = Lab::new(Settings::default());
    for y in [-1, -9] {
        lab.fill([-3, y, -3], [3, y, 3], "dirt");
        lab.fill([-3, y + 1, -3], [3, y + 2, 3], "air");
        lab.set(Cell::Y * y, "grass");
    }
    lab.settle();
    assert_eq!(lab.count("grass"), 49 + 1, "the cave is dark");
    lab.set(Cell::ZERO, "planks");
    lab.set(Cell::new(0, -7, 0), "lamp");
    lab.settle();
    assert!(lab.name_at([0, -1, 0]) == "dirt" && lab.name_at([2, -9, 2]) == "grass");
}

#[test]
fn a_sapling_becomes_a_tree_across_chunks_and_its_leaves_decay_without_it() {
    let mut lab = Lab::new(Settings::default());
    lab.set(Cell::ZERO, "sapling");
    lab.set(Cell::X * 20, "sapling");
    lab.set(Cell::new(20, 2, 0), "glass");
    lab.settle();
    assert_eq!([lab.name_at([0, 3, 0]), lab.name_at([20, 0, 0])], ["log", "sapling"]);
    for corner in [[-9_i32, 0, -9], [9, 0, -9], [-9, 0, 9], [9, 0, 9]] {
        let quarter = cells([corner[0].signum(), 20, corner[2].signum()], corner);
        assert!(!lab.find("leaves", quarter).is_empty());
    }
    for (cell, _) in lab.find("log", CellBox::of(Cell::ZERO).grown(16)) {
        lab.set(cell, "air");
    }
    lab.settle();
    assert_eq!(lab.count("leaves"), 0);
}

#[test]
fn a_change_is_felt_in_the_next_chunk_as_far_as_light_and_leaves_reach() {
    let mut lab = Lab::new(Settings::default());
    lab.fill([0, -9, 3], [17, -8, 3], "air");
    lab.set(Cell::new(16, -10, 3), "dirt");
    lab.set(Cell::new(17, -10, 3), "grass");
    lab.set(Cell::new(8, 10, 8), "log");
    lab.fill([8, 11, 8], [8, 16, 8], "leaves");
    lab.settle();
    assert_eq!((lab.name_at([16, -10, 3]), lab.count("leaves")), ("dirt", 6));

    // Sky light of 15, down a shaft, is 9 above the dirt.
    lab.fill([10, -7, 3], [10, -1, 3], "air");
    lab.settle();
    assert_eq!(lab.name_at([16, -10, 3]), "grass");
    lab.set(Cell::new(8, 10, 8), "air");
    lab.settle();
    assert_eq!(lab.count("leaves"), 0);
}

#[test]
fn a_games_own_types_behave_as_they_say() {
    let mut blueprint = blueprint();
    let water = blueprint.library[blueprint.library.block("water").unwrap()].clone();
    let behaving = |name, behavior| BlockType { behavior, ..BlockType::cube(name) };
    for kind in [
        behaving("moss", Behavior { spreads_onto: Some("brick".into()), ..Behavior::default() }),
        behaving("crop", Behavior { growth_stages: 7, growth_ticks: 10, ..Behavior::default() }),
        BlockType {
            name: "tar".into(),
            behavior: Behavior {
                flow_interval: 1,
                hardens_into: Some("crop".into()),
                ..Behavior::default()
            },
            ..water
        },
    ] {
        blueprint.library.add(kind).unwrap();
    }
    let mut lab = Lab::open(blueprint, None, 1, Settings::default());
    lab.fill([0, 0, 9], [3, 0, 9], "brick");
    lab.set(Cell::new(4, 0, 9), "moss");
    lab.fill([0, -1, 0], [0, -2, 0], "water");
    lab.set(Cell::Y * 9, "tar");
    lab.settle();
    assert_eq!(
        (lab.count("moss"), lab.find("crop", cells([-9; 3], [9; 3]))),
        (5, vec![(Cell::ZERO, 7)])
    );
}

#[test]
fn the_generated_landscape_is_at_rest() {
    let land = cells([-160, -128, -160], [160, 140, 160]);
    let mut lab = Lab::open(Blueprint::default(), None, 2, Settings::default());
    lab.load(land);
    let before = lab.map().shared();
    assert!(lab.settle() < 50);
    let changed: Vec<_> =
        land.chunks().filter(|&at| before.chunk(at) != lab.map().chunk(at)).collect();
    assert_eq!(changed, []);

    // Digging wakes the trees and the grass round it, and they too are as they should be.
    for (x, z) in (-150..150).step_by(24).flat_map(|x| (-150..150).step_by(24).map(move |z| (x, z)))
    {
        let cell = Cell::new(x, before.surface_y(x, z).unwrap() + 3, z);
        lab.set(cell, "glass");
    }
    lab.settle();
    let count = |map: &loam_map::Map, name: &str| {
        let id = map.table().id(name).unwrap();
        land.chunks()
            .map(|at| map.chunk(at).unwrap().mask_where(|it| it.id() == id).cells().count())
            .sum::<usize>()
    };
    for name in ["leaves", "pine_leaves", "birch_leaves"] {
        assert!(count(lab.map(), name) * 100 >= count(&before, name) * 99, "{name}");
    }
}
