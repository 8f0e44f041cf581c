//! Opening and closing.
//!
//! Functions that take the node rather than `self` may run scripts, and hold no borrow meanwhile.

use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use loam_jobs::Pool;
use loam_map::WorldBounds;
use loam_runtime::{Blueprint, Parting, World};

use super::LoamWorld;
use super::late_settings::OpeningSettings;
use super::preview::is_editor;
use super::step::Step;
use crate::completion::Completion;
use crate::convert::{Placement, system_path};
use crate::failure::Failure;
use crate::nodes::heartbeat::LoamHeartbeat;
use crate::nodes::world_link::{WORLDS, Weak};
use crate::resources::{Catalog, LoamScriptGenerator, Recipe};
use crate::session::{Departure, Session};

const MAX_THREADS: i32 = 64;

/// The signals that are owed once a world has closed.
pub(super) struct Ending {
    /// Why its last save failed.
    problem: Option<String>,
    departure: Option<Signal>,
}

impl Ending {
    /// Gives the signal of a guest's departure, if it has edits to see through.
    pub fn tell(self, world: &Gd<LoamWorld>) -> Option<Signal> {
        if let Some(problem) = self.problem {
            LoamWorld::tell_failure(world, &problem);
        }
        if world.is_instance_valid() {
            world.signals().closed().emit();
        }
        self.departure
    }
}

#[godot_api(secondary)]
impl LoamWorld {
    /// Opens the world with the present `library`, `generator`, `seed`, height and `save_path`.
    /// On failure, `failed` gives the cause.
    #[func(gd_self)]
    fn open(mut this: Gd<Self>) -> Error {
        if this.bind().is_open() {
            Self::warn_of_late_settings(&mut this);
            return Error::OK;
        }
        if this.bind().joining.is_some() {
            return Failure::new(Error::ERR_BUSY, "it is joining a host").log("LoamWorld.open");
        }
        Self::ensure_heartbeat(&mut this);
        let outcome = this.bind_mut().start();
        let code = outcome.as_ref().map_or_else(|failure| failure.code, |()| Error::OK);
        Self::tell_opening(this);
        code
    }

    /// Whether it is open.
    #[func]
    fn is_open(&self) -> bool {
        self.session.is_some()
    }

    /// Saves and closes the world, and ends its network connections. Await it. If saving fails, it
    /// yields `ERR_FILE_CANT_WRITE` and the world stays open, so that nothing is lost.
    ///
    /// On a guest it yields once the host has answered every edit, or `ERR_CONNECTION_ERROR` if the
    /// host is lost first.
    #[func(gd_self)]
    fn close(this: Gd<Self>) -> Signal {
        // Its guests stay if it cannot be saved. What the game stores as they go is saved too.
        let saved = Self::save_before_closing(this.clone()).and_then(|()| {
            if !this.is_instance_valid() {
                return Ok(());
            }
            let had_guests = Self::stop_hosting(this.clone());
            if had_guests && this.is_instance_valid() {
                Self::save_before_closing(this.clone())
            } else {
                Ok(())
            }
        });
        match saved {
            Ok(()) if !this.is_instance_valid() => Completion::finished(Error::OK),
            Ok(()) => Self::shut(this, None).unwrap_or_else(|| Completion::finished(Error::OK)),
            Err(failure) => Completion::finished(failure.code),
        }
    }

    /// What is wrong with its library, generator and height, as the editor shows it. The same is
    /// logged when it opens.
    #[func]
    pub(super) fn get_warnings(&self) -> PackedStringArray {
        let mut faults = Vec::new();
        let catalog = Catalog::new(self.library.clone(), &mut faults);
        let generator = self.blueprint(&catalog).and_then(|(mut it, _)| Ok(it.build_generator()?));
        faults.extend(generator.err().map(|it| format!("It cannot open: {}.", it.message)));
        let script =
            self.generator.as_ref().and_then(|it| it.clone().upcast::<Resource>().get_script());
        if is_editor() && self.preview && script.is_some_and(|script| !script.is_tool()) {
            faults.push("The preview leaves the generator's script out: add @tool to that to see its work here.".into());
        }
        if self.save_path.begins_with("res://") {
            faults.push(
                "An exported game cannot write to res://: begin save_path with user://.".into(),
            );
        }
        faults.iter().map(GString::from).collect()
    }
}

impl LoamWorld {
    pub(super) fn on_enter_tree(mut this: Gd<Self>) {
        this.add_to_group(WORLDS);
        Self::ensure_heartbeat(&mut this);
        let mut world = this.bind_mut();
        world.watch = Default::default();
        if world.auto_open && !is_editor() && !world.is_open() && world.joining.is_none() {
            // The outcome is logged, and is told at the first step.
            let _ = world.start();
        }
    }

