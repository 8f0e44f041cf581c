//! Opening, joining and closing.
//!
//! Functions that take the node rather than `self` may run scripts, and hold no borrow meanwhile.

use std::sync::Arc;

use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use loam_jobs::Pool;
use loam_link::Transport;
use loam_map::{Map, WorldBounds};
use loam_runtime::{JoinProgress, Joining, Parting, World};
use loam_server::Source;

use super::LoamWorld;
use crate::completion::Completion;
use crate::failure::Failure;
use crate::nodes::heartbeat::LoamHeartbeat;
use crate::nodes::network::LoamNetwork;
use crate::nodes::world_link::{WORLDS, Weak};
use crate::resources::{Catalog, LoamScriptGenerator, Recipe};
use crate::session::Session;

const MAX_THREADS: i32 = 64;

#[derive(Default)]
pub enum State {
    #[default]
    Closed,
    Joining(Box<Joining>, Catalog),
    Open(Box<Session>),
}

#[godot_api(secondary)]
impl LoamWorld {
    /// Opens the world with the present `library`, `generator`, `seed` and height. On failure,
    /// `failed` gives the cause. An open world stays as it is.
    #[func(gd_self)]
    fn open(mut this: Gd<Self>) -> Error {
        match this.bind().state {
            State::Closed => {}
            State::Open(_) => return Error::OK,
            State::Joining(..) => {
                return Failure::new(Error::ERR_BUSY, "it is joining a host").log("LoamWorld.open");
            }
        }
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

    /// Closes the world, which drops its edits and ends its network connections. Await it.
    #[func(gd_self)]
    fn close(this: Gd<Self>) -> Signal {
        Self::shut(this);
        Completion::finished(Error::OK)
    }

    /// What is wrong with its library, generator and height, as the editor shows it. The same is
    /// logged when it opens.
    #[func]
    pub(super) fn get_warnings(&self) -> PackedStringArray {
        let mut faults = Vec::new();
        let catalog = Catalog::new(self.library.clone(), &mut faults);
        faults.extend(
            self.prepare(&catalog).err().map(|it| format!("It cannot open: {}.", it.message)),
        );
        faults.iter().map(GString::from).collect()
    }
}

impl LoamWorld {
    pub(super) fn on_enter_tree(mut this: Gd<Self>) {
        if Engine::singleton().is_editor_hint() {
            return;
        }
        this.add_to_group(WORLDS);
        if !std::mem::replace(&mut this.bind_mut().has_heartbeat, true) {
            LoamHeartbeat::add_to(&mut this);
        }
        let mut world = this.bind_mut();
        if world.auto_open && matches!(world.state, State::Closed) {
            // The outcome is logged, and is told at the first step.
            let _ = world.start();
        }
    }

    pub(super) fn on_exit_tree(mut this: Gd<Self>) {
        if this.bind().auto_open {
            Self::shut(this);
        } else {
            this.bind_mut().place(None);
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

    pub(super) fn shut(this: Gd<Self>) {
        Self::shut_after(this, None);
    }

    /// `parting` is why a guest has to.
    pub(super) fn shut_after(mut this: Gd<Self>, parting: Option<&Parting>) {
        Self::tell_opening(this.clone());
        let (was_open, network) = {
            let mut world = this.bind_mut();
            let was_open = matches!(std::mem::take(&mut world.state), State::Open(_));
            world.monitors = Default::default();
            (was_open, std::mem::take(&mut world.network))
        };
        if was_open {
            this.signals().closed().emit();
        }
        if let Some(network) = network.get() {
            LoamNetwork::on_offline(network, parting);
        }
    }

    pub(in crate::nodes) fn leave_network(mut this: Gd<Self>) {
        let mut world = this.bind_mut();
        let Some(hosting) = world.session_mut().ok().filter(|it| it.world.replica().is_none())
        else {
            drop(world);
            return Self::shut(this);
        };
        hosting.world.stop_hosting();
        let network = std::mem::take(&mut world.network);
        drop(world);
        network.get().into_iter().for_each(|network| LoamNetwork::on_offline(network, None));
    }

    pub(in crate::nodes) fn start_joining(
        mut this: Gd<Self>,
        link: Box<dyn Transport>,
        name: String,
        network: &Gd<LoamNetwork>,
    ) -> Result<(), Failure> {
        let pool = this.bind().new_pool()?;
        Self::shut(this.clone());
        let mut world = this.bind_mut();
        let catalog = world.read_library();
        world.state =
            State::Joining(Joining::new(link, name, catalog.table().clone(), pool), catalog);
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
                let cells = world.map().bounds().cells();
                (node.seed, node.min_y, node.max_y) = (world.seed(), cells.min().y, cells.max().y);
                node.network
                    .get()
                    .into_iter()
                    .for_each(|mut it| it.bind_mut().on_admitted(world.peer()));
                node.enter(*world, catalog, None);
            }
            JoinProgress::Failed(parting) => {
                drop(node);
                Self::shut_after(this, Some(&parting));
            }
        }
    }

    /// Opens a world of this peer's own.
    fn start(&mut self) -> Result<(), Failure> {
        let catalog = self.read_library();
        let world = self.prepare(&catalog).and_then(|(map, source, script)| {
            Ok((World::new(map, self.seed, source, self.new_pool()?), script))
        });
        let (world, script) = world.inspect_err(|failure| {
            failure.log("LoamWorld.open");
            self.untold = Some(Err(failure.clone()));
        })?;
        self.enter(world, catalog, script);
        Ok(())
    }

    fn enter(&mut self, world: World, catalog: Catalog, script: Option<Gd<LoamScriptGenerator>>) {
        let id = self.base().instance_id();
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

    fn prepare(
        &self,
        catalog: &Catalog,
    ) -> Result<(Map, Source, Option<Gd<LoamScriptGenerator>>), Failure> {
        let bounds = WorldBounds::new(self.min_y, self.max_y).map_err(Failure::out_of_range)?;
        let Recipe { settings, script } = Recipe::new(self.generator.as_ref())?;
        let generator = settings.build(self.seed, bounds, catalog.table())?;
        let map = Map::new(bounds, Arc::new(catalog.table().clone()));
        Ok((map, Source { generator, is_scripted: script.is_some() }, script))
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
