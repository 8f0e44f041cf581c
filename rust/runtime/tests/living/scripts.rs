//! Rules, the world's own script, and schedules.

use loam_map::{Cell, Value};
use loam_sim::{Event, Rule, Settings};

use crate::lab::{Lab, rule, script};
use crate::objects::scripted;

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
        (Lab::ruled(vec![rule("lamp", life)]), [[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]]);
    glider.into_iter().for_each(|[x, z]| lab.set(Cell::new(x - 6, 0, z - 6), "lamp"));
    lab.ticks(40);
    assert_eq!((lab.count("lamp"), &lab.events[..]), (5, &[][..]));
    assert!(glider.into_iter().all(|[x, z]| lab.name_at([x + 4, 0, z + 4]) == "lamp"));
}

#[test]
fn a_rule_keeps_to_its_interval_and_chance_and_keeps_no_state() {
    let counting = "calls = (calls or 0) + 1; return { update = function(world, x, y, z)
        world:set(x, y, z, if calls == 1 and math.random(2) == 1 then 'sand' else 'snow') end }";
    let mut lab = Lab::ruled(vec![Rule { interval: 5, chance: 0.5, ..rule("brick", counting) }]);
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
        (
            "for i = 1, 99 do world:send(x, y, z, 'm', string.rep('x', 1e6)) end",
            "test:2: it hands out",
        ),
        ("table.move({}, 1, 2^30, 2)", "test:2: table.move moves at most"),
        ("string.rep('a', 1e7):find(string.rep('a', 1e6) .. 'b')", "test:2: the lengths of a text"),
        (
            "string.rep('a', 1e7):split(string.rep('a', 1e6) .. 'b')",
            "test:2: the lengths of a text",
        ),
        (
            "string.rep('a', 1e3):gsub(string.rep('.-', 9) .. 'b', '')",
            "test:2: it runs for too long",
        ),
        ("table.sort(table.create(2e6, 1))", "test:2: it runs for too long"),
        ("table.sort(table.create(2e6, 1), rawequal)", "test:2: "),
        ("string.find()", "test:2: "),
        ("local t = table.create(5e6, 0); print(#t)", "test:2: it uses more than 64 MiB"),
        ("world:set_block_data(900, 0, 0, {})", "test:2: [900, 0, 0] is not loaded"),
        ("error(#world:get_block_data(900, 0, 0) .. ' keys')", "test:2: 0 keys"),
        ("world:schedule(900, 0, 0, 1, 'm')", "test:2: [900, 0, 0] is not loaded"),
        (
            "for i = 1, 9 do world:fill_box(0, 0, 0, 3000, 0, 3000, 'air') end",
            "test:2: it edits over",
        ),
        (
            "local _ = vector.one + 1",
            "test:2: attempt to perform arithmetic (add) on vector and number",
        ),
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
        let mut lab = Lab::ruled(vec![rule("brick", &source), healthy]);
        lab.fill([-1, 0, 0], [0, 0, 0], "brick");
        lab.set(Cell::Y, "log");
        lab.ticks(5);
        assert!(
            matches!(&lab.events[..], [Event::ScriptFailed(why)] if why.starts_with(words)),
            "{body}: {:?}",
            lab.events
        );
        assert_eq!(lab.map().get(Cell::Y).unwrap().level(), 5, "{body}");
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
    let stored = ["found", "later"]
        .map(|key| Value::from_bytes(lab.host().storage.world_data(key).unwrap()));
    assert_eq!(
        stored,
        [Some(Value::Int(6)), Some(Value::Int(100))],
        "one schedule died with its block"
    );
    let data = Value::from_bytes(lab.map().data(Cell::ZERO).unwrap());
    assert_eq!(data, Some(Value::record([("was", "planks".into())])));
    lab.load(crate::lab::cells([500, 0, 0], [500, 0, 1]));
    assert_eq!(lab.name_at([500, 0, 1]), "lamp");
}

