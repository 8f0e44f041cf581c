//! A world with no guests.

mod common;

use std::time::Duration;

use common::{TestGame, appearances};
use loam_jobs::Pool;
use loam_map::{Cell, CellBox, Edit, WorldBounds};
use loam_mesh::{ChunkSet, SectionPos, mesh_section};
use loam_runtime::{Event, Viewer};
use loam_terrain::{FlatSettings, GeneratorSettings};

fn flat(pool: Pool) -> TestGame {
    TestGame::alone(
        &GeneratorSettings::Flat(FlatSettings::default()),
        0,
        WorldBounds::default(),
        pool,
    )
}

#[test]
fn one_seed_gives_one_world_on_one_and_four_threads_from_opposite_sides() {
    let middle = CellBox::new(Cell::new(-40, -128, -40), Cell::new(40, 200, 40));
    let approach = |threads, side: i32| {
        let pool = Pool::new(threads).unwrap();
        let mut game =
            TestGame::alone(&GeneratorSettings::default(), 42, WorldBounds::default(), pool);
        for step in (0..4).rev() {
            game.look_from(Cell::new(50, 20, 30) * side * step, 64);
            game.flush();
        }
        let wait = game.world().hold(middle).unwrap();
        game.wait_for(wait);
        let light: Vec<_> =
            middle.chunks().map(|at| game.light().chunk(at).unwrap().clone()).collect();
        (game.map().hash(middle).unwrap(), light)
    };
    assert!(approach(1, 1) == approach(4, -1));
}

#[test]
fn edits_wait_in_order_for_unloaded_space_and_outlast_unloading() {
    let mut game = flat(Pool::new(2).unwrap());
    let far = Cell::new(5000, 0, -5000);
    let cells = CellBox::of(far).grown(20);
    game.edit(&Edit::Box { cells, block: game.block("brick") }, 0).unwrap();
    game.edit(&Edit::Sphere { center: far, radius: 5, block: game.block("air") }, 0).unwrap();
    game.set(far, "lamp");
    assert_eq!(game.map().get(far), None);

    for (visit, name) in ["glass", "sand"].into_iter().enumerate() {
        let wait = game.world().hold(cells).unwrap();
        game.wait_for(wait);
        let expected =
            ["lamp", "air", "brick", ["brick", "glass"][visit]].map(|name| Some(game.block(name)));
        assert_eq!([0, 5, 6, 7].map(|x| game.map().get(far + Cell::X * x)), expected);
        assert_eq!(game.light().get(far + Cell::X).unwrap().block[0], 14);

        game.set(far + Cell::X * 7, name);
        assert!(game.world().release(cells));
        game.flush();
        assert_eq!(game.statistics().memory_bytes, 0);
    }
}

#[test]
fn terrain_follows_several_viewers_and_comes_nearest_first() {
    let pool = Pool::inline();
    let mut game = flat(pool.clone());
    let viewers = [Cell::ZERO, Cell::X * 4000].map(|cell| Viewer {
        id: cell.x.into(),
        cell,
        distance: 256,
        far_distance: 0,
    });
    game.world().set_viewers(&viewers);
    let is_loaded =
        |game: &TestGame, x| game.game.world(game.at).is_loaded(CellBox::of(Cell::X * x));
    for seed in 0.. {
        game.frame(Duration::ZERO);
        pool.run_seeded(seed);
        if is_loaded(&game, 0) && is_loaded(&game, 4000) {
            break;
        }
    }
    assert!(!is_loaded(&game, 250) && !is_loaded(&game, 4250));
    game.world().set_viewers(&viewers[1..]);
    game.frame(Duration::ZERO);
    assert!(!is_loaded(&game, 0) && is_loaded(&game, 4000));
}

#[test]
fn every_chunk_that_is_announced_is_taken_back_once() {
    let mut game = flat(Pool::new(2).unwrap());
    for step in 0..40 {
        game.look_from(Cell::new(step * 9, step * 3, 0), 32);
        game.frame(Duration::ZERO);
        std::thread::sleep(Duration::from_millis(1));
        if step == 20 {
            game.flush();
        }
    }
    game.world().set_viewers(&[]);
    game.flush();
    let (mut loaded, mut count) = (std::collections::HashSet::new(), 0);
    for event in &game.events {
        match *event {
            Event::Loaded(at, layers) => assert!(layers.iter().all(|y| loaded.insert(at.chunk(y)))),
            Event::Unloaded(at, layers) => {
                assert!(layers.iter().all(|y| loaded.remove(&at.chunk(y))))
            }
            _ => {}
        }
        count = count.max(loaded.len());
    }
    assert!(count > 0 && loaded.is_empty() && game.shown.is_empty());
}

/// Whatever order the jobs end in, the two sections on either side of a dug block change in the
/// same frame, and what is shown in the end is what meshing afresh would give.
#[test]
fn meshes_follow_edits_together_and_end_up_current() {
    for seed in 0..6 {
        let (pool, mut random) = (Pool::inline(), fastrand::Rng::with_seed(seed));
        let mut game = flat(pool.clone());
        let run = |game: &mut TestGame, random: &mut fastrand::Rng| {
            pool.run_seeded(random.u64(..));
            game.frame(Duration::ZERO);
        };
        let flush = |game: &mut TestGame, random: &mut fastrand::Rng| {
            let wait = game.world().flush();
            while !game.has_finished(wait) {
                run(game, random);
            }
        };
        game.look_from(Cell::ZERO, 64);
        flush(&mut game, &mut random);

        let pair = [-1, 0].map(|x| SectionPos(Cell::new(x, -1, 0)));
        let before = pair.map(|section| game.shown[&section].clone());
        game.set(Cell::new(0, -1, 9), "air");
        for _ in 0..60 {
            run(&mut game, &mut random);
            assert_eq!(game.shown[&pair[0]] == before[0], game.shown[&pair[1]] == before[1]);
        }
        assert!(game.shown[&pair[0]] != before[0]);

        for _ in 0..200 {
            let center = Cell::new(random.i32(-40..40), random.i32(-20..10), random.i32(-40..40));
            let block =
                game.block(random.choice(["air", "air", "torch", "brick", "water"]).unwrap());
            game.edit(&Edit::Sphere { center, radius: random.u16(..8) / 3 * 3, block }, 0).unwrap();
            game.look_from(center * 3 * i32::from(random.u8(..30) == 0), 64);
            run(&mut game, &mut random);
        }
        game.look_from(Cell::ZERO, 64);
        flush(&mut game, &mut random);
        let (map, light) = (game.map(), game.light());
        for section in SectionPos::touching(CellBox::new(Cell::splat(-32), Cell::splat(31))) {
            let fresh = mesh_section(map, light, &appearances(map), section, ChunkSet::ALL);
            assert!(game.shown.get(&section).cloned().unwrap_or_default() == fresh, "seed {seed}");
        }
    }
}
