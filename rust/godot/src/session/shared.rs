//! The running game that the nodes of its worlds share.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::global::Error;
use godot::prelude::*;
use loam_map::{Map, Position};
use loam_objects::Population;
use loam_protocol::GridId;
use loam_runtime::{Game, World};
use loam_server::{Grid, Host};

use super::saves::Saves;
use crate::allocator::ReleaseOnDrop;
use crate::failure::Failure;
use crate::resources::LoadedLibrary;

/// One open game. No script may run while any of it is borrowed, or while anything but its worlds'
/// sessions holds it: the save and the port are free only once it is dropped.
pub struct SharedGame {
    pub game: RefCell<Game>,
    pub catalog: RefCell<LoadedLibrary>,
    pub saves: RefCell<Saves>,
    /// The node of each open world. It is empty once the game has closed.
    pub nodes: RefCell<BTreeMap<GridId, InstanceId>>,
    /// This peer's player as of the last frame, which bodies and viewers follow from world to world.
    pub local_player: Cell<Option<InstanceId>>,
    /// Where the host has put this peer's player while that had no node.
    pub owed_place: Cell<Option<Position>>,
    /// Likewise the way that the host has turned it.
    pub owed_facing: Cell<Option<f32>>,
    /// Whether the game is being told what it must hear before closing. A handler must not nest that.
    pub is_winding_down: Cell<bool>,
    /// Declared last, so that it is dropped after the game.
    _memory: ReleaseOnDrop,
}

/// One world of a [`SharedGame`].
pub struct WorldHandle {
    pub shared: Rc<SharedGame>,
    pub grid: GridId,
}

impl SharedGame {
    pub fn new(game: Game, catalog: LoadedLibrary) -> Rc<Self> {
        let (saves, nodes, local_player, owed_place, owed_facing, is_winding_down) =
            Default::default();
        let (game, catalog) = (RefCell::new(game), RefCell::new(catalog));
        Rc::new(Self {
            game,
            catalog,
            saves,
            nodes,
            local_player,
            owed_place,
            owed_facing,
            is_winding_down,
            _memory: ReleaseOnDrop,
        })
    }

    /// The node of the world that is `grid`, if that is open here.
    pub fn node<T: GodotClass>(&self, grid: GridId) -> Option<Gd<T>> {
        Gd::try_from_instance_id(*self.nodes.borrow().get(&grid)?).ok()
    }

    /// The nodes of the open worlds, the main one first.
    pub fn all_nodes<T: GodotClass>(&self) -> Vec<Gd<T>> {
        self.nodes.borrow().values().filter_map(|&id| Gd::try_from_instance_id(id).ok()).collect()
    }

    /// The node that `local_player` names, unless it has been freed.
    pub fn local_player_node<T: GodotClass>(&self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.local_player.get()?).ok()
    }

    /// Waits until all is on disk, if there is a save. Gives what went wrong.
    pub fn save_and_wait(&self) -> Option<String> {
        let outcome = self.game.borrow_mut().host_mut()?.save_and_wait();
        self.saves.borrow_mut().finish(None, outcome)
    }
}

impl WorldHandle {
    #[inline]
    pub fn game(&self) -> Ref<'_, Game> {
        self.shared.game.borrow()
    }

    #[inline]
    pub fn game_mut(&self) -> RefMut<'_, Game> {
        self.shared.game.borrow_mut()
    }

    #[inline]
    pub fn map(&self) -> Ref<'_, Map> {
        Ref::map(self.game(), |game| game.map(self.grid))
    }

    pub fn population(&self) -> Ref<'_, Population> {
        Ref::map(self.game(), |game| game.population(self.grid))
    }

    /// What this peer holds, lights and shows of the world.
    pub fn local(&self) -> RefMut<'_, World> {
        RefMut::map(self.game_mut(), |game| game.world_mut(self.grid))
    }

    #[inline]
    pub fn is_host(&self) -> bool {
        self.game().host().is_some()
    }

    /// Whether this peer's player is in this world.
    pub fn holds_local_player(&self) -> bool {
        self.game().own_grid() == self.grid
    }

    /// The authority, for what only a host may do.
    pub fn host(&self) -> Result<RefMut<'_, Host>, Failure> {
        RefMut::filter_map(self.game_mut(), Game::host_mut)
            .map_err(|_| Failure::new(Error::ERR_UNAUTHORIZED, "only the host may"))
    }

    /// The world as its host has it.
    pub fn hosted(&self) -> Result<RefMut<'_, Grid>, Failure> {
        Ok(RefMut::map(self.host()?, |host| host.grid_mut(self.grid)))
    }

    /// Whether a host has the data of ended blocks to hand out.
    #[inline]
    pub fn has_dropped_data(&self) -> bool {
        self.game().host().is_some_and(|host| host.grids()[self.grid.index()].has_dropped_data())
    }

    /// Whether `other` is a world of the same game.
    pub fn shares_game_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }
}
