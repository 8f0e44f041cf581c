//! `LoamObjects`.

mod crowd;
mod events;
mod handle;
mod riding;
mod showing;

use godot::classes::notify::Node3DNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use loam_map::{CellBox, Ray, RayTargets};
use loam_objects::{ObjectEvent, ObjectId, Population};
use loam_protocol::{GridRequest, HOST, Interaction};
use loam_sim::{ObjectError, ObjectSettings, Spawn};

use super::simulation::LoamSimulation;
use super::world::LoamWorld;
use super::world_link::{Weak, WorldLink};
use crate::convert::{Placement, ToLoam};
use crate::failure::{Failure, LogFailure};
use crate::plain;
use crate::resources::{List, LoamObjectType, LoamSpawnRule, assign_lists};
use crate::session::Session;
use crate::threads::Locked;
pub use handle::{Handles, LoamObject};
use riding::Ride;
use showing::ShownObjects;

const MANAGERS: &str = "_loam_objects";

/// A world's creatures, items and buildings. Its `LoamSimulation` steps them, on the host's workers.
///
/// They are saved with the world, and sleep where nothing is simulated. Guests get those near them, and
/// can only read and `interact`. Those near a viewer appear as children of this node. Positions are in
/// global space.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct LoamObjects {
    /// Left empty, it is the nearest `LoamWorld` ancestor, else the only one in the tree.
    #[var(get, set)]
    #[export]
    world: PhantomVar<Option<Gd<LoamWorld>>>,
    /// The kinds of object. Saved ones whose type is missing are kept, and sleep.
    #[export]
    types: List<LoamObjectType>,
    /// What appears by itself round players, and when it goes again. Only the host's count.
    #[export]
    spawn_rules: List<LoamSpawnRule>,
    /// The host's own player, in a game with no `LoamNetwork`. Otherwise it is that node's `local_player`.
    #[var(get, set)]
    #[export]
    local_player: PhantomVar<Option<Gd<Node3D>>>,
    /// How far from a player's box an object may be for `interact`, in cells.
    #[export(range = (0.0, 32.0, 0.1, or_greater))]
    #[init(val = ObjectSettings::default().reach)]
    reach: f32,
    /// The most objects that there can be, up to 1,048,576. Past it none is spawned. One warning says so.
    #[export]
    #[init(val = ObjectSettings::default().max_objects as i32)]
    max_objects: i32,
    /// How far from a viewer objects are shown, and on the host how far guests are told of them, in cells.
    #[export(range = (0.0, 1024.0))]
    #[init(val = ObjectSettings::default().view_distance as i32)]
    view_distance: i32,
    /// A type with both a `scene` and a `mesh` is its scene only within this many cells of a viewer.
    #[export(range = (0.0, 256.0))]
    #[init(val = 24)]
    scene_distance: i32,

    link: WorldLink,
    player: Weak<Node3D>,
    shown: ShownObjects,
    ride: Ride,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for LoamObjects {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.link.validate(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.warnings()
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        assign_lists!(self, property, value: types, spawn_rules)
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            self.base_mut().add_to_group(MANAGERS);
        }
    }
}

#[godot_api]
impl LoamObjects {
    /// An object is new. On a guest, it has come near. It does not fire for those that a save holds.
    #[signal]
    fn spawned(object: Gd<LoamObject>);

    /// An object is gone, but can still be read. On a guest, it may only have gone out of range.
    #[signal]
    fn despawned(object: Gd<LoamObject>);

    /// On the host, an object has had a message that its type has no Luau function for. With a
    /// `sight_range`, the payload of `think` is an `Array[LoamObject]`, the nearest first.
    #[signal]
    fn message_received(object: Gd<LoamObject>, message: StringName, payload: Variant);

    /// On the host, a message that was sent to the object of this `id` will never be dealt with: the
    /// object ended or left first, or its Luau function failed. It fires once for each, so that a game
    /// can give back what the message carried. Timers and Loam's own messages do not count.
    #[signal]
    fn message_undelivered(id: i64, message: StringName, payload: Variant);

    /// Makes an object with its feet at `position`, which need not be loaded. `properties` go over its
    /// type's. It gets the message `spawned` in the next tick. Gives null on failure, and on a guest.
    #[func(gd_self)]
    fn spawn(
        this: Gd<Self>,
        type_name: StringName,
        position: Vector3,
        properties: AnyDictionary,
    ) -> Option<Gd<LoamObject>> {
        let spawn = || {
            let mut world = this.bind().link.require(&this)?;
            world.bind_mut().session_mut()?.world.host()?;
            let spawn = Spawn {
                type_name: type_name.to_string().into(),
                position: Placement::of(&world).position(position)?,
                properties: plain::to_properties(&properties)?,
                parent: None,
            };
            if !this.bind().has_handed_over(&type_name, &mut world)? {
                LoamWorld::catch_up(&mut world)?;
            }
            let mut node = world.bind_mut();
            let session = node.session_mut()?;
            let object = session.world.hosted()?.simulation_mut().objects_mut().spawn(spawn)?;
            let handle = session.handles.of(&object);
            drop(node);
            Self::tell(&world, ObjectEvent::Spawned(object));
            Ok(handle)
        };
        spawn().logged("LoamObjects.spawn")
    }

