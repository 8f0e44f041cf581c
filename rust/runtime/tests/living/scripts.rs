//! Rules, the world's own script, and schedules.

use loam_map::{Cell, Value};
use loam_sim::{Event, Rule, Settings};

use crate::lab::{Lab, rule, script};

fn ruled(rules: Vec<Rule>) -> Lab {
    Lab::new(Settings { rules, ..Settings::default() })
}

#[test]
fn a_glider_crosses_chunk_borders_because_rules_read_the_last_tick() {
    let life = r#"
        local function neighbours(world, x, z)
            local count = 0
            for dx = -1, 1 do for dz = -1, 1 do
                if (dx ~= 0 or dz ~= 0) and world:get(x + dx, 0, z + dz) == "lamp" then count += 1 end
            end end
            return count
        end
        return { update = function(world, x, y, z)
            for near_x = x - 1, x + 1 do for near_z = z - 1, z + 1 do
                local count, lives = neighbours(world, near_x, near_z), world:get(near_x, y, near_z) == "lamp"
                world:set(near_x, y, near_z, if count == 3 or (lives and count == 2) then "lamp" else "air")
            end end
        end }"#;
    let (mut lab, glider) =
        (ruled(vec![rule("lamp", life)]), [[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]]);
    glider.into_iter().for_each(|[x, z]| lab.set(Cell::new(x - 6, 0, z - 6), "lamp"));
    lab.ticks(40);
    assert_eq!((lab.count("lamp"), &lab.events[..]), (5, &[][..]));
    assert!(glider.into_iter().all(|[x, z]| lab.name_at([x + 4, 0, z + 4]) == "lamp"));
}

#[test]
fn a_rule_keeps_to_its_interval_and_chance_and_keeps_no_state() {
    let counting = "calls = (calls or 0) + 1; return { update = function(world, x, y, z)
        world:set(x, y, z, if calls == 1 and math.random(2) == 1 then 'sand' else 'snow') end }";
    let mut lab = ruled(vec![Rule { interval: 5, chance: 0.5, ..rule("brick", counting) }]);
    lab.fill([-20, 0, -20], [19, 0, 19], "brick");
    lab.ticks(4);
    assert_eq!(lab.count("brick"), 1600);
    lab.ticks(6);
    assert!(
        (330..470).contains(&lab.count("brick"))
            && lab.count("sand").abs_diff(lab.count("snow")) < 150
    );
    lab.settle();
}

#[test]
fn a_rule_that_fails_is_told_of_once_and_the_world_goes_on() {
    for (body, words) in [
        ("error('boom')", "test:2: boom"),
        ("local nothing; nothing.x = 1", "test:2: attempt to index nil"),
        ("world:set(x, y, z, 'jade')", "test:2: there is no block named \"jade\""),
        ("while true do end", "test:2: it runs for too long"),
        (
            "while true do pcall(function() while true do end end) end",
            "test:2: it runs for too long",
        ),
        ("local function f() return 1 + f() end f()", "test:2: "),
        ("local _ = string.rep('x', 1e9)", "test:2: it uses more than 64 MiB"),
        (
            "local t = {} while true do table.insert(t, table.create(1e5, 0)) end",
            "test:2: it uses more than 64 MiB",
        ),
        ("for i = 1, 1e5 do world:set(x, y + 1, z, 'air') end", "test:2: it makes more than"),
        ("local t = {} t[1] = t world:send(x, y, z, 'm', t)", "test:2: a value is nested"),
        ("world:get(0/0, 0, 0)", "test:2: (NaN, 0, 0) is no place"),
        ("math.floor = nil", "test:2: attempt to modify a readonly table"),
        ("world.get = nil", "test:2: attempt to modify a readonly table"),
        ("getmetatable('').__index.len = nil", "test:2: attempt to modify a readonly table"),
        ("if then", "test:2: Expected identifier"),
        (
            "assert(os or io or debug or require or loadstring or getfenv or dofile, 'sealed')",
            "test:2: sealed",
        ),
    ] {
        let source = format!("return {{ update = function(world, x, y, z)\n{body}\nend }}");
        let healthy = rule(
            "log",
            "return { update = function(world, x, y, z) world:set_level(x, y, z, world:get_tick()) end }",
        );
        let mut lab = ruled(vec![rule("brick", &source), healthy]);
        lab.fill([-1, 0, 0], [0, 0, 0], "brick");
        lab.set(Cell::Y, "log");
        lab.ticks(5);
        assert!(
            matches!(&lab.events[..], [Event::ScriptFailed(why)] if why.starts_with(words)),
            "{body}: {:?}",
            lab.events
        );
        assert_eq!(lab.world.map().get(Cell::Y).unwrap().level(), 5, "{body}");
    }
}

#[test]
fn the_worlds_script_hears_messages_and_changes_anything() {
    let sender = rule(
        "brick",
        "return { update = function(world, x, y, z)
        world:set(x, y, z, 'air'); world:send(x, y, z, 'found', { gold = 3 }) end }",
    );
    let world = script("\u{feff}return {\r\n
        block_message = function(world, x, y, z, message, payload)
            world:set_world_data(message, (world:get_world_data(message) or 0) + (payload and payload.gold or 100))
            if message == 'found' then
                world:set(500, 0, x, 'lamp')
                world:set(x, y, z, 'planks')
                world:set_block_data(x, y, z, { was = world:get(x, y, z) })
                world:schedule(x, -1, z, 0.5, 'later')
            end
        end,
        edited = function(world, edit) print(edit.kind, edit.block, edit.to.x) end,
    }");
    let mut lab =
        Lab::new(Settings { rules: vec![sender], script: Some(world), ..Settings::default() });
    lab.fill([0, 0, 0], [1, 0, 0], "brick");
    lab.ticks(3);
    assert!(lab.events.contains(&Event::Printed("fill brick 1".into())), "{:?}", lab.events);
    lab.set(Cell::new(1, -1, 0), "dirt");
    lab.set(Cell::new(1, -1, 0), "stone");
    lab.ticks(20);
    let stored =
        ["found", "later"].map(|key| Value::from_bytes(lab.server().world_data(key).unwrap()));
    assert_eq!(
        stored,
        [Some(Value::Int(6)), Some(Value::Int(100))],
        "one schedule died with its block"
    );
    let data = Value::from_bytes(lab.world.map().data(Cell::ZERO).unwrap());
    assert_eq!(data, Some(Value::record([("was", "planks".into())])));
    lab.load(crate::lab::cells([500, 0, 0], [500, 0, 1]));
    assert_eq!(lab.name_at([500, 0, 1]), "lamp");
}
