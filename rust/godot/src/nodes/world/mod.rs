//! `LoamWorld`: its properties and signals. Its methods are in the files beside this one.

mod areas;
mod building;
mod closing;
mod drawing;
mod driver;
mod edits;
mod events;
mod further_worlds;
mod joining;
mod land;
mod late_settings;
mod level;
mod opening;
mod paths;
mod physics;
mod placing;
mod players;
pub(super) mod preview;
mod reads;
mod receipt;
mod saving;
mod scene;
mod sculpting;
mod statistics;
mod ticks;

use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::notify::Node3DNotification;
use godot::classes::{PhysicsMaterial, ShaderMaterial};
use godot::prelude::*;
use loam_map::WorldBounds;

use super::items::LoamItems;
use super::network::LoamNetwork;
use super::objects::LoamObjects;
use super::simulation::LoamSimulation;
use super::world_link::Weak;
use crate::failure::Failure;
use crate::records::LoamEdit;
use crate::resources::{LoamGenerator, LoamLevel, LoamLibrary};
use crate::session::{Departure, Session};
pub(super) use driver::Driver;
use statistics::Monitors;

/// A block world: lit, editable, and shared through a `LoamNetwork`.
///
/// Alone in a scene with a camera, with nothing set, it shows lit, textured terrain.
///
/// A block is a name such as `&"stone"`. `&"air"` always exists, and `&""` means "not loaded". A
/// box is two corner cells, both included, in either order. Cell (0, 0, 0) spans (0, 0, 0) to
/// (1, 1, 1) in this node's own space, so moving the node moves the world.
///
/// A method that returns a `Signal` is to be awaited, and yields an `Error`. The signal fires
/// exactly once, with `ERR_UNAVAILABLE` if the world closes first.
///
/// An edit returns `ERR_DOES_NOT_EXIST` for an unknown block, `ERR_PARAMETER_RANGE_ERROR` if it is
/// wholly outside the world or past a limit, and `ERR_UNAVAILABLE` if the world is closed. After
/// `OK`, loaded blocks read back changed at once, and light and meshes follow by the next `flush`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct LoamWorld {
    /// Makes this world a further one of another's game: a second dimension. It then shares that
    /// world's save, library, workers, world data, players and connection, and opens and closes with
    /// it. Set it, and `world_name`, before this world enters the tree.
    #[var(get, set)]
    #[export]
    main_world: PhantomVar<Option<Gd<LoamWorld>>>,
    /// What the save, guests and Luau know this world by: up to 64 bytes. A world with a `main_world`
    /// needs one of its own. A main world with none is `&"main"`. Read as the world opens.
    #[export]
    world_name: StringName,
    /// The block types. With none, it is the starter library. Read as the world opens.
    #[var(set)]
    #[export]
    library: Option<Gd<LoamLibrary>>,
    /// What fills the world. With none, it is a default `LoamTerrainGenerator`. Read as the world
    /// opens.
    #[var(set)]
    #[export]
    generator: Option<Gd<LoamGenerator>>,
    /// What is built by hand on the generator's land. The world follows changes to it at once, and so does an existing
    /// save, but for the cells that have changed in play. A guest has its host's.
    #[export]
    built_level: Option<Gd<LoamLevel>>,
    /// The terrain's seed. Read as the world opens. An existing save's own wins,
    /// and a guest has its host's.
    #[export]
    seed: i64,
    /// The lowest cell's Y. As with `seed`, a save's or a host's own wins.
    #[export(range = (-1024.0, 1024.0, or_less, or_greater))]
    #[init(val = WorldBounds::default().cells().min().y)]
    min_y: i32,
    /// The highest cell's Y. A world is at most 4,096 cells tall.
    #[export(range = (-1024.0, 1024.0, or_less, or_greater))]
    #[init(val = WorldBounds::default().cells().max().y)]
    max_y: i32,
    /// The one file that the world is kept in, such as "user://worlds/home.loam". It and its
    /// folders are made if need be. If empty, edits last until the world closes. Read as it opens.
    #[export]
    save_path: GString,
    /// Seconds between saves, which happen off the main thread. At 0 there is no autosave.
    #[export(range = (0.0, 60.0, 0.1, or_greater))]
    #[init(val = 2.0)]
    autosave_interval: f64,
    /// Whether the world opens on entering the tree, and closes on leaving it: after every `_exit_tree`,
    /// so that those can still store data. One that is back within the frame, as after `reparent`, stays open.
    #[export]
    #[init(val = true)]
    auto_open: bool,

    /// `func(edit: LoamEdit) -> bool`. The host asks it about every guest's edit of this world, and
    /// about its own `request_block`. Anything but `true` refuses the edit.
    #[var]
    #[init(val = Callable::invalid())]
    edit_filter: Callable,

    /// The physics layers of the shapes that Godot's own bodies collide with.
    #[export_group(name = "Collision")]
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: u32,
    /// The physics layers that those shapes scan. As on a `GridMap`, it does not decide what they stop.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_mask: u32,
    /// The higher it is, the sooner a body that is inside several things is pushed out of the terrain.
    #[export(range = (0.001, 100.0, or_greater))]
    #[init(val = 1.0)]
    collision_priority: f32,
    /// The friction and bounce of the terrain, for Godot's own bodies.
    #[export]
    physics_material: Option<Gd<PhysicsMaterial>>,

    /// Scales sky light: 1 by day and 0 at night. Nothing is relit. Guests follow the host.
    #[export_group(name = "Look")]
    #[export(range = (0.0, 1.0))]
    #[init(val = 1.0)]
    pub(super) daylight: f32,
    /// The colour of sky light, as for a sunset or the moon. Guests follow the host.
    #[export(color_no_alpha)]
    #[init(val = Color::WHITE)]
    sky_color: Color,
    /// How bright blocks are where no light reaches.
    #[export(range = (0.0, 1.0, 0.001))]
    #[init(val = 0.004)]
    minimum_light: f32,
    /// The render layers of the terrain. A camera draws it, and a light lights it, if its cull mask has one.
    #[export(flags_3d_render)]
    #[init(val = 1)]
    pub(super) layers: u32,
    /// How the terrain casts shadows, as on a `GeometryInstance3D`. The far view casts none.
    #[export(enum = (Off, On, DoubleSided, ShadowsOnly))]
    #[init(val = ShadowCastingSetting::ON)]
    cast_shadow: ShadowCastingSetting,
    /// How the terrain takes part in global illumination, as on a `GeometryInstance3D`.
    #[export(enum = (Disabled, Static, Dynamic))]
    #[init(val = GiMode::STATIC)]
    gi_mode: GiMode,
    /// In place of the built-in material for opaque blocks. Its shader includes
    /// `res://addons/loam/shaders/loam.gdshaderinc`.
    #[export]
    opaque_material: Option<Gd<ShaderMaterial>>,
    /// In place of the built-in material for cut-out blocks.
    #[export]
    cutout_material: Option<Gd<ShaderMaterial>>,
    /// In place of the built-in material for blended blocks.
    #[export]
    blended_material: Option<Gd<ShaderMaterial>>,

    /// Whether the editor shows the terrain round its camera. That never opens the save, and adds
    /// nothing to the scene.
    #[export_group(name = "Editor")]
    #[export]
    #[init(val = true)]
    preview: bool,
    /// How far it does so in full detail, in cells. The far view goes on for eight times that.
    #[export(range = (16.0, 512.0))]
    #[init(val = 128)]
    pub(super) preview_distance: i32,
    /// Worker threads, up to 64. 0 chooses from the machine. Read as the world opens.
    #[export_group(name = "Performance")]
    #[export(range = (0.0, 64.0))]
    thread_count: i32,
    /// The main thread's time each frame for generator scripts, meshes and physics shapes. From
    /// opening until the first view is there, or for ten seconds at most, it counts six times over.
    #[export(range = (0.1, 16.0, 0.1, or_greater))]
    #[init(val = 1.0)]
    frame_budget_msec: f32,
    /// Whether to skip what no viewport's camera can see, and what can cast no shadow: caves behind the ground,
    /// and faces that point away. Turn it off for a shader that moves the terrain far, as to curve it.
    #[export]
    #[init(val = true)]
    occlusion_culling: bool,

    /// What the world has only while it is open.
    session: Option<Box<Session>>,
    /// The connection to a host that is being joined. Its own world stays open meanwhile.
    joining: Option<joining::Join>,
    departures: Vec<Departure>,
    opened_with: Option<late_settings::OpeningSettings>,
    is_being_freed: bool,
    kin: further_worlds::WorldRelations,
    /// What the host's own key was last taken from: a `key_path`, or with none the connection.
    key_source: Option<Option<GString>>,
    /// The network that the world is hosted or joined through.
    pub(super) network: Weak<LoamNetwork>,
    /// The nodes that simulate the world, as of the last frame.
    simulation: Weak<LoamSimulation>,
    pub(super) objects: Weak<LoamObjects>,
    pub(super) items: Weak<LoamItems>,
    monitors: Monitors,
    /// A guest's own settings, while its properties say its host's.
    set_aside: Option<joining::OwnSettings>,
    has_heartbeat: bool,
    watch: preview::Preview,
    level_watch: level::LevelWatch,
    pub(super) workshop: building::Workshop,
    /// How opening on entering the tree went. It is told a step later, once `_ready` has run.
    untold: Option<Result<(), Failure>>,
    /// The signal's name, made once, since every edit asks whether anyone listens.
    #[init(val = "edited".into())]
    edited_signal: StringName,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for LoamWorld {
    // Notifications, since a script's `_ready` or `_enter_tree` would replace this class's own.
    fn on_notification(&mut self, what: Node3DNotification) {
        let react = match what {
            Node3DNotification::ENTER_TREE => Self::on_enter_tree,
            Node3DNotification::EXIT_TREE => Self::on_exit_tree,
            Node3DNotification::PREDELETE => Self::on_predelete,
            // The local one comes at once, so that a body that moves next meets the terrain where it now is.
            Node3DNotification::TRANSFORM_CHANGED | Node3DNotification::LOCAL_TRANSFORM_CHANGED => {
                return self.place();
            }
            _ => return,
        };
        let this = self.to_gd();
        let _reentrant = self.base_mut();
        react(this);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[godot_api]
impl LoamWorld {
    /// From `get_surface_y`: the column is not loaded, or nothing in it dims the sky.
    #[constant]
    const NO_SURFACE: i32 = i32::MIN;
    /// For `raycast`: hit blocks that stop bodies.
    #[constant]
    const RAY_SOLID: i32 = 1;
    /// For `raycast`: hit plants, torches and the like.
    #[constant]
    const RAY_PASSABLE: i32 = 2;
    /// For `raycast`: hit fluids.
    #[constant]
    const RAY_FLUID: i32 = 4;

    /// The world has opened, or has become a host's replica.
    #[signal]
    fn opened();
    /// The world has closed.
    #[signal]
    fn closed();
    /// The world could not open or save, or part of it could not be made or read. The message is also logged.
    #[signal]
    fn failed(message: GString);
    /// An edit was accepted. It fires on every peer that holds the place, never for a prediction.
    #[signal]
    fn edited(edit: Gd<LoamEdit>);
    /// A player's `request_use` was accepted, and any state that it toggles has changed. It fires on every peer that
    /// holds the place, with the block's main cell.
    #[signal]
    fn block_used(cell: Vector3i, peer: i64);
    /// One of this peer's own edits was refused by the host, and has been taken back.
    #[signal]
    fn edit_refused(edit: Gd<LoamEdit>);
    /// A block that had data has ended, whatever ended it, or a paste has replaced its data. Spill a
    /// chest here. It fires on the host, exactly once, and `undo` does not bring the data back.
    #[signal]
    fn block_data_dropped(cell: Vector3i, block: StringName, data: VarDictionary);
    /// Loaded blocks within this box have changed, whatever the cause. Batched by frame.
    #[signal]
    fn area_changed(from: Vector3i, to: Vector3i);
    /// A chunk has its blocks and light. Its lowest cell is `chunk * 16`.
    #[signal]
    fn chunk_loaded(chunk: Vector3i);
    /// A chunk is no longer loaded. Closing the world does not fire this.
    #[signal]
    fn chunk_unloaded(chunk: Vector3i);

    /// A peer's player has come into this world: by `move_player`, or as its visit begins in the main
    /// world. It fires on every peer, for this peer's own player too.
    #[signal]
    fn player_entered(peer: i64);

    /// A peer's player has gone from this world to another, or has left the game. It fires on every peer.
    #[signal]
    fn player_exited(peer: i64);

    /// Gives `main_world`.
    #[func]
    pub(super) fn get_main_world(&self) -> Option<Gd<LoamWorld>> {
        self.kin.main()
    }

    /// Sets `main_world`.
    #[func]
    fn set_main_world(&mut self, world: Option<Gd<LoamWorld>>) {
        self.belong_to(world);
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `library`.
    #[func]
    fn set_library(&mut self, library: Option<Gd<LoamLibrary>>) {
        self.library = library;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `generator`.
    #[func]
    fn set_generator(&mut self, generator: Option<Gd<LoamGenerator>>) {
        self.generator = generator;
        self.base_mut().update_configuration_warnings();
    }
}

impl LoamWorld {
    /// The library that the world's game has, or will have.
    pub(super) fn own_library(&self) -> Option<Gd<LoamLibrary>> {
        self.get_main_world().map_or(self.library.clone(), |main| main.bind().library.clone())
    }

    #[inline]
    pub(super) fn session(&self) -> Option<&Session> {
        self.session.as_deref()
    }

    #[inline]
    pub(super) fn session_mut(&mut self) -> Result<&mut Session, Failure> {
        self.session.as_deref_mut().ok_or_else(Failure::closed)
    }
}

/// Does some `work` that runs no script, unless `world` has closed or has been freed.
pub(super) fn with_session<T>(
    world: &Gd<LoamWorld>,
    work: impl FnOnce(&mut Session) -> T,
) -> Option<T> {
    let mut world = world.is_instance_valid().then(|| world.clone())?;
    world.bind_mut().session_mut().ok().map(work)
}
