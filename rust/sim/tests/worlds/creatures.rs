//! The short cuts in creatures' turns change nothing that a game can see.

use loam_map::{Block, Cell, CellBox, Edit};
use loam_sim::{ObjectType, Order, Settings};

use crate::world::{World, scripted};

#[test]
fn a_walker_falls_as_soon_as_its_floor_is_dug_wherever_in_a_cell_it_is() {
    let mut cruisers = 0;
    for ticks in 10..30 {
        let mut world = World::new("surface", 0, Settings::default());
        world.set_types(&[("cat", ObjectType { speed: 1.0, ..ObjectType::default() })], 100);
        let cat = world.spawn("cat", 0);
        world.order(cat, Order::Walk(Some(Cell::X * 10)));
        world.ticks(ticks);
        cruisers += usize::from(world.object(cat).motion.is_cruising);
        let (stone, pit) = (world.map.get(Cell::NEG_Y).unwrap(), CellBox::of(Cell::NEG_Y).grown(4));
        for cell in pit.cells().filter(|cell| cell.y < 0) {
            world.map.apply(&Edit::Block { cell, block: Block::AIR });
            world.sim.terrain_mut().note_cell(cell, [stone, Block::AIR], &world.map);
        }
        world.ticks(1);
        assert!(world.object(cat).point().y < 0.0, "after {ticks} ticks");
    }
    assert!(cruisers >= 5, "{cruisers}");
}

#[test]
fn what_one_thinker_does_to_what_it_sees_is_hidden_from_the_next() {
    let thinker = scripted(
        r#"return {
            spawned = function(self) self:start_timer("think", 0.1) end,
            think = function(self, seen)
                local sum = 0
                for _, other in seen do sum += other.id end
                self:set("others", sum)
                self:set("count", #seen)
                self:set("own", self.id)
                table.insert(seen, 1, self)
                table.freeze(seen)
            end,
        }"#,
    );
    let mut world = World::new("surface", 0, Settings::default());
    world.set_types(&[("owl", ObjectType { sight_range: 3.0, ..thinker })], 100);
    let [a, b, c, lone] = [0, 2, 4, 12].map(|x| world.spawn("owl", x));
    world.ticks(10);
    assert_eq!(world.failures(), "");
    for (id, seen) in [(a, vec![b]), (b, vec![a, c]), (c, vec![b]), (lone, vec![])] {
        let found = ["own", "others", "count"].map(|name| world.number(id, name) as u64);
        assert_eq!(found, [id, seen.iter().sum(), seen.len() as u64]);
    }
}

#[test]
fn an_object_is_one_key_of_a_table_however_a_script_came_by_it() {
    let thinker = scripted(
        r#"local at_first = world:find(vector.zero, 64)
        return {
            spawned = function(self) self:start_timer("think", 0.1) end,
            think = function(self, seen)
                local known = { [self] = true }
                for _, list in { seen, at_first, world:find(self.position, 64) } do
                    for _, other in list do
                        known[other] = true
                        known[world:get_object(other.id)] = true
                    end
                end
                local sum = 0
                for other in known do sum += other.id end
                self:set("sum", sum)
            end,
        }"#,
    );
    let mut world = World::new("surface", 0, Settings::default());
    world.set_types(&[("owl", ObjectType { sight_range: 3.0, ..thinker })], 100);
    let owls = [0, 2, 4, 12].map(|x| world.spawn("owl", x));
    world.ticks(10);
    assert_eq!(world.failures(), "");
    assert_eq!(owls.map(|id| world.number(id, "sum") as u64), [owls.iter().sum::<u64>(); 4]);
}
