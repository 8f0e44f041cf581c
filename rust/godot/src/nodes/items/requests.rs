//! What this peer's player asks to do with items.

use std::time::Duration;

use godot::global::Error;
use godot::prelude::*;
use loam_items::{Action, Name, Owner, Refusal, Request};
use loam_map::{Block, Cell};
use loam_protocol::ItemRecord;

use super::LoamItems;
use super::inventory::{self, LoamInventory};
use crate::convert::ToLoam;
use crate::failure::{Failure, LogFailure};
use crate::nodes::objects::LoamObject;
use crate::nodes::world::{Driver, LoamWorld, with_session};
use crate::records::LoamHit;
use crate::resources::{LoamRecipe, name_of};
use crate::session::{Session, clock};
use crate::threads::Locked;

/// Calls of `request_dig` that follow closer than this are one press of the button.
const LONGEST_DIG_PAUSE: Duration = Duration::from_millis(250);

#[godot_api(secondary)]
impl LoamItems {
    /// Asks to open the block at `cell`, which must have `slots` or be a recipe's station. `opened`
    /// fires once the host agrees. A player can have up to 8 inventories open, and each closes when
    /// out of reach.
    #[func(gd_self)]
    fn request_open(this: Gd<Self>, cell: Vector3i) -> Error {
        Self::ask(&this, |world| block_request(world, cell, Action::Open))
            .code("LoamItems.request_open")
    }

    /// Closes the inventory of the block at `cell`.
    #[func(gd_self)]
    fn request_close(this: Gd<Self>, cell: Vector3i) -> Error {
        Self::ask(&this, |world| block_request(world, cell, Action::Close))
            .code("LoamItems.request_close")
    }

    /// Asks to open the inventory of an object whose type has `slots`. Close it with
    /// `LoamInventory.request_close`.
    #[func(gd_self)]
    fn request_open_object(this: Gd<Self>, object: Option<Gd<LoamObject>>) -> Error {
        let open = |id| Action::Open(Owner::Object(id));
        let make = |world: &_| Ok(Request::bare(open(id_in(world, object, open)?)));
        Self::ask(&this, make).code("LoamItems.request_open_object")
    }

    /// Starts digging the block at `cell`, with any tool that is in `slot`. Once the digging time
    /// is up, the block is removed and its drops go into the inventory, unless `stop_digging` comes
    /// first. Calling it again for the same cell continues the dig, so call it in every frame that
    /// the button is down.
    #[func(gd_self)]
    fn request_dig(this: Gd<Self>, cell: Vector3i, slot: i64) -> Error {
        let dig = || {
            let (world, cell) = (Self::own_world(&this)?, cell.to_loam());
            let (slot, held) = own_slot(&world, slot)?;
            let describe = |Session { world, .. }: &mut Session| {
                let block = world.map().get(cell).unwrap_or(Block::AIR);
                let seen = world.map().table().type_id(block.id());
                // What is no tool digs as a hand does, so picking something up does not begin the digging anew.
                let is_tool =
                    |it: &Name| world.game().item_rules().is_some_and(|rules| rules.is_tool(it));
                let item = Some(held).filter(is_tool).unwrap_or_default();
                Request { action: Action::Dig { slot, cell, seen }, item }
            };
            let request = with_session(&world, describe).ok_or_else(Failure::closed)?;
            let start = |Session { world, .. }: &mut Session| {
                world.game_mut().start_digging(world.grid, request.clone(), clock())
            };
            match with_session(&world, start).ok_or_else(Failure::closed)? {
                Ok(true) => Ok(()),
                Ok(false) => send(&world, request),
                Err(refusal) if Self::is_dig_refused_again(&this, cell) => Err(refusal.into()),
                Err(refusal) => Err(refuse(&world, request, refusal)),
            }
        };
        dig().code("LoamItems.request_dig")
    }

    /// Cancels the local player's digging, if any.
    #[func]
    fn stop_digging(&self) {
        if let Some(world) = self.link.resolve(&self.base()) {
            with_session(&world, |session| session.world.game_mut().stop_digging());
        }
    }

