//! Levels, against plain maps of cells.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use fastrand::Rng;
use loam_level::{Foundation, Level, LevelError, Pose};
use loam_map::{
    Block, BlockData, BlockTable, Cell, CellBox, Chunk, ChunkPos, Edit, LocalCell, Orientation,
    Volume, VolumeBlock, WorldBounds, starter,
};

static TABLE: LazyLock<BlockTable> = LazyLock::new(starter::table);
const HERE: ChunkPos = ChunkPos(Cell::ZERO);
const NAMES: [&str; 7] = ["", "air", "stone", "stairs", "chest", "furnace", "furnace[lit=true]"];

fn named(name: &str) -> VolumeBlock {
    VolumeBlock { name: name.into(), ..VolumeBlock::default() }
}

fn block(name: &str) -> Block {
    TABLE.block(name).unwrap()
}

fn random_box(rng: &mut Rng, range: std::ops::Range<i32>) -> CellBox {
    let mut cell = || Cell::from([(); 3].map(|()| rng.i32(range.clone())));
    CellBox::new(cell(), cell())
}

fn random_block(rng: &mut Rng) -> VolumeBlock {
    let orientation = Orientation::new(rng.i64(0..24)).unwrap();
    VolumeBlock { orientation, ..named(rng.choice(NAMES).unwrap()) }
}

fn repacked(level: &Level) -> Level {
    let mut other = Level::default();
    level.positions().into_iter().for_each(|at| other.unpack(at, level.pack(at)).unwrap());
    other
}

#[test]
fn a_level_holds_what_was_put_in_it_and_its_bytes_depend_only_on_that() {
    for seed in 0..12 {
        let (mut rng, mut level) = (Rng::with_seed(seed), Level::default());
        let mut plain = HashMap::<Cell, (VolumeBlock, Option<BlockData>)>::new();
        for step in 0..60u8 {
            let (cells, block) = (random_box(&mut rng, -9..9), random_block(&mut rng));
            level.fill(cells, &block).unwrap();
            for cell in cells.cells() {
                let kind = |it: &VolumeBlock| it.name.split('[').next().map(String::from);
                let data = plain
                    .remove(&cell)
                    .filter(|it| kind(&it.0) == kind(&block))
                    .and_then(|it| it.1);
                plain.extend((!block.name.is_empty()).then(|| (cell, (block.clone(), data))));
            }
            let (cell, data) = (cells.min(), BlockData::from([step]));
            let outcome = level.set_data(cell, &data);
            assert_eq!(
                outcome.ok(),
                plain.get_mut(&cell).filter(|it| it.0.name != "air").map(|it| it.1 = Some(data))
            );
        }
        let (stored, mut rebuilt) = (repacked(&level), Level::default());
        for cell in CellBox::of(Cell::ZERO).grown(9).cells() {
            let found = stored.get(cell).map(|it| (it, stored.data(cell).cloned()));
            assert_eq!(found.as_ref(), plain.get(&cell), "seed {seed} at {cell}");
            if let Some((block, data)) = found {
                rebuilt.fill(CellBox::of(cell), &block).unwrap();
                data.iter().for_each(|data| rebuilt.set_data(cell, data).unwrap());
            }
        }
        assert!(level.positions().into_iter().all(|at| level.pack(at) == rebuilt.pack(at)));
        assert_eq!(level.bounds(), plain.keys().map(|&it| CellBox::of(it)).reduce(CellBox::hull));
    }
}

#[test]
fn a_paste_gives_what_it_would_in_a_world_and_a_mirror_undoes_a_mirror() {
    let mut rng = Rng::with_seed(1);
    let mut volume = Volume::new(Cell::new(5, 7, 9)).unwrap();
    for _ in 0..40 {
        _ = volume.fill(random_box(&mut rng, 0..9), random_block(&mut rng));
    }
    volume.fill(CellBox::of(Cell::new(1, 2, 3)), named("chest")).unwrap();
    volume.set_data(Cell::new(1, 2, 3), [7].into()).unwrap();
    let (at, land) = (Cell::new(2, 3, 4), Chunk::uniform(block("dirt")));
    for turn in Orientation::all() {
        let (mut level, mut expected) = (Level::default(), land.clone());
        level.paste(&volume, Pose { turn, at, is_mirrored: false }).unwrap();
        let volume = volume.to_patch(&TABLE, true).unwrap().into();
        Edit::Paste { volume, at, turn }.apply(&mut expected, HERE, WorldBounds::default(), &TABLE);
        assert_eq!(repacked(&level).lay(HERE, &land, &TABLE), expected);
    }
    let mirrored = |volume: &Volume| {
        let mut level = Level::default();
        level.paste(volume, Pose { is_mirrored: true, ..Pose::default() }).unwrap();
        level.copy(volume.cells()).unwrap()
    };
    let (once, twice) = (mirrored(&volume), mirrored(&mirrored(&volume)));
    let own = |it: &Volume, cell| (it.get(cell).cloned(), it.data(cell).cloned());
    for cell in volume.cells().cells() {
        assert_eq!(own(&twice, cell), own(&volume, cell));
        let front = |it: &Volume, cell| it.get(cell).unwrap().orientation.turn(Cell::Z);
        assert_eq!(
            front(&once, cell.with_x(4 - cell.x)),
            front(&volume, cell) * Cell::new(-1, 1, 1)
        );
    }
}

