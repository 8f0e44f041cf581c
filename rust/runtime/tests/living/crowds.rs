//! Mobiles that keep apart.

use glam::DVec3;
use loam_map::Cell;
use loam_objects::ObjectId;
use loam_path::Agent;
use loam_sim::{ObjectType, Order, Settings};

use crate::lab::{Lab, blueprint};
use crate::objects::walker;

fn lab(tick_rate: u32, threads: usize) -> Lab {
    let ghost = ObjectType { separation: 0.0, ..walker(Agent::default()) };
    let shy = ObjectType { separation: 3.0, ..walker(Agent::default()) };
    Lab::open(
        blueprint(),
        None,
        threads,
        Settings { tick_rate, fluids: false, ..Settings::default() },
    )
    .with_types([("zombie", walker(Agent::default())), ("ghost", ghost), ("shy", shy)])
}

/// The least distance between any two.
fn closest(lab: &Lab, ids: &[ObjectId]) -> f64 {
    let pairs = ids.iter().flat_map(|a| ids.iter().filter(move |b| a < b).map(move |b| (a, b)));
    pairs.map(|(&a, &b)| lab.point(a).distance(lab.point(b))).fold(f64::INFINITY, f64::min)
}

#[test]
fn eight_who_walk_to_a_player_or_follow_it_end_round_it_and_apart() {
    for (rate, follows) in [(20, false), (20, true), (5, false), (60, true)] {
        let mut lab = lab(rate, 2);
        let player = lab.stand([0.5, 0.0, 0.5]);
        let mut ids = Vec::from_iter((0..8).map(|x| lab.spawn("zombie", [6 + x, 0, 0])));
        for &id in &ids {
            lab.order(
                id,
                if follows { Order::Follow(player, 1.2) } else { Order::Walk(Some(Cell::ZERO)) },
            );
        }
        lab.ticks(15 * rate);
        for &id in &ids {
            assert_eq!(lab.heard(id), ["arrived".into()], "{rate} {follows}");
            assert!(
                lab.point(id).distance(lab.point(player)) < 2.5,
                "{rate} {follows}: {}",
                lab.point(id)
            );
        }
        ids.push(player);
        assert!(closest(&lab, &ids) > 0.5, "{rate} {follows}: {}", closest(&lab, &ids));
    }
}

#[test]
fn those_whom_a_script_drives_at_a_player_by_their_velocity_keep_apart_too() {
    let mut lab = lab(20, 2);
    let player = lab.stand([0.5, 0.0, 0.5]);
    let ids = Vec::from_iter((0..4).map(|x| lab.spawn("zombie", [3 + x, 0, 0])));
    for _ in 0..200 {
        for &id in &ids {
            let way = (lab.point(player) - lab.point(id)).as_vec3().normalize();
            lab.order(id, Order::Push(way));
        }
        lab.ticks(1);
    }
    let gaps = Vec::from_iter(ids.iter().map(|&id| lab.point(id).distance(lab.point(player))));
    assert!(closest(&lab, &ids) > 0.3 && gaps.iter().all(|it| (0.4..1.5).contains(it)), "{gaps:?}");
}

#[test]
fn a_heap_spreads_by_its_separation_and_comes_to_rest_alike_on_any_number_of_threads() {
    let [one, four] = [1, 4].map(|threads| {
        let mut lab = lab(20, threads);
        let zombies = Vec::from_iter((0..150).map(|_| lab.spawn("zombie", [0, 0, 0])));
        let [ghosts, shy] = [("ghost", 0), ("shy", 20)]
            .map(|(name, x)| [(); 3].map(|()| lab.spawn(name, [x, 0, 0])));
        lab.ticks(600);
        let gaps = [&zombies[..], &ghosts, &shy].map(|ids| closest(&lab, ids));
        assert!(gaps[0] > 0.45 && gaps[1] == 0.0 && gaps[2] > 1.7, "{gaps:?}");
        assert!(lab.objects().iter().all(|it| it.motion.is_resting));
        lab.objects()
    });
    assert!(one == four);
}

