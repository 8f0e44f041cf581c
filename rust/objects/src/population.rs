//! All the objects that a peer knows of, whether they are in memory or in a save.

use std::sync::Arc;

use glam::DVec3;
use loam_map::{Cell, CellBox, ColumnPos, Region};

use crate::set::{cells_within, feet_near};
use crate::{Address, Object, ObjectId, ObjectMessage, ObjectSet, StoredObjects};

/// A world's objects. Each is either loaded or stored. Counting, getting and searching cover both,
/// and may wait for the disk to read a stored one. Changes are made to loaded objects only.
///
/// What is listed without a stated order comes in one that depends on the population's history.
#[derive(Clone, Default)]
pub struct Population {
    loaded: ObjectSet,
    /// `None` in a world without a save, and on a guest.
    stored: Option<Arc<StoredObjects>>,
    revision: u64,
}

impl Population {
    /// The most objects that there can be.
    pub const MAX_COUNT: usize = 1 << 20;

    /// A population of the objects of a save, with none loaded.
    pub fn of_stored(stored: StoredObjects) -> Self {
        Self { stored: Some(Arc::new(stored)), ..Self::default() }
    }

    /// The objects that are in memory. Those near a viewer are, or are about to be.
    #[inline]
    pub fn loaded(&self) -> &ObjectSet {
        &self.loaded
    }

    /// The objects that only the save has, if there is one.
    #[inline]
    pub fn stored(&self) -> Option<&StoredObjects> {
        self.stored.as_deref()
    }

    /// The stored objects, to change how they are read.
    pub fn stored_mut(&mut self) -> Option<&mut StoredObjects> {
        self.stored.as_mut().map(Arc::make_mut)
    }

    /// How many objects there are.
    pub fn count(&self) -> usize {
        self.loaded.count() + self.stored().map_or(0, StoredObjects::count)
    }

