//! All that is kept of a world's objects, and what can be asked of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use loam_map::{CellBox, ColumnPos, Layers};
use loam_objects::{Letter, Object, ObjectId, Population};
use loam_path::Agent;
use rustc_hash::FxHashSet;

use super::picked_up::PickedUpItems;
use super::settings::ObjectSettings;
use super::table::ObjectTable;
use crate::clock::Clock;
use crate::output::Output;

/// By the name of a type, the properties that all of its objects have been given once. So one that
/// a script has removed does not come back.
pub(crate) type GivenProperties = BTreeMap<Arc<str>, BTreeSet<Arc<str>>>;

/// A world's objects, with their types and the players that some stand for.
pub struct Objects {
    pub(crate) table: ObjectTable,
    /// The time that messages and timers are counted in. Each tick sets it as it begins.
    pub(crate) clock: Clock,
    pub(crate) last_id: ObjectId,
    pub(crate) given_properties: GivenProperties,
    pub(crate) picked_up: PickedUpItems,
    /// The settings for the next tick. With none, there are no types.
    pub(crate) settings: Option<Arc<ObjectSettings>>,
    /// Each player's object, by peer.
    pub(super) players: BTreeMap<u32, ObjectId>,
    /// The objects that may have an `interact` waiting.
    pub(super) interacted: BTreeSet<ObjectId>,
    pub(super) has_warned_of_count: bool,
    pub(super) has_warned_of_mail: bool,
}

/// A world's [`Objects`], borrowed to be changed. A tick may be running: a change made here wins
/// over the object's turn, which is then taken again or dropped whole.
pub struct ObjectsMut<'a> {
    pub(crate) objects: &'a mut Objects,
    pub(crate) output: &'a mut Output,
}

impl Objects {
    pub(crate) fn new(
        clock: Clock,
        last_id: ObjectId,
        given_properties: GivenProperties,
        picked_up: PickedUpItems,
    ) -> Self {
        Self {
            table: ObjectTable::default(),
            clock,
            last_id,
            given_properties,
            picked_up,
            settings: None,
            players: BTreeMap::new(),
            interacted: BTreeSet::new(),
            has_warned_of_count: false,
            has_warned_of_mail: false,
        }
    }

    /// All the objects, asleep or awake.
    #[inline]
    pub fn population(&self) -> &Population {
        &self.table.population
    }

    /// The types and limits for the next tick.
    pub fn object_settings(&self) -> Option<&ObjectSettings> {
        self.settings.as_deref()
    }

    /// Wakes the objects whose chunks have become active, and those near `touched` cells. Gives the
    /// columns in which a route may have been cut.
    pub(crate) fn wake(
        &mut self,
        arrivals: &[(ColumnPos, Layers)],
        touched: impl Iterator<Item = CellBox>,
    ) -> FxHashSet<ColumnPos> {
        let (population, mut changed) = (self.population(), FxHashSet::default());
        let arrived = arrivals.iter().flat_map(|&(column, _)| population.in_column(column));
        let mut woken: Vec<ObjectId> = arrived.map(|object| object.id).collect();
        for cells in touched.take_while(|_| population.count() > 0) {
            woken.extend(population.touching(cells.grown(1)));
            changed.extend(cells.grown(Agent::MAX_SIZE as u16 / 2).columns());
        }
        woken.into_iter().for_each(|id| self.table.wake(id));
        changed
    }

    /// Counts in the ticks of `new` all messages and timers, which were counted in those of `old`.
    pub(crate) fn convert_mail(&mut self, old: Clock, new: Clock) {
        let convert = |object: &mut Object| {
            for letter in Arc::unwrap_or_clone(std::mem::take(&mut object.mail)) {
                let (due, late) = new.convert_moment(old, letter.due, letter.remainders[0]);
                let (period, longer) = match letter.period {
                    0 => (0, 0.0),
                    ticks => new.ticks_in(old.seconds_in(ticks, letter.remainders[1])),
                };
                object.post(Letter { due, period, remainders: [late, longer], ..letter });
            }
        };
        let with_mail = self.population().iter().filter(|it| !it.mail.is_empty());
        for mut object in with_mail.cloned().collect::<Vec<_>>() {
            convert(&mut object);
            self.table.replace(object.id, Some(object));
        }
        self.picked_up.items_mut().for_each(convert);
    }

    /// Whether the objects of the type `type_name` have all been given `property` once.
    pub(super) fn has_given(&self, type_name: &str, property: &str) -> bool {
        self.given_properties.get(type_name).is_some_and(|given| given.contains(property))
    }
}