#[test]
fn a_door_takes_its_upper_cell_in_the_next_chunk_unless_that_is_built_on() {
    let (mut level, above) = (Level::default(), ChunkPos(Cell::Y));
    let upper = |level: &Level| {
        let chunk = level.lay(above, &Chunk::uniform(block("dirt")), &TABLE);
        let kind = &TABLE[chunk.get(LocalCell::new(0, 0, 0))];
        (kind.name.clone(), kind.piece)
    };
    level.fill(CellBox::of(Cell::Y * 15), &named("door")).unwrap();
    assert!(level.reaches(above, &TABLE) && !level.reaches(ChunkPos(Cell::X), &TABLE));
    assert_eq!(upper(&level), ("door".into(), Some(1)));
    level.fill(CellBox::of(Cell::Y * 16), &named("brick")).unwrap();
    assert_eq!(upper(&level), ("brick".into(), None));
}

#[test]
fn any_updates_reach_exactly_the_cells_that_play_has_left_alone() {
    for seed in 0..20 {
        let (mut rng, mut level) = (Rng::with_seed(seed), Level::default());
        let land = Chunk::uniform(block("dirt"));
        let (mut foundation, mut chunk) = (Foundation::new(land.clone()), land.clone());
        let mut played = BTreeMap::new();
        for _ in 0..30 {
            let cells = random_box(&mut rng, 0..6);
            level.fill(cells, &random_block(&mut rng)).unwrap();
            _ = level.set_data(cells.max(), &[rng.u8(..2)].into());
            foundation = Foundation::unpack(&foundation.pack(&TABLE), &TABLE).unwrap();
            if let Some(piece) = foundation.follow(&level, HERE, &chunk, &TABLE, |_| None) {
                piece.write_over(&mut chunk);
            }
            let cell = LocalCell::of(random_box(&mut rng, 0..6).min());
            match rng.bool() {
                true => _ = chunk.set(cell, block("glass")),
                false => _ = chunk.set_data(cell, &[9].into()),
            }
            played.insert(cell, (chunk.get(cell), chunk.data(cell).cloned()));
        }
        let built = level.lay(HERE, &land, &TABLE);
        for cell in HERE.cells().cells().map(LocalCell::of) {
            let expected =
                played.remove(&cell).unwrap_or((built.get(cell), built.data(cell).cloned()));
            assert_eq!((chunk.get(cell), chunk.data(cell).cloned()), expected, "seed {seed}");
        }
    }
}

#[test]
fn an_emptied_chest_stays_empty_even_if_the_level_has_an_empty_one_for_a_while() {
    let (mut level, mut chunk) = (Level::default(), Chunk::AIR);
    let (mut foundation, cell) = (Foundation::new(Chunk::AIR), LocalCell::new(0, 0, 0));
    level.fill(CellBox::of(Cell::ZERO), &named("chest")).unwrap();
    for (version, loot) in [&[5][..], &[], &[9]].into_iter().enumerate() {
        level.set_data(Cell::ZERO, &loot.into()).unwrap();
        foundation.follow(&level, HERE, &chunk, &TABLE, |_| None).unwrap().write_over(&mut chunk);
        assert_eq!(chunk.set_data(cell, &BlockData::default()), version == 0);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_and_changes_nothing() {
    let (mut level, stone) = (Level::default(), named("stone"));
    assert_eq!(level.fill(CellBox::of(Cell::ZERO).grown(9000), &stone), Err(LevelError::TooLarge));
    assert!(matches!(level.fill(CellBox::of(Cell::MAX), &stone), Err(LevelError::Outside(_))));
    let mut tower = Volume::new(Cell::new(1, 80, 1)).unwrap();
    tower.fill(tower.cells(), named("chest")).unwrap();
    tower.cells().cells().for_each(|cell| tower.set_data(cell, [0; 30_000].into()).unwrap());
    assert!(matches!(level.paste(&tower, Pose::default()), Err(LevelError::TooMuchData(_))));
    assert!(level.is_empty());
}

#[test]
fn taking_a_change_back_leaves_later_ones_in_the_same_chunk() {
    let (mut level, empty) = (Level::default(), Level::default());
    level.fill(CellBox::new(Cell::ZERO, Cell::X), &named("stone")).unwrap();
    let first = level.clone();
    level.fill(CellBox::new(Cell::X, Cell::X * 2), &named("chest")).unwrap();
    let row = |level: &Level| [0, 1, 2].map(|x| level.get(Cell::X * x).unwrap_or_default().name);
    level.replay(&first, &empty);
    assert_eq!(row(&level), ["", "chest", "chest"]);
    level.replay(&empty, &first);
    assert_eq!(row(&level), ["stone", "chest", "chest"]);
}
