//! What is read, written and kept in memory, and what still reaches things that are stored.

use std::sync::atomic::Ordering;

use loam_map::{Cell, CellBox, Position, Value};
use loam_objects::Kind;
use loam_sim::{ObjectError, Order};
use tempfile::TempDir;

use crate::land::{Land, at, floor, types};

const FAR: Cell = Cell::new(200, -1, 0);

pub fn open(folder: &TempDir) -> Land {
    Land::open(Some(&folder.path().join("w")), floor(), &types("return {}"), 1)
}

fn unsaved_count(land: &mut Land) -> usize {
    land.sim.take_unsaved_regions(&land.map).unwrap()().len()
}

#[test]
fn opening_reads_no_region_and_coming_near_loads_only_what_is_there() {
    let folder = TempDir::new().unwrap();
    let mut land = open(&folder);
    for index in 0..20_000 {
        let cell = Cell::new(index % 200 * 8 - 800, 0, index / 200 * 8 - 400);
        land.spawn("hut", Position { cell, ..at(0) });
    }
    (-256..256).for_each(|x| land.schedule(Cell::new(x, -1, 0), 60.0, "ring"));
    land.store_all();
    drop(land);

    let mut land = open(&folder);
    land.ticks(2);
    land.frames(100);
    let state =
        |land: &Land| (land.population().loaded().count(), land.reads.load(Ordering::Relaxed));
    assert_eq!((land.population().count(), state(&land)), (20_000, (0, 0)));
    // Four regions of objects, and two of messages.
    land.stand_at(Some(0));
    while state(&land).0 < 4 * 64 {
        land.frames(1);
    }
    land.frames(200);
    assert_eq!(state(&land), (4 * 64, 6));
    assert_eq!(unsaved_count(&mut land), 0);

    land.send(1, "hello", 0.0).unwrap();
    assert_eq!((state(&land), unsaved_count(&mut land)), ((4 * 64 + 1, 7), 2));
}

#[test]
fn objects_that_were_spawned_where_nothing_runs_do_not_fill_the_mail() {
    let mut land = Land::open(None, floor(), &types("return {}"), 1);
    (0..530_000).for_each(|x| _ = land.spawn("hut", at(x)));
    assert_eq!(land.send(1, "hello", 0.0), Ok(()));
}

#[test]
fn a_stored_building_keeps_its_cells_and_hears_of_edits_however_far_from_its_feet() {
    let folder = TempDir::new().unwrap();
    let mut land = open(&folder);
    let [hut, rival] = [-200, 0].map(|x| land.spawn("hut", at(x)));
    land.order(hut, Order::Claim(CellBox::of(FAR))).unwrap();
    for is_reopened in [false, true] {
        land.store_all();
        if is_reopened {
            drop(land);
            land = open(&folder);
        }
        let reads = land.reads.load(Ordering::Relaxed);
        land.set(FAR + Cell::X, "brick");
        assert_eq!(land.reads.load(Ordering::Relaxed), reads, "nobody owns that cell");
        let claim = land.order(rival, Order::Claim(CellBox::of(FAR).grown(1)));
        assert_eq!(claim, Err(ObjectError::Claimed(hut)));
        land.set(FAR, "brick");
        land.store_all();
        land.stand_at(Some(-200));
        land.ticks(2);
        assert_eq!(land.take_messages(), ["edited"]);
    }
}

#[test]
fn what_is_stored_keeps_its_seconds_through_changes_of_the_tick_rate() {
    let folder = TempDir::new().unwrap();
    let mut land = open(&folder);
    let hut = land.spawn("hut", at(FAR.x));
    land.schedule(FAR, 3.0, "ring");
    land.order(hut, Order::Timer("chime".into(), Some(3.1))).unwrap();
    land.store_all();
    // With that one tick, these come to 2 seconds.
    for (rate, ticks) in [(20, 9), (100, 50), (2, 2)] {
        land.set_rate(rate);
        land.ticks(ticks);
        land.save().unwrap();
        drop(land);
        land = open(&folder);
    }
    land.set_rate(10);
    land.stand_at(Some(FAR.x));
    let mut heard = Vec::new();
    for tick in 1..=42 {
        land.ticks(1);
        heard.extend(land.take_messages().iter().map(|name| format!("{name} {tick}")));
    }
    assert_eq!(heard, ["ring 10", "chime 11", "chime 42"]);
}

