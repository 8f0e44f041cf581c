//! The population, and what must be known of it without looking at every object.

use std::collections::BTreeSet;
use std::sync::Arc;

use loam_map::{ChunkPos, ColumnPos};
use loam_objects::{Letter, Object, ObjectId, Population};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mail::{letter_weight, mail_weight};
use super::order::{MAX_ALL_MAIL, MAX_OWN_MAIL, ObjectError};

/// The most messages that objects get in one tick. The rest wait, and the earliest go first.
const MAX_LETTERS_PER_TICK: usize = 16_384;

/// The X and Z of a square of 4 x 4 columns. Objects are saved by region.
pub type Region = (i32, i32);

/// The population with its indices. Every change to an object goes through this table.
#[derive(Default)]
pub(crate) struct ObjectTable {
    /// The objects, which a tick's jobs share.
    pub population: Arc<Population>,
    /// While a tick's turns are out, the objects that have changed under them, as they were before.
    pub disturbed: Option<FxHashMap<ObjectId, Object>>,
    /// Each object's next message. One that came due asleep is not here until it wakes.
    due: BTreeSet<(u64, ObjectId)>,
    /// At least the objects that are awake and not resting. Some may be here twice.
    restless: Vec<(ObjectId, ColumnPos)>,
    mail_weight: usize,
    unsaved: FxHashSet<Region>,
}

impl ObjectTable {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.population.get(id)
    }

    /// Puts `new` in the place of the object `id`, or with `None` removes it. Gives the old object.
    #[inline]
    pub fn replace(&mut self, id: ObjectId, new: Option<Object>) -> Option<Object> {
        self.note_disturbed(id);
        let region = new.as_ref().and_then(region_of);
        let chunks = [self.population.get(id), new.as_ref()]
            .map(|object| object.map(|it| ChunkPos::of(it.motion.position.cell)));
        let mails = [self.population.get(id), new.as_ref()].map(|object| object.map(|it| &it.mail));
        if mails[0].map(Arc::as_ptr) != mails[1].map(Arc::as_ptr) {
            let [before, after] =
                [self.population.get(id), new.as_ref()].map(|it| it.map_or(0, mail_weight));
            let dues = mails.map(|it| Some(it?.front()?.due));
            self.mail_weight = self.mail_weight + after - before;
            self.reschedule(id, dues);
        }
        if chunks[0] != chunks[1] {
            // It may have been asleep where it was.
            self.due.extend(new.as_ref().and_then(Object::next_due).map(|due| (due, id)));
        }
        if let Some(object) = new.as_ref().filter(|it| !it.motion.is_resting) {
            self.note_restless(id, object.column());
        }
        let population = Arc::make_mut(&mut self.population);
        let old = match new {
            Some(object) => population.put(object),
            None => population.remove(id),
        };
        self.unsaved.extend(
            region
                .into_iter()
                .chain(old.as_ref().and_then(region_of).filter(|&it| Some(it) != region)),
        );

        old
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
        letter: Letter,
        is_urgent: bool,
    ) -> Result<(), ObjectError> {
        let object = self.get(id).ok_or(ObjectError::Gone)?;
        let room = MAX_ALL_MAIL << usize::from(is_urgent);
        if object.mail.len() >= MAX_OWN_MAIL << usize::from(is_urgent)
            || self.mail_weight + letter_weight(&letter.payload) > room
        {
            return Err(ObjectError::MailFull);
        }
        self.post(id, letter);
        Ok(())
    }

    /// Posts a letter that there is known to be room for.
    pub fn post(&mut self, id: ObjectId, letter: Letter) {
        let Some(object) = self.population.get(id) else { return };
        let before = object.next_due();
        self.unsaved.extend(region_of(object));
        self.mail_weight += letter_weight(&letter.payload);
        self.note_disturbed(id);
        self.reschedule(id, [before, Some(before.map_or(letter.due, |due| due.min(letter.due)))]);
        Arc::make_mut(&mut self.population).post(id, letter);
    }

    /// Has an object look round it in the next tick, and get the messages that it slept through.
    pub fn wake(&mut self, id: ObjectId) {
        let Some(object) = self.population.get(id) else { return };
        self.due.extend(object.next_due().map(|due| (due, id)));
        self.note_restless(id, object.column());
        Arc::make_mut(&mut self.population).rouse(id);
    }

    /// The objects that have a turn in `tick`, each with whether it gets its messages. They are in
    /// the order of their places, since neighbours read the same memory.
    pub fn take_turns(
        &mut self,
        tick: u64,
        runs: impl Fn(&Object) -> bool,
    ) -> Vec<(ObjectId, bool)> {
        let awake = |id| self.population.get(id).filter(|object| runs(object));
        let (mut turns, mut asleep, mut letters) = (Vec::new(), Vec::new(), 0);
        for &(due, id) in self.due.range(..(tick + 1, 0)) {
            match awake(id) {
                _ if letters >= MAX_LETTERS_PER_TICK => break,
                Some(object) => {
                    letters += object.mail.partition_point(|letter| letter.due <= tick);
                    turns.push((object.column(), id, true));
                }
                None => asleep.push((due, id)),
            }
        }
        asleep.iter().for_each(|entry| _ = self.due.remove(entry));
        turns.extend(self.restless.drain(..).rev().map(|(id, column)| (column, id, false)));
        let mut seen = FxHashSet::with_capacity_and_hasher(turns.len(), Default::default());
        turns.retain(|&(_, id, _)| seen.insert(id));
        turns.sort_unstable();
        turns.into_iter().map(|(_, id, gets_mail)| (id, gets_mail)).collect()
    }

    /// The regions that have changed since the last call, each with all that it now has to save.
    pub fn take_unsaved(&mut self) -> Vec<(Region, Vec<Object>)> {
        let contents = |(x, z): Region| {
            let columns =
                (0..16).map(|index| ColumnPos { x: x * 4 + index % 4, z: z * 4 + index / 4 });
            let objects = columns.flat_map(|column| self.population.in_column(column));
            ((x, z), objects.filter(|object| object.facts.peer.is_none()).cloned().collect())
        };
        self.unsaved.drain().map(contents).collect()
    }

    #[inline]
    fn note_disturbed(&mut self, id: ObjectId) {
        if let Some(disturbed) = &mut self.disturbed
            && let Some(object) = self.population.get(id)
        {
            disturbed.entry(id).or_insert_with(|| object.clone());
        }
    }

    fn reschedule(&mut self, id: ObjectId, [before, after]: [Option<u64>; 2]) {
        before.map(|due| self.due.remove(&(due, id)));
        self.due.extend(after.map(|due| (due, id)));
    }

    #[inline]
    fn note_restless(&mut self, id: ObjectId, column: ColumnPos) {
        // Only ticks empty it, and they may be paused.
        if self.restless.len() > 2 * self.population.count() + 1024 {
            let moving = self.population.iter().filter(|it| !it.motion.is_resting);
            self.restless = moving.map(|it| (it.id, it.column())).collect();
        }
        self.restless.push((id, column));
    }
}

/// The region that saves `object`. A player's object is in none, since it is saved by key.
#[inline]
fn region_of(object: &Object) -> Option<Region> {
    let ColumnPos { x, z } = object.column();
    object.facts.peer.is_none().then_some((x >> 2, z >> 2))
}
