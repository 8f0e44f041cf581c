//! A process that is killed while it writes a world.

mod common;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use common::Game;
use loam_map::{Cell, CellBox, Edit, WorldBounds};
use loam_runtime::{Blueprint, Event};
use loam_server::SaveReport;
use loam_terrain::GeneratorSettings;

/// With this set, the test is the writer, and writes the world that it names.
const WRITER: &str = "LOAM_TEST_WRITER";
const TEST: &str = "a_killed_writer_loses_no_more_than_it_may";
/// The writer's clock goes by its edits, so that no speed of machine or disk matters.
const EDIT_TIME: Duration = Duration::from_millis(100);
const EDITS_PER_AUTOSAVE: u32 = 5;
const NAMES: [&str; 5] = ["brick", "sand", "glass", "log", "snow"];

fn blueprint() -> Blueprint {
    let bounds = WorldBounds::new(0, 63).unwrap();
    Blueprint { bounds, generator: GeneratorSettings::Empty, ..Blueprint::default() }
}

/// 64 x 64 x 64 cells, of which the writer has only some loaded.
fn cube() -> CellBox {
    CellBox::new(Cell::new(-8, 0, -8), Cell::new(55, 63, 55))
}

fn edits_in(game: &mut Game) -> u32 {
    game.server()
        .world_data("edits")
        .map_or(0, |bytes| u32::from_le_bytes(bytes[..].try_into().unwrap()))
}

/// Each moment is a fill of the cube, and its number in a block's data and in the world's.
fn write_until_killed(path: &Path) {
    let mut game = Game::saved(&blueprint(), path);
    game.server().set_autosave_interval(Some(EDIT_TIME * EDITS_PER_AUTOSAVE));
    game.load(CellBox::of(Cell::ZERO));
    let (first, mut commits) = (edits_in(&mut game), 0);
    for step in 1..2000 {
        let (number, now) = (first + step, EDIT_TIME * step);
        let (block, data) =
            (game.block(NAMES[number as usize % NAMES.len()]), number.to_le_bytes());
        game.world.edit(&Edit::Box { cells: cube(), block }, 0).unwrap();
        game.world.edit(&Edit::Data { cell: cube().max(), data: data.into() }, 0).unwrap();
        game.server().set_world_data("edits", data.into());
        println!("edited {number}");
        game.frame(now);
        // A commit has one interval of that clock to finish in.
        while step % EDITS_PER_AUTOSAVE == EDITS_PER_AUTOSAVE - 1
            && commits < step / EDITS_PER_AUTOSAVE
        {
            game.frame(now);
            let is_commit =
                |event: &Event| matches!(event, Event::Save(SaveReport::Committed(_, Ok(()))));
            commits += game.events.drain(..).filter(is_commit).count() as u32;
        }
        if number % 23 == 0 {
            game.server().save_and_wait().unwrap();
            println!("saved {number}");
            while game.server().poll_save_report().is_some() {}
            game.events.clear();
            commits = step / EDITS_PER_AUTOSAVE;
        }
    }
}

#[test]
fn a_killed_writer_loses_no_more_than_it_may() {
    if let Some(path) = std::env::var_os(WRITER) {
        return write_until_killed(path.as_ref());
    }
    let folder = tempfile::TempDir::new().unwrap();
    let mut losses = 0;
    for seed in 0..100 {
        // Each world is killed five times, the first of them while it is being made.
        let (path, mut random) =
            (folder.path().join(format!("{}.loam", seed / 5)), fastrand::Rng::with_seed(seed));
        let mut writer = Command::new(std::env::current_exe().unwrap())
            .args([TEST, "--exact", "--nocapture"])
            .env(WRITER, &path)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut said: Vec<String> =
            lines.by_ref().take(if seed % 5 == 0 { 2 } else { random.usize(3..60) }).collect();
        std::thread::sleep(Duration::from_micros(random.u64(..4000)));
        writer.kill().unwrap();
        assert!(!writer.wait().unwrap().success(), "seed {seed}: it was not killed");
        said.extend(lines);
        let last = |word: &str| {
            said.iter().filter_map(|line| line.split_once(word)?.1.parse::<u32>().ok()).max()
        };
        let (edited, saved) = (last("edited ").unwrap_or(0), last("saved ").unwrap_or(0));

        let mut game = Game::saved(&blueprint(), &path);
        let kept = edits_in(&mut game);
        assert!(kept >= saved, "seed {seed}: {kept} edits are left, and {saved} were saved");
        assert!(
            kept + 2 * EDITS_PER_AUTOSAVE >= edited,
            "seed {seed}: {kept} of {edited} edits are left"
        );
        losses += u32::from(kept < edited);

        game.load(cube());
        let block = game.block(if kept == 0 { "air" } else { NAMES[kept as usize % NAMES.len()] });
        let mut cursor = game.world.map().cursor();
        assert_eq!(
            cube().cells().filter(|&cell| cursor.get(cell) == Some(block)).count(),
            262_144,
            "seed {seed}"
        );
        let data = game.world.map().data(cube().max()).map(|bytes| bytes.to_vec());
        assert_eq!(data, (kept > 0).then(|| kept.to_le_bytes().to_vec()), "seed {seed}");
    }
    assert!(losses > 30, "only {losses} kills came while anything was unsaved");
}
