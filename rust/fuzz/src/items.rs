//! Items: their rules and inventories as a save has them, and a short game for samples of their messages.

use std::sync::Arc;
use std::time::Duration;

use loam_client::Guest;
use loam_items::{
    Action, BlockRules, ItemType, Layout, Owner, Recipe, Refusal, Request, Rules, Stack, Target,
    stored,
};
use loam_map::{Area, Cell, Edit, Value};
use loam_protocol::{GridId, HOST};
use loam_server::Host;
use loam_sim::{ObjectSettings, middle_of};

use crate::world;

/// The sample's filter refuses requests for this many.
pub const REFUSED_COUNT: u32 = 7;

const MAIN: GridId = GridId::MAIN;
const FURNACE: Cell = Cell::new(6, 0, 6);
const DIGGING_ROUND: u32 = 32;
const ROCK: Cell = Cell::new(7, -1, 7);

/// Checks that valid rules can be saved again, and can work a furnace and a crafting grid.
pub fn check_rules(bytes: &[u8]) -> bool {
    let Some(rules) = serde_json::from_slice(bytes).ok().filter(Rules::is_valid) else {
        return false;
    };
    serde_json::to_vec(&rules).expect("rules can be saved");
    let data = stored::value_of(Some(&inventory_samples()[0][..].into()));
    rules.block_inventory("furnace", &data, 1 << 40);
    let mut grid = rules.player_inventory(Owner::CraftingGrid(HOST), &data, 0);
    grid.add(&Stack::new("stone", 200), &rules);
    rules.recipes.iter().for_each(|recipe| _ = recipe.is_laid_out_in(&grid, &rules));
    rules.drops(world::block("stone"), &world::TABLE, Some(loam_map::Random::new(0)));
    rules.dig_ms("stone", "pick");
    true
}

pub fn rules_samples() -> Vec<Vec<u8>> {
    vec![serde_json::to_vec(&rules()).expect("rules can be saved")]
}

/// Checks that whatever a block's data holds reads as an inventory that is stored without loss.
pub fn check_inventory(bytes: &[u8]) -> bool {
    let Some(data) = Value::from_typed_bytes(bytes) else { return false };
    let read =
        |data: &Value| rules().block_inventory("furnace", data, 5000).expect("a furnace has slots");
    let inventory = read(&data);
    assert!(inventory.is_valid());
    let again = read(&inventory.stored_in(&data, Owner::Block(FURNACE)));
    assert_eq!(again.stacks().collect::<Vec<_>>(), inventory.stacks().collect::<Vec<_>>());
    inventory.stacks().next().is_some()
}

pub fn inventory_samples() -> Vec<Vec<u8>> {
    let rules = rules();
    let mut furnace =
        rules.block_inventory("furnace", &Value::Nil, 0).expect("a furnace has slots");
    let data =
        loam_items::ItemData::new(&Value::record([("wear", Value::Int(1))])).expect("it is small");
    furnace.add(&Stack { data, ..Stack::new("stone", 20) }, &rules);
    furnace.add(&Stack::new("log", 9), &rules);
    furnace.advance(&rules, 0);
    vec![furnace.stored_in(&Value::Nil, Owner::Block(FURNACE)).to_bytes()]
}

/// Gives a game items, a furnace that is at work, and a stack on the ground.
pub fn furnish(host: &mut Host) {
    host.set_item_rules(Some(Arc::new(rules())));
    host.grid_mut(MAIN).set_object_settings(Some(ObjectSettings::default()));
    host.grid_mut(MAIN).want(HOST, &[Area::around(Cell::ZERO, 0)]);
    let data = inventory_samples()[0][..].into();
    let mut volume = loam_map::Volume::new(Cell::ONE).expect("it is small");
    let furnace = loam_map::VolumeBlock { name: "furnace".into(), ..Default::default() };
    volume
        .fill(volume.cells(), furnace)
        .and_then(|()| volume.set_data(Cell::ZERO, data))
        .expect("it has a block");
    let volume = Arc::new(volume.to_patch(host.table(), true).expect("it is a starter block"));
    host.edit(MAIN, &Edit::Paste { volume, at: FURNACE, turn: Default::default() }, 0)
        .expect("it is in the world");
    let objects = &mut host.grid_mut(MAIN).simulation_mut().objects_mut();
    objects.drop_stack(middle_of(Cell::X * 4), None, Stack::new("stone", 3));
}

/// Has `guest` make one request of each kind, and the host dig.
pub fn play(round: u32, host: &mut Host, guest: &mut Guest) {
    ask(round, guest).expect("the sample is honest");
    if round == DIGGING_ROUND {
        host.start_own_digging(MAIN, dig(), Duration::from_secs(9)).expect("it is stone");
    }
}

/// Has `guest` make the requests of one round.
pub fn ask(round: u32, guest: &mut Guest) -> Result<(), Refusal> {
    let (own, furnace) = (Owner::Player(guest.peer()), Owner::Block(FURNACE));
    let requests = match round {
        26 => vec![(Action::Open(furnace), "")],
        29 => vec![
            (
                Action::Move {
                    from: (furnace, 0),
                    to: own,
                    target: Target::Among(0..9),
                    count: 15,
                },
                "stone",
            ),
            (
                Action::Move {
                    from: (own, 0),
                    to: own,
                    target: Target::Slot(2),
                    count: REFUSED_COUNT,
                },
                "stone",
            ),
            (Action::Craft { recipe: "pick".into(), times: 1 }, ""),
            (Action::Place { slot: 0, cell: ROCK + Cell::Y, orientation: 0 }, "stone"),
            (Action::Use { slot: 0, cell: Some(ROCK) }, "stone"),
            (Action::Drop { from: (own, 0), count: 1 }, "stone"),
            (Action::PickUp(1), "stone"),
            (Action::Close(furnace), ""),
        ],
        DIGGING_ROUND => return guest.start_digging(MAIN, dig(), Duration::ZERO).map(drop),
        _ => Vec::new(),
    };
    let mut requests =
        requests.into_iter().map(|(action, item)| Request { action, item: item.into() });
    requests.try_for_each(|request| guest.request_items(MAIN, request))
}

fn dig() -> Request {
    Request::bare(Action::Dig { slot: 1, cell: ROCK, seen: world::block("stone").id() })
}

fn rules() -> Rules {
    let pick = Recipe {
        name: "pick".into(),
        ingredients: vec![("rock".into(), 2)],
        results: vec![("pick".into(), 1)],
        ..Recipe::default()
    };
    let shaped = Recipe {
        name: "shaped".into(),
        shape: vec![vec![Some("rock".into()), None]; 2],
        ..pick.clone()
    };
    let timed = Recipe {
        name: "timed".into(),
        station: Some("furnace".into()),
        duration_ms: 3000,
        ..pick.clone()
    };
    let stone = BlockRules {
        hardness: 0.02,
        drops: vec![("stone".into(), 1.5)],
        tags: vec!["rock".into()],
        ..BlockRules::default()
    };
    let furnace =
        BlockRules { layout: Layout { inputs: 1, fuel: 1, outputs: 1 }, ..BlockRules::default() };
    Rules {
        items: [
            ("log".into(), ItemType { fuel_ms: 2000, ..ItemType::default() }),
            ("pick".into(), ItemType::default()),
        ]
        .into(),
        blocks: [("stone".into(), stone), ("furnace".into(), furnace)].into(),
        recipes: vec![pick, shaped, timed],
        player_slots: 4,
        ..Rules::default()
    }
}
