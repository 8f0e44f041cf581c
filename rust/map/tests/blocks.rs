//! Chunks, edits, the surface and volumes against plain arrays.

mod common;

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::IVec3;
use loam_map::{
    Area, Block, BlockId, BlockTable, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Edit, EditError,
    LocalCell, Map, Mask, Orientation, Volume, VolumeBlock, WorldBounds, starter,
};

use common::air;

fn empty_map(table: BlockTable) -> Map {
    air(CellBox::new(Cell::new(-32, -27, -32), Cell::new(31, 20, 31)), table)
}

fn random_cell(random: &mut Rng) -> Cell {
    Cell::new(random.i32(-32..32), random.i32(-27..=20), random.i32(-32..32))
}

#[test]
fn a_chunk_holds_what_a_plain_array_does_however_its_palette_grows_and_shrinks() {
    let all: Vec<LocalCell> = Mask::FULL.cells().collect();
    for (seed, kinds) in [1, 2, 3, 17, 300, 9000].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let (mut chunk, mut plain) = (Chunk::AIR, vec![Block::AIR; 4096]);
        for round in 0..12_000 {
            let block = Block::new(BlockId(random.u16(..kinds)), Orientation::UPRIGHT, 0);
            if round % 3000 == 2999 {
                let cells = Mask(std::array::from_fn(|_| random.u16(..)));
                let (snapshot, before) = (chunk.clone(), plain.clone());
                chunk.fill(&cells, block);
                cells.cells().for_each(|cell| plain[cell.index()] = block);
                assert!(
                    all.iter().map(|&cell| snapshot.get(cell)).eq(before),
                    "a snapshot changed"
                );
            } else {
                let index = random.usize(..4096);
                assert_eq!(
                    chunk.set(all[index], block),
                    std::mem::replace(&mut plain[index], block)
                );
            }
        }
        let copy = Chunk::from_parts(chunk.palette().to_vec(), chunk.planes().to_vec()).unwrap();
        chunk.compact();
        assert!(all.iter().map(|&cell| chunk.get(cell)).eq(plain.iter().copied()));
        assert!(copy == chunk);
        let odd = chunk.mask_where(|block| block.id().0 % 2 == 1);
        assert!(
            all.iter().zip(&plain).all(|(&cell, block)| odd.get(cell) == (block.id().0 % 2 == 1))
        );
    }
}

#[test]
fn parts_that_do_not_fit_make_no_chunk() {
    let blocks =
        |count| (0..count).map(|id| Block::new(BlockId(id), Orientation::UPRIGHT, 0)).collect();
    assert!(Chunk::from_parts(blocks(3), vec![Mask::FULL, Mask::EMPTY]).is_ok());
    assert!(Chunk::from_parts(blocks(3), vec![Mask::FULL, Mask::FULL]).is_err());
    assert!(Chunk::from_parts(blocks(3), vec![Mask::FULL]).is_err());
    assert!(Chunk::from_parts(blocks(0), Vec::new()).is_err());
    assert!(Chunk::from_parts(vec![Block::AIR; 2], vec![Mask::EMPTY]).is_err());
}