#[test]
fn a_rule_that_fails_for_some_cells_goes_on_for_the_rest_and_is_told_of_once_a_minute() {
    let source = "return { update = function(world, x, y, z)
        world:set(x, y, z, 'sand')
        if x == 3 then error(`no {z} at {world:get_tick()}`) end end }";
    let mut lab = Lab::ruled(vec![rule("brick", source)]);
    lab.fill([0, 0, 0], [19, 0, 19], "brick");
    lab.ticks(1200);
    assert_eq!((lab.count("brick"), lab.failures()), (20, vec!["test:3: no 0 at 1".into()]));
    lab.ticks(1);
    assert_eq!(lab.failures(), ["test:3: no 0 at 1201"]);
}

#[test]
fn an_object_and_the_world_get_the_call_after_one_that_failed() {
    let world = "return { edited = function(world, edit)
        world:set_world_data('n', (world:get_world_data('n') or 0) + 1); assert(edit.block ~= 'lamp') end }";
    let shop =
        "return { buy = function(self, n) self:set('sold', (self:get('sold') or 0) + n) end }";
    let mut lab = Lab::scripted(world).with_types([("shop", scripted(shop))]);
    let shop = lab.spawn("shop", [0; 3]);
    for _ in 0..2 {
        for (payload, block) in
            [(Value::Int(1), "log"), (Value::Nil, "lamp"), (Value::Int(2), "brick")]
        {
            lab.send(shop, "buy", payload, 0.0);
            lab.set(Cell::X * 5, block);
        }
        lab.ticks(1);
    }
    assert_eq!((lab.get(shop, "sold"), lab.failures().len()), (Value::Int(6), 2));
    assert_eq!(Value::from_bytes(lab.host().storage.world_data("n").unwrap()), Some(Value::Int(4)));
}

#[test]
fn no_kind_of_variable_lasts_from_one_call_to_the_next() {
    // Each counts the calls in its own way, and starts at 1.
    for (top, count) in [
        ("local n = 0", "n += 1; return n"),
        ("local n", "n = (n or 0) + 1; return n"),
        ("", "n = (n or 0) + 1; return n"),
        ("t = { {} }", "table.insert(t[1], 1); return #t[1]"),
        ("M.n = 0", "M.n += 1; return M.n"),
        (
            "local t = setmetatable({}, { n = 0 })",
            "getmetatable(t).n += 1; return getmetatable(t).n",
        ),
        ("local t = { [{ n = 0 }] = true }", "next(t).n += 1; return next(t).n"),
        ("local t = { n = 0 }", "pcall(function() t.n += 1 end); return t.n"),
        ("local at = vector.create(0, 0, 7)", "at += vector.one; return at.z - 7"),
        ("local t = { vector.create(0, 0, 7) }", "return (vector.create(0, 0, -6) + t[1]).z"),
        (
            "local b = buffer.create(1)",
            "buffer.writeu8(b, 0, buffer.readu8(b, 0) + 1); return buffer.readu8(b, 0)",
        ),
        ("local digit = string.gmatch('123456789', '.')", "return tonumber(digit())"),
        (
            "local turn = coroutine.wrap(function() for i = 1, 99 do coroutine.yield(i) end end)",
            "return turn()",
        ),
        ("local tick = world:get_tick()", "return 1 + world:get_tick() - tick"),
    ] {
        let source = format!(
            "local M = {{}}; {top}
            local function count() {count} end
            function M.update() print(count()) end
            M.spawned, M.edited = M.update, M.update
            return M"
        );
        let (rules, script) = (vec![rule("brick", &source)], Some(script(&source)));
        let mut lab = Lab::new(Settings { rules, script, ..Settings::default() })
            .with_types([("cat", scripted(&source))]);
        for x in 0..3 {
            lab.set(Cell::X * x, "brick");
            lab.spawn("cat", [x, 0, 5]);
        }
        lab.ticks(3);
        assert_eq!(lab.events, vec![Event::Printed("1".into()); 15], "{top}");
    }
}

#[test]
fn garbage_is_not_memory_in_use() {
    let source = "return { update = function(world, x, y, z)
        local kept = string.rep('k', 40e6)
        for i = 1, 20 do local _ = buffer.create(20e6) end
        world:set(x, y, z, if #kept > 0 then 'sand' else 'air') end }";
    let mut lab = Lab::ruled(vec![rule("brick", source)]);
    lab.fill([0, 0, 0], [2, 0, 0], "brick");
    lab.ticks(1);
    assert_eq!((lab.failures(), lab.count("sand")), (vec![], 3));
}