#[test]
fn a_packed_pen_pushes_nobody_through_its_fence_or_wall_or_over_it() {
    // From the raised floor of the last, the fence is only a step high.
    for (name, floor) in [("fence", 0), ("brick", 0), ("pane", 0), ("fence", 1)] {
        let mut lab = lab(20, 2);
        lab.fill([-3, 0, -3], [3, i32::from(name != "fence"), 3], name);
        lab.fill([-2, 0, -2], [2, 1, 2], "air");
        lab.fill([-2, floor - 1, -2], [2, floor - 1, 2], "stone");
        let ids = Vec::from_iter((0..100).map(|_| lab.spawn("zombie", [0, floor, 0])));
        for &id in ids.iter().step_by(2) {
            lab.order(
                id,
                Order::Walk(Some(if floor == 0 { Cell::Z * 9 } else { Cell::new(2, 1, 2) })),
            );
        }
        let mut furthest = 0.0f64;
        for _ in 0..150 {
            lab.ticks(1);
            for &id in &ids {
                let point = lab.point(id) - DVec3::new(0.5, floor.into(), 0.5);
                furthest = furthest.max(point.abs().max_element());
                assert!(furthest < 2.7 && point.y == 0.0, "{point} in {name}");
            }
        }
        assert!(furthest > 2.1, "they press against it");
    }
}

#[test]
fn nobody_is_pushed_off_a_cliff_or_into_lava() {
    let mut lab = lab(20, 2);
    lab.fill([-1, 0, -1], [2, 5, 1], "stone");
    lab.fill([2, 6, -1], [2, 6, 1], "lava");
    let ids = Vec::from_iter((0..40).map(|_| lab.spawn("zombie", [0, 6, 0])));
    lab.ticks(100);
    assert!(ids.iter().map(|&id| lab.point(id)).all(|it| it.x < 1.71 && it.y == 6.0));
    assert!(ids.iter().any(|&id| lab.point(id).x > 1.6));
}

#[test]
fn walkers_get_past_one_another_and_past_a_stander_in_a_corridor() {
    let mut lab = lab(20, 2);
    lab.fill([-9, 0, -1], [9, 3, 1], "stone");
    lab.fill([-8, 0, 0], [8, 1, 0], "air");
    lab.stand([2.5, 0.0, 0.5]);
    let [west, east, _] = [-8, 8, -3].map(|x| lab.spawn("zombie", [x, 0, 0]));
    lab.order(west, Order::Walk(Some(Cell::X * 7)));
    lab.order(east, Order::Walk(Some(Cell::X * -7)));
    lab.ticks(200);
    assert_eq!([west, east].map(|id| lab.heard(id).concat()), ["arrived"; 2]);
    assert!(lab.point(west).x > 6.5 && lab.point(east).x < -5.5);
}

#[test]
fn a_herd_gets_through_one_gap_and_over_rough_ground() {
    let (mut lab, mut random) = (lab(20, 2), fastrand::Rng::with_seed(1));
    for _ in 0..120 {
        let [x, z] = [random.i32(2..12), random.i32(-10..10)];
        lab.fill([x, 0, z], [x, 0, z], random.choice(["stone", "slab"]).unwrap());
    }
    lab.fill([0, 0, -48], [0, 4, 47], "brick");
    lab.fill([0, 0, 0], [0, 1, 0], "air");
    let ids = Vec::from_iter((0..40).map(|it| lab.spawn("zombie", [-4 - it / 8, 0, it % 8 - 4])));
    ids.iter().for_each(|&id| lab.order(id, Order::Walk(Some(Cell::X * 18))));
    lab.ticks(900);
    for &id in &ids {
        assert_eq!(lab.heard(id).concat(), "arrived", "at {}", lab.point(id));
        assert!(lab.point(id).x > 13.0);
    }
}