#[test]
fn edits_and_the_surface_equal_cell_by_cell_ones() {
    for seed in 0..6 {
        let mut random = Rng::with_seed(seed);
        let (mut map, mut plain) = (empty_map(starter::table()), HashMap::new());
        let table = map.table().clone();
        for _ in 0..400 {
            let name = random.choice(["air", "air", "stone", "glass", "water", "flower"]).unwrap();
            let (cell, block) = (random_cell(&mut random), table.block(name).unwrap());
            let radius = random.u16(..12);
            let edit = match random.u8(..20) {
                0 => Edit::Box { cells: CellBox::new(cell, random_cell(&mut random)), block },
                1 | 2 => Edit::Sphere { center: cell, radius, block },
                _ => Edit::Block { cell: cell.with_x(0).with_z(cell.z % 3), block },
            };
            edit.check(map.bounds(), &table).unwrap();
            map.apply(&edit);
            let is_sphere = matches!(edit, Edit::Sphere { .. });
            let is_in =
                |at: &Cell| !is_sphere || at.distance_squared(cell) <= i32::from(radius).pow(2);
            plain.extend(edit.cells().cells().filter(is_in).map(|at| (at, block)));
        }
        let expected = |cell: Cell| plain.get(&cell).copied().unwrap_or(Block::AIR);
        let mut cursor = map.cursor();
        for cell in CellBox::new(Cell::splat(-32), Cell::splat(31)).cells() {
            let expected = (-27..=20).contains(&cell.y).then(|| expected(cell));
            assert_eq!(
                (map.get(cell), cursor.get(cell)),
                (expected, expected),
                "seed {seed}, {cell}"
            );
        }
        for cell in CellBox::new(Cell::new(-32, 0, -32), Cell::new(31, 0, 31)).cells() {
            let highest = (-27..=20).rfind(|&y| table[expected(cell.with_y(y))].dims_sky());
            assert_eq!(
                map.surface_y(cell.x, cell.z),
                highest.map(|y| y + 1),
                "seed {seed}, {cell}"
            );
        }
    }
}

#[test]
fn the_surface_follows_each_load_and_each_replacement() {
    let (table, column) = (Arc::new(starter::table()), ColumnPos { x: -1, z: 2 });
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let mut scribble = |mut chunk: Chunk| {
            let name = random.choice(["air", "air", "stone", "glass", "water"]).unwrap();
            let [from, to] = [(); 2].map(|()| [(); 3].map(|()| random.i32(-9..25)).into());
            let cells = Mask::of_box(ChunkPos(Cell::ZERO), CellBox::new(from, to));
            let is_whole = random.u8(..6) == 0;
            chunk.fill(if is_whole { &Mask::FULL } else { &cells }, table.block(name).unwrap());
            chunk
        };
        let mut map = Map::new(WorldBounds::new(-32, 31).unwrap(), table.clone());
        for round in 0..40 {
            if round % 10 == 0 {
                map.load(column, vec![scribble(Chunk::AIR)]);
            } else {
                let loaded = map.loaded_layers(column).iter().map(|layer| column.chunk(layer));
                let chosen = loaded.filter(|at| (round >> (at.layer() & 1)) & 1 != 0);
                let scribbled = chosen.map(|at| (at, scribble(map.chunk(at).unwrap().clone())));
                map.replace(Vec::from_iter(scribbled));
            }
            for cell in column.chunk(0).cells().between(0, 0).unwrap().cells() {
                let dims =
                    |&y: &i32| map.get(cell.with_y(y)).is_some_and(|it| table[it].dims_sky());
                let expected = (-32..32).rfind(dims).map(|y| y + 1);
                assert_eq!(map.surface_y(cell.x, cell.z), expected, "seed {seed}, round {round}");
            }
        }
    }
}

#[test]
fn absurd_edits_and_areas_are_refused() {
    let (map, block) = (empty_map(starter::table()), Block::AIR);
    let check = |edit: Edit| edit.check(map.bounds(), map.table());
    let everything = CellBox::new(Cell::MIN, Cell::MAX);
    for cells in [everything, CellBox::new(Cell::ZERO, Cell::splat(9999))] {
        assert_eq!(check(Edit::Box { cells, block }), Err(EditError::TooLarge(cells)));
    }
    for cell in [Cell::MIN, Cell::MAX, Cell::Y * 21] {
        assert!(matches!(check(Edit::Block { cell, block }), Err(EditError::Outside { .. })));
        assert_eq!(map.get(cell), None);
    }
    assert!(check(Edit::Sphere { center: Cell::MAX, radius: u16::MAX, block }).is_err());
    assert_eq!(check(Edit::Level { cell: Cell::ZERO, level: 16 }), Err(EditError::BadLevel(16)));
    assert_eq!(map.hash(everything), None);
    assert!(!Area::covering(everything).is_valid());
}

