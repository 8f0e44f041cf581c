//! The store's thread: it answers requests in order, and waits out other programs.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use loam_map::{ColumnPos, Layers, TilePos};

use crate::writer::Writer;
use crate::{Commit, Reply, StoreError};

const RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// How long a commit waits for a `loam` command, such as the backup of a large save.
const READER_PATIENCE: Duration = Duration::from_secs(60);
/// How long it waits for any other program, and how long reads may fail before that is told.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) enum Request {
    Read(ColumnPos, Layers),
    ReadTile(TilePos),
    Survey(TilePos),
    Commit(Commit),
}

pub(crate) struct Service {
    writer: Writer,
    replies: Sender<(u64, Reply)>,
    /// The commits that are not written yet, with when each came. Reads go on meanwhile.
    commits: Vec<(u64, Instant)>,
    /// The surveys that could not be read yet.
    surveys: Vec<(u64, TilePos)>,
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
    pub fn new(writer: Writer, replies: Sender<(u64, Reply)>) -> Self {
        let (commits, surveys, has_new_commit, outage) = Default::default();
        Self { writer, replies, commits, surveys, has_new_commit, tried_at: Instant::now(), outage }
    }

    /// Returns once no more requests can come, and every commit is answered.
    pub fn run(mut self, requests: Receiver<(u64, Request)>) {
        loop {
            let timeout = match (self.has_new_commit, &self.commits[..], &self.surveys[..]) {
                (true, ..) => Duration::ZERO,
                (false, [], []) => Duration::MAX,
                _ => RETRY_INTERVAL,
            };
            match requests.recv_timeout(timeout) {
                Ok((id, request)) => self.serve(id, request),
                Err(RecvTimeoutError::Timeout) => self.try_waiting(),
                Err(RecvTimeoutError::Disconnected) => break,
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
        for (id, region) in std::mem::take(&mut self.surveys) {
            self.try_survey(id, region);
        }
        self.tried_at = Instant::now();
    }

    fn serve(&mut self, id: u64, request: Request) {
        match request {
            Request::Read(position, layers) => {
                let reply = match self.writer.read(position, layers) {
                    Ok(column) => Reply::Read(column),
                    Err(error) => Reply::Unread(position, self.note_failed_read(error)),
                };
                self.reply(id, reply);
            }
            Request::ReadTile(position) => {
                // Tiles are read only from the file.
                if self.has_new_commit {
                    self.try_commits();
                }
                self.reply(id, Reply::Tile(position, self.writer.read_tile(position)));
            }
            Request::Survey(region) => self.try_survey(id, region),
            Request::Commit(commit) => {
                self.writer.take_in(commit);
                self.commits.push((id, Instant::now()));
                self.has_new_commit = true;
            }
        }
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
            for (id, _) in std::mem::take(&mut self.commits) {
                self.reply(id, Reply::Committed(outcome.clone()));
            }
        }
    }

    fn try_survey(&mut self, id: u64, region: TilePos) {
        match self.writer.changed_columns(region) {
            Ok(columns) => self.reply(id, Reply::Surveyed(region, columns)),
            Err(_) => self.surveys.push((id, region)),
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

    fn reply(&self, id: u64, reply: Reply) {
        // The receiver lives until this thread is joined.
        let _ = self.replies.send((id, reply));
    }
}
