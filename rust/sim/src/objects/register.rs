//! The population, and what must be known of it without looking at every object.

use std::collections::BTreeSet;
use std::sync::Arc;

use loam_map::{ChunkPos, ColumnPos, Value};
use loam_objects::{Letter, Object, ObjectId, Population, weight_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{MAX_ALL_MAIL, MAX_OWN_MAIL, ObjectError};
use crate::scene::Stage;

/// The rest wait for later ticks, the earliest first.
const MAX_LETTERS_PER_TICK: usize = 16_384;
/// A payload counts as one more message for each so many bytes.
const BYTES_PER_LETTER: usize = 256;

/// Objects are saved by squares of 4 x 4 columns.
pub type Region = (i32, i32);

/// Every change to an object goes through it.
#[derive(Default)]
pub(crate) struct Register {
    /// A tick's jobs share it.
    pub population: Arc<Population>,
    /// While they do, the objects that have changed under them, as they were before.
    pub disturbed: Option<FxHashMap<ObjectId, Object>>,
    /// Each object's next message. One that came due asleep is not here until it wakes.
    due: BTreeSet<(u64, ObjectId)>,
    /// At least those that are awake and not resting. Some may be here twice.
    restless: Vec<(ObjectId, ColumnPos)>,
    mail_weight: usize,
    unsaved: FxHashSet<Region>,
}

impl Register {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.population.get(id)
    }

    /// Puts `new` in the place of the object `id`, which it gives. With none, that is removed.
    #[inline]
    pub fn replace(&mut self, id: ObjectId, new: Option<Object>) -> Option<Object> {
        self.note_disturbed(id);
        let region = new.as_ref().and_then(region_of);
        let chunks = [self.population.get(id), new.as_ref()]
            .map(|object| object.map(|it| ChunkPos::of(it.motion.position.cell)));
        let mails = [self.population.get(id), new.as_ref()].map(|object| object.map(|it| &it.mail));
        if mails[0].map(Arc::as_ptr) != mails[1].map(Arc::as_ptr) {
            let [before, after] =
                mails.map(|it| it.map_or(0, |mail| mail.iter().map(weight).sum()));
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

    /// About how many messages are waiting for all objects.
    pub fn mail_weight(&self) -> usize {
        self.mail_weight
    }

    /// Loam's own messages and the players' are urgent, and get through when others have filled the world's mail.
    pub fn try_post(
        &mut self,
        id: ObjectId,
        letter: Letter,
        is_urgent: bool,
    ) -> Result<(), ObjectError> {
        let object = self.get(id).ok_or(ObjectError::Gone)?;
        let room = MAX_ALL_MAIL << usize::from(is_urgent);
        if object.mail.len() >= MAX_OWN_MAIL << usize::from(is_urgent)
            || self.mail_weight + weight(&letter) > room
        {
            return Err(ObjectError::MailFull);
        }
        self.post(id, letter);
        Ok(())
    }

    /// For a letter that room has been found for.
    pub fn post(&mut self, id: ObjectId, letter: Letter) {
        let Some(object) = self.population.get(id) else { return };
        let before = object.next_due();
        self.unsaved.extend(region_of(object));
        self.mail_weight += weight(&letter);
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

    /// Those that have a turn in this tick, each with whether it gets its messages. They are in the
    /// order of their places, since neighbours read the same memory.
    pub fn take_turns(&mut self, stage: &Stage) -> Vec<(ObjectId, bool)> {
        let awake = |id| self.population.get(id).filter(|object| stage.runs(object));
        let (mut turns, mut asleep, mut letters) = (Vec::new(), Vec::new(), 0);
        for &(due, id) in self.due.range(..(stage.tick + 1, 0)) {
            match awake(id) {
                _ if letters >= MAX_LETTERS_PER_TICK => break,
                Some(object) => {
                    letters += object.mail.partition_point(|letter| letter.due <= stage.tick);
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

fn weight(letter: &Letter) -> usize {
    letter_weight(&letter.payload)
}

/// How many messages one with this `payload` counts as.
pub(crate) fn letter_weight(payload: &Value) -> usize {
    if *payload == Value::Nil { 1 } else { 1 + weight_of(payload).unwrap_or(0) / BYTES_PER_LETTER }
}

/// Players are not saved.
#[inline]
fn region_of(object: &Object) -> Option<Region> {
    let ColumnPos { x, z } = object.column();
    object.facts.peer.is_none().then_some((x >> 2, z >> 2))
}
