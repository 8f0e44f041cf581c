//! What one guest knows of the objects near it.
//!
//! It is sent how they differ from that, and only when it has room. So a slow guest gets fewer
//! rounds, and never a backlog.

use std::sync::Arc;
use std::time::Duration;

use loam_map::{Area, ColumnPos, Position, WorldBounds};
use loam_objects::{Change, Facts, Motion, Object, ObjectId, Population};
use rustc_hash::FxHashMap;

const ROUND: Duration = Duration::from_millis(100);
/// Further properties wait for the next step.
const MAX_BYTES_PER_ROUND: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Watcher {
    areas: Vec<Area>,
    known: FxHashMap<ObjectId, Known>,
    /// The population's revision and the distance, if the last round left nothing out.
    complete_as_of: Option<(u64, u32)>,
    round: u64,
    next_round_at: Duration,
}

struct Known {
    facts: Arc<Facts>,
    /// Where the guest has it, which is rounded while it moves.
    position: Position,
    /// Where it then was, which way it faced, and whether it was at rest.
    pose: (Position, f32, bool),
    round: u64,
}

/// The objects that a guest may be told of.
pub(crate) struct Sights<'a> {
    pub population: &'a Population,
    pub distance: u32,
    pub bounds: WorldBounds,
    /// Its own player's, which it is told of wherever that is.
    pub own: Option<ObjectId>,
}

impl Watcher {
    pub fn watch(&mut self, areas: &[Area]) {
        (self.areas, self.complete_as_of) = (areas.to_vec(), None);
    }

    pub fn is_current(&self, sights: &Sights) -> bool {
        self.complete_as_of == Some((sights.population.revision(), sights.distance))
    }

    /// What has changed, if it is time for a round or the guest `is_waiting`.
    pub fn news(
        &mut self,
        sights: &Sights,
        is_waiting: bool,
        now: Duration,
    ) -> Vec<(ObjectId, Change)> {
        let is_due = is_waiting || self.complete_as_of.is_none() || now >= self.next_round_at;
        if !is_due || self.is_current(sights) {
            return Vec::new();
        }
        (self.round, self.next_round_at) = (self.round + 1, now + ROUND);
        self.complete_as_of = Some((sights.population.revision(), sights.distance));
        let (mut news, mut bytes) = (Vec::new(), 0);
        let near =
            self.columns(sights).into_iter().flat_map(|column| sights.population.in_column(column));
        for object in sights.own.and_then(|id| sights.population.get(id)).into_iter().chain(near) {
            self.compare(object, &mut bytes, &mut news);
        }
        // These go first, so that the guest never holds more than there are.
        let gone = self.known.extract_if(|_, known| known.round != self.round);
        gone.map(|(id, _)| (id, Change::Gone)).chain(news).collect()
    }

    fn columns(&self, sights: &Sights) -> Vec<ColumnPos> {
        let mut columns = Vec::new();
        for area in self.areas.iter().map(|area| area.trimmed(sights.distance)) {
            let peopled = sights.population.columns();
            match (peopled.len() as u64) < area.column_bound() {
                true => columns.extend(peopled.filter(|&column| area.has_column(column))),
                false => columns.extend(area.unordered_columns(sights.bounds)),
            }
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    fn compare(&mut self, object: &Object, bytes: &mut usize, news: &mut Vec<(ObjectId, Change)>) {
        let (Object { id, facts, .. }, Motion { position, facing, is_resting, .. }) =
            (object, object.motion);
        let pose = (position, facing, is_resting);
        let known = self.known.get(id);
        if known.is_none_or(|known| !Arc::ptr_eq(&known.facts, facts)) {
            if *bytes >= MAX_BYTES_PER_ROUND {
                self.complete_as_of = None;
            } else if let Some(change) =
                known.and_then(|known| Change::of_properties(&known.facts, facts))
            {
                *bytes += change.weight();
                news.push((*id, change));
                self.known.entry(*id).and_modify(|known| known.facts = facts.clone());
            } else {
                let change = Change::Whole(facts.clone(), position, facing);
                *bytes += change.weight();
                news.push((*id, change));
                self.known.insert(*id, Known { facts: facts.clone(), position, pose, round: 0 });
            }
        }
        let Some(known) = self.known.get_mut(id) else { return };
        known.round = self.round;
        let old = std::mem::replace(&mut known.pose, pose);
        if (old.0, old.1) != (position, facing)
            || (is_resting && !old.2 && known.position != position)
        {
            news.push((*id, Change::of_motion(&mut known.position, &object.motion)));
        }
    }
}
