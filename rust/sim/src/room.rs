//! The limits that scripts share. A call is checked against them as it asks for each thing, and
//! again before it takes effect. After that, nothing is refused.

use loam_map::{Edit, Map};
use loam_objects::{Object, ObjectId, Population};
use rustc_hash::FxHashMap;

use crate::luau::Effect;
use crate::objects::turn::Deed;
use crate::objects::{MAX_ALL_MAIL, MAX_OWN_MAIL, letter_weight};
use crate::schedule::MAX_SCHEDULED;
use crate::{ObjectError, Order, ScheduleError, Simulation};

/// How much more there is room for.
#[derive(Clone, Copy)]
pub(crate) struct Vacancies {
    max_objects: usize,
    mail: usize,
    schedules: usize,
    unloaded_edits: usize,
}

/// All that the limits depend on.
pub(crate) struct Room<'a> {
    pub vacancies: Vacancies,
    pub population: &'a Population,
    pub map: &'a Map,
}

/// What some effects need.
#[derive(Default)]
pub(crate) struct Demand {
    /// In the order of [`Need`].
    totals: [usize; Need::COUNT],
    letters: FxHashMap<ObjectId, usize>,
}

#[derive(Clone, Copy)]
enum Need {
    Objects,
    Mail,
    Schedules,
    UnloadedEdits,
    EditedChunks,
    ValueBytes,
}

/// What makes effects costly besides their number.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    /// By edits of more than one cell.
    pub edited_chunks: usize,
    pub value_bytes: usize,
}

impl Load {
    /// As about so many plain effects.
    pub fn weight(self) -> usize {
        self.edited_chunks + self.value_bytes / 256
    }
}

/// A limit that has been met.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Shortage {
    #[error(transparent)]
    Objects(#[from] ObjectError),
    #[error(transparent)]
    Schedules(#[from] ScheduleError),
    #[error(
        "too many edits are waiting for chunks that are not loaded, so save or load those first"
    )]
    UnloadedEdits,
}

impl Need {
    const COUNT: usize = Self::ValueBytes as usize + 1;
}

impl Simulation {
    pub(crate) fn vacancies(&self) -> Vacancies {
        let (edits, max_objects) = (&self.output.edits, self.stage.objects.max_objects as usize);
        Vacancies {
            max_objects: max_objects.min(Population::MAX_COUNT),
            mail: MAX_ALL_MAIL.saturating_sub(self.objects.register.mail_weight()),
            schedules: MAX_SCHEDULED
                .saturating_sub(self.state.schedule.count() + edits.schedule_count()),
            unloaded_edits: edits.room_for_unloaded(),
        }
    }
}

impl Demand {
    /// Counts `effect` in, if there is `room` for it. `own` is newer than its copy in there.
    pub fn add(
        &mut self,
        effect: &Effect,
        room: &Room,
        own: Option<&Object>,
    ) -> Result<(), Shortage> {
        let (needs, addressee) = needs_of(effect, room.map);
        for (need, amount) in needs.into_iter().filter(|&(_, amount)| amount > 0) {
            room.check(need, self.totals[need as usize] + amount)?;
        }
        if let Some(id) = addressee {
            let object = own.filter(|own| own.id == id).or_else(|| room.population.get(id));
            let letters = self.letters.entry(id).or_default();
            if object.ok_or(ObjectError::Gone)?.mail.len() + *letters >= MAX_OWN_MAIL {
                return Err(ObjectError::MailFull.into());
            }
            *letters += 1;
        }
        needs.into_iter().for_each(|(need, amount)| self.totals[need as usize] += amount);
        Ok(())
    }

    /// The reverse.
    pub fn remove(&mut self, effect: &Effect, map: &Map) {
        let (needs, addressee) = needs_of(effect, map);
        needs.into_iter().for_each(|(need, amount)| self.totals[need as usize] -= amount);
        if let Some(letters) = addressee.and_then(|id| self.letters.get_mut(&id)) {
            *letters -= 1;
        }
    }

    pub fn load(&self) -> Load {
        let total = |need: Need| self.totals[need as usize];
        Load { edited_chunks: total(Need::EditedChunks), value_bytes: total(Need::ValueBytes) }
    }
}

impl Room<'_> {
    fn check(&self, need: Need, total: usize) -> Result<(), Shortage> {
        let Vacancies { max_objects, mail, schedules, unloaded_edits } = self.vacancies;
        Err(match need {
            Need::Objects if self.population.count() + total > max_objects => {
                ObjectError::TooMany(max_objects).into()
            }
            Need::Mail if total > mail => ObjectError::MailFull.into(),
            Need::Schedules if total > schedules => ScheduleError::Full.into(),
            Need::UnloadedEdits if total > unloaded_edits => Shortage::UnloadedEdits,
            _ => return Ok(()),
        })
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

/// With the object that it gives a letter, if it does.
fn needs_of(effect: &Effect, map: &Map) -> ([(Need, usize); 3], Option<ObjectId>) {
    let none = (Need::Mail, 0);
    let ([first, second], addressee) = match effect {
        Effect::Edit(edit) => {
            let chunks = if edit.single_cell().is_some() { 0 } else { edit.cells().chunk_count() };
            let unloaded = (Need::UnloadedEdits, unloaded_weight(edit, map));
            ([unloaded, (Need::EditedChunks, chunks as usize)], None)
        }
        Effect::Schedule(..) => ([(Need::Schedules, 1), none], None),
        Effect::Object(Deed::Spawn(..)) => ([(Need::Objects, 1), (Need::Mail, 1)], None),
        Effect::Object(Deed::Order(id, Order::Send(_, payload, ..))) => {
            ([(Need::Mail, letter_weight(payload)), none], Some(*id))
        }
        Effect::Object(Deed::Order(id, Order::PickUp(_) | Order::Timer(_, Some(_)))) => {
            ([(Need::Mail, 1), none], Some(*id))
        }
        _ => ([none; 2], None),
    };
    ([first, second, (Need::ValueBytes, value_bytes(effect).unwrap_or(0))], addressee)
}

fn value_bytes(effect: &Effect) -> Option<usize> {
    match effect {
        Effect::Edit(Edit::Data { data, .. }) => Some(data.len()),
        Effect::Object(Deed::Spawn(facts, ..)) => facts.weight(),
        Effect::Send(.., value)
        | Effect::WorldData(_, value)
        | Effect::Object(Deed::Order(_, Order::Send(_, value, ..) | Order::Set(_, value))) => {
            value.weight(usize::MAX)
        }
        _ => None,
    }
}
