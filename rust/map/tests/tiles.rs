//! Pillars, and tiles as bytes.

use fastrand::Rng;
use loam_map::{
    BlockId, Cell, Matter, Pillar, PillarSet, Run, Tile, TilePos, WorldBounds, starter,
};

fn id(name: &str) -> BlockId {
    starter::table().id(name).unwrap()
}

fn pillar(runs: &[(i32, BlockId)]) -> Pillar {
    let mut pillar = Pillar::new(WorldBounds::default());
    runs.iter().for_each(|&(top, block)| pillar.fill_below(top, block));
    pillar
}

fn random_pillar(blocks: &[BlockId], random: &mut Rng) -> Pillar {
    let mut tops: Vec<i32> = (0..random.usize(..5)).map(|_| random.i32(-140..400)).collect();
    tops.sort_unstable_by_key(|top| -top);
    pillar(&tops.into_iter().map(|top| (top, *random.choice(blocks).unwrap())).collect::<Vec<_>>())
}

fn block_at(runs: &[Run], y: i32) -> BlockId {
    runs.iter().rfind(|run| i32::from(run.top) > y).map_or(BlockId::AIR, |run| run.block)
}

fn reduced(four: &[Pillar; 4], step: i32) -> Pillar {
    Pillar::reduced(
        four.each_ref().map(Pillar::runs),
        step,
        WorldBounds::default(),
        &starter::table(),
    )
}

#[test]
fn a_height_is_as_solid_as_two_of_the_four_are() {
    let (table, blocks) = (starter::table(), ["air", "water", "stone", "sand"].map(id));
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let four = [(); 4].map(|()| random_pillar(&blocks, random));
        let one = reduced(&four, 2);
        for y in -128..384 {
            let (block, blocks) =
                (block_at(one.runs(), y), four.each_ref().map(|it| block_at(it.runs(), y)));
            let count =
                |least| blocks.iter().filter(|&&it| Matter::of(it, &table) >= least).count();
            let matter = [Matter::Solid, Matter::Clear].into_iter().find(|&it| count(it) >= 2);
            assert_eq!(Matter::of(block, &table), matter.unwrap_or(Matter::Nothing), "{seed}: {y}");
            assert!(blocks.contains(&block));
        }
    }
}

#[test]
fn a_sloping_meadow_stays_green_and_a_striped_tower_stays_within_the_limit() {
    let [grass, dirt, stone] = ["grass", "dirt", "stone"].map(id);
    let meadow = [0, 1, 2, 3].map(|top| pillar(&[(top, grass), (top - 1, dirt), (top - 4, stone)]));
    assert_eq!(reduced(&meadow, 16).runs(), pillar(&[(2, grass), (-4, stone)]).runs());

    let stripes: Vec<_> =
        (0..300).rev().map(|y| (y, [BlockId::AIR, stone][y as usize % 2])).collect();
    let tower = reduced(&[(); 4].map(|()| pillar(&stripes)), 2);
    assert!(
        tower.runs().len() <= Pillar::MAX_RUNS && tower.runs()[0] == Run { top: 299, block: stone }
    );
}

#[test]
fn some_pillars_of_a_tile_as_bytes_make_it_of_an_earlier_one() {
    let (random, blocks) = (&mut Rng::with_seed(3), ["air", "water", "stone"].map(id));
    let old = Tile::from_fn(|_, _, runs| runs.extend(random_pillar(&blocks, random).runs()));
    let stale = PillarSet::from_fn(|x, z| x * z % 7 == 1);
    let new = old.renewed(|x, z| stale.has(x, z).then(|| random_pillar(&blocks, random)));
    let read = |pillars, base| {
        Tile::from_bytes(&new.to_bytes(pillars, |id| id), base, WorldBounds::default(), Some)
    };
    assert_ne!(new, old);
    assert_eq!(read(&PillarSet::ALL, None).as_ref(), Some(&new));
    assert_eq!(read(&stale, Some(&old)).as_ref(), Some(&new));
    assert_eq!(read(&stale, None), None);
}

#[test]
fn a_tile_is_its_four_children() {
    let tile = TilePos::of(Cell::new(-1000, 0, 70), 3);
    let children = tile.children();
    assert_eq!(
        children.map(TilePos::cells).into_iter().reduce(|a, b| a.hull(b)),
        Some(tile.cells())
    );
    assert!(children.iter().all(|child| child.overlaps(tile) && tile.overlaps(*child)));
    assert!(!children[0].overlaps(children[1]) && tile.cells().contains(Cell::new(-1000, 5, 70)));
    assert!(
        ![
            TilePos { depth: 0, ..tile },
            TilePos { depth: 200, ..tile },
            TilePos { x: i32::MAX, ..tile }
        ]
        .iter()
        .any(|it| it.is_valid())
    );
}