    /// The object with that `id`, or null.
    #[func]
    fn get_object(&self, id: i64) -> Option<Gd<LoamObject>> {
        self.pick(|_, _| Some(id as ObjectId))
    }

    /// The object of a peer's player, or null if it has no `local_player`, or on a guest is not near.
    #[func(gd_self)]
    fn get_player_object(this: Gd<Self>, peer: i64) -> Option<Gd<LoamObject>> {
        let mut world = this.bind().link.resolve(&this)?;
        if peer == i64::from(HOST) {
            LoamWorld::catch_up(&mut world).ok()?;
        }
        let peer = u32::try_from(peer).ok()?;
        this.bind().pick(|session, _| match session.world.game().host() {
            Some(host) => {
                host.grids()[session.world.grid.index()].simulation().objects().player(peer)
            }
            None => session
                .world
                .population()
                .iter()
                .find(|it| it.facts.peer == Some(peer))
                .map(|it| it.id),
        })
    }

    /// The building that owns `cell`, or null.
    #[func]
    fn get_building_at(&self, cell: Vector3i) -> Option<Gd<LoamObject>> {
        self.pick(|session, _| {
            session.world.population().owners_of(CellBox::of(cell.to_loam())).pop()
        })
    }

    /// How many there are, players and sleepers included. A guest counts those near it.
    #[func]
    fn get_count(&self) -> i64 {
        self.with_session(|session, _| Ok(session.world.population().count() as i64)).unwrap_or(0)
    }

    /// The objects whose feet are within `radius` cells of `center`, the nearest first. With a `tag`, only those
    /// that have it or are of that type.
    #[func]
    fn find(
        &self,
        center: Vector3,
        radius: f64,
        #[opt(default = "")] tag: StringName,
    ) -> Array<Gd<LoamObject>> {
        let tag = tag.to_string();
        let find = |session: &mut Session, placement: Placement| {
            let center = placement.position(center)?.point();
            let ids = session
                .world
                .population()
                .find(center, radius, usize::MAX, |it| it.facts.has_tag(&tag));
            Ok(session.handles.list(&ids, &session.world.population()))
        };
        self.with_session(find).logged("LoamObjects.find").unwrap_or_default()
    }

    /// The first object that a ray of up to 1,024 cells meets before any solid block, or null. A building
    /// is met in the cells that it owns. This peer's own player, and what that rides, are never met.
    #[func]
    fn raycast(
        &self,
        origin: Vector3,
        direction: Vector3,
        distance: f64,
    ) -> Option<Gd<LoamObject>> {
        self.pick(|session, placement| {
            let (origin, direction) = (
                placement.position(origin).ok()?,
                placement.local_vector(direction.try_normalized()?),
            );
            let distance = distance.min(1024.0 / direction.length());
            (direction.is_finite() && distance > 0.0).then_some(())?;
            let ray = Ray { origin, direction, distance, targets: RayTargets::SOLID };
            // A little way in, so that it meets the building that the block belongs to.
            let free = ray.cast(&session.world.map()).map_or(distance, |hit| hit.distance + 0.001);
            let own = Some(session.world.game().peer());
            session.world.population().first_along(
                origin.point(),
                origin.point() + direction * free,
                |it| it.facts.peer != own && it.facts.rider.map(|rider| rider.peer) != own,
            )
        })
    }

    /// Has this peer's player send `object` the message `interact`, whose payload is a dictionary of
    /// `action`, `payload`, `peer`, and `player`, the id of the player's object. Beyond `reach` it is dropped,
    /// which on the host gives `ERR_UNAUTHORIZED`. The payload is up to 16 KiB of plain values.
    #[func(gd_self)]
    fn interact(
        this: Gd<Self>,
        object: Option<Gd<LoamObject>>,
        action: StringName,
        payload: Variant,
    ) -> Error {
        let interact = || {
            let object = object.ok_or_else(|| Failure::invalid("the object is null"))?;
            let mut world = this.bind().link.require(&this)?;
            LoamWorld::catch_up(&mut world)?;
            let mut world = world.bind_mut();
            let session = world.session_mut()?;
            let object = session.handles.id_of(&object).ok_or(ObjectError::Gone)?;
            let interaction = Interaction {
                object,
                action: action.to_string().into(),
                payload: plain::to_value(&payload)?,
            };
            interaction.weight().ok_or_else(|| {
                Failure::out_of_range(format!(
                    "an action and its payload are at most {} bytes",
                    Interaction::MAX_BYTES
                ))
            })?;
            let grid = session.world.grid;
            if let Some(guest) = session.world.game_mut().guest_mut() {
                guest.request(grid, GridRequest::Interact(interaction));
                return Ok(());
            }
            Ok(session.world.host()?.interact(HOST, grid, interaction)?)
        };
        interact().code("LoamObjects.interact")
    }

