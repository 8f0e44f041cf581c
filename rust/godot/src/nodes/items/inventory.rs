//! `LoamInventory`.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use loam_items::{
    Action, Inventory, ItemData, Name, Owner, Refusal, Request, Rules, Stack, Target,
};
use loam_protocol::GridId;
use rustc_hash::FxHashMap;

use super::requests::{refuse, send};
use crate::convert::{Placement, ToEngine};
use crate::failure::{Failure, LogFailure};
use crate::nodes::world::{Driver, LoamWorld, with_session};
use crate::plain;
use crate::resources::name_of;
use crate::session::{Opening, Session, clock};

/// The item slots of a player, a block or an object.
///
/// Get an inventory from `LoamItems`. Slots count from 0, and reads always give the current
/// contents. Once its owner is gone, or a guest has closed it, its `size` is 0.
///
/// The `request_` methods act as the local player, and return the errors that `LoamItems`
/// describes.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct LoamInventory {
    /// What owns the inventory: one of the `KIND_` constants.
    #[var(no_set)]
    kind: i32,
    /// The peer who owns this inventory or crafting grid, or 0.
    #[var(no_set)]
    peer: i64,
    /// For `KIND_BLOCK`, the block's main cell.
    #[var(no_set)]
    cell: Vector3i,
    /// The `id` of the object that owns the inventory, or 0.
    #[var(no_set)]
    object_id: i64,
    /// The number of slots. A station, such as a furnace, has its inputs first, then its fuel, then
    /// its outputs.
    #[var(get, no_set)]
    size: PhantomVar<i32>,

    owner: Owner,
    /// The opening of its world. A player's inventory belongs to the main world.
    opening: Opening,
    /// How it was when `changed` was last due.
    seen: Option<Inventory>,
    base: Base<RefCounted>,
}

/// The inventories that one open world has given out.
#[derive(Default)]
pub struct InventoryHandles(FxHashMap<Owner, Gd<LoamInventory>>);

#[godot_api]
impl LoamInventory {
    /// A player's own inventory.
    #[constant]
    const KIND_PLAYER: i32 = 0;
    /// A player's crafting grid.
    #[constant]
    const KIND_CRAFTING_GRID: i32 = 1;
    /// The inventory of a block, such as a chest or a furnace.
    #[constant]
    const KIND_BLOCK: i32 = 2;
    /// The inventory of an object.
    #[constant]
    const KIND_OBJECT: i32 = 3;

    /// Fires by the end of the frame when the contents or the current recipe have changed, whatever
    /// the cause.
    #[signal]
    fn changed();

    /// Returns `size`.
    #[func]
    fn get_size(&self) -> i32 {
        self.read().map_or(0, |it| it.slots().len() as i32)
    }

    /// Returns the item in `slot`, or `&""` if the slot is empty or does not exist.
    #[func]
    fn get_item(&self, slot: i64) -> StringName {
        self.stack(slot).map(|stack| StringName::from(&*stack.item)).unwrap_or_default()
    }

    /// Returns how many items are in `slot`.
    #[func]
    fn get_count(&self, slot: i64) -> i64 {
        self.stack(slot).map_or(0, |stack| stack.count.into())
    }

    /// Returns a copy of the data of the stack in `slot`. Guests are not sent keys that begin with
    /// `_`.
    #[func]
    fn get_data(&self, slot: i64) -> VarDictionary {
        plain::decode_dictionary(
            self.stack(slot).map(|it| it.data.value().to_bytes().into()).as_ref(),
        )
    }

    /// Returns how many of `item` are in all the slots, whatever their data.
    #[func]
    fn count(&self, item: StringName) -> i64 {
        self.read().map_or(0, |it| it.count(&item.to_string()) as i64)
    }

    /// Returns the name of the timed recipe being made, or `&""`.
    #[func]
    fn get_recipe(&self) -> StringName {
        let name = self.with_rules(|it, rules, _| {
            it.recipe(rules).map(|recipe| StringName::from(&*recipe.name))
        });
        name.flatten().unwrap_or_default()
    }

    /// Returns the progress of the timed recipe being made, from 0 to 1.
    #[func]
    pub fn get_progress(&self) -> f64 {
        self.with_rules(Inventory::progress).unwrap_or(0.0)
    }

    /// Adds `count` of `item`, up to 1,000,000. Returns how many did not fit, which on failure is
    /// all. Nothing is dropped. In a station, fuel goes to the fuel slots. Host only.
    #[func(gd_self)]
    fn add(this: Gd<Self>, item: StringName, count: i64) -> i64 {
        let data = VarDictionary::new().upcast_any_dictionary();
        Self::try_adding(this, &item, count, &data)
            .logged("LoamInventory.add")
            .unwrap_or(count.max(0))
    }

