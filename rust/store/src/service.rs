//! The store's thread: it answers requests in order, and waits out other programs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use loam_map::{ColumnPos, Layers, RecordKind, RecordReceiver, Region, RegionSummary, TilePos};

use crate::key::WorldId;
use crate::world_store::{ReplyAddress, ReplySender};
use crate::writer::Writer;
use crate::{Commit, Reply, StoreError, WorldData, WorldDefinition, regions};

const RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// How long a commit waits for a `loam` command, such as the backup of a large save.
const READER_PATIENCE: Duration = Duration::from_secs(60);
/// How long a commit waits for any other program, and how long reads may fail before that is told.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) enum Request {
    OpenWorld {
        id: WorldId,
        definition: WorldDefinition,
        replies: Arc<ReplySender>,
        answer: Sender<Result<OpenedWorld, StoreError>>,
    },
    Redefine(WorldId, WorldDefinition),
    Read(ReplyAddress, ColumnPos, Layers),
    ReadRegion(RegionRequest),
    ReadTile(ReplyAddress, TilePos),
    Survey(ReplyAddress, TilePos),
    /// With the number of its outcome, if anyone awaits that.
    Commit(Option<u64>, Commit),
    Close,
}

/// A world's named records, and the list of its records by region.
type OpenedWorld = (WorldData, Vec<RegionSummary>);

pub(crate) struct RegionRequest {
    pub address: ReplyAddress,
    pub kind: RecordKind,
    pub region: Region,
    pub receiver: RecordReceiver,
}

pub(crate) struct Service {
    writer: Writer,
    outcomes: Sender<(u64, Result<(), StoreError>)>,
    /// Keeps each open world's queue of replies alive.
    reply_senders: BTreeMap<WorldId, Arc<ReplySender>>,
    /// The commits that are not written yet, with when each came. Reads go on meanwhile.
    commits: Vec<(Option<u64>, Instant)>,
    /// The surveys and reads of regions that could not be served yet.
    retries: Vec<Request>,
    /// Whether one of the commits has not been tried. Those that queue up are written as one.
    has_new_commit: bool,
    tried_at: Instant,
    outage: Option<Outage>,
}

/// A time in which reads keep failing.
struct Outage {
    began_at: Instant,
    last_failure_at: Instant,
    is_told: bool,
}

impl Service {
    pub fn new(writer: Writer, outcomes: Sender<(u64, Result<(), StoreError>)>) -> Self {
        let (reply_senders, commits, retries, has_new_commit, outage) = Default::default();
        let tried_at = Instant::now();
        Self { writer, outcomes, reply_senders, commits, retries, has_new_commit, tried_at, outage }
    }

    /// Returns once it is told to close, and every commit is answered.
    pub fn run(mut self, requests: Receiver<Request>) {
        loop {
            let timeout = match (self.has_new_commit, &self.commits[..], &self.retries[..]) {
                (true, ..) => Duration::ZERO,
                (false, [], []) => Duration::MAX,
                _ => RETRY_INTERVAL,
            };
            match requests.recv_timeout(timeout) {
                Ok(Request::Close) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(request) => self.serve(request),
                Err(RecvTimeoutError::Timeout) => self.try_waiting(),
            }
            if self.tried_at.elapsed() >= RETRY_INTERVAL && timeout != Duration::MAX {
                self.try_waiting();
            }
        }
        self.try_commits();
        while !self.commits.is_empty() {
            std::thread::sleep(RETRY_INTERVAL);
            self.try_commits();
        }
    }

    fn try_waiting(&mut self) {
        self.try_commits();
        for request in std::mem::take(&mut self.retries) {
            self.serve(request);
        }
        self.tried_at = Instant::now();
    }

