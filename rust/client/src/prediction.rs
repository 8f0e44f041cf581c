//! A guest's own edits, shown before the host has answered.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{BlockTable, Changes, Chunk, ChunkPos, ColumnPos, Edit, Layers, Map};
use loam_protocol::RequestId;
use rustc_hash::{FxHashMap, FxHashSet};

/// Two maps that share nearly all their chunks: what the host has said, and that with the
/// unanswered edits on top. News from the host goes beneath those edits, so they never flicker.
pub(crate) struct Prediction {
    confirmed: Map,
    shown: Map,
    unanswered: VecDeque<(RequestId, Edit)>,
    /// Chunks of `shown` that have to be made again from `confirmed`.
    disturbed: FxHashSet<ChunkPos>,
}

impl Prediction {
    pub fn new(map: Map) -> Self {
        let (unanswered, disturbed) = Default::default();
        Self { confirmed: map.clone(), shown: map, unanswered, disturbed }
    }

    #[inline]
    pub fn shown(&self) -> &Map {
        &self.shown
    }

    pub fn confirmed(&self) -> &Map {
        &self.confirmed
    }

    pub fn unanswered_count(&self) -> usize {
        self.unanswered.len()
    }

    pub fn set_table(&mut self, table: Arc<BlockTable>) {
        self.confirmed.set_table(table.clone());
        self.shown.set_table(table);
    }

    pub fn predict(&mut self, id: RequestId, edit: Edit) {
        apply(&edit, &mut self.shown);
        self.unanswered.push_back((id, edit));
    }

    /// Takes the edit `id` off the list. It is nearly always the oldest: only edits that do not
    /// overlap a large paste can overtake it. What is shown keeps it until it is
    /// [taken back](Self::take_back).
    pub fn answer(&mut self, id: RequestId) -> Option<Edit> {
        let index = self.unanswered.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        self.unanswered.remove(index).map(|(_, edit)| edit)
    }

    /// The host applied an edit that is shown already.
    pub fn confirm(&mut self, edit: &Edit) {
        apply(edit, &mut self.confirmed);
    }

    pub fn take_back(&mut self, edit: &Edit) {
        let held = edit.chunks(self.shown.bounds()).filter(|&at| self.shown.has_chunk(at));
        self.disturbed.extend(held);
    }

    /// The host applied another peer's edit.
    pub fn apply(&mut self, edit: &Edit) {
        self.confirm(edit);
        if self.shown.postpone(edit).is_none() {
            return self.take_back(edit);
        }
        // Everywhere else, the two maps were alike.
        let predicted = self.unanswered.iter().flat_map(|(_, it)| it.chunks(self.shown.bounds()));
        self.disturbed.extend(predicted.filter(|it| it.cells().overlaps(edit.cells())));
    }

    /// `chunks`, the highest first, replace those that are held and go below them.
    pub fn receive(&mut self, position: ColumnPos, layers: Layers, mut chunks: Vec<Chunk>) {
        let held = layers.intersection(self.confirmed.loaded_layers(position));
        let deeper = chunks.split_off(held.iter().count());
        self.confirmed.replace(held.iter().rev().map(|layer| position.chunk(layer)).zip(chunks));
        if self.confirmed.column(position).is_none() {
            self.confirmed.load(position, deeper);
            self.shown.load_from(&self.confirmed, position);
        } else if !deeper.is_empty() {
            self.confirmed.load(position, deeper.clone());
            self.shown.load(position, deeper);
        }
        if !held.is_empty() || !self.unanswered.is_empty() {
            self.disturbed.extend(layers.iter().map(|layer| position.chunk(layer)));
        }
    }

    pub fn forget(&mut self, position: ColumnPos) {
        self.confirmed.unload(position);
        self.shown.unload(position);
    }

    /// Brings what is shown up to date with all the news since the last call.
    pub fn settle(&mut self) {
        let confirmed = |position| Some((position, self.confirmed.chunk(position)?.clone()));
        let mut rebuilt: FxHashMap<_, _> = self.disturbed.drain().filter_map(confirmed).collect();
        if rebuilt.is_empty() {
            return;
        }
        let (bounds, table) = (self.confirmed.bounds(), self.confirmed.table());
        for (_, edit) in &self.unanswered {
            for position in edit.chunks(bounds) {
                if let Some(chunk) = rebuilt.get_mut(&position) {
                    edit.apply(chunk, position, bounds, table);
                }
            }
        }
        self.shown.replace(rebuilt);
    }

    pub fn take_changes(&mut self) -> Changes {
        for map in [&mut self.confirmed, &mut self.shown] {
            map.catch_up();
            map.take_caught_up();
        }
        self.confirmed.take_changes();
        self.shown.take_changes()
    }
}

fn apply(edit: &Edit, map: &mut Map) {
    if map.postpone(edit).is_none() {
        map.apply(edit);
    }
}
