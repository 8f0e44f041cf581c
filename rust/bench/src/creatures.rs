//! Paths over real terrain, and a crowd that has grown from two cats.

use std::time::Instant;

use cpu_time::ProcessTime;
use loam_map::{Cell, CellBox, Map, Position, Random};
use loam_objects::ObjectEvent;
use loam_path::{Agent, Footings, Terrain};
use loam_runtime::{Blueprint, find_path};
use loam_server::Grid;
use loam_sim::{Event, ObjectSettings, ObjectType, Script, Spawn};

use crate::living::SimulatedWorld;
use crate::report::{best_of, cost, luanti, micros_each, note};

/// Ten seconds, in which each cat finds one path.
const TICKS: usize = 200;

/// A cat's script. The cat thinks once a second, and every ten seconds sets out on a walk of 20
/// cells that takes all ten. While there are fewer than MOST, two that meet have a kitten as far
/// off.
const CAT: &str = r#"
local function ground_near(self)
    for _ = 1, 8 do
        local across = math.random(-20, 20)
        local goal = self.position + vector.create(across, 0, (20 - math.abs(across)) * (math.random(2) * 2 - 3))
        local y = world:get_surface_y(goal.x, goal.z)
        local ground = y and world:get(goal.x, y - 1, goal.z)
        if ground == "grass" or ground == "sand" or ground == "sea" then
            return vector.create(goal.x, y, goal.z)
        end
    end
    return self.position
end
local function stroll(self) self:walk_to(ground_near(self)) end
return {
    spawned = function(self) self:send("wake", nil, math.random()) end,
    wake = function(self) self:start_timer("think", 1); self:set("age", math.random(10)); stroll(self) end,
    think = function(self, seen)
        local age, mate = self:get("age") + 1, nil
        self:set("age", age)
        for _, other in seen do
            if other:has_tag("cat") then mate = other; break end
        end
        if age % 10 == 0 then stroll(self) end
        if mate and #seen < 24 and world:get_count() < MOST then world:spawn("cat", ground_near(self)) end
    end,
    blocked = stroll,
}"#;

pub fn run() {
    let cells = CellBox::new(Cell::new(-384, -32, -384), Cell::new(383, 200, 383));
    let bench = |threads| SimulatedWorld::new(Blueprint::default(), cells, threads);
    paths(bench(2).grid().map());
    crowd("A tick of 10,000 walking cats, of 50 ms", 10_000, bench(2));
    crowd("  on one thread", 10_000, bench(1));
    crowd("  of a tenth as many", 1000, bench(2));
}

/// Puts two cats at the origin, which will become about `most`.
pub fn release_cats(grid: &mut Grid, most: usize) {
    let agent = Agent { size: [0.5; 3].into(), can_swim: true, ..Agent::default() };
    let script =
        Some(Script { name: "cat".into(), source: CAT.replace("MOST", &most.to_string()).into() });
    let cat = ObjectType { agent, speed: 1.6, sight_range: 16.0, script, ..ObjectType::default() };
    grid.set_object_settings(Some(ObjectSettings {
        types: [("cat".into(), cat)].into(),
        ..ObjectSettings::default()
    }));
    for _ in 0..2 {
        let position = Position { cell: Cell::Y * 12, ..Position::default() };
        let spawn =
            Spawn { type_name: "cat".into(), position, properties: Vec::new(), parent: None };
        grid.simulation_mut().objects_mut().spawn(spawn).expect("there is room");
    }
}

fn paths(map: &Map) {
    let (footings, agent, mut random) =
        (Footings::new(map.table()), Agent::default(), Random::new(1));
    let ground = |x, z| {
        let cell = Cell::new(x, map.surface_y(x, z)?, z);
        let is_soil = map.table()[map.get(cell - Cell::Y)?].is_opaque_cube();
        Terrain::new(map, &footings, &agent, cell)
            .stand_in(cell)
            .filter(|_| is_soil)
            .map(|it| it.cell())
    };
    let attempt = || {
        let [x, z, across, along] = [300, 300, 80, 80].map(|reach| random.int(-reach..=reach));
        let (from, to) = (ground(x, z)?, ground(x + across, z + along)?);
        if !(64..=100).contains(&(across.abs() + along.abs())) {
            return None;
        }
        let (time, path) = best_of(3, || find_path(map, &footings, from, to, &agent));
        assert!(path.as_ref()?.first() == Some(&from) && path?.last() == Some(&to));
        Some(micros_each(time, 1))
    };
    let mut micros: Vec<f64> = std::iter::repeat_with(attempt).flatten().take(400).collect();
    micros.sort_by(f64::total_cmp);
    cost("Path of 64 to 100 cells, median", micros[200], "us", luanti("path_micros", 2500.0));
    note(&format!("{:.0} us at p90", micros[360]));
}

fn crowd(work: &str, most: usize, mut bench: SimulatedWorld) {
    release_cats(bench.grid(), most);
    let mut has_grown = |_: &u32| {
        bench.tick();
        bench.grid().simulation().objects().population().count() >= most
    };
    let growing = (1..100_000).find(&mut has_grown).expect("cats multiply");

    let (cpu, mut millis, mut walking, mut arrivals) = (ProcessTime::now(), Vec::new(), 0, 0);
    for _ in 0..TICKS {
        let start = Instant::now();
        let events = bench.tick();
        millis.push(start.elapsed().as_secs_f64() * 1000.0);
        assert!(!events.iter().any(|it| matches!(it, Event::ScriptFailed(_) | Event::Warning(_))));
        arrivals += events
            .iter()
            .filter(|it| matches!(it, Event::Object(ObjectEvent::Message(..))))
            .count();
        walking += bench
            .grid()
            .simulation()
            .objects()
            .population()
            .iter()
            .filter(|it| !it.motion.is_resting)
            .count();
    }
    let (cpu, count) = (
        cpu.elapsed().as_secs_f64() * 1000.0 / TICKS as f64,
        bench.grid().simulation().objects().population().count(),
    );
    millis.sort_by(f64::total_cmp);
    assert!(walking / TICKS > most * 9 / 10 && arrivals > 0, "{} walk", walking / TICKS);
    cost(work, millis[TICKS / 2], "ms", None);
    note(&format!(
        "p99 {:.1} ms, {cpu:.1} CPU ms; {} of {count} moving, {arrivals} arrivals; grown from two in {growing} ticks",
        millis[TICKS * 99 / 100],
        walking / TICKS
    ));
}
