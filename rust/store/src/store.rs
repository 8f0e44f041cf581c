//! A save with a thread of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use loam_map::BlockTable;

use crate::definition::{check_worlds, find_world};
use crate::error::Context;
use crate::key::WorldId;
use crate::service::{Request, Service};
use crate::writer::Writer;
use crate::{Commit, SaveFile, SavedGame, StoreError, WorldData, WorldDefinition, WorldStore};

/// Writes a save without making its owner wait. Commits and all worlds' reads are served in order,
/// so a read sees every commit before it, even one that failed or still waits for another program.
/// Dropping the store finishes them and closes the file, whatever [`WorldStore`]s are left.
pub struct Store {
    path: PathBuf,
    worlds: Vec<WorldDefinition>,
    requests: Sender<Request>,
    outcomes: Receiver<(u64, Result<(), StoreError>)>,
    last_id: u64,
    thread: Option<JoinHandle<()>>,
}

impl Store {
    /// Takes `file` over for a game with these block types, whose main world is called `main_name`
    /// from now on. Also gives what the file has for the game as a whole.
    pub fn new(
        mut file: SaveFile,
        table: Arc<BlockTable>,
        main_name: &str,
    ) -> Result<(Self, SavedGame), StoreError> {
        let ((requests, inbox), (outbox, outcomes)) = (channel(), channel());
        let path = file.database.path.clone();
        file.definition.worlds[0].name = main_name.into();
        let worlds = file.definition.worlds.clone();
        check_worlds(&worlds, &path)?;
        let game = file.game()?;
        let writer = Writer::new(file, table)?;
        let thread = thread::Builder::new()
            .name("loam-store".into())
            .spawn(move || Service::new(writer, outbox).run(inbox))
            .during("opened", &path)?;
        Ok((Self { path, worlds, requests, outcomes, last_id: 0, thread: Some(thread) }, game))
    }

    /// The worlds in the save, the main one first.
    pub fn worlds(&self) -> &[WorldDefinition] {
        &self.worlds
    }

    /// Opens the world of that name, and gives its own named records. A new world is added. One that
    /// the save has takes the generator of `world`, and keeps its own seed and bounds. An earlier
    /// [`WorldStore`] of the world gets no more replies. This waits for the disk.
    pub fn open_world(
        &mut self,
        world: &WorldDefinition,
    ) -> Result<(WorldStore, WorldData), StoreError> {
        let mut worlds = self.worlds.clone();
        let id = find_world(&worlds, &world.name).unwrap_or_else(|| {
            worlds.push(world.clone());
            WorldId(self.worlds.len() as u16)
        });
        worlds[id.index()].generator.clone_from(&world.generator);
        check_worlds(&worlds, &self.path)?;

        let ((mut store, replies), (answer, opened)) =
            (WorldStore::new(id, self.requests.clone()), channel());
        let definition = worlds[id.index()].clone();
        self.request(Request::OpenWorld { id, definition, replies, answer });
        let opened = opened.recv().map_err(|_| "the save's thread hit a bug in Loam");
        let (records, regions) = opened.during("read", &self.path)??;
        store.regions = regions;
        self.worlds = worlds;
        Ok((store, records))
    }

    /// Notes that the new land of an open world comes from the generator of `world` from now on.
    pub fn change_generator(&mut self, world: &WorldDefinition) {
        if let Some(id) = find_world(&self.worlds, &world.name) {
            self.worlds[id.index()].generator.clone_from(&world.generator);
            self.request(Request::Redefine(id, self.worlds[id.index()].clone()));
        }
    }

    /// Asks for `commit` to be written, and returns the number that its outcome will have.
    pub fn commit(&mut self, commit: Commit) -> u64 {
        self.last_id += 1;
        self.request(Request::Commit(Some(self.last_id), commit));
        self.last_id
    }

    /// The outcome of the next commit, if that is known. After an error nothing is lost: it goes in
    /// with the next commit.
    pub fn poll(&self) -> Option<(u64, Result<(), StoreError>)> {
        self.outcomes.try_recv().ok()
    }

    /// Waits for the outcome of the next commit. `None` only if the thread has hit a bug.
    pub fn wait(&self) -> Option<(u64, Result<(), StoreError>)> {
        self.outcomes.recv().ok()
    }

    fn request(&self, request: Request) {
        // If the thread is gone, `wait` tells.
        let _ = self.requests.send(request);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.request(Request::Close);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