    /// Adds items as `add` does, with up to 4 KiB of plain values as their `data`. Returns how many
    /// did not fit. Items with different data never share a slot. Host only.
    #[func(gd_self)]
    fn add_with_data(this: Gd<Self>, item: StringName, count: i64, data: AnyDictionary) -> i64 {
        Self::try_adding(this, &item, count, &data)
            .logged("LoamInventory.add_with_data")
            .unwrap_or(count.max(0))
    }

    /// Removes `count` of `item`, taking items without data first. If there are too few, it removes
    /// none and returns `ERR_UNAVAILABLE`. Host only.
    #[func(gd_self)]
    fn remove(this: Gd<Self>, item: StringName, count: i64) -> Error {
        let remove = || {
            let count = self::count(count)?;
            Self::change(&this, |inventory, _| inventory.remove(&item.to_string(), count))
        };
        remove().code("LoamInventory.remove")
    }

    /// Replaces the stack in `slot` with `count` of `item`, up to the item's `max_stack`. A count
    /// of 0 empties the slot. Host only.
    #[func(gd_self)]
    fn set_stack(
        this: Gd<Self>,
        slot: i64,
        item: StringName,
        count: i64,
        data: AnyDictionary,
    ) -> Error {
        let set = || {
            let stack = new_stack(&Self::ready_world(&this)?, &item, count, &data)?;
            let slot = usize::try_from(slot).map_err(|_| Refusal::NoSuchSlot)?;
            Self::change(&this, |inventory, rules| inventory.set(slot, stack, rules))
        };
        set().code("LoamInventory.set_stack")
    }

    /// Drops all the contents at `position`, in global space, as when a player dies. Host only.
    ///
    /// A player's things fall in the world that the player is in, so spill before you move it to
    /// another. That player does not pick them up until it has walked away and come back.
    #[func(gd_self)]
    fn spill(this: Gd<Self>, position: Vector3) -> Error {
        let spill = || {
            let mut world = Self::ready_world(&this)?;
            let player = this.bind().owner.peer();
            if let Some(peer) = player {
                let driver = Driver::require(&world)?;
                let place = driver.with(|it| it.game.borrow().location(peer));
                world = place.flatten().and_then(|grid| driver.node(grid)).unwrap_or(world);
            }
            LoamWorld::catch_up(&mut world)?;
            Placement::of(&world).position(position)?;
            let stacks = Self::change_quietly(&this, |inventory, _| Ok(inventory.take_all()))?;
            super::drop_stacks(world, position, stacks, player)?;
            Self::tell_if_changed(this.clone());
            Ok(())
        };
        spill().code("LoamInventory.spill")
    }

    /// Asks to move `count` items from `slot` to `to_slot` of the inventory `to`, which may be this
    /// one. If that slot holds the same item, as many move as fit. If it holds another item, a
    /// whole stack swaps with it.
    #[func(gd_self)]
    pub fn request_move(
        this: Gd<Self>,
        slot: i64,
        to: Option<Gd<LoamInventory>>,
        to_slot: i64,
        count: i64,
    ) -> Error {
        let target =
            u16::try_from(to_slot).map(Target::Slot).map_err(|_| Refusal::NoSuchSlot.into());
        target
            .and_then(|target| Self::try_moving(&this, slot, to, target, count))
            .code("LoamInventory.request_move")
    }

    /// Asks to move up to `count` items from `slot` to wherever they fit in `to`, as a shift-click
    /// does.
    #[func(gd_self)]
    fn request_transfer(
        this: Gd<Self>,
        slot: i64,
        to: Option<Gd<LoamInventory>>,
        count: i64,
    ) -> Error {
        Self::try_moving(&this, slot, to, Target::Among(0..u16::MAX), count)
            .code("LoamInventory.request_transfer")
    }

    /// Asks to throw `count` items from `slot` on the ground.
    #[func(gd_self)]
    pub fn request_drop(this: Gd<Self>, slot: i64, count: i64) -> Error {
        let drop = || {
            let (world, owner) = (Self::acting_world(&this, &this)?, this.bind().owner);
            let (slot, item) = Self::slot_of(&world, owner, slot)?;
            send(
                &world,
                Request {
                    action: Action::Drop { from: (owner, slot), count: self::count(count)? },
                    item,
                },
            )
        };
        drop().code("LoamInventory.request_drop")
    }

    /// Closes this inventory for the local player, if it belongs to a block or an object.
    #[func(gd_self)]
    fn request_close(this: Gd<Self>) -> Error {
        let request = Request::bare(Action::Close(this.bind().owner));
        Self::acting_world(&this, &this)
            .and_then(|world| send(&world, request))
            .code("LoamInventory.request_close")
    }
}

