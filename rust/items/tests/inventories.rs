//! Stacks, recipes and timed work, with no world round them.

use fastrand::Rng;
use loam_items::{
    Action, BlockRules, Inventories, Inventory, ItemData, ItemType, Layout, Outcome, Owner, Plan,
    Recipe, Refusal, Request, Rules, Scene, Stack, Target, stored,
};
use loam_map::{Cell, Map, Value, WorldBounds, starter};

const OWN: Owner = Owner::Player(1);
const GRID: Owner = Owner::CraftingGrid(1);
const FURNACE: Owner = Owner::Block(Cell::ZERO);

fn recipe(name: &str, ingredients: &[(&str, u32)], count: u32) -> Recipe {
    let ingredients = ingredients.iter().map(|&(item, count)| (item.into(), count)).collect();
    Recipe {
        name: name.into(),
        ingredients,
        results: vec![(name.into(), count)],
        ..Recipe::default()
    }
}

fn rules() -> Rules {
    let tagged = |tags: &[&str]| ItemType {
        tags: tags.iter().map(|&it| it.into()).collect(),
        ..ItemType::default()
    };
    let items = [
        ("oak", tagged(&["wood", "hard"])),
        ("pine", tagged(&["wood"])),
        ("egg", ItemType { max_stack: 16, ..ItemType::default() }),
        ("coal", ItemType { fuel_ms: 2500, ..ItemType::default() }),
    ];
    let row = |row: [&str; 2]| row.map(|it| (!it.is_empty()).then(|| it.into())).to_vec();
    let hoe = Recipe {
        shape: vec![row(["wood", "wood"]), row(["", "egg"])],
        ..recipe("hoe", &[("wood", 2), ("egg", 1)], 1)
    };
    let ingot = Recipe {
        station: Some("furnace".into()),
        duration_ms: 1000,
        ..recipe("ingot", &[("ore", 2)], 1)
    };
    let rope = Recipe { duration_ms: 500, ..recipe("rope", &[("pine", 1)], 1) };
    let furnace =
        BlockRules { layout: Layout { inputs: 1, fuel: 1, outputs: 1 }, ..BlockRules::default() };
    Rules {
        items: items.into_iter().map(|(name, kind)| (name.into(), kind)).collect(),
        blocks: [("furnace".into(), furnace)].into(),
        recipes: vec![recipe("bow", &[("wood", 2), ("hard", 2)], 40), hoe, ingot, rope],
        player_slots: 4,
        ..Rules::default()
    }
}

fn holding(owner: Owner, slots: &[(usize, &str, u32)]) -> (Owner, Inventory) {
    let rules = rules();
    let mut inventory = match owner {
        FURNACE => rules.block_inventory("furnace", &Value::Nil, 0).unwrap(),
        _ => rules.player_inventory(owner, &Value::Nil, 0),
    };
    slots.iter().for_each(|&(slot, item, count)| {
        inventory.set(slot, Stack::new(item, count), &rules).unwrap()
    });
    (owner, inventory)
}

fn apply(before: &Inventories, action: Action, item: &str) -> Result<Outcome, Refusal> {
    let (rules, map) = (rules(), Map::new(WorldBounds::default(), Default::default()));
    let scene = Scene {
        rules: &rules,
        map: &map,
        player: 1,
        cell: None,
        is_builder: false,
        open: &[],
        ground: None,
        luck: None,
    };
    Plan::new(&Request { action, item: item.into() }, &scene)?.apply(before, &rules, 0)
}

fn craft(
    own: &[(usize, &str, u32)],
    grid: &[(usize, &str, u32)],
    recipe: &str,
    times: u32,
) -> Result<Outcome, Refusal> {
    let before = [holding(OWN, own), holding(GRID, grid)].into_iter().collect();
    apply(&before, Action::Craft { recipe: recipe.into(), times }, "")
}

fn counts(inventory: &Inventory) -> Vec<u32> {
    inventory.slots().iter().map(|slot| slot.as_ref().map_or(0, |stack| stack.count)).collect()
}

fn with_data(entries: &[(Value, i64)]) -> Stack {
    let data = Value::Dictionary(
        entries.iter().map(|(key, value)| (key.clone(), Value::Int(*value))).collect(),
    );
    Stack { data: ItemData::new(&data).unwrap(), ..Stack::new("egg", 1) }
}