    pub(super) fn on_exit_tree(mut this: Gd<Self>) {
        let (auto_open, is_being_freed) = (this.bind().auto_open, this.bind().is_being_freed);
        this.bind_mut().place(None);
        if is_editor() || (auto_open && is_being_freed) {
            Self::shut(this, None);
        } else {
            // It closes after its ancestors have left too, by when the game's nodes may be gone.
            Self::warn_of_late_settings(&mut this);
            Self::wind_down(this.clone());
            if auto_open
                && this.is_instance_valid()
                && let Ok(server) = this.bind_mut().session_mut().and_then(Session::server)
            {
                // An ancestor may copy the save as it leaves. Closing tells of any failure.
                _ = server.save_and_wait();
            }
        }
    }

    pub(super) fn on_predelete(mut this: Gd<Self>) {
        this.bind_mut().is_being_freed = true;
        // Leaving the tree comes next, and its children may still use it as they leave.
        if !(this.bind().auto_open && this.is_inside_tree()) {
            Self::shut(this, None);
        }
    }

    /// Emits `opened` or `failed`, if that is still owed.
    pub(super) fn tell_opening(mut this: Gd<Self>) {
        let untold = this.bind_mut().untold.take();
        match untold {
            Some(Ok(())) => this.signals().opened().emit(),
            Some(Err(failure)) => this.signals().failed().emit(&GString::from(&failure.message)),
            None => {}
        }
    }

    pub(super) fn tell_failure(this: &Gd<Self>, problem: &str) {
        crate::log::error("LoamWorld", problem);
        this.signals().failed().emit(problem);
    }

    /// Waits until all is on disk, and tells the game if that fails.
    pub(super) fn save_before_closing(mut this: Gd<Self>) -> Result<(), Failure> {
        Self::wind_down(this.clone());
        if !this.is_instance_valid() {
            return Ok(());
        }
        let problem = this.bind_mut().session_mut().ok().and_then(Session::save_and_wait);
        let Some(problem) = problem else { return Ok(()) };
        Self::tell_failure(&this, &problem);
        Err(Failure::new(Error::ERR_FILE_CANT_WRITE, problem))
    }

    /// Closes it whatever happens. `parting` is why a guest has to. If a guest has edits to see
    /// through, it gives the signal of that.
    pub(super) fn shut(this: Gd<Self>, parting: Option<&Parting>) -> Option<Signal> {
        let id = this.instance_id_unchecked();
        let node = || Gd::<Self>::try_from_instance_id(id).ok();
        Self::stop_hosting(node()?);
        Self::wind_down(node()?);
        let mut this = node()?;
        let placement = Placement::of(&this);
        let mut world = this.bind_mut();
        let network = std::mem::take(&mut world.network).get();
        if let (Some(network), Ok(session)) = (&network, world.session_mut()) {
            // A guest's last edits are judged by where its player now is.
            network.bind().report_pose(&mut session.world, &placement);
        }
        world.joining = None;
        let ending = world.end_session();
        let farewell = network.map(|mut network| network.bind_mut().go_offline());
        drop(world);

        let departure = ending.and_then(|ending| ending.tell(&this));
        if let Some(farewell) = farewell {
            farewell.tell(parting);
        }
        departure
    }

    /// Saves and closes it, if it is open. No script runs until the ending is told.
    pub(super) fn end_session(&mut self) -> Option<Ending> {
        let mut session = self.session.take()?;
        let problem = session.save_and_wait();
        (self.monitors, self.opened_with) = Default::default();
        if let Some(own) = self.set_aside.take() {
            (self.seed, self.min_y, self.max_y, self.daylight) = own;
        }
        let departure = Departure::new(session, self.base().instance_id());
        let signal = departure.as_ref().and_then(Departure::signal);
        self.departures.extend(departure);
        Some(Ending { problem, departure: signal })
    }

    pub(in crate::nodes) fn leave_network(this: Gd<Self>) {
        if this.bind().session().is_none_or(|it| it.world.replica().is_some()) {
            Self::shut(this, None);
        } else if !Self::stop_hosting(this.clone()) {
            Self::go_on_alone(this, None);
        }
    }

    /// Sends its guests away while the game can still store their things. Returns whether it was hosting.
    fn stop_hosting(mut this: Gd<Self>) -> bool {
        match this.bind_mut().session_mut() {
            Ok(Session { world, .. }) if world.replica().is_none() && world.link().is_some() => {
                world.stop_hosting()
            }
            _ => return false,
        }
        Self::wind_down(this.clone());
        if this.is_instance_valid() {
            Self::go_on_alone(this, None);
        }
        true
    }

    /// Ends its hosting or joining, and leaves its own world as it is.
    pub(super) fn go_on_alone(mut this: Gd<Self>, parting: Option<&Parting>) {
        this.bind_mut().joining = None;
        let network = std::mem::take(&mut this.bind_mut().network).get();
        if let Some(mut network) = network {
            let farewell = network.bind_mut().go_offline();
            farewell.tell(parting);
        }
    }

    /// Tells the game what it must hear before the world, or its guests, go.
    fn wind_down(this: Gd<Self>) {
        let step = Step::unhurried(this.instance_id());
        Self::tell_opening(this);
        step.hear_players();
    }

