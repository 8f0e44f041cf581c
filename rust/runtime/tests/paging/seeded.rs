//! A world that pages, against one that keeps everything in memory.

use std::fs;
use std::sync::atomic::Ordering;

use fastrand::Rng;
use loam_map::{Cell, CellBox, Value};
use loam_sim::{ObjectSettings, Order};
use rusqlite::Connection;
use tempfile::TempDir;

use crate::land::{LENGTH, Land, at, floor, types};

/// A cat looks at other objects, near and far, and sends them messages.
const CAT: &str = r#"return {
    spawned = function(self) self:start_timer("look", 0.5) end,
    look = function(self)
        local looks = (self:get("looks") or 0) + 1
        local other = world:get_object((self.id * 7 + looks * 13) % 150 + 1)
        local hut = world:get_building_at(vector.create((self.id + looks * 32) % 512 - 256, 0, 0))
        self:set("looks", looks)
        self:set("saw", {
            world:get_count(), #world:find(self.position, 200),
            other and other:get("mark") or 0, hut and hut.id or 0,
        })
        if other then other:send("hello", looks, 0.3) end
    end,
    hello = function(self) self:set("hellos", (self:get("hellos") or 0) + 1) end,
}"#;

/// Does one thing that a game might, and gives its outcome.
fn act(land: &mut Land, types: &ObjectSettings, random: &mut Rng) -> String {
    let (id, x) = (random.u64(1..150), random.i32(-LENGTH..LENGTH));
    let (cell, delay) = (Cell::new(x / 32 * 32, -1, 0), f64::from(random.u8(..40)) / 10.0);
    let order = match random.u8(..20) {
        0..4 => {
            let name = ["cat", "cat", "hut", "coin"][random.usize(..4)];
            return land.spawn(name, at(x)).to_string();
        }
        4 => {
            land.set(cell, ["stone", "brick"][random.usize(..2)]);
            return String::new();
        }
        5 | 6 => {
            land.schedule(cell, delay, &id.to_string());
            return String::new();
        }
        7 => {
            land.sim.objects_mut().set_object_settings(Some(types.clone()));
            return String::new();
        }
        8..11 => Order::Set("mark".into(), Value::Int(x.into())),
        11 => Order::Set("fur".into(), Value::Nil),
        12 | 13 => Order::Send("hello".into(), Value::Nil, delay, None),
        14 => Order::Place(at(x)),
        15 => Order::Walk(Some(at(x).cell)),
        16 | 17 => Order::Claim(CellBox::of(cell).grown(20)),
        18 => Order::PickUp(random.u64(1..150)),
        _ => Order::Despawn,
    };
    format!("{:?}", land.order(id, order))
}

fn change_types(types: &mut ObjectSettings, random: &mut Rng) {
    let cat = types.types.get_mut("cat").unwrap();
    cat.agent.size.y = 1.0 + f32::from(random.u8(..2));
    cat.properties.insert("fur".into(), Value::Int(random.i64(..)));
    cat.properties.insert(format!("new {}", random.u32(..)).into(), Value::Int(1));
    // The oldest goes again, and only objects that were there in between have it.
    if let Some(name) = cat.properties.keys().nth(2).cloned() {
        cat.properties.remove(&name);
    }
}

fn sorted_events(land: &mut Land) -> Vec<String> {
    let describe = |event| match event {
        loam_sim::Event::Object(loam_objects::ObjectEvent::Spawned(it)) => format!("+{}", it.id),
        loam_sim::Event::Object(loam_objects::ObjectEvent::Despawned(it)) => format!("-{}", it.id),
        event => format!("{event:?}"),
    };
    let mut events: Vec<_> = land.events.drain(..).map(describe).collect();
    events.sort();
    events
}

