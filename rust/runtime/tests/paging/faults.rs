//! Stored objects in a save that is damaged or locked.

use std::fs;

use loam_map::Cell;
use loam_sim::ObjectError;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::land::at;
use crate::stored::open;

/// A save with objects 1 and 2 in one region and object 3 in another, and another program's way to it.
fn three_huts() -> (TempDir, Connection) {
    let folder = TempDir::new().unwrap();
    let mut land = open(&folder);
    [0, 1, 200].into_iter().for_each(|x| _ = land.spawn("hut", at(x)));
    land.save().unwrap();
    let other = Connection::open(folder.path().join("w")).unwrap();
    (folder, other)
}

#[test]
fn a_damaged_or_lost_region_is_named_once_and_the_rest_goes_on() {
    let first = "WHERE key = (SELECT min(key) FROM regions)";
    for (spoil, set_aside) in
        [("UPDATE regions SET bytes = x'0bad'", 1), ("DELETE FROM regions", 0)]
    {
        let (folder, other) = three_huts();
        other.execute_batch(&format!("{spoil} {first}")).unwrap();
        let mut land = open(&folder);
        assert!(land.population().get(1).is_none() && land.population().get(3).is_some());
        land.frames(200);
        land.stand_at(Some(0));
        land.ticks(3);
        let complaints = land.complaints();
        let named = "the objects of the 64 x 64 cells from x = 0, z = 0 are damaged";
        assert!(matches!(&complaints[..], [it] if it.starts_with(named)), "{complaints:?}");
        assert_eq!((land.spawn("hut", at(2)), land.population().count()), (4, 2));
        land.save().unwrap();
        drop(land);

        assert_eq!(open(&folder).census().into_keys().collect::<Vec<_>>(), [3, 4]);
        let count = other.query_row("SELECT count(*) FROM damaged", [], |row| row.get(0));
        assert_eq!(count, Ok(set_aside));
    }
}

#[test]
fn a_damaged_or_lost_summary_costs_nothing() {
    for spoil in ["UPDATE region_summaries SET bytes = x'0bad'", "DELETE FROM region_summaries"] {
        let (folder, other) = three_huts();
        other.execute_batch(spoil).unwrap();
        let land = open(&folder);
        assert_eq!((land.census().len(), land.complaints().len()), (3, 0));
    }
}

#[test]
fn no_damage_to_a_page_loses_an_object_untold_or_stops_saving() {
    let folder = TempDir::new().unwrap();
    let (mut land, path) = (open(&folder), folder.path().join("w"));
    (0..600).for_each(|index| _ = land.spawn("hut", at(index * 32)));
    land.save().unwrap();
    drop(land);
    let (sound, mut losses) = (fs::read(&path).unwrap(), 0);
    let other = Connection::open(&path).unwrap();
    let pages = "SELECT pageno - 1 FROM dbstat WHERE name LIKE 'region%'";
    let pages: Vec<u32> = (other.prepare(pages).unwrap().query_map([], |row| row.get(0)).unwrap())
        .collect::<Result<_, _>>()
        .unwrap();
    drop(other);
    // A page's type, its count of rows, and its end, where the rows are.
    for (page, bytes) in
        pages.iter().flat_map(|&page| [0..1, 4..5, 3900..4096].map(|at| (page, at)))
    {
        let (mut spoilt, place) = (sound.clone(), format!("page {page}, bytes {bytes:?}"));
        fastrand::Rng::with_seed(page.into()).fill(&mut spoilt[page as usize * 4096..][bytes]);
        fs::write(&path, spoilt).unwrap();
        let mut land = open(&folder);
        let readable = (1..=600).filter(|&id| land.population().get(id).is_some()).count();
        assert!(readable == 600 || !land.complaints().is_empty(), "{place}");
        losses += 600 - readable;

        (0..300).for_each(|index| _ = land.spawn("hut", at(index * 64)));
        assert!(land.save().is_ok(), "{place}");
        drop(land);
        let land = open(&folder);
        assert!((601..=900).all(|id| land.population().get(id).is_some()), "{place}");
    }
    assert!(losses > 0);
}

#[test]
fn a_short_lock_is_waited_out_and_a_long_one_is_named_and_loses_nothing() {
    let (folder, other) = three_huts();
    let mut land = open(&folder);
    land.schedule(Cell::NEG_Y, 0.0, "old");
    land.store_all();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let unlocker = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        other.execute_batch("COMMIT").map(|()| other)
    });
    assert_eq!(land.send(3, "hello", 0.0), Ok(()));

    let other = unlocker.join().unwrap().unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!(land.send(1, "hello", 0.0), Err(ObjectError::Gone));
    assert!(matches!(&land.complaints()[..], [it] if it.contains("locked")));
    land.spawn("hut", at(2));
    land.schedule(Cell::NEG_Y, 0.0, "new");
    land.stand_at(Some(0));
    land.ticks(2);
    assert_eq!(land.take_messages(), ["new"]);

    other.execute_batch("COMMIT").unwrap();
    land.save().unwrap();
    let mut heard = Vec::new();
    while heard.is_empty() || land.population().stored().unwrap().count() > 0 {
        land.ticks(1);
        heard.extend(land.take_messages());
    }
    land.ticks(2);
    assert_eq!((heard, land.census().len()), (vec!["old".into()], 4));
    assert!(land.object(1).mail.is_empty(), "it has had `spawned`, so it is awake");
}