    /// Asks to place one block from `slot` against `hit`. `looking` is the player's view direction,
    /// in global space. The cell and orientation are chosen as in `LoamWorld.request_placement`.
    #[func(gd_self)]
    fn request_place(
        this: Gd<Self>,
        slot: i64,
        hit: Option<Gd<LoamHit>>,
        looking: Vector3,
    ) -> Error {
        let make = |world: &Gd<LoamWorld>| {
            let (slot, item) = own_slot(world, slot)?;
            let block = with_session(world, |Session { world, .. }| {
                let name = world.game().item_rules()?.block_of(&item).to_owned();
                world.map().table().id(&name).map(|_| StringName::from(&name))
            });
            let hit = hit.ok_or_else(|| Failure::invalid("the hit is null"))?;
            let aimed = hit.bind().previous_cell.to_loam();
            let choose = |block| LoamWorld::choose_place(world.clone(), Some(hit), &block, looking);
            let chosen = block.flatten().map(choose).transpose()?.flatten();
            let (cell, orientation) =
                chosen.map_or((aimed, 0), |(cell, block)| (cell, block.orientation().index()));
            let request = Request { action: Action::Place { slot, cell, orientation }, item };
            match chosen {
                Some(_) => Ok(request),
                None => Err(refuse(world, request, Refusal::CannotPlace)),
            }
        };
        Self::ask(&this, make).code("LoamItems.request_place")
    }

    /// Asks to throw `count` items from `slot` on the ground, in the direction that the player
    /// faces.
    #[func(gd_self)]
    fn request_drop(this: Gd<Self>, slot: i64, count: i64) -> Error {
        let make = |world: &Gd<LoamWorld>| {
            let (slot, item) = own_slot(world, slot)?;
            let action = Action::Drop {
                from: (own_inventory(world)?, slot),
                count: inventory::count(count)?,
            };
            Ok(Request { action, item })
        };
        Self::ask(&this, make).code("LoamItems.request_drop")
    }

    /// Asks to pick up as much of a dropped stack as fits. The stack must be within
    /// `LoamObjects.reach`. Stacks within `pickup_range` need no request.
    #[func(gd_self)]
    fn request_pick_up(this: Gd<Self>, object: Option<Gd<LoamObject>>) -> Error {
        let make = |world: &Gd<LoamWorld>| {
            let id = id_in(world, object, Action::PickUp)?;
            let stack = with_session(world, |Session { world, .. }| {
                let (game, population) = (world.game(), world.population());
                let facts = &population.get(id)?.facts;
                game.item_rules()?.dropped_stack(|name| facts.get(name))
            });
            match stack.flatten() {
                Some(stack) => Ok(Request { action: Action::PickUp(id), item: stack.item }),
                None => Err(refuse(world, Request::bare(Action::PickUp(id)), Refusal::Changed)),
            }
        };
        Self::ask(&this, make).code("LoamItems.request_pick_up")
    }

    /// Asks to make `recipe`, a `LoamRecipe` or its name, 1 to 1,024 `times`. The ingredients come
    /// from the crafting grid if the recipe is laid out there, and otherwise from the inventory, as
    /// with a recipe book.
    ///
    /// A recipe with `seconds` is made over time. If its station has `slots`, the ingredients go
    /// into the station.
    #[func(gd_self)]
    fn request_craft(this: Gd<Self>, recipe: Variant, #[opt(default = 1)] times: i64) -> Error {
        let outcome = Self::ask(&this, |_| craft_request(&recipe, times));
        outcome.map_err(|failure| name_recipe(failure, &recipe)).code("LoamItems.request_craft")
    }

    /// Returns whether `request_craft` would work now, without asking the filters.
    #[func(gd_self)]
    fn can_craft(this: Gd<Self>, recipe: Variant, #[opt(default = 1)] times: i64) -> bool {
        let world = Self::ready_world(&this).ok().and_then(|it| Driver::of(&it)?.own_world());
        world
            .zip(craft_request(&recipe, times).ok())
            .is_some_and(|(world, request)| would_work(&world, request))
    }

    /// Asks to use the item in `slot`, for example to eat it. Loam gives this no effect: add your
    /// own in `request_accepted`.
    #[func(gd_self)]
    fn request_use(this: Gd<Self>, slot: i64) -> Error {
        Self::ask(&this, |world| use_request(world, slot, None)).code("LoamItems.request_use")
    }

