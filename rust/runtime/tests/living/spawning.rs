//! Spawn rules, and what Luau can perceive: rays, daylight and world data.

use std::time::Duration;

use loam_map::Value;
use loam_objects::Object;
use loam_path::Agent;
use loam_protocol::{Day, Sky};
use loam_runtime::Blueprint;
use loam_sim::{Event, ObjectSettings, Order, Settings, SpawnRule};

use crate::lab::{Lab, blueprint, cells, rule};
use crate::objects::{scripted, walker};

fn nightly() -> SpawnRule {
    SpawnRule {
        type_name: "zombie".into(),
        light: [0, 4],
        distance: [8.0, 20.0],
        cap: 6,
        interval: 0.1,
        despawn_distance: 30.0,
        despawn_light: 12,
        ..SpawnRule::default()
    }
}

impl Lab {
    fn with_spawn_rules(mut self, spawn_rules: Vec<SpawnRule>) -> Self {
        let fish =
            walker(Agent { size: [0.5; 3].into(), stays_in_fluid: true, ..Agent::default() });
        let types = [("zombie".into(), walker(Agent::default())), ("fish".into(), fish)].into();
        self.grid().set_object_settings(Some(ObjectSettings {
            types,
            spawn_rules,
            ..ObjectSettings::default()
        }));
        self.stand([0.5, 0.0, 0.5]);
        self
    }

    fn wild(&self) -> Vec<Object> {
        self.objects().into_iter().filter(|it| it.facts.has_tag(SpawnRule::WILD)).collect()
    }

    fn set_daylight(&mut self, daylight: f32) {
        self.grid().set_sky(Sky { daylight, ..Sky::default() });
    }
}

#[test]
fn creatures_come_by_night_up_to_their_cap_and_the_wild_ones_go_by_day_or_when_left_behind() {
    let [one, four] = [1, 4].map(|threads| {
        let mut lab = Lab::open(blueprint(), None, threads, Settings::default())
            .with_spawn_rules(vec![nightly()]);
        lab.ticks(20);
        assert_eq!(lab.wild().len(), 0);
        lab.set_daylight(0.08);
        lab.ticks(60);
        let night = lab.wild();
        assert_eq!(night.len(), 6);
        assert!(
            night
                .iter()
                .all(|it| (7.0..21.0).contains(&it.point().length()) && it.point().y == 0.0)
        );

        lab.order(night[0].id, Order::Tag(SpawnRule::WILD.into(), false));
        lab.set_daylight(1.0);
        lab.ticks(81);
        assert_eq!((lab.wild().len(), lab.objects().len()), (0, 2));

        lab.set_daylight(0.0);
        lab.ticks(40);
        assert_eq!(lab.wild().len(), 5, "the tame one counts");
        lab.stand([0.5, 55.0, 0.5]);
        lab.ticks(20);
        assert_eq!(lab.wild().len(), 0);

        lab.stand([0.5, 0.0, 0.5]);
        lab.ticks(60);
        assert_eq!(lab.wild().len(), 5);
        lab.stand([900.5, 0.0, 0.5]);
        lab.ticks(20);
        assert_eq!(lab.grid().simulation().objects().population().count(), 2, "after a teleport");
        night
    });
    assert!(one == four);
}

#[test]
fn a_rule_goes_by_blocks_lamps_caves_and_fluids() {
    let on =
        |block: &str| SpawnRule { blocks: vec![block.into()], cap: 12, interval: 0.0, ..nightly() };
    let fishy =
        SpawnRule { type_name: "fish".into(), light: [0, 15], despawn_light: 0, ..on("water") };
    let mut lab =
        Lab::new(Settings::default()).with_spawn_rules(vec![on("brick"), fishy, on("nonesuch")]);
    // By day: a dark cave with a floor of brick, a lit one, and a pond.
    for z in [-14, 8] {
        lab.fill([-6, -7, z], [6, -7, z + 6], "brick");
        lab.fill([-6, -6, z], [6, -4, z + 6], "air");
    }
    lab.fill([-6, -3, 11], [6, -3, 11], "lamp");
    lab.fill([9, -3, -6], [18, -1, 6], "water");
    lab.ticks(250);
    for (name, (from, to)) in
        [("zombie", ([-6, -6, -14], [6, -6, -8])), ("fish", ([9, -3, -6], [18, -1, 6]))]
    {
        let own = Vec::from_iter(lab.wild().into_iter().filter(|it| it.facts.has_tag(name)));
        let cells = cells(from, to);
        assert!(
            own.len() == 12 && own.iter().all(|it| cells.contains(it.motion.position.cell)),
            "{own:?}"
        );
    }
    let warnings = lab
        .events
        .iter()
        .filter(|it| matches!(it, Event::Warning(text) if text.contains("nonesuch")));
    assert_eq!(warnings.count(), 1);
}

