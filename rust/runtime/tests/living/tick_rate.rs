//! What is given in seconds keeps its length when the tick rate changes.

use loam_map::{Cell, Value};
use loam_objects::ObjectEvent;
use loam_sim::{Event, ObjectType, Order, Settings};

use crate::lab::{Lab, blueprint};

fn at(tick_rate: u32) -> Settings {
    Settings { tick_rate, ..Settings::default() }
}

/// The messages of the next `count` ticks, each with which of those it came in.
fn messages(lab: &mut Lab, count: u32) -> Vec<String> {
    let mut heard = Vec::new();
    for tick in 1..=count {
        lab.events.clear();
        lab.ticks(1);
        heard.extend(lab.events.iter().filter_map(|event| match event {
            Event::BlockMessage(_, name, _) | Event::Object(ObjectEvent::Message(_, name, _)) => {
                Some(format!("{name} {tick}"))
            }
            _ => None,
        }));
    }
    heard
}

#[test]
fn timers_delays_and_schedules_keep_their_seconds_at_run_time_and_over_a_reload() {
    for is_reloaded in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let open = |rate| {
            Lab::open(blueprint(), Some(&folder.path().join("w.loam")), 1, at(rate))
                .with_types([("clock", ObjectType::default())])
        };
        // At one tick a second, none of these is a whole number of ticks.
        let mut lab = open(1);
        let id = lab.spawn("clock", [0; 3]);
        lab.ticks(1);
        lab.order(id, Order::Timer("ring".into(), Some(1.75)));
        lab.send(id, "letter", Value::Nil, 2.25);
        lab.grid().schedule(Cell::NEG_Y, 2.9, "fuse").unwrap();
        assert_eq!(messages(&mut lab, 1), [""; 0]);
        if is_reloaded {
            lab.host().save_and_wait().unwrap();
            drop(lab);
            lab = open(40);
        } else {
            lab.grid().set_simulation(Some(at(40)));
        }
        assert_eq!(messages(&mut lab, 110), ["ring 30", "letter 50", "fuse 76", "ring 100"]);
    }
}