#[test]
fn paging_failed_commits_reloads_and_threads_change_nothing_and_a_crash_leaves_the_last_save() {
    let (mut stored, mut reads, mut failures) = (0, 0, 0);
    for seed in 0..24 {
        let (folder, mut random, mut types) =
            (TempDir::new().unwrap(), Rng::with_seed(seed), types(CAT));
        let [path, crashed] = ["w", "crashed"].map(|name| folder.path().join(name));
        let mut lands =
            [Land::open(None, floor(), &types, 1), Land::open(Some(&path), floor(), &types, 3)];
        let (mut last_save, mut is_full, mut rate) = (None, false, 20);
        let other_program = Connection::open(&path).unwrap();
        for step in 0..500 {
            let at_step = format!("seed {seed}, step {step}");
            // Half of what the game does comes while the workers have a tick.
            let has_tick = random.bool();
            lands.iter_mut().filter(|_| has_tick).for_each(Land::begin);
            for _ in 0..random.u8(..4) {
                let own = random.fork();
                let outcomes = lands.each_mut().map(|land| act(land, &types, &mut own.clone()));
                assert_eq!(outcomes[0], outcomes[1], "{at_step}");
            }
            if has_tick && random.u8(..20) == 0 {
                assert_eq!(lands[1].save().is_err(), is_full, "{at_step}");
                last_save = last_save.filter(|_| is_full);
            }
            lands.iter_mut().for_each(Land::finish);
            match random.u8(..60) {
                0..4 => {
                    let x = Some(random.i32(-LENGTH..LENGTH)).filter(|_| random.u8(..4) > 0);
                    lands.iter_mut().for_each(|land| land.stand_at(x));
                }
                4..10 => match lands[1].save() {
                    Ok(()) => {
                        last_save = Some((
                            lands[0].census(),
                            lands[0].sim.objects().object_settings().cloned(),
                        ))
                    }
                    Err(_) => failures += 1,
                },
                10..20 => lands[1].frames(random.u32(..200)),
                20 => change_types(&mut types, &mut random),
                21 if seed % 2 == 0 => {
                    rate = 80 - rate;
                    lands.iter_mut().for_each(|land| land.set_rate(rate));
                }
                22 => {
                    let refuse = "CREATE TRIGGER full BEFORE INSERT ON world_records
                        BEGIN SELECT RAISE(ABORT, 'no room'); END";
                    other_program
                        .execute_batch(if is_full { "DROP TRIGGER full" } else { refuse })
                        .unwrap();
                    is_full = !is_full;
                }
                23 if !is_full => {
                    // All is asleep in both, as it is after opening.
                    for land in &mut lands {
                        land.stand_at(None);
                        land.ticks(1);
                    }
                    let [memory, mut old] = lands;
                    old.save().unwrap();
                    let (map, events) = (old.map.clone(), std::mem::take(&mut old.events));
                    reads += old.reads.load(Ordering::Relaxed);
                    drop(old);
                    let present = memory.sim.objects().object_settings().unwrap().clone();
                    lands = [memory, Land::open(Some(&path), map, &present, 2)];
                    lands[1].set_rate(rate);
                    (lands[1].events, last_save) = (events, None);
                }
                24..27 => {
                    if let Some((census, Some(types))) = &last_save {
                        fs::copy(&path, &crashed).unwrap();
                        let reopened = Land::open(Some(&crashed), floor(), types, 1);
                        assert_eq!(reopened.census(), *census, "{at_step}");
                    }
                }
                27 => assert_eq!(lands[0].census(), lands[1].census(), "{at_step}"),
                _ => {}
            }
            let [expected, events] = lands.each_mut().map(sorted_events);
            assert_eq!(events, expected, "{at_step}");
            stored += lands[1].population().stored().unwrap().count();
        }
        assert_eq!(lands[0].census(), lands[1].census(), "seed {seed}");
        assert_eq!(lands[0].population().loaded().count(), lands[0].population().count());
        assert_eq!(lands[1].complaints(), [""; 0]);
    }
    assert!(stored > 100_000 && reads > 200 && failures > 50, "{stored}, {reads}, {failures}");
}