#[test]
fn a_rule_goes_by_biome() {
    let mut lab = Lab::open(Blueprint::default(), None, 2, Settings::default());
    let biome = lab.grid().generator().biome([0; 3].into()).unwrap().unwrap().to_owned();
    let within = |biome: &str| {
        vec![SpawnRule {
            biomes: vec![biome.into()],
            light: [0, 15],
            despawn_light: 0,
            ..nightly()
        }]
    };
    lab = lab.with_spawn_rules(within("the moon"));
    lab.ticks(40);
    assert_eq!(lab.wild().len(), 0);
    lab = lab.with_spawn_rules(within(&biome));
    lab.ticks(40);
    assert!(!lab.wild().is_empty());
}

#[test]
fn with_no_game_night_falls_by_the_saved_clock_or_the_saved_daylight_holds() {
    for has_clock in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let open =
            || Lab::open(blueprint(), Some(&folder.path().join("w.loam")), 2, Settings::default());
        let mut lab = open().with_spawn_rules(vec![nightly()]);
        match has_clock {
            true => lab.grid().set_day(Day { hour: 12.0, length: 240.0, clouds: 0.0 }),
            false => lab.set_daylight(0.1),
        }
        lab.host().save_and_wait().unwrap();
        drop(lab);

        let mut lab = open();
        lab.host().run_unattended();
        let position = Default::default();
        lab.grid().simulation_mut().objects_mut().place_player(2, position, 0.0, &[]);
        let counts = [0, 120, 240].map(|seconds| {
            lab.simulate(Duration::from_secs(seconds));
            lab.ticks(81);
            lab.wild().len()
        });
        assert_eq!(counts, if has_clock { [0, 6, 0] } else { [6; 3] });
    }
}

#[test]
fn rules_and_objects_cast_rays_and_read_the_daylight_and_the_worlds_data() {
    let scout = "return { look = function(self)
        local eye, east = self.position + vector.create(0, 1.5, 0), vector.create(2, 0, 0)
        local hit, wet = world:raycast(eye, east, 20), world:raycast(eye, east, 20, 4)
        self:set('seen', `{hit.block} {hit.cell.x} {hit.previous_cell.x} {hit.normal.x} {hit.point.x} {hit.distance} {wet.block}`)
        self:set('others', `{world:raycast(eye, east, 2)} {world:raycast_objects(eye, east, 20)} {world:raycast_objects(eye, -east, 20)}`)
        self:set('day', `{world:get_daylight()} {world:get_light(0, 0, 0)} {world:get_time_of_day()} {world:get_world_data('mood')}`)
    end,
    write = function() world:set_world_data('mood', 1) end,
    squint = function(self) world:raycast(self.position, vector.zero, 1) end,
    stare = function(self) world:raycast_objects(self.position, vector.one, 1e9) end }";
    let painter = "return { update = function(world, x, y, z) world:set(x, y, z, world:get_world_data('mood')) end }";
    let settings =
        Settings { fluids: false, rules: vec![rule("planks", painter)], ..Settings::default() };
    let mut lab = Lab::new(settings).with_types([("scout", scripted(scout))]);
    lab.fill([3, 1, 0], [3, 1, 0], "water");
    lab.fill([6, 1, 0], [6, 1, 0], "brick");
    lab.fill([0, 0, 9], [0, 0, 9], "planks");
    let [id, _, _] = [0, 9, -4].map(|x| lab.spawn("scout", [x, 0, 0]));
    lab.set_daylight(0.25);
    lab.host().storage.set_world_data("mood", Value::from("glass").to_bytes().into());
    ["look", "write", "squint", "stare"]
        .into_iter()
        .for_each(|it| lab.send(id, it, Value::Nil, 0.0));
    lab.ticks(2);
    assert_eq!(
        ["seen", "others", "day"].map(|it| lab.get(id, it)),
        ["brick 6 5 -1 6 5.5 water", "nil nil object 3", "0.25 4 nil glass"].map(Value::from)
    );
    assert_eq!(lab.name_at([0, 0, 9]), "glass");
    let failures = lab.failures().concat();
    assert!(
        ["only the world's own script", "not zero", "0 to 256"]
            .iter()
            .all(|it| failures.contains(it)),
        "{failures}"
    );
}
