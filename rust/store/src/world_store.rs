//! One world's way to the save.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};

use loam_map::{
    BlockTable, Chunk, ChunkPos, ColumnPos, Layers, RecordKind, RecordReceiver, RecordSource,
    Region, RegionSummary, Tile, TilePos,
};

use crate::key::WorldId;
use crate::service::{RegionRequest, Request};
use crate::{Commit, Origin, StoreError, StoredColumn, WorldChanges};

/// Reads one world of a [`Store`](crate::Store) without making its owner wait.
pub struct WorldStore {
    world: WorldId,
    requests: Sender<Request>,
    /// The store's thread owns the sender, so that waiting ends when that thread does.
    outbox: Weak<ReplySender>,
    replies: Receiver<(u64, Reply)>,
    last_id: u64,
    /// The records that the world had as it opened, until they are taken.
    pub(crate) regions: Vec<RegionSummary>,
}

/// The answer to a request of a [`WorldStore`].
pub enum Reply {
    /// From [`WorldStore::read`].
    Read(StoredColumn),
    /// From [`WorldStore::read`], when a lock or the drive is in the way: ask again. If that lasts,
    /// one such reply has the cause.
    Unread(ColumnPos, Option<StoreError>),
    /// From [`WorldStore::read_tile`].
    Tile(TilePos, Option<Tile>),
    /// From [`WorldStore::survey`].
    Surveyed(TilePos, Vec<ColumnPos>),
    /// Comes unasked, with the number 0: a sentence that says which records are damaged and left out.
    DamagedRecords(String),
    /// Comes unasked, with the number 0, when records have been unreadable for a while.
    UnreadRecords(StoreError),
}

pub(crate) type ReplySender = Sender<(u64, Reply)>;

/// Which world a request is about, and where its reply goes.
#[derive(Clone)]
pub(crate) struct ReplyAddress {
    pub world: WorldId,
    id: u64,
    outbox: Weak<ReplySender>,
}

/// Reads a world's records through the store's thread.
struct RegionReader {
    address: ReplyAddress,
    requests: Sender<Request>,
}

impl WorldStore {
    /// The store gets replies for as long as the sender is kept.
    pub(crate) fn new(world: WorldId, requests: Sender<Request>) -> (Self, Arc<ReplySender>) {
        let (sender, replies) = channel();
        let sender = Arc::new(sender);
        let outbox = Arc::downgrade(&sender);
        (Self { world, requests, outbox, replies, last_id: 0, regions: Vec::new() }, sender)
    }

    /// An empty list of changes to this world, to be filled and put in a [`Commit`].
    pub fn changes(&self) -> WorldChanges {
        WorldChanges::new(self.world)
    }

    /// The way to read the world's objects, scheduled messages and awake chunks, and a list of those
    /// that it had as it opened. Only the first call gives the list.
    pub fn take_regions(&mut self) -> (Arc<dyn RecordSource>, Vec<RegionSummary>) {
        let address = ReplyAddress { world: self.world, id: 0, outbox: self.outbox.clone() };
        let reader = RegionReader { address, requests: self.requests.clone() };
        (Arc::new(reader), std::mem::take(&mut self.regions))
    }

    /// Stores newly generated chunks on their own, since they change no moment of the game. They are
    /// written soon, later reads see them, and there is no reply.
    pub fn add_land(&mut self, table: Arc<BlockTable>, chunks: Vec<(ChunkPos, Chunk, Origin)>) {
        let worlds = vec![WorldChanges { chunks, ..self.changes() }];
        self.send(Request::Commit(None, Commit { table, worlds, ..Commit::default() }));
    }

    /// Asks for some layers of a column, and returns the number that the reply will have.
    pub fn read(&mut self, position: ColumnPos, layers: Layers) -> u64 {
        self.ask(|address| Request::Read(address, position, layers))
    }

    /// Asks for a tile, and returns the number that the reply will have.
    pub fn read_tile(&mut self, position: TilePos) -> u64 {
        self.ask(|address| Request::ReadTile(address, position))
    }

    /// Asks which columns of `region` were edited, or came from another generator.
    pub fn survey(&mut self, region: TilePos) {
        self.ask(|address| Request::Survey(address, region));
    }

    /// The next reply, if one is ready.
    pub fn poll(&self) -> Option<(u64, Reply)> {
        self.replies.try_recv().ok()
    }

    /// Waits for the next reply. `None` if none can come, as when the save is closed.
    pub fn wait(&self) -> Option<(u64, Reply)> {
        self.replies.recv().ok()
    }

    fn ask(&mut self, request: impl FnOnce(ReplyAddress) -> Request) -> u64 {
        self.last_id += 1;
        let (world, id, outbox) = (self.world, self.last_id, self.outbox.clone());
        self.send(request(ReplyAddress { world, id, outbox }));
        id
    }

    fn send(&self, request: Request) {
        // If the thread is gone, `wait` tells.
        let _ = self.requests.send(request);
    }
}

impl RecordSource for RegionReader {
    fn read(&self, kind: RecordKind, region: Region, receiver: RecordReceiver) {
        let request = RegionRequest { address: self.address.clone(), kind, region, receiver };
        // If the thread is gone, this drops the receiver.
        let _ = self.requests.send(Request::ReadRegion(request));
    }
}

impl ReplyAddress {
    pub fn send(&self, reply: Reply) {
        if let Some(outbox) = self.outbox.upgrade() {
            // The world may have closed since it asked.
            let _ = outbox.send((self.id, reply));
        }
    }
}
