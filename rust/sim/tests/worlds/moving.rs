//! Objects going from one world to another.

use loam_map::{CellBox, Value};
use loam_objects::{Kind, Object, ObjectEvent, ObjectId};
use loam_sim::{Event, ObjectError, ObjectType, Order};

use crate::world::{World, at, item, scripted};

pub const PURSE: &str = r#"
    local function add(self, name, amount) self:set(name, (self:get(name) or 0) + amount) end
    return {
        spawned = function(self) add(self, "births", 1) end,
        ring = function(self) add(self, "rings", 1) end,
        gold = function(self, amount, sender)
            add(self, "gold", amount)
            self:set("sender", sender)
        end,
        picked_up = function(self) add(self, "gold", 1) end,
        refund = function(self, amount, sender)
            add(self, "gold", -amount)
            sender:send("gold", amount)
        end,
    }"#;

fn cross(id: ObjectId, from: &mut World, to: &mut World) -> Result<(Object, Object), ObjectError> {
    from.sim.objects_mut().move_object(id, to.sim.objects_mut(), at(3))
}

#[test]
fn an_object_keeps_its_properties_and_the_seconds_left_of_its_messages() {
    let [mut surface, mut cavern] = World::pair(&[("purse", scripted(PURSE))]);
    let (id, other) = (surface.spawn("purse", 0), surface.spawn("purse", 5));
    surface.order(id, Order::Tag("tame".into(), true));
    surface.order(id, Order::Timer("ring".into(), Some(1.0)));
    surface.order(id, Order::Send("gold".into(), Value::Int(7), 2.0, Some(other)));
    surface.ticks(10);
    surface.order(id, Order::Walk(Some([9, 0, 0].into())));
    cavern.spawn("purse", 8);
    let (old, new) = cross(id, &mut surface, &mut cavern).unwrap();
    assert_eq!((old.id, old.motion.position), (id, at(0)));
    assert_eq!((new.id, new.motion.position, &new.walk), (2, at(3), &None));
    assert!(new.facts.has_tag("tame"));

    let mut changes = Vec::new();
    for tick in 1..=125 {
        let before = cavern.object(new.id).facts.clone();
        cavern.ticks(1);
        changes.extend((before != cavern.object(new.id).facts).then_some(tick));
    }
    assert_eq!(changes, [25, 75, 125]);
    let numbers = ["births", "rings", "gold", "sender"].map(|name| cavern.number(new.id, name));
    assert_eq!(numbers, [1, 3, 7, 0]);
    surface.ticks(1);
    assert_eq!((surface.count(), surface.events, cavern.events), (1, vec![], vec![]));
}

#[test]
fn a_building_gives_up_its_cells() {
    let hut = ObjectType { kind: Kind::Building, ..ObjectType::default() };
    let [mut surface, mut cavern] = World::pair(&[("hut", hut)]);
    let (id, cells) = (surface.spawn("hut", 0), CellBox::of(at(0).cell));
    surface.order(id, Order::Claim(cells));
    cross(id, &mut surface, &mut cavern).unwrap();
    for world in [surface, cavern] {
        assert!(world.sim.objects().population().owners_of(cells).is_empty());
    }
}

#[test]
fn a_move_that_cannot_be_made_changes_nothing() {
    let types = [("purse", scripted(PURSE)), ("coin", item())];
    let [mut surface, mut cavern] = World::pair(&types);
    let (id, coin) = (surface.spawn("purse", 0), surface.spawn("coin", 0));
    surface.order(id, Order::PickUp(coin));
    surface.sim.objects_mut().place_player(1, at(0), 0.0, &[]);
    let (before, player) = (surface.object(id).clone(), surface.sim.objects().player(1).unwrap());

    assert!(matches!(cross(player, &mut surface, &mut cavern), Err(ObjectError::Senseless(_))));
    assert_eq!(cross(99, &mut surface, &mut cavern), Err(ObjectError::Gone));
    cavern.set_types(&[], 100);
    assert_eq!(cross(id, &mut surface, &mut cavern), Err(ObjectError::UnknownType("purse".into())));
    cavern.set_types(&types, 0);
    assert_eq!(cross(id, &mut surface, &mut cavern), Err(ObjectError::TooMany(0)));
    assert_eq!((surface.object(id), surface.count(), cavern.count()), (&before, 2, 0));
}

#[test]
fn a_message_that_the_game_has_yet_to_hear_goes_along() {
    let [mut surface, mut cavern] = World::pair(&[("plain", ObjectType::default())]);
    let id = surface.spawn("plain", 0);
    surface.ticks(1);
    surface.send(id, "gold", 4, 0.0);
    assert!(surface.begin(100));
    let (_, new) = cross(id, &mut surface, &mut cavern).unwrap();
    surface.hear();
    cavern.ticks(2);
    assert_eq!(surface.undelivered(), []);
    let message = ObjectEvent::Message(new.id, "gold".into(), Value::Int(4));
    assert_eq!(cavern.events, [Event::Object(message)]);
}

/// Has `leave` take a purse to the cavern at each point of a tick in which it gets gold, picks up a
/// coin and is paid by another. Wherever the gold ends up, it must add up.
pub fn gold_adds_up_at_any_point_of_a_tick(
    arrive: fn(&mut World) -> ObjectId,
    leave: fn(ObjectId, &mut World, &mut World) -> ObjectId,
) {
    let types = [("purse", scripted(PURSE)), ("player", scripted(PURSE)), ("coin", item())];
    let mut coins_left = Vec::new();
    for slices in 0.. {
        let [mut surface, mut cavern] = World::pair(&types);
        let (id, shop) = (arrive(&mut surface), surface.spawn("purse", 5));
        let coin = surface.spawn("coin", 9);
        surface.ticks(1);
        surface.send(id, "gold", 10, 0.0);
        surface.order(id, Order::PickUp(coin));
        surface.order(shop, Order::Send("refund".into(), Value::Int(100), 0.0, Some(id)));
        cavern.spawn("purse", 8);
        cavern.begin(slices);
        let is_over = surface.begin(slices);

        let new = leave(id, &mut surface, &mut cavern);
        for world in [&mut surface, &mut cavern] {
            world.finish();
            world.ticks(3);
            assert_eq!(world.failures(), "");
        }
        let returned = match &surface.undelivered()[..] {
            [] => 0,
            [Value::Int(gold)] => *gold,
            others => panic!("{others:?}"),
        };
        let coins = surface.count() as i64 - 1;
        assert_eq!(surface.number(shop, "gold"), -100);
        assert_eq!(cavern.number(new, "gold") + returned + coins, 111, "after {slices} slices");
        assert_eq!((cavern.number(new, "births"), cavern.count()), (1, 2));
        coins_left.push(coins);
        if is_over {
            break;
        }
    }
    assert_eq!((coins_left[0], coins_left[coins_left.len() - 1]), (1, 0));
}

#[test]
fn an_object_that_moves_during_a_tick_loses_and_doubles_nothing() {
    gold_adds_up_at_any_point_of_a_tick(
        |world| world.spawn("purse", 0),
        |id, from, to| cross(id, from, to).unwrap().1.id,
    );
}
