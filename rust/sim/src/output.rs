//! What a simulation has for its owner.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{Chunk, ChunkPos};
use loam_objects::ObjectEvent;

use crate::event::{Event, PendingMessage};
use crate::game_data::{DataWrites, HostRequest};
use crate::waiting_edits::WaitingEdits;

/// The events, edits, requests and changed chunks that wait for a simulation's owner.
#[derive(Default)]
pub struct Output {
    pub(crate) events: VecDeque<Event>,
    /// Messages from the save. They become events with the first tick, when the game is listening.
    restored: Vec<PendingMessage>,
    pub(crate) edits: WaitingEdits,
    requests: Vec<HostRequest>,
    /// The data that `requests` set.
    pub(crate) data_writes: Arc<DataWrites>,
    /// Each chunk that has changed, as it was before.
    pub(crate) changed: Vec<(ChunkPos, Chunk)>,
}

impl Output {
    /// Whether there is an event to poll.
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// The chunks that the simulation has changed since the last call, as they were before.
    pub fn take_changed(&mut self) -> Vec<(ChunkPos, Chunk)> {
        std::mem::take(&mut self.changed)
    }

    /// What scripts have asked of the host since the last call, in order. The host carries these
    /// out before it saves, and before another world's script runs.
    pub fn take_requests(&mut self) -> Vec<HostRequest> {
        if !self.requests.is_empty() {
            self.data_writes = Arc::default();
        }
        std::mem::take(&mut self.requests)
    }

    /// Says how many more edits the owner can keep for chunks that are not loaded, counting each by
    /// its [weight](loam_map::Edit::weight) for each chunk.
    pub fn set_room_for_unloaded_edits(&mut self, room: usize) {
        self.edits.unloaded_room = Some(room);
    }

    /// Takes in the messages that the game had yet to hear when the world was saved.
    pub fn restore_untold(&mut self, messages: Vec<PendingMessage>) {
        self.restored = messages;
    }

    /// Adds an [`Event::Warning`].
    pub fn warn(&mut self, text: String) {
        self.events.push_back(Event::Warning(text));
    }

    /// Adds an [`Event::Object`].
    pub fn tell_of(&mut self, event: ObjectEvent) {
        self.events.push_back(Event::Object(event));
    }

    /// Turns the save's undelivered messages into events now, for a world that may never tick.
    pub fn release_undelivered(&mut self) {
        let is_undelivered = |it: &mut _| matches!(it, PendingMessage::Undelivered(..));
        self.events.extend(self.restored.extract_if(.., is_undelivered).map(Event::from));
    }

    pub(crate) fn request(&mut self, request: HostRequest) {
        Arc::make_mut(&mut self.data_writes).note(&request);
        self.requests.push(request);
    }

    /// Turns the save's messages into events.
    pub(crate) fn release_restored(&mut self) {
        self.events.extend(self.restored.drain(..).map(Event::from));
    }

    /// The messages that the game has yet to hear, in order.
    pub(crate) fn pending_messages(&self) -> impl Iterator<Item = PendingMessage> {
        self.restored.iter().cloned().chain(self.events.iter().filter_map(PendingMessage::of))
    }

    /// Takes back the pending messages that `choose` picks. It is shown them in order.
    pub(crate) fn withdraw(
        &mut self,
        mut choose: impl FnMut(&PendingMessage) -> bool,
    ) -> Vec<PendingMessage> {
        let mut chosen: Vec<_> = self.restored.extract_if(.., |it| choose(it)).collect();
        self.events.retain(|event| {
            let Some(message) = PendingMessage::of(event).filter(&mut choose) else { return true };
            chosen.push(message);
            false
        });
        chosen
    }
}
