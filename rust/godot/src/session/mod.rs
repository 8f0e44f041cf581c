//! An open world, with the Godot objects that stand for it.

mod budget;
mod colliders;
mod colors;
mod departure;
mod names;
mod pace;
mod saves;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use godot::global::Error;
use godot::prelude::*;
use loam_map::{Block, BlockId};
use loam_runtime::{PathId, WaitId, World};
use loam_server::Server;

pub use budget::Budget;
pub use colliders::{Colliders, Reach};
use colors::Colors;
pub use departure::Departure;
pub use names::Names;
pub use pace::Pace;

use saves::Saves;

use crate::completion::Completion;
use crate::failure::Failure;
use crate::nodes::Handles;
use crate::render::Renderer;
use crate::resources::{self, Catalog, LoamScriptGenerator};

/// All that a `LoamWorld` has only while it is open. Dropping it closes the world.
pub struct Session {
    pub world: World,
    pub catalog: Catalog,
    pub names: Names,
    pub script: Option<Gd<LoamScriptGenerator>>,
    /// Made for the first viewer, so that a dedicated server needs no textures.
    pub renderer: Option<Renderer>,
    pub colliders: Colliders,
    pub saves: Saves,
    pub colors: Colors,
    pub paths: BTreeMap<PathId, Completion>,
    pub handles: Handles,
    /// While `block_data_dropped` is being emitted, so that a handler's edits do not nest it.
    pub is_telling_drops: bool,
    /// The same for the messages to players that are emitted before those go.
    pub is_hearing_players: bool,
    /// Until its first view is there.
    opened_at: Option<Instant>,
    /// Problems that would otherwise be logged for every chunk.
    reported: Vec<String>,
    waits: BTreeMap<WaitId, Completion>,
}

impl Session {
    pub fn new(
        world: World,
        catalog: Catalog,
        script: Option<Gd<LoamScriptGenerator>>,
        node: InstanceId,
    ) -> Self {
        let mut names = Names::default();
        names.extend_to(world.map().table());
        Self {
            world,
            catalog,
            names,
            script,
            renderer: None,
            colliders: Colliders::new(node),
            saves: Saves::default(),
            colors: Colors::default(),
            paths: BTreeMap::new(),
            handles: Handles::new(node),
            is_telling_drops: false,
            is_hearing_players: false,
            opened_at: Some(Instant::now()),
            reported: Vec::new(),
            waits: BTreeMap::new(),
        }
    }

    /// Whether it has only just opened, and its first view is not yet there.
    pub fn is_arriving(&mut self) -> bool {
        const LONGEST: Duration = Duration::from_secs(10);
        let is_shown = self.renderer.is_some() && self.world.view().backlog() == 0;
        self.opened_at.take_if(|opened_at| is_shown || opened_at.elapsed() > LONGEST);
        self.opened_at.is_some()
    }

    /// The block that a script means by `name` and `orientation`.
    #[inline]
    pub fn block(&mut self, name: &StringName, orientation: i64) -> Result<Block, Failure> {
        let id = self.names.id(name).map_or_else(|| self.newly_added(name), Ok)?;
        Ok(self.world.map().table().placed(id, resources::orientation(orientation)?))
    }

    /// The authority, for what only a host may do.
    pub fn server(&mut self) -> Result<&mut Server, Failure> {
        self.world
            .server()
            .ok_or_else(|| Failure::new(Error::ERR_UNAUTHORIZED, "only the host may"))
    }

    /// Takes in the types that were added to the library, or that the host has added.
    pub fn learn_new_types(&mut self) {
        let mut faults = Vec::new();
        for block_type in self.catalog.read_new_types(&mut faults) {
            faults
                .extend(self.world.add_block_type(block_type).err().map(|error| error.to_string()));
        }
        faults.iter().for_each(|fault| crate::log::warning("LoamWorld", fault));
        self.names.extend_to(self.world.map().table());
    }

    /// The signal for a script to await.
    pub fn signal_for(&mut self, wait: WaitId) -> Signal {
        self.waits.entry(wait).or_insert_with(Completion::new).signal()
    }

    pub fn finish(&mut self, wait: WaitId) {
        if let Some(completion) = self.waits.remove(&wait) {
            completion.finish(Error::OK);
        }
    }

    /// Waits until all is on disk, if there is a save. Gives what went wrong.
    pub fn save_and_wait(&mut self) -> Option<String> {
        let server = self.world.server()?;
        self.saves.begin(server);
        let outcome = server.save_and_wait();
        self.saves.finish(None, outcome)
    }

    /// For when what they wait for will never come.
    pub fn fail_waits(&mut self) {
        self.paths.clear();
        std::mem::take(&mut self.waits).into_values().for_each(|wait| wait.finish(Error::ERR_BUG));
    }

    /// Whether `problem` is one that has not been reported.
    pub fn is_news(&mut self, problem: &str) -> bool {
        const MAX_REPORTS: usize = 32;
        let is_news =
            self.reported.len() < MAX_REPORTS && !self.reported.iter().any(|it| it == problem);
        if is_news {
            self.reported.push(problem.to_owned());
        }
        is_news
    }

    #[cold]
    fn newly_added(&mut self, name: &StringName) -> Result<BlockId, Failure> {
        self.learn_new_types();
        self.learn_colors(&[name.to_string()])?;
        self.names.id(name).ok_or_else(|| {
            let message =
                format!("there is no block named {:?} in the world's library", name.to_string());
            Failure::new(Error::ERR_DOES_NOT_EXIST, message)
        })
    }
}