    /// Gives `world`.
    #[func]
    fn get_world(&self) -> Option<Gd<LoamWorld>> {
        self.link.property(&self.base())
    }

    /// Sets `world`.
    #[func]
    fn set_world(&mut self, world: Option<Gd<LoamWorld>>) {
        self.link = WorldLink::new(world.as_ref());
    }

    /// Gives `local_player`.
    #[func]
    pub(super) fn get_local_player(&self) -> Option<Gd<Node3D>> {
        self.player.get()
    }

    /// Sets `local_player`.
    #[func]
    fn set_local_player(&mut self, player: Option<Gd<Node3D>>) {
        self.player = Weak::new(player.as_ref());
    }
}

impl LoamObjects {
    /// The first `LoamObjects` in the tree that belongs to `world`.
    pub(super) fn of(world: &Gd<LoamWorld>) -> Option<Gd<Self>> {
        WorldLink::find(world, MANAGERS, |it: &Self| &it.link)
    }

    /// The types, the spawn rules and the limits. A type or a rule that is left out is one of the `faults`.
    pub(super) fn settings(&self, faults: &mut Vec<String>) -> ObjectSettings {
        let mut settings = ObjectSettings {
            reach: 1e6f32.min(0f32.max(self.reach)),
            max_objects: self.max_objects.clamp(0, Population::MAX_COUNT as i32) as u32,
            view_distance: self.view_distance.max(0) as u32,
            ..ObjectSettings::default()
        };
        for kind in self.types.iter_shared().flatten() {
            match kind.locked().read() {
                Ok((name, _)) if settings.types.contains_key(&name) => {
                    faults.push(format!("a second object type is named {name:?}"))
                }
                Ok((name, kind)) => _ = settings.types.insert(name, kind),
                Err(failure) => faults.push(failure.message),
            }
        }
        for rule in self.spawn_rules.iter_shared().flatten() {
            match rule.locked().read(&settings) {
                Ok(rule) => settings.spawn_rules.push(rule),
                Err(fault) => faults.push(fault),
            }
        }
        settings
    }

    pub(super) fn warnings(&self) -> PackedStringArray {
        let mut faults = Vec::new();
        let settings = self.settings(&mut faults);
        faults
            .iter_mut()
            .for_each(|fault| *fault = format!("It leaves something out, since {fault}."));
        faults.extend(
            settings.types.values().filter_map(|kind| kind.script.as_ref()?.syntax_error()),
        );
        if self.link.resolve(&self.base()).is_some_and(|world| LoamSimulation::of(&world).is_none())
        {
            faults.push(
                "Nothing will move or get messages: add a LoamSimulation to the scene.".into(),
            );
        }
        faults.iter().map(GString::from).collect()
    }

    /// Whether the host of `world` has the type of that name as it now is. It is quicker than reading them all.
    fn has_handed_over(
        &self,
        name: &StringName,
        world: &mut Gd<LoamWorld>,
    ) -> Result<bool, Failure> {
        let own = self.type_named(name).map(|kind| kind.locked().read()).transpose()?;
        let mut world = world.bind_mut();
        let grid = world.session_mut()?.world.hosted()?;
        let simulation = grid.simulation();
        let known = simulation
            .objects()
            .object_settings()
            .filter(|it| it.max_objects as i32 == self.max_objects);
        Ok(known
            .zip(own)
            .is_some_and(|(known, (name, kind))| known.types.get(&name) == Some(&kind)))
    }

    fn type_named(&self, name: &StringName) -> Option<Gd<LoamObjectType>> {
        self.types.iter_shared().flatten().find(|kind| kind.locked().name == *name)
    }

    fn pick(
        &self,
        choose: impl FnOnce(&mut Session, Placement) -> Option<ObjectId>,
    ) -> Option<Gd<LoamObject>> {
        let pick = |session: &mut Session, placement| {
            let (id, population) = (choose(session, placement), session.world.population());
            Ok(id.and_then(|id| population.get(id)).map(|object| session.handles.of(object)))
        };
        self.with_session(pick).ok()?
    }

    fn with_session<T>(
        &self,
        work: impl FnOnce(&mut Session, Placement) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut world = self.link.require(&self.base())?;
        let placement = Placement::of(&world);
        work(world.bind_mut().session_mut()?, placement)
    }
}
