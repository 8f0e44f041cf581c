//! A game's items: its rules, and what the game itself does to inventories.

use std::sync::Arc;
use std::time::Duration;

use loam_items::{Inventories, Inventory, Owner, Refusal, Rules, stored};
use loam_map::{BlockData, Edit, Value};
use loam_objects::{ObjectId, ObjectInfo};
use loam_protocol::GridId;
use loam_sim::{MAX_PLAYER_DATA_BYTES, Order};

use super::Host;
use crate::items::{GameItems, Holdings};
use crate::land::Persistence;

/// The names of records of the main grid.
const RULES: &str = "item rules";
const CLOCK: &str = "item clock";

/// A change to what an inventory is kept in, that is known to be within the limits.
pub(super) enum InventoryWrite {
    /// A player's key, and its data.
    Player(String, BlockData),
    Block(Edit),
    Object(ObjectId, Value),
}

impl Host {
    /// The game's items, blocks and recipes, if it has items.
    pub fn item_rules(&self) -> Option<&Arc<Rules>> {
        self.items.rules.as_ref()
    }

    /// The clock that recipes are timed by.
    pub fn item_clock_ms(&self) -> u64 {
        self.items.now_ms()
    }

    /// Sets the game's items, before its grids' types of objects. With none, inventories are kept as they are.
    pub fn set_item_rules(&mut self, rules: Option<Arc<Rules>>) {
        // Rules that are the very same are not compared entry by entry.
        let is_new = self.items.rules.as_ref().map(Arc::as_ptr) != rules.as_ref().map(Arc::as_ptr);
        let persistence = &mut self.grids[GridId::MAIN.index()].persistence;
        if is_new || (rules.is_none() && persistence.has_record(RULES)) {
            persistence.set_record(RULES, &rules);
        }
        if is_new {
            self.items.rules = rules;
            self.share_items(true);
        }
    }

    /// The inventory of `owner` in `grid`, if there is one and it is loaded. A station with no slots has an empty one.
    pub fn inventory(&self, grid: GridId, owner: Owner) -> Option<Inventory> {
        self.holdings()?.read(grid, owner, self.key_of(owner)?)
    }

    /// Lets the game `change` an inventory. If that or the storing fails, nothing has changed.
    pub fn change_inventory<T>(
        &mut self,
        grid: GridId,
        owner: Owner,
        change: impl FnOnce(&mut Inventory, &Rules) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let rules = self.items.rules.clone().ok_or(Refusal::NoItems)?;
        let mut inventory = self.inventory(grid, owner).ok_or(Refusal::NoInventory)?;
        let before = [(owner, inventory.clone())].into_iter().collect();
        let result = change(&mut inventory, &rules)?;
        let writes =
            self.prepare_writes(grid, &before, &[(owner, inventory)].into_iter().collect())?;
        self.write_inventories(grid, writes);
        Ok(result)
    }