    /// Asks to use the item in `slot` on a `cell` within reach, as with a hoe or a bucket. Add the
    /// effect in `request_accepted`.
    #[func(gd_self)]
    fn request_use_on(this: Gd<Self>, slot: i64, cell: Vector3i) -> Error {
        Self::ask(&this, |world| use_request(world, slot, Some(cell.to_loam())))
            .code("LoamItems.request_use_on")
    }

    /// Asks to replace the stack in `slot` with `count` of any item, in a `creative` game. A count
    /// of 0 empties the slot.
    #[func(gd_self)]
    fn request_item(this: Gd<Self>, slot: i64, item: StringName, count: i64) -> Error {
        let make = |world: &Gd<LoamWorld>| {
            let action =
                Action::Create { slot: own_slot(world, slot)?.0, count: inventory::count(count)? };
            Ok(Request { action, item: name_of(&item).unwrap_or_default() })
        };
        Self::ask(&this, make).code("LoamItems.request_item")
    }
}

impl LoamItems {
    pub(super) fn laid_out_recipe(this: &Gd<Self>) -> Option<Name> {
        let world = Driver::of(&Self::ready_world(this).ok()?)?.own_world()?;
        let (rules, grid) = with_session(&world, |Session { world, .. }| {
            let game = world.game();
            Some((
                game.item_rules()?.clone(),
                game.inventory(world.grid, Owner::CraftingGrid(game.peer()))?,
            ))
        })??;
        let laid_out = rules.recipes.iter().filter(|recipe| recipe.is_laid_out_in(&grid, &rules));
        let craft = |name: &Name| Request::bare(Action::Craft { recipe: name.clone(), times: 1 });
        laid_out.map(|recipe| recipe.name.clone()).find(|name| would_work(&world, craft(name)))
    }

    /// Notes that digging at `cell` is refused, and tells whether the button has been down since it last was.
    fn is_dig_refused_again(this: &Gd<Self>, cell: Cell) -> bool {
        let now = clock();
        let last = this.clone().bind_mut().refused_dig.replace((cell, now));
        last.is_some_and(|(at, then)| at == cell && now.saturating_sub(then) < LONGEST_DIG_PAUSE)
    }

    /// The world that this peer's player is in, with a host that is up to date.
    fn own_world(this: &Gd<Self>) -> Result<Gd<LoamWorld>, Failure> {
        let world = this.bind().link.require(this)?;
        let mut own =
            Driver::of(&world).and_then(|it| it.own_world()).ok_or_else(Failure::closed)?;
        LoamWorld::catch_up(&mut own)?;
        Ok(own)
    }

    fn ask(
        this: &Gd<Self>,
        make: impl FnOnce(&Gd<LoamWorld>) -> Result<Request, Failure>,
    ) -> Result<(), Failure> {
        let world = Self::own_world(this)?;
        send(&world, make(&world)?)
    }
}

/// Tells the game that its own `request` is refused before any filter or host has seen it.
pub(super) fn refuse(world: &Gd<LoamWorld>, request: Request, refusal: Refusal) -> Failure {
    if let Some(peer) = with_session(world, |it| it.world.game().peer()) {
        let record = ItemRecord { peer, count: request.action.count(), request, main_cell: None };
        LoamItems::tell_refused(world, &record, refusal);
    }
    refusal.into()
}