    /// A number that rises with every change to the loaded objects.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The object with that number.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.loaded.get(id).or_else(|| self.stored()?.get(id))
    }

    /// Whether there is an object with that number. This never waits for the disk.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.loaded.get(id).is_some() || self.stored().is_some_and(|stored| stored.contains(id))
    }

    /// The loaded objects.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.loaded.iter()
    }

    /// The loaded objects whose feet are in `column`.
    pub fn in_column(&self, column: ColumnPos) -> impl Iterator<Item = &Object> {
        self.loaded.in_column(column)
    }

    /// The columns that have any loaded object's feet.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = ColumnPos> {
        self.loaded.columns()
    }

    /// Adds `object`, and gives the loaded object with its number that this replaces.
    #[inline]
    pub fn put(&mut self, object: Object) -> Option<Object> {
        self.revision += 1;
        self.loaded.put(object)
    }

    /// Lets `change` move a loaded object, which is likely to be at `guess`, and gives its new
    /// address. It must leave the object's facts as they are.
    #[inline]
    pub fn update<T>(
        &mut self,
        id: ObjectId,
        guess: Address,
        change: impl FnOnce(&mut Object) -> T,
    ) -> Option<(Address, T)> {
        self.revision += 1;
        let (address, _) = self.loaded.locate(id, guess)?;
        self.loaded.update(address, change)
    }

    /// Takes a loaded object out.
    pub fn remove(&mut self, id: ObjectId) -> Option<Object> {
        self.loaded.remove(id).inspect(|_| self.revision += 1)
    }

    /// Gives a loaded object a message. The revision stays, since nobody can see that.
    pub fn post(&mut self, id: ObjectId, letter: ObjectMessage) {
        if let Some(object) = self.loaded.get_mut(id) {
            object.post(letter);
        }
    }

    /// Ends the rest of a loaded object. The revision stays, since nobody can see that.
    pub fn rouse(&mut self, id: ObjectId) {
        if let Some(object) = self.loaded.get_mut(id) {
            object.motion.is_resting = false;
        }
    }

    /// Has a loaded object forget what a save does not keep: its route, and what it last touched.
    pub fn forget_surroundings(&mut self, id: ObjectId) {
        if let Some(object) = self.loaded.get_mut(id) {
            object.forget_surroundings();
        }
    }

    /// Makes a stored object a loaded one, and gives it. `None` if it is not stored or cannot be read.
    pub fn load(&mut self, id: ObjectId) -> Option<&Object> {
        let object = self.stored()?.get(id)?.clone();
        self.stored_mut()?.remove(id);
        self.put(object);
        self.loaded.get(id)
    }

    /// Makes a loaded object a stored one, and gives it. The save must have it as it is, and no
    /// clone of this population may be in use.
    pub fn unload(&mut self, id: ObjectId) -> Option<Object> {
        self.stored()?;
        let object = self.remove(id)?;
        self.stored_mut()?.insert(id, Region::of(object.motion.position.cell), object.facts.cells);
        self.loaded.shrink();
        Some(object)
    }

    /// The objects whose feet are within `radius` of `center`, each with the square of how far.
    pub fn within(&self, center: DVec3, radius: f64) -> impl Iterator<Item = (f64, &Object)> {
        let mut stored = Vec::new();
        if let Some(all) = self.stored() {
            for set in all.sets_over(cells_within(center, radius)) {
                stored.extend(set.within(center, radius).filter(|(_, it)| all.has(it)));
            }
        }
        self.loaded.within(center, radius).chain(stored)
    }

    /// The nearest `limit` objects within `radius` that pass `test`, the nearest and then the oldest
    /// first.
    pub fn find(
        &self,
        center: DVec3,
        radius: f64,
        limit: usize,
        test: impl Fn(&Object) -> bool,
    ) -> Vec<ObjectId> {
        let (passed, mut found) =
            (self.within(center, radius).filter(|(_, it)| test(it)), Vec::with_capacity(32));
        // Such floats sort as their bits do.
        passed.for_each(|(squared, object)| found.push((squared.to_bits(), object.id)));
        if found.len() > limit {
            found.select_nth_unstable(limit);
            found.truncate(limit);
        }
        found.sort_unstable();
        found.into_iter().map(|(_, id)| id).collect()
    }

    /// The objects that are partly in `cells`, the oldest first.
    pub fn touching(&self, cells: CellBox) -> Vec<ObjectId> {
        let stored = self.stored().into_iter().flat_map(|all| {
            let sets = all.sets_over(feet_near(cells)).chain(all.sets_owning(cells));
            sets.flat_map(move |set| set.touching(cells)).filter(|object| all.has(object))
        });
        in_order(self.loaded.touching(cells).chain(stored))
    }

    /// The objects that own any of `cells`, the oldest first.
    #[inline]
    pub fn owners_of(&self, cells: CellBox) -> Vec<ObjectId> {
        if !self.loaded.has_owners() && !self.stored().is_some_and(StoredObjects::has_owners) {
            return Vec::new();
        }
        let stored = self.stored().into_iter().flat_map(|all| {
            let near = all.sets_owning(cells).flat_map(move |set| set.owners_of(cells));
            near.filter(|object| all.has(object))
        });
        in_order(self.loaded.owners_of(cells).chain(stored))
    }

    /// The first object that passes `test` and that the line from `from` to `to` meets.
    pub fn first_along(
        &self,
        from: DVec3,
        to: DVec3,
        test: impl Fn(&Object) -> bool,
    ) -> Option<ObjectId> {
        let entry = |object: &Object| {
            let [low, high] = object.corners().map(|corner| (corner - from) / (to - from));
            let (enters, leaves) =
                (low.min(high).max_element().max(0.0), low.max(high).min_element().min(1.0));
            (enters <= leaves && test(object)).then_some((enters.abs().to_bits(), object.id))
        };
        let [start, end]: [Cell; 2] = [from, to].map(|it| it.floor().as_ivec3());
        let near = self.touching(CellBox::new(start, end));
        near.into_iter().filter_map(|id| entry(self.get(id)?)).min().map(|(_, id)| id)
    }
}

fn in_order<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<ObjectId> {
    let mut ids: Vec<ObjectId> = objects.map(|object| object.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