    pub(super) fn holdings(&self) -> Option<Holdings<'_>> {
        self.items.holdings(&self.grids, &self.storage)
    }

    /// Works out how to store those of the inventories `after` that are not as they were `before`.
    pub(super) fn prepare_writes(
        &mut self,
        id: GridId,
        before: &Inventories,
        after: &Inventories,
    ) -> Result<Vec<InventoryWrite>, Refusal> {
        let rules = self.items.rules.clone().ok_or(Refusal::NoItems)?;
        let (mut writes, mut player) = (Vec::new(), None::<(String, Value)>);
        for (owner, inventory) in after.iter().filter(|&(owner, it)| before.get(owner) != Some(it))
        {
            let mut inventory = inventory.clone();
            inventory.advance(&rules, self.items.now_ms());
            match owner {
                // A request involves one player, whose inventory and crafting grid share its data.
                Owner::Player(_) | Owner::CraftingGrid(_) => {
                    let key = self.key_of(owner).ok_or(Refusal::NoInventory)?;
                    let stored =
                        || (key.to_owned(), stored::value_of(self.storage.player_data(key)));
                    let (_, data) = player.get_or_insert_with(stored);
                    *data = inventory.stored_in(data, owner);
                }
                Owner::Block(cell) => {
                    let edit = self.grid_mut(id).inventory_edit(cell, &inventory);
                    writes.push(InventoryWrite::Block(edit.map_err(|_| Refusal::TooMuchData)?));
                }
                Owner::Object(object) => {
                    let population = self.grid_mut(id).simulation.objects().population();
                    let mut facts = ObjectInfo::clone(
                        &population.get(object).ok_or(Refusal::NoInventory)?.facts,
                    );
                    facts.set(stored::SLOTS.into(), inventory.slots_value());
                    facts.weight().ok_or(Refusal::TooMuchData)?;
                    writes.push(InventoryWrite::Object(object, inventory.slots_value()));
                }
            }
        }
        if let Some((key, data)) = player {
            let (bytes, old) =
                (data.to_bytes(), self.storage.player_data(&key).map_or(0, |it| it.len()));
            if bytes.len() > MAX_PLAYER_DATA_BYTES.max(old) {
                return Err(Refusal::TooMuchData);
            }
            writes.push(InventoryWrite::Player(key, bytes.into()));
        }
        Ok(writes)
    }

    pub(super) fn write_inventories(&mut self, id: GridId, writes: Vec<InventoryWrite>) {
        let grid = &mut self.grids[id.index()];
        for write in writes {
            match write {
                InventoryWrite::Player(key, data) => self.storage.set_player_data(&key, data),
                InventoryWrite::Block(edit) => grid.store_data(&edit),
                InventoryWrite::Object(object, slots) => {
                    let order = Order::Set(stored::SLOTS.into(), slots);
                    grid.simulation
                        .objects_mut()
                        .order(object, order)
                        .expect("it was found to fit");
                }
            }
        }
        self.peers.relay(id, grid);
    }

    /// Keeps the clock for recipes to the game's time, which is `now`. It stands while the main grid's
    /// simulation is paused.
    pub(super) fn pass_item_time(&mut self, now: Duration) {
        let main = &self.grids[GridId::MAIN.index()];
        let is_paused = main.is_paused && main.simulation.settings().is_some();
        self.items.pass_time(now, is_paused || self.items.rules.is_none());
        if self.items.rules.is_some() {
            self.share_items(false);
        }
    }

    /// Moves that clock on by one of the main grid's ticks, which the game has asked for.
    pub(super) fn pass_item_tick(&mut self) {
        let settings = self.grids[GridId::MAIN.index()].simulation.settings();
        if let Some(settings) = settings.filter(|_| self.items.rules.is_some()) {
            self.items.clock += Duration::from_secs(1) / settings.ticks_per_second();
            self.share_items(false);
        }
    }

    /// Takes on the items of the game that last had the save.
    pub(super) fn adopt_saved_item_rules(&mut self) {
        let rules: Option<Rules> = self.grid_mut(GridId::MAIN).persistence.record(RULES).flatten();
        self.items.rules = rules.filter(Rules::is_valid).map(Arc::new);
        self.share_items(true);
    }

    pub(super) fn store_item_clock(&mut self) {
        if self.items.rules.is_some() {
            let now_ms = self.items.now_ms();
            self.grid_mut(GridId::MAIN).persistence.set_record(CLOCK, &now_ms);
        }
    }

    fn share_items(&mut self, has_new_rules: bool) {
        self.grids.iter_mut().for_each(|grid| grid.set_items(self.items.context(), has_new_rules));
    }

    /// The key of the player that `owner` is, if that is in the game. Any other owner has an empty one.
    fn key_of(&self, owner: Owner) -> Option<&str> {
        let Some(peer) = owner.peer() else { return Some("") };
        self.peers.player_key(peer)
    }
}

/// The items of a game whose main grid has this `persistence`, before it has said what its rules are.
pub(super) fn resume(persistence: &mut Persistence) -> GameItems {
    GameItems::resume(persistence.record(CLOCK).unwrap_or(0))
}