    /// Has it stepped from now on, and closed when its branch has left the tree or the game quits.
    pub(super) fn ensure_heartbeat(this: &mut Gd<Self>) {
        if std::mem::replace(&mut this.bind_mut().has_heartbeat, true) {
            return;
        }
        LoamHeartbeat::start(this.clone().upcast());
        Self::after_exit(this, this.clone().upcast(), |world| {
            // If it cannot be saved, it stays open for as long as the node lasts.
            let is_due = world.bind().auto_open && !world.is_inside_tree();
            if is_due
                && Self::save_before_closing(world.clone()).is_ok()
                && world.is_instance_valid()
            {
                Self::shut(world, None);
            }
        });
        let tree =
            Engine::singleton().get_main_loop().and_then(|it| it.try_cast::<SceneTree>().ok());
        let Some(root) = tree.and_then(|tree| tree.get_root()) else { return };
        // Godot never frees a node that is outside the tree.
        Self::after_exit(this, root.clone().upcast(), move |mut world| {
            if !root.is_ancestor_of(&world) {
                Self::shut(world.clone(), None);
                let departures = world
                    .is_instance_valid()
                    .then(|| std::mem::take(&mut world.bind_mut().departures));
                drop(departures);
            }
        });
    }

    /// Calls `react` each time that `node` and all that left with it are out of the tree.
    fn after_exit(this: &Gd<Self>, mut node: Gd<Node>, react: impl Fn(Gd<Self>) + 'static) {
        let world = Weak::new(Some(this));
        let react = move |_: &[&Variant]| world.get().into_iter().for_each(&react);
        // gdext's own `connect` warns of hot reloading, which Loam never does, as the editor closes.
        node.call(
            "connect",
            vslice!["tree_exited", Callable::from_linked_fn("close", this, react)],
        );
    }

    /// What is wrong is not logged, since the node's warnings say it.
    pub(super) fn start_preview(&mut self) {
        let catalog = Catalog::new(self.library.clone(), &mut Vec::new());
        if let Ok((world, script)) = self.new_world(&catalog) {
            self.enter(world, catalog, script);
        }
    }

    /// Opens a world of this peer's own.
    fn start(&mut self) -> Result<(), Failure> {
        let catalog = self.read_library();
        let (world, script) = self.new_world(&catalog).inspect_err(|failure| {
            failure.log("LoamWorld.open");
            self.untold = Some(Err(failure.clone()));
        })?;
        self.enter(world, catalog, script);
        self.opened_with = Some(OpeningSettings::of(self));
        Ok(())
    }

    fn new_world(
        &self,
        catalog: &Catalog,
    ) -> Result<(World, Option<Gd<LoamScriptGenerator>>), Failure> {
        let (mut blueprint, script) = self.blueprint(catalog)?;
        let path = (!self.save_path.is_empty() && !is_editor()).then(|| {
            blueprint.library = catalog.colored_table();
            system_path(&self.save_path)
        });
        let pool = self.new_pool()?;
        Ok((World::new(blueprint.open(path.as_deref(), &pool)?, pool), script))
    }

    pub(super) fn enter(
        &mut self,
        world: World,
        catalog: Catalog,
        script: Option<Gd<LoamScriptGenerator>>,
    ) {
        let (id, cells) = (self.base().instance_id(), world.map().bounds().cells());
        (self.seed, self.min_y, self.max_y) = (world.seed(), cells.min().y, cells.max().y);
        self.session = Some(Box::new(Session::new(world, catalog, script, id)));
        self.monitors = super::Monitors::new(id);
        self.untold = Some(Ok(()));
    }

    pub(super) fn read_library(&self) -> Catalog {
        let mut faults = Vec::new();
        let catalog = Catalog::new(self.library.clone(), &mut faults);
        faults.iter().for_each(|fault| godot_warn!("LoamWorld: {fault}"));
        catalog
    }

    fn blueprint(
        &self,
        catalog: &Catalog,
    ) -> Result<(Blueprint, Option<Gd<LoamScriptGenerator>>), Failure> {
        let bounds = WorldBounds::new(self.min_y, self.max_y).map_err(Failure::out_of_range)?;
        let Recipe { settings: generator, script } = Recipe::new(self.generator.as_ref())?;
        let script =
            script.filter(|it| !is_editor() || it.get_script().is_some_and(|it| it.is_tool()));
        let (seed, library, is_scripted) = (self.seed, catalog.table().clone(), script.is_some());
        Ok((Blueprint { seed, bounds, library, generator, is_scripted }, script))
    }

    pub(super) fn new_pool(&self) -> Result<Pool, Failure> {
        if !(0..=MAX_THREADS).contains(&self.thread_count) {
            let count = self.thread_count;
            return Err(Failure::out_of_range(format!(
                "thread_count is {count}, but must be 0 to {MAX_THREADS}"
            )));
        }
        Pool::new(self.thread_count as usize)
            .map_err(|error| Failure::new(Error::ERR_CANT_CREATE, error))
    }
}