/// Makes a request of this peer's player in `world`. A host's is judged and told of at once, as a guest's is in a frame.
pub(super) fn send(world: &Gd<LoamWorld>, request: Request) -> Result<(), Failure> {
    let begin = |session: &mut Session| {
        let (grid, mut game) = (session.world.grid, session.world.game_mut());
        match game.guest_mut() {
            Some(guest) => guest.request_items(grid, request.clone()).map(|()| None),
            None => Ok(game
                .host_mut()
                .map(|it| it.own_item_request(grid, request.clone()))
                .transpose()?
                .map(|it| (it, session.opening.clone()))),
        }
    };
    let begun = with_session(world, begin).ok_or_else(Failure::closed)?;
    let Some(((request, asked), opening)) = begun.map_err(|why| refuse(world, request, why))?
    else {
        LoamItems::follow(&Driver::require(world)?);
        return Ok(());
    };
    let is_allowed = LoamItems::allows(world, &asked);
    let decide =
        |it: &mut Session| it.world.host().map(|mut host| host.decide_items(&request, is_allowed));
    // The filter may have closed the world, or opened it again.
    let outcome = opening.lasts().then(|| with_session(world, decide)).flatten();
    let outcome = outcome.ok_or_else(Failure::closed)??;
    let driver = Driver::of(world);
    match &outcome {
        Ok(change) => LoamItems::tell_granted(world, change),
        Err(refusal) => {
            if let Some(edit) = &asked.edit {
                LoamWorld::tell_edit(world, &"edit_refused".into(), edit);
            }
            LoamItems::tell_refused(world, &asked.record, *refusal);
        }
    }
    driver.as_ref().map(LoamItems::follow);
    Ok(outcome.map(drop)?)
}

/// The block at `cell` as the owner of an inventory, which goes by its main cell.
pub(super) fn block_owner(world: &Gd<LoamWorld>, cell: Cell) -> Option<Owner> {
    with_session(world, |session| {
        let map = session.world.map();
        Owner::Block(map.get(cell).map_or(cell, |block| map.table().main_cell(cell, block)))
    })
}

fn would_work(world: &Gd<LoamWorld>, request: Request) -> bool {
    with_session(world, |it| it.world.game().check_items(it.world.grid, request).is_ok())
        == Some(true)
}

fn block_request(
    world: &Gd<LoamWorld>,
    cell: Vector3i,
    action: fn(Owner) -> Action,
) -> Result<Request, Failure> {
    Ok(Request::bare(action(block_owner(world, cell.to_loam()).ok_or_else(Failure::closed)?)))
}

fn recipe_name(recipe: &Variant) -> StringName {
    match recipe.try_to::<Gd<LoamRecipe>>() {
        Ok(recipe) => recipe.locked().effective_name(),
        Err(_) => StringName::from(&recipe.stringify()),
    }
}

/// Adds the name of `recipe` to the failure that there is no such recipe.
fn name_recipe(failure: Failure, recipe: &Variant) -> Failure {
    if failure != Refusal::UnknownRecipe.into() {
        return failure;
    }
    let message = format!("there is no recipe named {:?}", recipe_name(recipe).to_string());
    Failure::new(Error::ERR_DOES_NOT_EXIST, message)
}

fn craft_request(recipe: &Variant, times: i64) -> Result<Request, Failure> {
    let recipe = name_of(&recipe_name(recipe)).ok_or(Refusal::UnknownRecipe)?;
    Ok(Request::bare(Action::Craft { recipe, times: inventory::count(times)? }))
}

fn use_request(world: &Gd<LoamWorld>, slot: i64, cell: Option<Cell>) -> Result<Request, Failure> {
    own_slot(world, slot).map(|(slot, item)| Request { action: Action::Use { slot, cell }, item })
}

fn own_inventory(world: &Gd<LoamWorld>) -> Result<Owner, Failure> {
    with_session(world, |it| Owner::Player(it.world.game().peer())).ok_or_else(Failure::closed)
}

/// Checks a slot of this peer's own inventory, and gives it with its item.
fn own_slot(world: &Gd<LoamWorld>, slot: i64) -> Result<(u16, Name), Failure> {
    LoamInventory::slot_of(world, own_inventory(world)?, slot)
}

/// The number of an object that is in `world`. For any other object, `action` is refused.
fn id_in(
    world: &Gd<LoamWorld>,
    object: Option<Gd<LoamObject>>,
    action: fn(u64) -> Action,
) -> Result<u64, Failure> {
    let object = object.ok_or_else(|| Failure::invalid("the object is null"))?;
    let found = object.bind().locate().filter(|(own, ..)| own == world);
    // Its own number may be another object's here, and 0 is nobody's.
    Ok(found.ok_or_else(|| refuse(world, Request::bare(action(0)), Refusal::OutOfReach))?.1)
}
