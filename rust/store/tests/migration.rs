//! Saves of earlier formats.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use loam_map::{BlockTable, Cell, CellBox, RecordKind, Region, RegionSummary};
use loam_store::{FORMAT, SaveFile, StoreError};
use rusqlite::Connection;
use tempfile::TempDir;

const RELEASED: [(&str, u32); 4] =
    [("world_1.loam", 1), ("world_2.loam", 2), ("world_2_alive.loam", 2), ("world_3.loam", 3)];
/// With this set, the test only migrates the save that it names.
const MIGRATOR: &str = "LOAM_TEST_MIGRATOR";

fn copy_of(released: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats");
    let path = folder.path().join("w");
    fs::copy(formats.join(released), &path).unwrap();
    (folder, path)
}

fn count(path: &Path, rows: &str) -> i64 {
    let query = format!("SELECT count(*) FROM {rows}");
    Connection::open(path).unwrap().query_row(&query, [], |row| row.get(0)).unwrap()
}

/// All that can be read from a save, as text. None of it may be damaged.
fn contents(file: &SaveFile) -> String {
    let library = BlockTable::new(file.definition().blocks.iter().cloned()).unwrap();
    let (world, game) = (file.main_world(), file.game().unwrap());
    let read = world.column_reader(Arc::new(file.table_for(library).unwrap()));
    let decode = |column| read(column).unwrap().decode(world.definition().bounds);
    let chunks: Vec<_> = world.columns().unwrap().into_iter().flat_map(decode).collect();
    let records = world.records().unwrap();
    let list = world.regions().unwrap();
    let read = |it: &RegionSummary| world.read_region(it.kind, it.region).unwrap();
    let regions: Vec<_> = list.summaries.iter().map(read).collect();
    assert!(list.damage.is_empty() && regions.iter().all(|region| region.damage.is_none()));
    assert!(chunks.iter().all(|chunk| chunk.damage.is_none()));
    assert!(records.damaged.is_empty() && game.world_data.damaged.is_empty());
    format!("{:?}", (file.definition(), game, records, chunks, regions))
}

#[test]
fn an_old_save_reads_the_same_before_and_after_it_is_migrated_and_reading_changes_nothing() {
    for (released, format) in RELEASED {
        let (folder, path) = copy_of(released);
        let land = ["chunks", "edits"].map(|table| count(&path, table));
        let original = fs::read(&path).unwrap();
        let reader = SaveFile::open_to_read(&path).unwrap();
        let before = contents(&reader);
        let backup = folder.path().join("backup");
        reader.back_up(&backup).unwrap();
        drop(reader);
        assert!(fs::read(&path).unwrap() == original, "{released} was changed");
        assert_eq!(SaveFile::open_to_read(&backup).unwrap().summary().unwrap().format, format);

        let file = SaveFile::open(&path).unwrap();
        assert!(contents(&file) == before, "{released}");
        let summary = file.main_world().summary().unwrap();
        assert_eq!([summary.chunks, summary.waiting_edits], land);
        assert_eq!(file.summary().unwrap().format, FORMAT);
        assert_eq!(file.main_world().definition().name, "main");
        assert!(file.world_data().unwrap().values.keys().all(|name| !name.contains('\0')));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3, "the save, its lock and the backup");
    }
}

#[test]
fn loams_own_entries_become_records_and_a_damaged_one_stays_damaged() {
    let (_folder, path) = copy_of("world_3.loam");
    let spoil = "UPDATE world_data SET bytes = x'34' WHERE bytes = x'33'";
    Connection::open(&path).unwrap().execute_batch(spoil).unwrap();
    let records = SaveFile::open(&path).unwrap().main_world().records().unwrap();
    assert_eq!(records.damaged, ["simulation tick"]);
    for name in ["dropped data", "object settings", "simulation settings", "simulation state"] {
        assert!(records.values.contains_key(name), "{name}");
    }
}

#[test]
fn objects_and_the_schedule_move_to_their_regions_and_damaged_ones_are_kept() {
    let (_folder, path) = copy_of("world_2_alive.loam");
    let file = SaveFile::open(&path).unwrap();
    let summaries = file.main_world().regions().unwrap().summaries;
    let keys: Vec<_> = summaries.iter().map(|it| (it.kind, &it.keys[..])).collect();
    assert_eq!(keys, [(RecordKind::Object, &[1, 2][..]), (RecordKind::ScheduledMessage, &[1])]);
    assert!(summaries[0].cells[0].overlaps(CellBox::of(Cell::new(5, 0, 5))));
    let records = file.main_world().records().unwrap().values;
    assert!(!records.contains_key("objects 0 0"));
    assert!(!str::from_utf8(&records["simulation state"]).unwrap().contains("ring"));

    let (_folder, path) = copy_of("world_2_alive.loam");
    let spoil = "UPDATE world_data SET checksum = 0 WHERE substr(bytes, 1, 1) = x'1c'";
    Connection::open(&path).unwrap().execute_batch(spoil).unwrap();
    assert_eq!(
        SaveFile::open(&path).unwrap().main_world().records().unwrap().damaged,
        ["objects 0 0"]
    );
}