impl LoamInventory {
    /// The handle for `owner` in `world`, whether or not it has an inventory.
    pub(in crate::nodes) fn of(world: &Gd<LoamWorld>, owner: Owner) -> Option<Gd<Self>> {
        let world = if owner.peer().is_some() {
            Driver::of(world)?.node(GridId::MAIN)?
        } else {
            world.clone()
        };
        with_session(&world, |Session { world, opening, inventories, .. }| {
            let new = || {
                let (kind, object) = match owner {
                    Owner::Player(_) => (Self::KIND_PLAYER, 0),
                    Owner::CraftingGrid(_) => (Self::KIND_CRAFTING_GRID, 0),
                    Owner::Block(_) => (Self::KIND_BLOCK, 0),
                    Owner::Object(id) => (Self::KIND_OBJECT, id),
                };
                Gd::from_init_fn(|base| Self {
                    kind,
                    peer: owner.peer().unwrap_or(0).into(),
                    cell: owner.cell().unwrap_or_default().to_engine(),
                    object_id: object as i64,
                    size: PhantomVar::default(),
                    owner,
                    opening: opening.clone(),
                    seen: world.game().inventory(world.grid, owner),
                    base,
                })
            };
            inventories.0.entry(owner).or_insert_with(new).clone()
        })
    }

    /// The handle for `owner`, if that has any slots which this peer may see.
    pub(super) fn existing(world: &Gd<LoamWorld>, owner: Owner) -> Option<Gd<Self>> {
        let inventory = with_session(world, |it| it.world.game().inventory(it.world.grid, owner))??;
        Self::of(world, owner).filter(|_| !inventory.slots().is_empty())
    }

    /// Those that this peer's player has open, the oldest first.
    pub(super) fn open_ones(driver: &Driver) -> Vec<Gd<Self>> {
        let Some((grid, owners)) = driver.with(|it| it.game.borrow().open_inventories()) else {
            return Vec::new();
        };
        owners.into_iter().filter_map(|owner| Self::of(&driver.node(grid)?, owner)).collect()
    }

    /// Emits `changed` for the inventories of `world` that have, and lets go of those that nobody uses.
    pub(super) fn follow_all(world: &Gd<LoamWorld>) {
        let heard = with_session(world, |Session { inventories, .. }| {
            let is_heard = |it: &Gd<Self>| it.has_connections("changed");
            inventories.0.retain(|_, it| {
                it.get_reference_count() > 1 || (is_heard(it) && it.bind().may_last())
            });
            inventories.0.values().filter(|it| is_heard(it)).cloned().collect::<Vec<_>>()
        });
        heard.into_iter().flatten().for_each(Self::tell_if_changed);
    }

    /// Checks a slot of the inventory of `owner`, and gives it with its item. If there is no such
    /// inventory, the slot is empty, and the request that it goes into is refused with a reason.
    pub(super) fn slot_of(
        world: &Gd<LoamWorld>,
        owner: Owner,
        slot: i64,
    ) -> Result<(u16, Name), Failure> {
        let inventory = with_session(world, |it| it.world.game().inventory(it.world.grid, owner));
        let Some(inventory) = inventory.ok_or_else(Failure::closed)? else {
            return Ok((slot.try_into().map_err(|_| Refusal::NoSuchSlot)?, Name::default()));
        };
        let size = inventory.slots().len();
        let index = u16::try_from(slot).ok().filter(|&slot| usize::from(slot) < size);
        let index = index.ok_or_else(|| {
            Failure::out_of_range(format!("there is no slot {slot}: there are {size}, from 0"))
        })?;
        Ok((
            index,
            inventory.slot(index.into())?.map(|stack| stack.item.clone()).unwrap_or_default(),
        ))
    }

    pub(in crate::nodes) fn owner(&self) -> Owner {
        self.owner
    }

    pub(in crate::nodes) fn world(&self) -> Option<Gd<LoamWorld>> {
        self.opening.node()
    }

    pub(in crate::nodes) fn read(&self) -> Option<Inventory> {
        with_session(&self.world()?, |it| it.world.game().inventory(it.world.grid, self.owner))?
    }

    pub(in crate::nodes) fn stack_in(&self, slot: usize) -> Option<Stack> {
        self.read()?.slot(slot).ok()?.cloned()
    }

    pub(in crate::nodes) fn rules(&self) -> Option<Arc<Rules>> {
        with_session(&self.world()?, |it| it.world.game().item_rules().cloned())?
    }

    pub(in crate::nodes) fn try_moving(
        this: &Gd<Self>,
        slot: i64,
        to: Option<Gd<Self>>,
        target: Target,
        count: i64,
    ) -> Result<(), Failure> {
        let to = to.ok_or_else(|| Failure::invalid("the inventory to move to is null"))?;
        let (world, owner) = (Self::acting_world(this, &to)?, this.bind().owner);
        let (slot, item) = Self::slot_of(&world, owner, slot)?;
        let action = Action::Move {
            from: (owner, slot),
            to: to.bind().owner,
            target,
            count: self::count(count)?,
        };
        let request = Request { action, item };
        let is_apart =
            to.bind().owner.peer().is_none() && to.bind().world().as_ref() != Some(&world);
        match is_apart {
            true => Err(refuse(&world, request, Refusal::OutOfReach)),
            false => send(&world, request),
        }
    }

