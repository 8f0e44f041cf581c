//! Opening, joining and closing.
//!
//! Functions that take the node rather than `self` may run scripts, and hold no borrow meanwhile.

use godot::global::Error;
use godot::prelude::*;
use loam_jobs::Pool;
use loam_link::Transport;
use loam_map::WorldBounds;
use loam_runtime::{Blueprint, JoinProgress, Joining, Parting, World};

use super::LoamWorld;
use super::preview::is_editor;
use crate::completion::Completion;
use crate::convert::system_path;
use crate::failure::Failure;
use crate::nodes::heartbeat::LoamHeartbeat;
use crate::nodes::network::LoamNetwork;
use crate::nodes::world_link::{WORLDS, Weak};
use crate::resources::{Catalog, LoamScriptGenerator, Recipe};
use crate::session::Session;

const MAX_THREADS: i32 = 64;

/// `seed`, `min_y`, `max_y` and `daylight`.
pub type OwnSettings = (i64, i32, i32, f32);

#[derive(Default)]
pub enum State {
    #[default]
    Closed,
    Joining(Box<Joining>, Catalog),
    Open(Box<Session>),
}

#[godot_api(secondary)]
impl LoamWorld {
    /// Opens the world with the present `library`, `generator`, `seed`, height and `save_path`.
    /// On failure, `failed` gives the cause.
    #[func(gd_self)]
    fn open(mut this: Gd<Self>) -> Error {
        match this.bind().state {
            State::Closed => {}
            State::Open(_) => return Error::OK,
            State::Joining(..) => {
                return Failure::new(Error::ERR_BUSY, "it is joining a host").log("LoamWorld.open");
            }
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
        matches!(self.state, State::Open(_))
    }

    /// Saves and closes the world, and ends its network connections. Await it. If saving fails, it
    /// yields `ERR_FILE_CANT_WRITE` and the world stays open, so that nothing is lost.
    #[func(gd_self)]
    fn close(this: Gd<Self>) -> Signal {
        Completion::finished(
            Self::save_and_shut(this).map_or_else(|failure| failure.code, |()| Error::OK),
        )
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
        if world.auto_open && !is_editor() && matches!(world.state, State::Closed) {
            // The outcome is logged, and is told at the first step.
            let _ = world.start();
        }
    }

    pub(super) fn on_exit_tree(mut this: Gd<Self>) {
        if this.bind().auto_open || is_editor() {
            Self::shut(this, None);
        } else {
            this.bind_mut().place(None);
        }
    }

    pub(super) fn on_predelete(this: Gd<Self>) {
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

    /// Closes it, unless it cannot be saved.
    fn save_and_shut(mut this: Gd<Self>) -> Result<(), Failure> {
        let problem = this.bind_mut().session_mut().ok().and_then(Session::save_and_wait);
        if let Some(problem) = problem {
            Self::tell_failure(&this, &problem);
            return Err(Failure::new(Error::ERR_FILE_CANT_WRITE, problem));
        }
        Self::shut(this, None);
        Ok(())
    }

    /// Closes it whatever happens. `parting` is why a guest has to.
    pub(super) fn shut(mut this: Gd<Self>, parting: Option<&Parting>) {
        Self::tell_opening(this.clone());
        if !this.is_instance_valid() {
            return;
        }
        let mut world = this.bind_mut();
        let problem = world.session_mut().ok().and_then(Session::save_and_wait);
        let was_open = matches!(std::mem::take(&mut world.state), State::Open(_));
        world.monitors = Default::default();
        if let Some(own) = world.set_aside.take() {
            (world.seed, world.min_y, world.max_y, world.daylight) = own;
        }
        let farewell =
            std::mem::take(&mut world.network).get().map(|mut it| it.bind_mut().go_offline());
        drop(world);

        problem.iter().for_each(|problem| Self::tell_failure(&this, problem));
        if was_open && this.is_instance_valid() {
            this.signals().closed().emit();
        }
        farewell.into_iter().for_each(|farewell| farewell.tell(parting));
    }

    pub(in crate::nodes) fn leave_network(mut this: Gd<Self>) {
        let mut world = this.bind_mut();
        let Some(hosting) = world.session_mut().ok().filter(|it| it.world.replica().is_none())
        else {
            drop(world);
            return Self::shut(this, None);
        };
        hosting.world.stop_hosting();
        let network = std::mem::take(&mut world.network);
        drop(world);
        let farewell = network.get().map(|mut network| network.bind_mut().go_offline());
        farewell.into_iter().for_each(|farewell| farewell.tell(None));
    }

    pub(in crate::nodes) fn start_joining(
        mut this: Gd<Self>,
        link: Box<dyn Transport>,
        name: String,
        network: &Gd<LoamNetwork>,
    ) -> Result<(), Failure> {
        Self::ensure_heartbeat(&mut this);
        let pool = this.bind().new_pool()?;
        Self::save_and_shut(this.clone())?;
        let mut world = this.bind_mut();
        let catalog = world.read_library();
        world.state =
            State::Joining(Joining::new(link, name, Some(catalog.table().clone()), pool), catalog);
        world.network = Weak::new(Some(network));
        Ok(())
    }

    pub(super) fn step_joining(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        let (progress, catalog) = match std::mem::take(&mut node.state) {
            State::Joining(joining, catalog) => (joining.step(), catalog),
            other => return node.state = other,
        };
        match progress {
            JoinProgress::Waiting(joining) => node.state = State::Joining(joining, catalog),
            JoinProgress::Joined(world) => {
                node.set_aside = Some((node.seed, node.min_y, node.max_y, node.daylight));
                node.network
                    .get()
                    .into_iter()
                    .for_each(|mut it| it.bind_mut().on_admitted(world.peer()));
                node.enter(*world, catalog, None);
            }
            JoinProgress::Failed(parting) => {
                drop(node);
                Self::shut(this, Some(&parting));
            }
        }
    }

    fn ensure_heartbeat(this: &mut Gd<Self>) {
        if !std::mem::replace(&mut this.bind_mut().has_heartbeat, true) {
            LoamHeartbeat::start(this.clone().upcast());
        }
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

    fn enter(&mut self, world: World, catalog: Catalog, script: Option<Gd<LoamScriptGenerator>>) {
        let (id, cells) = (self.base().instance_id(), world.map().bounds().cells());
        (self.seed, self.min_y, self.max_y) = (world.seed(), cells.min().y, cells.max().y);
        self.state = State::Open(Box::new(Session::new(world, catalog, script, id)));
        self.monitors = super::Monitors::new(id);
        self.untold = Some(Ok(()));
    }

    fn read_library(&self) -> Catalog {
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

    fn new_pool(&self) -> Result<Pool, Failure> {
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