#[test]
fn adding_tops_up_first_keeps_to_max_stack_and_never_mixes_data() {
    let (rules, (_, mut own)) = (rules(), holding(OWN, &[(2, "egg", 10)]));
    assert_eq!(own.add(&Stack::new("egg", 8), &rules), 8);
    own.add(&with_data(&[("a".into(), 1), ("b".into(), 2)]), &rules);
    own.add(&with_data(&[(Value::StringName("b".into()), 2), ("a".into(), 1)]), &rules);
    own.add(&with_data(&[("a".into(), 2)]), &rules);
    assert_eq!(counts(&own), [2, 2, 16, 1]);
    assert_eq!(own.add(&Stack::new("egg", 99), &rules), 14);
    assert_eq!((own.remove("egg", 36), own.count("egg")), (Err(Refusal::NotEnough), 35));
    own.remove("egg", 32).unwrap();
    assert_eq!(counts(&own), [0, 2, 0, 1]);
}

#[test]
fn random_moves_conserve_items_and_keep_each_slot_to_its_purpose() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let own = holding(OWN, &[(0, "egg", 16), (1, "egg", 9), (2, "coal", 60), (3, "coal", 30)]);
        let mut all: Inventories =
            [own, holding(FURNACE, &[(2, "ingot", 5)])].into_iter().collect();
        for _ in 0..40 {
            let mut slot = || (if random.bool() { OWN } else { FURNACE }, random.u16(..5));
            let (from, (to, to_slot)) = (slot(), slot());
            let stack = all
                .get(from.0)
                .unwrap()
                .slot(from.1.into())
                .ok()
                .flatten()
                .cloned()
                .unwrap_or(Stack::new("", 1));
            let target =
                if random.bool() { Target::Slot(to_slot) } else { Target::Among(to_slot..9) };
            let count = if random.bool() { stack.count } else { random.u32(..70) };
            if let Ok(outcome) = apply(&all, Action::Move { from, to, target, count }, &stack.item)
            {
                outcome.inventories.iter().for_each(|(owner, it)| all.set(owner, Some(it.clone())));
            }
            let total = |item| all.iter().map(|(_, it)| it.count(item)).sum::<u64>();
            assert_eq!(["egg", "coal", "ingot"].map(total), [25, 90, 5], "seed {seed}");
            assert!(
                all.iter()
                    .flat_map(|(_, it)| it.stacks())
                    .all(|it| it.count <= rules().max_stack(&it.item))
            );
            let holds_only = |slot, item: &str| {
                all.get(FURNACE).unwrap().slot(slot).unwrap().is_none_or(|it| *it.item == *item)
            };
            assert!(holds_only(1, "coal") && holds_only(2, "ingot"), "seed {seed}");
        }
    }
}

#[test]
fn a_tag_spares_what_another_ingredient_needs_and_results_that_do_not_fit_spill() {
    let outcome =
        craft(&[(0, "oak", 4), (1, "pine", 5), (2, "egg", 1), (3, "egg", 1)], &[], "bow", 2)
            .unwrap();
    assert_eq!(counts(outcome.inventories.get(OWN).unwrap()), [64, 1, 1, 1]);
    assert_eq!(outcome.spilled, [Stack::new("bow", 16)]);
    assert_eq!(craft(&[(0, "oak", 3), (1, "pine", 9)], &[], "bow", 2), Err(Refusal::NotEnough));
    assert_eq!(craft(&[(0, "oak", 9)], &[], "bow", 0), Err(Refusal::BadCount));
}

#[test]
fn a_shape_fits_anywhere_in_the_grid_and_mirrored_and_in_no_other_way() {
    let hoes = |cells: [usize; 3], extra: &[(usize, &str, u32)]| {
        let grid = [(cells[0], "oak", 2), (cells[1], "pine", 3), (cells[2], "egg", 2)];
        let outcome = craft(&[], &[&grid, extra].concat(), "hoe", 2).ok()?;
        Some((
            outcome.inventories.get(OWN)?.count("hoe"),
            outcome.inventories.get(GRID)?.stacks().count(),
        ))
    };
    assert_eq!([[0, 1, 4], [4, 5, 8], [1, 2, 4]].map(|it| hoes(it, &[])), [Some((2, 1)); 3]);
    assert_eq!([[0, 1, 5], [2, 3, 6], [3, 4, 1]].map(|it| hoes(it, &[])), [None; 3]);
    assert_eq!(hoes([0, 1, 4], &[(8, "egg", 2)]), None);
}

