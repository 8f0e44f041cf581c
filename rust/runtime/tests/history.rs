//! Undo and redo, and sculpting where nothing is loaded.

mod common;

use fastrand::Rng;
use loam_jobs::Pool;
use loam_map::{Block, BrushMode, Cell, CellBox, Chunk, Edit, EditError, Orientation, WorldBounds};
use loam_protocol::Rewind::{Redo, Undo};
use loam_runtime::Blueprint;
use loam_terrain::GeneratorSettings;

use common::{TestGame, noisy_volume};

fn place() -> CellBox {
    CellBox::of(Cell::ZERO).grown(40)
}

fn loaded_game() -> TestGame {
    let mut game = TestGame::alone(
        &GeneratorSettings::default(),
        0,
        WorldBounds::default(),
        Pool::new(1).unwrap(),
    );
    game.load(place());
    game
}

fn chunks(game: &TestGame) -> Vec<Chunk> {
    place().chunks().map(|at| game.map().chunk(at).unwrap().clone()).collect()
}

fn blocks(game: &TestGame) -> Vec<Chunk> {
    chunks(game).iter().map(Chunk::without_data).collect()
}

/// Of the first `kinds` kinds, of which the last needs loaded cells.
fn sculpt(game: &mut TestGame, kinds: u8, random: &mut Rng) {
    let mut cell = || Cell::from([(); 3].map(|()| random.i32(-12..12)));
    let (from, to, brick) = (cell(), cell(), game.block("brick"));
    let replaced = vec![game.block("dirt").id(), brick.id()];
    match random.u8(..kinds) {
        0 => game.set(from, "lamp"),
        1 => game.brush(BrushMode::Set(Block::AIR), 7, from, to).unwrap(),
        2 => game.brush(BrushMode::Paint(brick), 9, from, to).unwrap(),
        3 => game.brush(BrushMode::Fill(game.block("water")), 4, from, to).unwrap(),
        4 => game.brush(BrushMode::Replace(game.block("snow"), replaced), 9, from, to).unwrap(),
        5 => {
            let mut volume = noisy_volume(20, random.u64(..));
            volume.set_data(Cell::ONE, [1, 2].into()).ok();
            game.paste(&volume, from, Orientation::new(random.i64(0..24)).unwrap());
        }
        _ => game.brush(BrushMode::Smooth, 10, from, to).unwrap(),
    }
}

#[test]
fn undoing_and_redoing_goes_through_every_state_again() {
    let (mut game, random) = (loaded_game(), &mut Rng::with_seed(1));
    let mut states = vec![blocks(&game)];
    for _ in 0..40 {
        sculpt(&mut game, 7, random);
        states.push(blocks(&game));
        game.edit(&Edit::Data { cell: Cell::X * random.i32(-9..9), data: [3].into() }, 0).unwrap();
    }
    for state in states.iter().rev().skip(1) {
        assert!(game.rewind(Undo).unwrap() && blocks(&game) == *state);
    }
    assert_eq!(game.rewind(Undo), Ok(false));
    for state in &states[1..30] {
        assert!(game.rewind(Redo).unwrap() && blocks(&game) == *state);
    }
    game.set(Cell::ZERO, "glass");
    assert_eq!(game.rewind(Redo), Ok(false));
}

#[test]
fn history_is_bounded_and_waits_for_its_cells_to_be_loaded() {
    let mut game = loaded_game();
    (0..3000).for_each(|index| {
        game.set(Cell::new(index % 30, 30, index / 100), ["brick", "log"][index as usize / 30 % 2])
    });
    game.world().release(place());
    game.flush();
    assert!(matches!(game.rewind(Undo).unwrap_err().fault(), Some(EditError::NotLoaded(_))));
    game.load(place());
    assert_eq!((0..).take_while(|_| game.rewind(Undo).unwrap()).count(), 1024);
}

#[test]
fn an_edit_where_nothing_was_loaded_is_undone_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.loam");
    let (mut loaded, mut partly) = (loaded_game(), TestGame::saved(&Blueprint::default(), &path));
    let mut states = vec![blocks(&loaded)];
    partly.load(CellBox::of(Cell::X * 20));
    for seed in 0..30 {
        sculpt(&mut loaded, 6, &mut Rng::with_seed(seed));
        sculpt(&mut partly, 6, &mut Rng::with_seed(seed));
        states.push(blocks(&loaded));
        if seed % 7 == 0 {
            partly.host().save_and_wait().unwrap();
        }
    }
    partly.edit(&Edit::Box { cells: place(), block: Block::AIR }, 0).unwrap();
    assert!(matches!(partly.rewind(Undo).unwrap_err().fault(), Some(EditError::NotLoaded(_))));
    assert_eq!(partly.map().get(Cell::new(20, -5, 0)), Some(Block::AIR));
    partly.load(place());
    for state in states.iter().rev() {
        assert!(partly.rewind(Undo).unwrap() && blocks(&partly) == *state);
    }
}

#[test]
fn what_is_sculpted_in_unloaded_space_is_saved_and_comes_to_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.loam");
    let (mut loaded, mut unloaded) = (loaded_game(), TestGame::saved(&Blueprint::default(), &path));
    for game in [&mut loaded, &mut unloaded] {
        let random = &mut Rng::with_seed(2);
        (0..40).for_each(|_| sculpt(game, 6, random));
    }
    unloaded.host().save_and_wait().unwrap();
    drop(unloaded);
    let mut reopened = TestGame::saved(&Blueprint::default(), &path);
    reopened.load(place());
    assert!(chunks(&reopened) == chunks(&loaded));
}

#[test]
fn edits_that_pile_up_in_unloaded_space_become_chunks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.loam");
    let mut game = TestGame::saved(&Blueprint::default(), &path);
    for stroke in 0..2000 {
        let block = [Block::AIR, game.block("brick")][stroke % 2];
        game.brush(BrushMode::Set(block), 20, Cell::X * 3000, Cell::X * 3004).unwrap();
        if stroke % 10 == 0 {
            game.host().save_and_wait().unwrap();
            game.flush();
        }
    }
    drop(game);
    let waiting =
        loam_store::SaveFile::open(&path).unwrap().main_world().summary().unwrap().waiting_edits;
    assert!(waiting < 2000 * 36 / 8, "{waiting}");
}