    /// Whether a listener may yet hear of it: it is there, or it is a guest's own and is yet to come.
    fn may_last(&self) -> bool {
        self.seen.is_some() || self.owner.peer().is_some()
    }

    fn stack(&self, slot: i64) -> Option<Stack> {
        self.stack_in(slot.try_into().ok()?)
    }

    fn with_rules<T>(&self, read: impl FnOnce(&Inventory, &Rules, u64) -> T) -> Option<T> {
        let now_ms = with_session(&self.world()?, |it| it.world.game().item_clock_ms(clock()))?;
        Some(read(&self.read()?, &*self.rules()?, now_ms))
    }

    /// Its world, with a host that has the game's items as they now are.
    fn ready_world(this: &Gd<Self>) -> Result<Gd<LoamWorld>, Failure> {
        let world = this.bind().world().ok_or_else(Failure::closed)?;
        super::LoamItems::hand_over(&Driver::require(&world)?, true);
        Ok(world)
    }

    /// The world that a request about both inventories is made in: that of the first which is no player's.
    fn acting_world(this: &Gd<Self>, other: &Gd<Self>) -> Result<Gd<LoamWorld>, Failure> {
        let mut fixed = None;
        let driver = Driver::require(&this.bind().world().ok_or_else(Failure::closed)?)?;
        for inventory in [this, other].map(Gd::bind) {
            let world = inventory
                .world()
                .filter(|it| driver.nodes().contains(it))
                .ok_or(Refusal::NoInventory)?;
            fixed = fixed.or(inventory.owner.peer().is_none().then_some(world));
        }
        let mut world = fixed.or_else(|| driver.own_world()).ok_or_else(Failure::closed)?;
        LoamWorld::catch_up(&mut world)?;
        Ok(world)
    }

    fn try_adding(
        this: Gd<Self>,
        item: &StringName,
        count: i64,
        data: &AnyDictionary,
    ) -> Result<i64, Failure> {
        let stack = new_stack(&Self::ready_world(&this)?, item, count, data)?;
        Self::change(&this, |inventory, rules| Ok(count - i64::from(inventory.add(&stack, rules))))
    }

    fn change<T>(
        this: &Gd<Self>,
        change: impl FnOnce(&mut Inventory, &Rules) -> Result<T, Refusal>,
    ) -> Result<T, Failure> {
        Self::change_quietly(this, change).inspect(|_| Self::tell_if_changed(this.clone()))
    }

    fn change_quietly<T>(
        this: &Gd<Self>,
        change: impl FnOnce(&mut Inventory, &Rules) -> Result<T, Refusal>,
    ) -> Result<T, Failure> {
        let (world, owner) = (Self::ready_world(this)?, this.bind().owner);
        let change = |Session { world, .. }: &mut Session| {
            Ok(world.host()?.change_inventory(world.grid, owner, change)?)
        };
        with_session(&world, change).ok_or_else(Failure::closed)?
    }

    fn tell_if_changed(mut this: Gd<Self>) {
        let present = this.bind().read();
        if std::mem::replace(&mut this.bind_mut().seen, present.clone()) != present {
            this.signals().changed().emit();
        }
    }
}

/// Checks a `count` argument.
pub(super) fn count(count: i64) -> Result<u32, Failure> {
    let fitting = u32::try_from(count).ok().filter(|&count| count <= Rules::MAX_STACK);
    fitting.ok_or_else(|| {
        Failure::out_of_range(format!(
            "the count is {count}, but must be 0 to {}",
            Rules::MAX_STACK
        ))
    })
}

/// Checks the arguments for items that the host of `world` makes out of nothing.
pub(super) fn new_stack(
    world: &Gd<LoamWorld>,
    item: &StringName,
    count: i64,
    data: &AnyDictionary,
) -> Result<Stack, Failure> {
    let (name, count) = (name_of(item).unwrap_or_default(), self::count(count)?);
    let data =
        ItemData::new(&plain::to_value(&data.to_variant())?).map_err(Failure::out_of_range)?;
    let check = |session: &mut Session| {
        let is_known = session.world.host()?.item_rules().ok_or(Refusal::NoItems)?.knows(&name);
        if count > 0 && !is_known {
            return Err(Failure::new(
                Error::ERR_DOES_NOT_EXIST,
                format!("there is no item or block named \"{item}\""),
            ));
        }
        session.learn_colors(&[name.to_string()])
    };
    with_session(world, check).ok_or_else(Failure::closed)??;
    Ok(Stack { item: name, count, data })
}