    fn serve(&mut self, request: Request) {
        match request {
            Request::OpenWorld { id, definition, replies, answer } => {
                // The store waits for this.
                let _ = answer.send(self.open_world(id, definition, replies));
            }
            Request::Redefine(id, definition) => {
                // Land that waits to be written came from the world's last generator.
                self.try_commits();
                self.writer.define_world(id, definition);
            }
            Request::Read(address, position, layers) => {
                let reply = match self.writer.read(address.world, position, layers) {
                    Ok(column) => Reply::Read(column),
                    Err(error) => Reply::Unread(position, self.note_failed_read(error)),
                };
                address.send(reply);
            }
            Request::ReadRegion(request) => self.read_region(request),
            Request::ReadTile(address, position) => {
                // Tiles are read only from the file.
                if self.has_new_commit {
                    self.try_commits();
                }
                let tile = self.writer.read_tile(address.world, position);
                address.send(Reply::Tile(position, tile));
            }
            Request::Survey(address, region) => self.try_survey(address, region),
            Request::Commit(id, commit) => {
                self.writer.take_in(commit);
                self.queue_commit(id);
            }
            Request::Close => {}
        }
    }

    fn open_world(
        &mut self,
        id: WorldId,
        definition: WorldDefinition,
        replies: Arc<ReplySender>,
    ) -> Result<OpenedWorld, StoreError> {
        // Land that waits to be written came from the world's last generator.
        self.try_commits();
        let (is_new, list) = (!self.writer.has_world(id), self.writer.list_regions(id)?);
        let records = self.writer.open_world(id, definition)?;
        for report in list.damage {
            // The world's queue is on its way to whoever waits for this answer.
            let _ = replies.send((0, Reply::DamagedRecords(report)));
        }
        self.reply_senders.insert(id, replies);
        if is_new {
            self.queue_commit(None);
        }
        Ok((records, list.summaries))
    }

    /// An object that cannot be read passes for gone, so this waits out a short lock.
    fn read_region(&mut self, request: RegionRequest) {
        let RegionRequest { ref address, kind, region, .. } = request;
        match self.writer.read_region(regions::key(address.world, kind, region)) {
            Ok(stored) => {
                if let Some(cause) = stored.damage {
                    address
                        .send(Reply::DamagedRecords(regions::damage_report(kind, region, &cause)));
                }
                (request.receiver)(Some(stored.records));
            }
            Err(error) => {
                if let Some(error) = self.note_failed_read(error) {
                    address.send(Reply::UnreadRecords(error));
                }
                match self.outage.as_ref().is_some_and(|outage| outage.is_told) {
                    true => (request.receiver)(None),
                    false => self.retries.push(Request::ReadRegion(request)),
                }
            }
        }
    }

    fn queue_commit(&mut self, id: Option<u64>) {
        self.commits.push((id, Instant::now()));
        self.has_new_commit = true;
    }

    fn try_commits(&mut self) {
        self.has_new_commit = false;
        let Some(&(_, first_came_at)) = self.commits.first() else { return };
        let outcome = self.writer.flush();
        let patience = match outcome {
            Err(StoreError::BeingRead(_)) => READER_PATIENCE,
            Err(StoreError::Locked(_)) => LOCK_PATIENCE,
            _ => Duration::ZERO,
        };
        if first_came_at.elapsed() >= patience {
            for id in self.commits.drain(..).filter_map(|(id, _)| id) {
                // The receiver lives until this thread is joined.
                let _ = self.outcomes.send((id, outcome.clone()));
            }
        }
    }

    fn try_survey(&mut self, address: ReplyAddress, region: TilePos) {
        match self.writer.changed_columns(address.world, region) {
            Ok(columns) => address.send(Reply::Surveyed(region, columns)),
            Err(_) => self.retries.push(Request::Survey(address, region)),
        }
    }

    /// Gives the error back once in an outage, when that has lasted.
    fn note_failed_read(&mut self, error: StoreError) -> Option<StoreError> {
        let now = Instant::now();
        self.outage.take_if(|outage| now - outage.last_failure_at > LOCK_PATIENCE);
        let fresh = Outage { began_at: now, last_failure_at: now, is_told: false };
        let outage = self.outage.get_or_insert(fresh);
        outage.last_failure_at = now;
        let is_news = !outage.is_told && now - outage.began_at >= LOCK_PATIENCE;
        outage.is_told |= is_news;
        is_news.then_some(error)
    }
}
