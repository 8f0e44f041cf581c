//! Rotating backups.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Serving, loam};

fn path_in(folder: &TempDir, line: &str) -> PathBuf {
    folder.path().join(line.split('"').nth(1).unwrap())
}

fn files(folder: &TempDir) -> Vec<PathBuf> {
    let all = fs::read_dir(folder.path().join("old")).unwrap();
    let mut paths: Vec<_> = all.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn the_oldest_backups_go_and_no_other_file_does() {
    let (folder, options) = (TempDir::new().unwrap(), "--backup-folder old --max-backups 2");
    let mut server = Serving::with_console(&folder, options);
    let first = path_in(&folder, &server.read("backed up"));
    let foreign = folder.path().join("old/w-2001-01-01T00-00-00.000Z.loam");
    fs::copy(&first, &foreign).unwrap();
    let back_up = |server: &mut Serving| path_in(&folder, &server.ask("backup", "backed up"));
    let overwritten = back_up(&mut server);
    fs::write(&overwritten, "notes").unwrap();
    let (third, key) = (back_up(&mut server), "ab".repeat(32));
    server.ask(&format!("ban {key}"), "banned");
    let fourth = back_up(&mut server);
    assert_eq!(files(&folder), [&foreign, &overwritten, &third, &fourth].map(PathBuf::clone));
    drop(server);

    // What a crash leaves in the middle of a backup.
    let list_path = folder.path().join("w.loam.backups.json");
    let mut list: Vec<Value> = serde_json::from_slice(&fs::read(&list_path).unwrap()).unwrap();
    list.push(json!({ "name": "w-cut.loam", "stamp": null }));
    fs::write(&list_path, json!(list).to_string()).unwrap();
    fs::write(folder.path().join("old/w-cut.loam-being-written"), "half").unwrap();

    // The newest is young, so starting again makes none.
    let mut server = Serving::with_console(&folder, options);
    let fifth = back_up(&mut server);
    server.ask("stop", "saved and stopped");
    assert_eq!(files(&folder), [foreign, overwritten, fourth.clone(), fifth]);

    fs::copy(fourth, folder.path().join("restored.loam")).unwrap();
    assert!(loam(&folder, "check restored.loam").output().unwrap().status.success());
    Serving::of(&mut loam(&folder, "serve restored.loam --port 0")).ask("bans", &key);
}

#[test]
fn a_backup_that_fails_is_told_and_made_once_it_can_be() {
    let folder = TempDir::new().unwrap();
    let blocked = folder.path().join("w.loam.backups.json.new");
    fs::create_dir(&blocked).unwrap();
    let mut server = Serving::with_console(&folder, "--backup-folder old --backup-interval 1");
    server.read("a backup failed");
    fs::remove_dir(blocked).unwrap();
    assert!(path_in(&folder, &server.read("backed up")).exists());
}
