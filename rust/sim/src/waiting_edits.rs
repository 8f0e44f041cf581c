//! The edits that scripts have asked for, until the simulation's owner has made them.

use std::collections::VecDeque;

use loam_map::{Cell, Edit, Map};
use rustc_hash::FxHashSet;

use crate::schedule::{Schedule, ScheduledMessage};

#[derive(Default)]
pub(crate) struct WaitingEdits {
    edits: VecDeque<Edit>,
    /// The cells of the edits of single cells.
    cells: FxHashSet<Cell>,
    has_large: bool,
    has_data: bool,
    /// Messages for blocks that the edits may put down. If they were scheduled first, they would
    /// end with the old blocks.
    schedules: Vec<ScheduledMessage>,
    /// How many more edits the owner can keep for chunks that are not loaded, if it has said.
    pub unloaded_room: Option<usize>,
}

impl WaitingEdits {
    pub fn add(&mut self, edit: Edit, map: &Map) {
        self.cells.extend(edit.single_cell());
        self.has_large |= edit.single_cell().is_none();
        self.has_data |= matches!(edit, Edit::Data { .. });
        if let Some(room) = &mut self.unloaded_room {
            *room = room.saturating_sub(unloaded_weight(&edit, map));
        }
        self.edits.push_back(edit);
    }

    pub fn add_schedule(&mut self, entry: ScheduledMessage) {
        self.schedules.push(entry);
    }

    /// Takes the next edit. After the last, the messages that were waiting go into `schedule`.
    pub fn take(&mut self, schedule: &mut Schedule) -> Option<Edit> {
        if self.edits.is_empty() {
            self.cells.clear();
            (self.has_large, self.has_data) = (false, false);
            self.schedules.drain(..).for_each(|entry| schedule.insert(entry));
        }
        self.edits.pop_front()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter()
    }

    /// Whether the waiting edits may change the cells of `edit`, or the room for its data.
    pub fn bear_on(&self, edit: &Edit) -> bool {
        let is_near = |cell| self.has_large || self.cells.contains(&cell);
        let is_data = matches!(edit, Edit::Data { .. });
        !self.edits.is_empty()
            && (edit.single_cell().is_none_or(is_near) || (is_data && self.has_data))
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Whether making the waiting edits may take long.
    pub fn has_large(&self) -> bool {
        self.has_large
    }

    pub fn schedule_count(&self) -> usize {
        self.schedules.len()
    }

    pub fn room_for_unloaded(&self) -> usize {
        self.unloaded_room.unwrap_or(usize::MAX)
    }
}

/// How much of the room for edits that wait for their chunks `edit` takes.
pub(crate) fn unloaded_weight(edit: &Edit, map: &Map) -> usize {
    match edit.single_cell() {
        Some(cell) if map.get(cell).is_some() => 0,
        _ => {
            edit.chunks(map.bounds()).filter(|&at| map.chunk(at).is_none()).count() * edit.weight()
        }
    }
}
