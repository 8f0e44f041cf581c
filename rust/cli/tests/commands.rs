//! The `loam` program, run on real files.

mod common;

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::Command;

use loam_jobs::Pool;
use loam_map::{Cell, Edit, starter};
use loam_protocol::GridId;
use loam_runtime::Blueprint;
use loam_store::{Commit, SaveFile, SavedPlayer, Store, WorldDefinition};
use serde_json::json;
use tempfile::TempDir;

use common::{assert_fails, info, loam};

fn generated() -> TempDir {
    let folder = TempDir::new().unwrap();
    assert_eq!(loam(&folder, "generate w.loam --radius 40 --seed -3").0, 0);
    folder
}

#[test]
fn generate_makes_a_world_and_extends_it() {
    let folder = generated();
    let facts = info(&folder, "w.loam");
    assert_eq!(
        [&facts["seed"], &facts["generator"], &facts["chunks"]],
        [&json!(-3), &json!("terrain"), &json!(32 * 32)]
    );
    assert_eq!(facts["extent"], json!([[-48, -128, -48], [47, 383, 47]]));
    assert_eq!(loam(&folder, "generate w.loam --radius 60").0, 0);
    assert!(info(&folder, "w.loam")["chunks"].as_i64() > facts["chunks"].as_i64());
    assert_fails(&folder, "generate w.loam --radius 9 --seed 4", "has the seed -3");
    assert!(loam(&folder, "info w.loam").1.contains("seed            -3"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn check_names_each_damaged_chunk() {
    let folder = generated();
    assert_eq!(loam(&folder, "check w.loam"), (0, "1024 chunks, all sound\n".into()));
    let spoil = "UPDATE chunks SET bytes = x'00' WHERE key IN (SELECT key FROM chunks LIMIT 2)";
    rusqlite::Connection::open(folder.path().join("w.loam")).unwrap().execute_batch(spoil).unwrap();
    for words in ["chunk (-3, -8, -2)", "chunk (-3, -7, -2)", "1022 chunks are sound"] {
        assert_fails(&folder, "check w.loam", words);
    }
}

#[test]
fn a_backup_of_an_open_world_has_its_last_commit() {
    let folder = generated();
    let mut host =
        Blueprint::default().open(Some(&folder.path().join("w.loam")), &Pool::inline()).unwrap();
    let block = host.table().block("lamp").unwrap();
    host.edit(GridId::MAIN, &Edit::Block { cell: Cell::ZERO, block }, 0).unwrap();
    host.save_and_wait().unwrap();

    assert_eq!(loam(&folder, "backup w.loam copy.loam").0, 0);
    assert_eq!(info(&folder, "copy.loam"), info(&folder, "w.loam"));
    assert_eq!(
        (info(&folder, "copy.loam")["waiting_edits"].as_i64(), loam(&folder, "check copy.loam").0),
        (Some(1), 0)
    );
    assert_fails(&folder, "backup w.loam copy.loam", "exists already");
    assert_fails(&folder, "generate w.loam --radius 9", "open in another");
    host.storage.set_world_data("still", [1].into());
    host.grid_mut(GridId::MAIN).set_simulation(Some(Default::default()));
    host.save_and_wait().unwrap();
    assert_eq!(info(&folder, "w.loam")["world_data"], json!(["still"]));
}

#[test]
fn commands_cost_no_save_to_a_game_that_has_read_its_own_file() {
    let folder = generated();
    let path = folder.path().join("w.loam");
    let mut host = Blueprint::default().open(Some(&path), &Pool::inline()).unwrap();
    for command in ["backup w.loam backup", "info w.loam", "check w.loam", "map w.loam map.png"] {
        host.save_and_wait().unwrap();
        // On Linux and macOS this drops SQLite's locks.
        fs::read(&path).unwrap();
        assert_eq!(loam(&folder, command).0, 0);
        host.storage.set_world_data(command, [1].into());
        host.save_and_wait().unwrap();
        fs::copy(&path, folder.path().join("copy")).unwrap();
        assert!(info(&folder, "copy")["world_data"].as_array().unwrap().contains(&json!(command)));
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_cannot_grow_says_so_and_stays_sound() {
    let folder = generated();
    let blocks = fs::metadata(folder.path().join("w.loam")).unwrap().len() / 512 + 16;
    let script =
        format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" generate w.loam --radius 200");
    let mut shell = Command::new("sh");
    let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_loam")]).current_dir(&folder);
    let said = String::from_utf8(output.output().unwrap().stderr).unwrap();
    assert!(said.contains("cannot be written: File too large"), "{said}");
    assert_eq!(loam(&folder, "check w.loam").0, 0);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn names_in_a_save_cannot_steer_the_terminal() {
    let (folder, name) = (generated(), "é\n\u{1b}[2J\u{7f}\u{9b}\u{2028}\u{202e}");
    let mut host =
        Blueprint::default().open(Some(&folder.path().join("w.loam")), &Pool::inline()).unwrap();
    host.storage.set_world_data(name, [1].into());
    host.save_and_wait().unwrap();
    for command in ["info w.loam", "info w.loam --json"] {
        let said = loam(&folder, command).1;
        assert!(
            said.contains("[2J")
                && !said.contains(['\u{1b}', '\u{7f}', '\u{9b}', '\u{2028}', '\u{202e}'])
        );
    }
    assert_eq!(info(&folder, "w.loam")["world_data"], json!([name]));
}

#[test]
fn the_map_is_green_at_the_origin_and_clear_where_nothing_is_stored() {
    let folder = generated();
    assert_eq!(loam(&folder, "map w.loam map.PNG").0, 0);
    let file = BufReader::new(File::open(folder.path().join("map.PNG")).unwrap());
    let mut pixels = vec![0; 96 * 96 * 4];
    assert_eq!(
        png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap().width,
        96
    );
    let pixels = pixels.as_chunks::<4>().0;
    let [red, green, blue, alpha] = pixels[48 * 96 + 48];
    assert!(green > red && green > blue && alpha == 255 && pixels[0] == [0; 4]);
    assert_fails(&folder, "map map.PNG w.loam", "does not end in .png");
}

#[test]
fn what_is_no_save_or_needs_its_game_is_refused() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("notes"), "milk, eggs").unwrap();
    for command in ["info FILE", "check FILE", "backup FILE copy", "map FILE map.png"] {
        assert_fails(&folder, &command.replace("FILE", "notes"), "is no Loam save");
        assert_fails(&folder, &command.replace("FILE", "absent"), "does not exist");
    }
    assert_fails(&folder, "generate notes --radius 1", "is no Loam save");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let scripted = Blueprint { is_scripted: true, ..Blueprint::default() };
    drop(scripted.open(Some(&folder.path().join("scripted")), &Pool::inline()).unwrap());
    assert_fails(&folder, "generate scripted --radius 1", "scripted generator");
    assert_fails(&folder, "map scripted map.png", "no chunks yet");
}

#[test]
fn old_saves_are_read_as_they_are_and_migrated_by_generate() {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats");
    for (name, format) in [("1", 1), ("2", 2), ("2_alive", 2), ("3", 3)] {
        let (folder, released) = (
            TempDir::new().unwrap(),
            fs::read(formats.join(format!("world_{name}.loam"))).unwrap(),
        );
        fs::write(folder.path().join("w.loam"), &released).unwrap();
        assert_eq!(loam(&folder, "check w.loam").0, 0);
        assert_eq!(loam(&folder, "map w.loam map.png").0, 0);
        assert_eq!(info(&folder, "w.loam")["format"], format);
        assert!(fs::read(folder.path().join("w.loam")).unwrap() == released);
        assert_eq!(loam(&folder, "generate w.loam --radius 40").0, 0);
        assert_eq!(info(&folder, "w.loam")["format"], loam_store::FORMAT);
        assert_eq!(loam(&folder, "check w.loam").0, 0);
    }
}

#[test]
fn info_counts_objects_and_scheduled_messages_and_check_reads_them() {
    let folder = TempDir::new().unwrap();
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats/world_4.loam");
    fs::copy(released, folder.path().join("w.loam")).unwrap();
    let worlds = &info(&folder, "w.loam")["worlds"];
    let counts = [0, 1].map(|world| json!([worlds[world]["objects"], worlds[world]["scheduled"]]));
    assert_eq!(counts, [json!([2, 1]), json!([1, 1])]);
    assert_eq!(loam(&folder, "check w.loam").0, 0);
    let spoil = "UPDATE regions SET bytes = x'00' WHERE key = (SELECT min(key) FROM regions)";
    rusqlite::Connection::open(folder.path().join("w.loam")).unwrap().execute_batch(spoil).unwrap();
    assert_fails(&folder, "check w.loam", "the objects of the 64 x 64 cells from x = 0, z = 0 are");
}

#[test]
fn commands_know_every_world_of_a_save() {
    let folder = generated();
    let path = folder.path().join("w.loam");
    let file = SaveFile::open(&path).unwrap();
    let cave =
        WorldDefinition { name: "cave".into(), seed: 5, ..file.definition().worlds[0].clone() };
    let (mut store, _) = Store::new(file, starter::table().into(), "surface").unwrap();
    store.open_world(&cave).unwrap();
    let players = vec![SavedPlayer { key: "ann".into(), data: [1].into(), ..Default::default() }];
    store.commit(Commit { players, ..Commit::default() });
    drop(store);

    assert_fails(&folder, "map w.loam map.png --world cave", "no chunks yet");
    assert_eq!(loam(&folder, "generate w.loam --radius 0 --world cave").0, 0);
    assert!(loam(&folder, "map w.loam map.png --world cave").1.contains("16 x 16 pixels"));
    assert!(loam(&folder, "map w.loam map.png").1.contains("96 x 96 pixels"));
    let facts = info(&folder, "w.loam");
    let of_worlds = |name: &str| json!([facts["worlds"][0][name], facts["worlds"][1][name]]);
    assert_eq!(of_worlds("world"), json!(["surface", "cave"]));
    assert_eq!([of_worlds("seed"), of_worlds("chunks")], [json!([-3, 5]), json!([1024, 32])]);
    assert_eq!(facts["players"], 1);
    for command in ["map w.loam map.png", "generate w.loam --radius 0"] {
        assert_fails(&folder, &format!("{command} --world sky"), r#"are ["surface", "cave"]"#);
    }
    assert_fails(&folder, "generate new.loam --radius 0 --world sky", "does not exist");

    assert_eq!(loam(&folder, "check w.loam"), (0, "1056 chunks, all sound\n".into()));
    let spoil = "UPDATE chunks SET bytes = x'00' WHERE key = (SELECT max(key) FROM chunks);
        UPDATE players SET bytes = x'00'";
    rusqlite::Connection::open(&path).unwrap().execute_batch(spoil).unwrap();
    for words in [r#"in the world "cave", chunk (0, 23, 0)"#, r#"the player "ann" is damaged"#] {
        assert_fails(&folder, "check w.loam", words);
    }
}
