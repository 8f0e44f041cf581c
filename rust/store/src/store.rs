//! A save with a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use loam_map::{BlockTable, ColumnPos, Layers, Tile, TilePos};

use crate::error::Context;
use crate::service::{Request, Service};
use crate::writer::Writer;
use crate::{Commit, SaveFile, StoreError, StoredColumn, WorldData};

/// Reads and writes a save without making its owner wait. Requests are served in order, so a read
/// sees every commit before it, even one that still waits for another program. Dropping it
/// finishes them, and closes the file.
pub struct Store {
    requests: Option<Sender<(u64, Request)>>,
    replies: Receiver<(u64, Reply)>,
    last_id: u64,
    thread: Option<JoinHandle<()>>,
}

/// The answer to a request.
pub enum Reply {
    /// From [`Store::read`].
    Read(StoredColumn),
    /// From [`Store::read`], when a lock or the drive is in the way: ask again. If that lasts,
    /// one of these has the cause.
    Unread(ColumnPos, Option<StoreError>),
    /// From [`Store::read_tile`].
    Tile(TilePos, Option<Tile>),
    /// From [`Store::survey`].
    Surveyed(TilePos, Vec<ColumnPos>),
    /// From [`Store::commit`]. After an error nothing is lost: it goes in with the next commit.
    Committed(Result<(), StoreError>),
}

impl Store {
    /// Takes `file` over for a world with these block types, and with the generator whose
    /// settings are this JSON. It also gives the world's data as the file has it.
    pub fn new(
        file: SaveFile,
        table: Arc<BlockTable>,
        generator: String,
    ) -> Result<(Self, WorldData), StoreError> {
        let ((requests, inbox), (outbox, replies)) = (channel(), channel());
        let path = file.database.path.clone();
        let world_data = file.world_data()?;
        let writer = Writer::new(file, table, generator, world_data.damaged.clone())?;
        let thread = thread::Builder::new()
            .name("loam-store".into())
            .spawn(move || Service::new(writer, outbox).run(inbox))
            .during("opened", &path)?;
        let store = Self { requests: Some(requests), replies, last_id: 0, thread: Some(thread) };
        Ok((store, world_data))
    }

    /// Asks for some layers of a column, and returns the number that the reply will have.
    pub fn read(&mut self, position: ColumnPos, layers: Layers) -> u64 {
        self.request(Request::Read(position, layers))
    }

    /// Asks for a tile, and returns the number that the reply will have.
    pub fn read_tile(&mut self, position: TilePos) -> u64 {
        self.request(Request::ReadTile(position))
    }

    /// Asks which columns of `region` were edited, or came from another generator.
    pub fn survey(&mut self, region: TilePos) {
        self.request(Request::Survey(region));
    }

    /// Asks for `commit` to be written, and returns the number that the reply will have.
    pub fn commit(&mut self, commit: Commit) -> u64 {
        self.request(Request::Commit(commit))
    }

    /// The next reply, if one is ready.
    pub fn poll(&self) -> Option<(u64, Reply)> {
        self.replies.try_recv().ok()
    }

    /// Waits for the next reply. `None` only if the thread has hit a bug.
    pub fn wait(&self) -> Option<(u64, Reply)> {
        self.replies.recv().ok()
    }

    fn request(&mut self, request: Request) -> u64 {
        self.last_id += 1;
        if let Some(requests) = &self.requests {
            // If the thread is gone, `wait` tells.
            let _ = requests.send((self.last_id, request));
        }
        self.last_id
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