#[test]
fn a_furnace_makes_the_same_whether_it_is_watched_or_not() {
    let rules = rules();
    let (_, mut furnace) = holding(FURNACE, &[(0, "ore", 21), (1, "coal", 3)]);
    furnace.advance(&rules, 100);
    let (start, mut data) =
        (furnace.stored_in(&Value::Nil, FURNACE), furnace.stored_in(&Value::Nil, FURNACE));
    for now in (100..12_000).step_by(137) {
        let watched = rules.block_inventory("furnace", &data, now).unwrap();
        data = watched.stored_in(&data, FURNACE);
        assert_eq!(
            Some(&watched),
            rules.block_inventory("furnace", &start, now).as_ref(),
            "at {now}"
        );
        // Three coals last for seven and a half.
        assert_eq!(watched.count("ingot"), ((now - 100) / 1000).min(7));
    }
    let mut cold = rules.block_inventory("furnace", &data, 50_000).unwrap();
    assert_eq!((counts(&cold), cold.done_at_ms(&rules)), (vec![7, 0, 7], None));
    cold.add(&Stack::new("coal", 1), &rules);
    cold.advance(&rules, 50_000);
    assert_eq!(cold.done_at_ms(&rules), Some(51_000), "the idle time is not made up for");
}

#[test]
fn a_timed_recipe_by_hand_is_made_as_often_as_it_was_ordered() {
    let mut own =
        craft(&[(0, "pine", 5)], &[], "rope", 3).unwrap().inventories.get(OWN).unwrap().clone();
    let made = [499, 1000, 9000].map(|now| {
        own = rules().player_inventory(OWN, &own.stored_in(&Value::Nil, OWN), now);
        (own.count("pine"), own.count("rope"))
    });
    assert_eq!(made, [(5, 0), (3, 2), (2, 3)]);
    assert_eq!(craft(&[(0, "pine", 2)], &[], "rope", 3), Err(Refusal::NotEnough));
}

#[test]
fn stored_stacks_outlast_their_types_and_their_slots_and_follow_a_new_name() {
    let (_, own) = holding(OWN, &[(0, "oak", 60), (3, "relic", 7)]);
    let data = own.stored_in(&Value::record([("level", Value::Int(3))]), OWN);
    let later = Rules {
        player_slots: 1,
        aliases: [("oak".into(), "timber".into())].into(),
        ..Rules::default()
    };
    let mut own = later.player_inventory(OWN, &data, 0);
    assert_eq!((own.count("timber"), own.count("relic"), own.slots().len()), (60, 7, 4));
    assert_eq!(own.add(&Stack::new("relic", 1), &later), 0, "slots past the end take nothing");

    let seen = stored::without_items(&data);
    assert_eq!(seen, Value::record([("level", Value::Int(3))]));
    assert_eq!(stored::keeping_items(&seen, &data), data);
    assert_eq!(stored::keeping_items(&data, &seen), seen, "stale data brings no items back");
}

#[test]
fn a_crop_gives_its_drops_when_it_is_ripe_and_its_seed_before() {
    let (table, mut rules) = (starter::table(), rules());
    let drops = vec![("grain".into(), 2.5), ("nothing".into(), 0.0)];
    rules.blocks.insert("wheat".into(), BlockRules { drops, ..BlockRules::default() });
    rules
        .items
        .insert("seed".into(), ItemType { block: Some("wheat".into()), ..ItemType::default() });
    let young = table.block("wheat").unwrap();
    let ripe = young.with_level(table[young].behavior.growth_stages);
    assert_eq!(rules.drops(young, &table, None), [Stack::new("seed", 1)]);
    assert_eq!(rules.drops(ripe, &table, None), [Stack::new("grain", 2)]);
    let roll = |seed| rules.drops(ripe, &table, Some(loam_map::Random::new(seed)))[0].count;
    assert!((2400..2600).contains(&(0..1000).map(roll).sum::<u32>()));
}
