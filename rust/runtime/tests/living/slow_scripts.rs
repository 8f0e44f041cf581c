//! A slow script slows the ticks, and nothing else.

use std::time::Duration;

use loam_map::{Cell, Value};
use loam_sim::{Progress, Settings};

use crate::lab::{Lab, blueprint, cells, rule, script};

/// Its tick would take hours, so this ends only if loading and closing do not wait for that.
#[test]
fn land_loads_and_the_world_saves_and_closes_during_a_slow_tick_on_one_worker() {
    for body in [
        "for i = 1, 1e5 do world:get(x, y, z) end",
        "while true do pcall(string.rep, 'x', 3e7) end",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let source = format!("return {{ update = function(world, x, y, z) {body} end }}");
        let settings = Settings { rules: vec![rule("stone", &source)], ..Settings::default() };
        let mut lab = Lab::open(blueprint(), Some(&folder.path().join("w.loam")), 1, settings);
        lab.simulate(Duration::ZERO);
        lab.load(cells([900, 0, 900], [900, 0, 900]));
        lab.set(Cell::ZERO, "brick");
        lab.host().save_and_wait().unwrap();
        assert_eq!(lab.grid().simulation().progress(), Progress::Waiting);
    }
}

#[test]
fn slow_built_in_functions_end_a_call_of_the_worlds_script_and_frames_get_time_after_it() {
    let mut lab = Lab::scripted(
        "return { tick = function() while true do pcall(table.move, {}, 1, 2^21, 2) end end }",
    );
    lab.ticks(1);
    assert_eq!(lab.failures(), ["test:1: it runs for too long: is there an endless loop?"]);
    for millis in [0, 1000] {
        lab.simulate(Duration::from_millis(millis));
        assert_eq!(lab.grid().simulation().progress(), Progress::Idle);
    }
    assert_eq!(lab.grid().simulation().tick(), 1);
}

#[test]
fn many_calls_of_the_worlds_script_are_spread_over_slices_and_none_is_lost_by_a_save() {
    let source = "return { edited = function(world)
        for i = 1, 3e4 do end
        world:set_world_data('n', (world:get_world_data('n') or 0) + 1) end }";
    let folder = tempfile::tempdir().unwrap();
    let open = || {
        let settings = Settings { script: Some(script(source)), ..Settings::default() };
        Lab::open(blueprint(), Some(&folder.path().join("w.loam")), 1, settings)
    };
    let count =
        |lab: &mut Lab| lab.host().storage.world_data("n").and_then(|it| Value::from_bytes(it));
    let mut lab = open();
    (0..20).for_each(|x| lab.set(Cell::X * x, "brick"));
    while count(&mut lab).is_none() {
        lab.simulate(Duration::ZERO);
    }
    assert_eq!(count(&mut lab), Some(Value::Int(1)));
    lab.host().save_and_wait().unwrap();
    drop(lab);

    let mut lab = open();
    lab.ticks(1);
    assert_eq!(count(&mut lab), Some(Value::Int(20)));
}
