//! The population, and what must be known of it without looking at every object.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use loam_map::{Cell, ChunkPos, ColumnPos, Region};
use loam_objects::{
    Address, Object, ObjectId, ObjectMessage, Population, RecordDecoder, StoredObjects,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mail::{mail_weight, own_weight};
use super::order::{MAX_ALL_MAIL, MAX_OWN_MAIL, ObjectError};

/// The most messages that objects get in one tick. The rest wait, and the earliest go first.
const MAX_LETTERS_PER_TICK: usize = 16_384;

/// An object that has changed: its number, the region that the save has it in, and how it is now.
type UnsavedObject = (ObjectId, Option<Region>, Option<Object>);

/// An object that has a turn in a tick.
#[derive(Clone, Copy)]
pub(crate) struct DueTurn {
    pub id: ObjectId,
    /// Where the object is likely to be.
    pub address: Address,
    pub gets_mail: bool,
}

/// The population with its indices. Every change to an object goes through this table, which loads
/// a stored object before it changes it. The indices and the mail's weight cover loaded objects only.
#[derive(Default)]
pub(crate) struct ObjectTable {
    /// The objects, which a tick's jobs share.
    pub population: Arc<Population>,
    /// While a tick's turns are out, the objects that have changed under them, as they were before.
    pub disturbed: Option<FxHashMap<ObjectId, Object>>,
    /// The object that each peer's player rides.
    pub rides: BTreeMap<u32, ObjectId>,
    /// Each object's next message. One that came due asleep is not here until it wakes.
    due: BTreeSet<(u64, ObjectId)>,
    /// At least the objects that are awake and not resting. Some may be here twice.
    restless: Vec<(ObjectId, Address)>,
    mail_weight: usize,
    /// The objects that have changed since the last save, each with the region that the save has it in.
    unsaved: FxHashMap<ObjectId, Option<Region>>,
    /// Whether `restless` may list objects that have been unloaded.
    has_unloaded: bool,
}

impl ObjectTable {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.population.get(id)
    }

    /// Puts `new` in the place of the object `id`, or with `None` removes it. Gives the old object.
    #[inline]
    pub fn replace(&mut self, id: ObjectId, new: Option<Object>) -> Option<Object> {
        self.load(id);
        self.note_disturbed(id);
        let both = [self.population.loaded().get(id), new.as_ref()];
        let cells = both.map(|object| object.map(|it| it.motion.position.cell));
        let chunks = cells.map(|cell| cell.map(ChunkPos::of));
        let is_player = both.iter().flatten().any(|object| object.facts.peer.is_some());
        let riders = both.map(|object| Some(object?.facts.rider?.peer));
        if riders[0] != riders[1] {
            if let Some(peer) = riders[0] {
                self.rides.remove(&peer);
            }
            self.rides.extend(riders[1].map(|peer| (peer, id)));
        }
        let mails = both.map(|object| object.map(|it| &it.mail));
        if mails[0].map(Arc::as_ptr) != mails[1].map(Arc::as_ptr) {
            let [before, after] = both.map(|it| it.map_or(0, mail_weight));
            let dues = mails.map(|it| Some(it?.front()?.due));
            self.mail_weight = self.mail_weight + after - before;
            self.reschedule(id, dues);
        }
        // A player's object is saved by its key.
        if !is_player {
            self.note_unsaved(id, cells);
        }
        if chunks[0] != chunks[1] {
            // It may have been asleep where it was.
            self.due.extend(new.as_ref().and_then(Object::next_due).map(|due| (due, id)));
        }
        if let Some(object) = new.as_ref().filter(|it| !it.motion.is_resting) {
            self.note_restless(id, object.into());
        }
        let population = Arc::make_mut(&mut self.population);
        match new {
            Some(object) => population.put(object),
            None => population.remove(id),
        }
    }

    /// As [`Self::replace`], for a tick's `change` of only the motion and the walk of what is no player.
    #[inline]
    pub fn move_along(&mut self, id: ObjectId, guess: Address, change: impl FnOnce(&mut Object)) {
        let moved = Arc::make_mut(&mut self.population).update(id, guess, |object| {
            let from = object.motion.position.cell;
            change(object);
            let to = object.motion.position.cell;
            // It may have been asleep where it was.
            let due = (ChunkPos::of(from) != ChunkPos::of(to)).then(|| object.next_due()).flatten();
            ([from, to], due, object.motion.is_resting)
        });
        let Some((address, (cells, due, is_resting))) = moved else { return };
        self.note_unsaved(id, cells.map(Some));
        self.due.extend(due.map(|due| (due, id)));
        if !is_resting {
            self.note_restless(id, address);
        }
    }

    /// Whether the object `id` has a message by `tick` that is no timer.
    pub fn has_message_by(&self, id: ObjectId, tick: u64) -> bool {
        self.get(id).is_some_and(|object| object.message_by(tick).is_some())
    }

    /// About how many messages are waiting for all objects.
    pub fn mail_weight(&self) -> usize {
        self.mail_weight
    }

    /// Posts a letter if there is room. Loam's own messages and the players' are urgent, and get
    /// through when others have filled the world's mail.
    pub fn try_post(
        &mut self,
        id: ObjectId,
        letter: ObjectMessage,
        is_urgent: bool,
    ) -> Result<(), ObjectError> {
        let object = self.get(id).ok_or(ObjectError::Gone)?;
        let room = MAX_ALL_MAIL << usize::from(is_urgent);
        if object.mail.len() >= MAX_OWN_MAIL << usize::from(is_urgent)
            || self.mail_weight + own_weight(&letter) > room
        {
            return Err(ObjectError::MailFull);
        }
        self.post(id, letter);
        Ok(())
    }

    /// Posts a letter that there is known to be room for.
    pub fn post(&mut self, id: ObjectId, letter: ObjectMessage) {
        self.load(id);
        let Some(object) = self.population.loaded().get(id) else { return };
        let before = object.next_due();
        if object.facts.peer.is_none() {
            self.note_unsaved(id, [Some(object.motion.position.cell); 2]);
        }
        self.mail_weight += own_weight(&letter);
        self.note_disturbed(id);
        self.reschedule(id, [before, Some(before.map_or(letter.due, |due| due.min(letter.due)))]);
        Arc::make_mut(&mut self.population).post(id, letter);
    }

    /// Has a loaded object look round it in the next tick, and get the messages that it slept through.
    pub fn wake(&mut self, id: ObjectId) {
        let Some(object) = self.population.loaded().get(id) else { return };
        self.due.extend(object.next_due().map(|due| (due, id)));
        self.note_restless(id, object.into());
        Arc::make_mut(&mut self.population).rouse(id);
    }

    /// Loads and wakes the objects in `column`. One whose cell `was_asleep` starts afresh, so that it
    /// does the same whether or not it was stored meanwhile.
    pub fn wake_column(&mut self, column: ColumnPos, was_asleep: impl Fn(Cell) -> bool) {
        let stored = self.population.stored().into_iter().flat_map(|it| it.in_column(column));
        let all = stored.chain(self.population.in_column(column));
        for (id, cell) in all.map(|it| (it.id, it.motion.position.cell)).collect::<Vec<_>>() {
            self.load(id);
            if was_asleep(cell) {
                Arc::make_mut(&mut self.population).forget_surroundings(id);
            }
            self.wake(id);
        }
    }

    /// The objects that have a turn in `tick`. They are in the order of their places, since
    /// neighbours read the same memory.
    pub fn take_turns(&mut self, tick: u64, runs: impl Fn(&Object) -> bool) -> Vec<DueTurn> {
        self.forget_unloaded();
        let awake = |id| self.population.loaded().get(id).filter(|object| runs(object));
        let (mut turns, mut asleep, mut letters) = (Vec::new(), Vec::new(), 0);
        for &(due, id) in self.due.range(..(tick + 1, 0)) {
            match awake(id) {
                _ if letters >= MAX_LETTERS_PER_TICK => break,
                Some(object) => {
                    letters += object.mail.partition_point(|letter| letter.due <= tick);
                    turns.push(DueTurn { id, address: object.into(), gets_mail: true });
                }
                None => asleep.push((due, id)),
            }
        }
        asleep.iter().for_each(|entry| _ = self.due.remove(entry));
        let restless = self.restless.drain(..).rev();
        turns.extend(restless.map(|(id, address)| DueTurn { id, address, gets_mail: false }));
        let mut seen = FxHashSet::with_capacity_and_hasher(turns.len(), Default::default());
        turns.retain(|turn| seen.insert(turn.id));
        // Those who have only moved along are still in order, which this sort makes use of.
        turns.sort_by_key(|turn| (turn.address.column, turn.id));
        turns
    }

    /// The objects that have changed since the last call.
    pub fn take_unsaved(&mut self) -> Vec<UnsavedObject> {
        let unsaved = std::mem::take(&mut self.unsaved).into_iter();
        unsaved
            .map(|(id, region)| (id, region, self.population.loaded().get(id).cloned()))
            .collect()
    }

    /// Loads the object `id` and gives it, if it is stored. This may wait for the disk.
    #[inline]
    pub fn load(&mut self, id: ObjectId) -> Option<&Object> {
        self.population.stored().filter(|stored| stored.contains(id))?;
        let object = Arc::make_mut(&mut self.population).load(id)?;
        self.mail_weight += mail_weight(object);
        Some(object)
    }

    /// Frees up to `limit` of the objects in `column` that the save has as they are, and returns how
    /// many. No tick may be running.
    pub fn unload(&mut self, column: ColumnPos, limit: usize) -> usize {
        let is_saved = |it: &&Object| {
            it.facts.peer.is_none()
                && it.facts.rider.is_none()
                && !self.unsaved.contains_key(&it.id)
        };
        // The last ones are the quickest to take out.
        let saved = self.population.loaded().in_column(column).rev().filter(is_saved);
        let ids: Vec<_> = saved.take(limit).map(|object| object.id).collect();
        for &id in &ids {
            if let Some(object) = Arc::make_mut(&mut self.population).unload(id) {
                self.mail_weight -= mail_weight(&object);
                self.reschedule(id, [object.next_due(), None]);
                self.has_unloaded = true;
            }
        }
        ids.len()
    }

    /// Takes unloaded objects off the list for the next tick, whose jobs would read them again.
    pub fn forget_unloaded(&mut self) {
        if std::mem::take(&mut self.has_unloaded) {
            self.restless.retain(|&(id, _)| self.population.loaded().get(id).is_some());
            self.restless.shrink_to_fit();
        }
    }

    /// Gives up on the stored objects of `region`, and returns how many records made no sense.
    pub fn forget_unreadable(&mut self, region: Region) -> usize {
        self.stored_mut().map_or(0, |stored| stored.forget_region(region))
    }

    /// Frees what was read of `region` unless it is in use, and returns whether it is.
    pub fn release_copy_if_unused(&mut self, region: Region) -> bool {
        self.stored_mut().is_some_and(|stored| stored.release_if_unused(region))
    }

    pub fn set_decoder(&mut self, decoder: RecordDecoder) {
        if let Some(stored) = self.stored_mut() {
            stored.set_decoder(decoder);
        }
    }

    fn stored_mut(&mut self) -> Option<&mut StoredObjects> {
        self.population.stored()?;
        Arc::make_mut(&mut self.population).stored_mut()
    }

    /// Notes a change to an object that was in the first cell, if it was there, and is in the second.
    #[inline]
    fn note_unsaved(&mut self, id: ObjectId, [old, new]: [Option<Cell>; 2]) {
        if self.population.stored().is_some() {
            let region = *self.unsaved.entry(id).or_insert_with(|| old.map(Region::of));
            // One that the save never had leaves no trace.
            if region.is_none() && new.is_none() {
                self.unsaved.remove(&id);
            }
        }
    }

    #[inline]
    fn note_disturbed(&mut self, id: ObjectId) {
        if let Some(disturbed) = &mut self.disturbed
            && let Some(object) = self.population.loaded().get(id)
        {
            disturbed.entry(id).or_insert_with(|| object.clone());
        }
    }

    fn reschedule(&mut self, id: ObjectId, [before, after]: [Option<u64>; 2]) {
        if let Some(due) = before {
            self.due.remove(&(due, id));
        }
        self.due.extend(after.map(|due| (due, id)));
    }

    #[inline]
    fn note_restless(&mut self, id: ObjectId, address: Address) {
        // Only ticks empty it, and they may be paused.
        if self.restless.len() > 2 * self.population.loaded().count() + 1024 {
            let moving = self.population.iter().filter(|it| !it.motion.is_resting);
            self.restless = moving.map(|it| (it.id, it.into())).collect();
        }
        self.restless.push((id, address));
    }
}