#[test]
fn a_save_that_does_not_name_its_rate_counts_in_that_of_its_settings() {
    let (_folder, path) = copy_of("world_2_alive.loam");
    let (name, settings) = ("\0simulation settings", &br#"{"tick_rate":50}"#[..]);
    let checksum = crc32fast::hash(&[name.as_bytes(), settings].concat());
    let replace = "REPLACE INTO world_data VALUES (?, ?, ?)";
    Connection::open(&path).unwrap().execute(replace, (name, settings, checksum)).unwrap();
    let file = SaveFile::open(&path).unwrap();
    let (world, region) = (file.main_world(), Region::of(Cell::ZERO));
    let state = &world.records().unwrap().values["simulation state"];
    assert_eq!(serde_json::from_slice::<serde_json::Value>(state).unwrap()["timeline"]["rate"], 50);
    for kind in [RecordKind::Object, RecordKind::ScheduledMessage] {
        let record = &world.read_region(kind, region).unwrap().records[0];
        assert!(record.bytes.starts_with(&50u32.to_le_bytes()));
    }
}

#[test]
fn a_migration_that_is_refused_or_fails_leaves_the_old_format() {
    let (_folder, path) = copy_of("world_2.loam");
    Connection::open(&path).unwrap().execute_batch("UPDATE blocks SET name = 'x'").unwrap();
    let original = fs::read(&path).unwrap();
    assert!(matches!(SaveFile::open(&path), Err(StoreError::Damaged(..))));
    assert!(fs::read(&path).unwrap() == original);

    let (_folder, path) = copy_of("world_3.loam");
    let before = contents(&SaveFile::open_to_read(&path).unwrap());
    let refuse = "CREATE TRIGGER full BEFORE DELETE ON world_data
        WHEN (SELECT count(*) FROM world_data) = 1 BEGIN SELECT RAISE(ABORT, 'no room'); END";
    Connection::open(&path).unwrap().execute_batch(refuse).unwrap();
    assert!(SaveFile::open(&path).err().unwrap().to_string().contains("no room"));
    let reader = SaveFile::open_to_read(&path).unwrap();
    assert!(reader.summary().unwrap().format == 3 && contents(&reader) == before);
}

#[test]
fn an_old_save_that_sqlite_cannot_write_to_is_repaired_as_it_is_migrated() {
    let (folder, path) = copy_of("world_2_alive.loam");
    let before = contents(&SaveFile::open_to_read(&path).unwrap());
    // The header's list of free pages then begins past the end of the file.
    let mut bytes = fs::read(&path).unwrap();
    bytes[32..40].copy_from_slice(&[0, 0, 99, 0, 0, 0, 0, 1]);
    fs::write(&path, bytes).unwrap();
    let file = SaveFile::open(&path).unwrap();
    assert!(contents(&file) == before && file.structural_damage().unwrap().is_empty());
    assert!(folder.path().join("w-damaged-1").exists());
}

#[test]
fn a_process_that_is_killed_while_it_migrates_loses_nothing() {
    if let Some(path) = std::env::var_os(MIGRATOR) {
        println!("migrating");
        return drop(SaveFile::open(path.as_ref()).unwrap());
    }
    let mut interruptions = 0;
    for seed in 0..80 {
        let (released, _) = RELEASED[seed as usize % RELEASED.len()];
        let (folder, path) = copy_of(released);
        let before = contents(&SaveFile::open_to_read(&path).unwrap());
        let mut migrator = Command::new(std::env::current_exe().unwrap())
            .args(["a_process_that_is_killed_while_it_migrates_loses_nothing", "--nocapture"])
            .env(MIGRATOR, &path)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(migrator.stdout.take().unwrap()).lines();
        lines.find(|line| line.as_ref().unwrap().contains("migrating"));
        let journal = folder.path().join("w-journal");
        while seed % 5 > 0 && !journal.exists() && migrator.try_wait().unwrap().is_none() {}
        let mut random = fastrand::Rng::with_seed(seed);
        let longest = 1 << random.u32(4..14);
        std::thread::sleep(Duration::from_micros(random.u64(..longest)));
        migrator.kill().unwrap();
        migrator.wait().unwrap();
        interruptions += usize::from(journal.exists());

        assert!(contents(&SaveFile::open_to_read(&path).unwrap()) == before, "seed {seed}");
        let file = SaveFile::open(&path).unwrap();
        assert!(contents(&file) == before, "seed {seed}");
        assert_eq!(file.structural_damage().unwrap(), [""; 0], "seed {seed}");
    }
    assert!(interruptions > 0, "no kill came during a migration");
}