#[test]
fn a_stored_object_follows_its_type_and_gets_each_new_property_once() {
    let folder = TempDir::new().unwrap();
    let (mut land, mut types) = (open(&folder), types("return {}"));
    let [kept, shorn] = [0, 100].map(|x| land.spawn("cat", at(x)));
    land.store_all();
    for fur in [1, 2] {
        let cat = types.types.get_mut("cat").unwrap();
        (cat.kind, cat.properties) = (Kind::Item, [("fur".into(), Value::Int(fur))].into());
        land.sim.objects_mut().set_object_settings(Some(types.clone()));
    }
    land.order(shorn, Order::Set("fur".into(), Value::Nil)).unwrap();
    land.store_all();
    drop(land);

    let land = Land::open(Some(&folder.path().join("w")), floor(), &types, 1);
    let furs = [kept, shorn].map(|id| land.object(id).facts.get("fur").clone());
    assert_eq!((furs, land.object(kept).facts.kind), ([Value::Int(1), Value::Nil], Kind::Item));
}

#[test]
fn a_stored_message_dies_with_its_block_even_if_that_is_put_back() {
    let folder = TempDir::new().unwrap();
    let mut land = open(&folder);
    land.schedule(FAR, 0.2, "lost");
    land.schedule(FAR + Cell::X, 0.2, "kept");
    land.store_all();
    land.set(FAR, "brick");
    land.set(FAR, "stone");
    for expected in [&["kept"][..], &[]] {
        land.save().unwrap();
        drop(land);
        land = open(&folder);
        land.stand_at(Some(FAR.x));
        land.ticks(9);
        assert_eq!(land.take_messages(), expected);
    }
}

/// No chunk counts as altered here, so none is looked over just because it has become active.
#[test]
fn sand_that_had_lost_its_hold_falls_when_it_is_near_again() {
    let (sand, prop) = (FAR.with_y(16), FAR.with_y(15));
    for way in ["saved", "saved in a tick", "switched off", "left", "left and stored"] {
        let folder = TempDir::new().unwrap();
        let mut land = open(&folder);
        land.set(prop, "stone");
        land.set(sand, "sand");
        land.stand_at(Some(FAR.x));
        land.ticks(9);
        land.set(prop, "air");
        match way {
            "saved" => {}
            "saved in a tick" => land.begin(),
            "switched off" => {
                land.sim.set_settings(None);
                land.sim.terrain_mut().rest_if_off();
            }
            _ => {
                // It falls a cell, and is then in the middle of its fall.
                while land.map.get(sand) != Some(loam_map::Block::AIR) {
                    land.ticks(1);
                }
                land.stand_at(None);
                land.ticks(3);
            }
        }
        if way == "left and stored" {
            land.store_all();
        } else if way != "left" {
            land.save().unwrap();
            let map = land.map.clone();
            drop(land);
            land = Land::open(Some(&folder.path().join("w")), map, &types("return {}"), 1);
        }
        let has_landed =
            |land: &Land| land.map.get(FAR + Cell::Y) == land.map.table().block("sand");
        assert!(!has_landed(&land), "{way}");
        land.stand_at(Some(FAR.x));
        land.ticks(100);
        assert!(has_landed(&land), "{way}");
        land.save().unwrap();
        let file = loam_store::SaveFile::open_to_read(&folder.path().join("w")).unwrap();
        assert_eq!(file.main_world().regions().unwrap().summaries, [], "{way}");
    }
}
