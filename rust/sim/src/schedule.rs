//! Messages that blocks are to get later.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeBounds;
use std::sync::Arc;

use loam_map::{BlockId, Cell, ChunkPos, ColumnPos, Layers, Map};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::active::ActiveChunks;
use crate::clock::Clock;

pub(crate) const MAX_SCHEDULED: usize = 1 << 18;
/// The longest name of a message, to a block or to an object.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256;

/// Whether something can be made to wait this long.
pub(crate) fn is_delay(seconds: f64) -> bool {
    (0.0..f64::INFINITY).contains(&seconds)
}

/// Why a message cannot be scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    /// There is no block to tie the message to.
    #[error("{0} is not loaded, so there is no block to schedule a message for")]
    NotLoaded(Cell),
    /// The delay is negative or not finite.
    #[error("a delay is a finite number of seconds, 0 or more")]
    BadDelay,
    /// Too many messages are scheduled, or the name is too long.
    #[error(
        "at most {MAX_SCHEDULED} messages are scheduled at once, of up to {MAX_MESSAGE_BYTES} bytes each"
    )]
    Full,
}

/// The scheduled messages of one world, by chunk and by time.
#[derive(Default)]
pub(crate) struct Schedule {
    by_chunk: FxHashMap<ChunkPos, BTreeMap<u64, ScheduledMessage>>,
    /// The tick, the number and the chunk of each message. One that came due where nothing is active
    /// is not here until its chunk is.
    queue: BTreeSet<(u64, u64, [i32; 3])>,
    count: usize,
    last_number: u64,
}

/// A message that one block is to get. Saves hold it as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ScheduledMessage {
    tick: u64,
    /// The seconds that whole ticks leave over, for when the tick rate changes.
    #[serde(default)]
    remainder: f32,
    cell: Cell,
    /// The name of the block type. The message is dropped when the cell holds another.
    block: String,
    message: Arc<str>,
}

impl Schedule {
    pub fn add(
        &mut self,
        cell: Cell,
        due: (u64, f32),
        message: Arc<str>,
        map: &Map,
    ) -> Result<(), ScheduleError> {
        let block = map.get(cell).ok_or(ScheduleError::NotLoaded(cell))?.id();
        if self.count >= MAX_SCHEDULED || message.len() > MAX_MESSAGE_BYTES {
            return Err(ScheduleError::Full);
        }
        self.insert(ScheduledMessage::new(cell, block, due, message, map));
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// All the messages, in the order that they were scheduled.
    pub fn to_vec(&self) -> Vec<ScheduledMessage> {
        let mut entries: Vec<_> = self.by_chunk.values().flatten().collect();
        entries.sort_unstable_by_key(|&(number, _)| number);
        entries.into_iter().map(|(_, entry)| entry.clone()).collect()
    }

    /// Counts in the ticks of `new` what was counted in those of `old`.
    pub fn convert(&mut self, old: Clock, new: Clock) {
        for entry in std::mem::take(self).to_vec() {
            let (tick, remainder) = new.convert_moment(old, entry.tick, entry.remainder);
            self.insert(ScheduledMessage { tick, remainder, ..entry });
        }
    }

    /// Drops the messages in the chunk at `position` whose block is gone.
    #[inline]
    pub fn note_changed(&mut self, position: ChunkPos, map: &Map) {
        if self.count > 0 {
            self.remove_where(position, .., |entry| !entry.is_alive(map));
        }
    }

    /// Queues again the messages of chunks that have become active.
    pub fn wake(&mut self, column: ColumnPos, layers: Layers) {
        for position in layers.iter().map(|layer| column.chunk(layer)).filter(|_| self.count > 0) {
            let entries = self.by_chunk.get(&position).into_iter().flatten();
            self.queue.extend(
                entries.map(|(number, entry)| (entry.tick, *number, position.0.to_array())),
            );
        }
    }

    /// Takes the messages that are due by `tick`, in the order that they were due and then made.
    pub fn take_due(
        &mut self,
        tick: u64,
        active: &ActiveChunks,
        map: &Map,
    ) -> Vec<(Cell, Arc<str>)> {
        let mut due = Vec::new();
        while let Some(&(_, number, chunk)) = self.queue.first().filter(|(due, ..)| *due <= tick) {
            self.queue.pop_first();
            if active.has(ChunkPos(chunk.into())) {
                let entry =
                    self.remove_where(ChunkPos(chunk.into()), number..=number, |_| true).pop();
                due.extend(entry.filter(|it| it.is_alive(map)).map(|it| (it.cell, it.message)));
            }
        }
        due
    }

    pub fn insert(&mut self, entry: ScheduledMessage) {
        let position = ChunkPos::of(entry.cell);
        (self.last_number, self.count) = (self.last_number + 1, self.count + 1);
        self.queue.insert((entry.tick, self.last_number, position.0.to_array()));
        self.by_chunk.entry(position).or_default().insert(self.last_number, entry);
    }

    fn remove_where(
        &mut self,
        position: ChunkPos,
        numbers: impl RangeBounds<u64>,
        test: impl Fn(&ScheduledMessage) -> bool,
    ) -> Vec<ScheduledMessage> {
        let Some(entries) = self.by_chunk.get_mut(&position) else { return Vec::new() };
        let removed: Vec<_> = entries.extract_if(numbers, |_, entry| test(entry)).collect();
        if entries.is_empty() {
            self.by_chunk.remove(&position);
        }
        self.count -= removed.len();
        for (number, entry) in &removed {
            self.queue.remove(&(entry.tick, *number, position.0.to_array()));
        }
        removed.into_iter().map(|(_, entry)| entry).collect()
    }
}

impl ScheduledMessage {
    pub fn new(cell: Cell, block: BlockId, due: (u64, f32), message: Arc<str>, map: &Map) -> Self {
        let block = map.table().types()[block.index()].name.clone();
        Self { tick: due.0, remainder: due.1, cell, block, message }
    }

    /// Whether the message's block is still there. Where nothing is loaded, it is taken to be.
    fn is_alive(&self, map: &Map) -> bool {
        map.get(self.cell)
            .is_none_or(|block| map.table().id_of_saved(&self.block) == Some(block.id()))
    }
}

impl From<Vec<ScheduledMessage>> for Schedule {
    fn from(entries: Vec<ScheduledMessage>) -> Self {
        let mut schedule = Self::default();
        entries.into_iter().for_each(|entry| schedule.insert(entry));
        schedule
    }
}