#[test]
fn a_hash_goes_by_names_and_not_by_numbers_or_place() {
    let reversed =
        BlockTable::new(starter::blocks().into_iter().rev().flat_map(|it| it.definition.entries()));
    let hash = |table, corner: Cell, name: &str| {
        let mut map = empty_map(table);
        map.apply(&Edit::Block { cell: corner + 1, block: map.table().block(name).unwrap() });
        map.hash(CellBox::new(corner, corner + 8)).unwrap()
    };
    let brick = hash(starter::table(), Cell::ZERO, "brick");
    assert_eq!(brick, hash(reversed.unwrap(), Cell::splat(-20), "brick"));
    assert_ne!(brick, hash(starter::table(), Cell::ZERO, "stone"));
}

#[test]
fn an_area_round_a_viewer_has_all_within_its_distance_nearest_first() {
    let (bounds, viewer) = (WorldBounds::default(), Cell::new(-17, 5, 1_000_015));
    let columns = Area::around(viewer, 100).with_neighbors().columns(bounds);
    assert_eq!(columns[0], ColumnPos::of(viewer));
    for step in CellBox::new(IVec3::new(-100, 0, -100), IVec3::new(100, 0, 100)).cells() {
        assert!(
            step.length_squared() > 100 * 100 || columns.contains(&ColumnPos::of(viewer + step))
        );
    }
    let distance = |at: &ColumnPos| at.chunk(0).0.distance_squared(columns[0].chunk(0).0);
    assert!(columns.is_sorted_by_key(distance));
}

#[test]
fn a_volume_goes_over_a_chunk_by_name_and_spares_what_is_blank() {
    let table = starter::table();
    let named = |name: &str| VolumeBlock { name: name.into(), ..VolumeBlock::default() };
    let mut chunk = Chunk::uniform(table.block("sand").unwrap());
    let mut volume = Volume::new(IVec3::splat(16)).unwrap();
    volume.fill(CellBox::new(Cell::new(-5, 1, 2), Cell::new(3, 1, 2)), named("wet")).unwrap();
    assert_eq!(volume.write_over(&mut chunk, &table), Err(vec!["wet".to_owned()]));

    volume.rename(|name| (name == "wet").then_some("water")).unwrap();
    volume.write_over(&mut chunk, &table).unwrap();
    let water = chunk.mask_where(|block| Some(block) == table.block("water"));
    assert_eq!(
        water.bounds(ChunkPos::of(Cell::ZERO)),
        Some(CellBox::new(Cell::new(0, 1, 2), Cell::new(3, 1, 2)))
    );
    let copy = Volume::from_chunk(&chunk, &table);
    assert_eq!(copy.get(Cell::new(3, 1, 2)).unwrap().level, Some(15));
    assert_eq!(copy.get(Cell::new(4, 1, 2)).unwrap().name, "sand");
    assert!(Volume::new(IVec3::splat(4096)).is_err() && Volume::new(IVec3::MIN).is_err());
}

#[test]
fn a_block_that_is_renamed_to_air_loses_its_data() {
    for (name, keeps_data) in [("furnace", true), ("air", false), ("", false)] {
        let mut volume = Volume::new(IVec3::ONE).unwrap();
        let chest = VolumeBlock { name: "chest".into(), ..VolumeBlock::default() };
        volume.fill(volume.cells(), chest).unwrap();
        volume.set_data(Cell::ZERO, [1u8].into()).unwrap();
        volume.rename(|old| (old == "chest").then_some(name)).unwrap();
        assert_eq!(volume.get(Cell::ZERO).unwrap().name, name);
        assert_eq!(volume.data(Cell::ZERO).is_some(), keeps_data, "{name:?}");
    }
}
