//! Objects in memory, by number and by place.

use glam::DVec3;
use loam_map::{CellBox, ColumnPos};
use loam_path::Agent;
use rustc_hash::FxHashMap;

use crate::{Object, ObjectId};

/// Some objects in memory. The order of anything that it lists depends on its history.
#[derive(Clone, Default)]
pub struct ObjectSet {
    /// The objects by where their feet are. Neighbours are read together, so they lie together in memory.
    residents: FxHashMap<ColumnPos, Vec<Object>>,
    addresses: FxHashMap<ObjectId, Address>,
    /// The objects by the cells that they own.
    owners: FxHashMap<ColumnPos, Vec<ObjectId>>,
}

/// Where an object lies in a set. Whoever keeps this finds the object faster than by its number, until
/// that or a neighbour leaves the column.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The column of the object's feet.
    pub column: ColumnPos,
    index: u32,
}

impl From<&Object> for Address {
    /// A guess, for an object whose address is not at hand.
    fn from(object: &Object) -> Self {
        Self { column: object.column(), index: 0 }
    }
}

impl ObjectSet {
    /// How many objects there are.
    pub fn count(&self) -> usize {
        self.addresses.len()
    }

    /// The object with that number.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.at(*self.addresses.get(&id)?)
    }

    /// The object with that number and its address, which is looked up only if the `guess` is wrong.
    #[inline(always)]
    pub fn locate(&self, id: ObjectId, guess: Address) -> Option<(Address, &Object)> {
        match self.at(guess).filter(|object| object.id == id) {
            Some(object) => Some((guess, object)),
            None => self.addresses.get(&id).and_then(|&address| Some((address, self.at(address)?))),
        }
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.residents.values().flatten()
    }

    /// The objects whose feet are in `column`.
    #[inline]
    pub fn in_column(&self, column: ColumnPos) -> std::slice::Iter<'_, Object> {
        self.residents.get(&column).map_or(&[][..], Vec::as_slice).iter()
    }

    /// The columns that have any object's feet.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = ColumnPos> {
        self.residents.keys().copied()
    }

    /// The objects whose feet are within `radius` of `center`, each with the square of how far.
    pub fn within(&self, center: DVec3, radius: f64) -> impl Iterator<Item = (f64, &Object)> {
        let near = over(&self.residents, cells_within(center, radius));
        let measured = near.map(move |object| (object.point().distance_squared(center), object));
        measured.filter(move |&(squared, _)| squared <= radius * radius.abs())
    }

    /// The objects that are partly in `cells`. One may come more than once.
    pub fn touching(&self, cells: CellBox) -> impl Iterator<Item = &Object> {
        let near = over(&self.residents, feet_near(cells));
        near.filter(move |object| object.cells().overlaps(cells)).chain(self.owners_of(cells))
    }

    /// The objects that own any of `cells`. One may come more than once.
    pub(crate) fn owners_of(&self, cells: CellBox) -> impl Iterator<Item = &Object> {
        let near = over(&self.owners, cells).filter_map(|&id| self.get(id));
        near.filter(move |object| object.cells().overlaps(cells))
    }

    #[inline]
    pub(crate) fn has_owners(&self) -> bool {
        !self.owners.is_empty()
    }

    /// Borrows an object for a change that leaves its place and its cells as they are.
    pub(crate) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        let Address { column, index } = self.addresses.get(&id)?;
        Some(&mut self.residents.get_mut(column)?[*index as usize])
    }

    /// Lets `change` move the object at `address`, and gives its new one. It leaves the cells that
    /// the object owns as they are.
    #[inline]
    pub(crate) fn update<T>(
        &mut self,
        address: Address,
        change: impl FnOnce(&mut Object) -> T,
    ) -> Option<(Address, T)> {
        let object = self.residents.get_mut(&address.column)?.get_mut(address.index as usize)?;
        let result = change(object);
        if object.column() == address.column {
            return Some((address, result));
        }
        let id = object.id;
        self.move_out(id).map(|object| (self.move_in(object), result))
    }

    /// Adds `object`, and gives the object with its number that this replaces.
    #[inline]
    pub(crate) fn put(&mut self, object: Object) -> Option<Object> {
        let (id, cells) = (object.id, object.facts.cells);
        let old = if let Some(&address) = self.addresses.get(&id) {
            self.update(address, |own| std::mem::replace(own, object)).map(|(_, old)| old)
        } else {
            self.move_in(object);
            None
        };
        self.change_claim(id, old.as_ref().and_then(|it| it.facts.cells), cells);
        old
    }

    pub(crate) fn remove(&mut self, id: ObjectId) -> Option<Object> {
        self.move_out(id).inspect(|old| self.change_claim(id, old.facts.cells, None))
    }

    /// Gives back the memory that many removals have left unused.
    pub(crate) fn shrink(&mut self) {
        if self.addresses.len() < self.addresses.capacity() / 16 {
            self.addresses.shrink_to_fit();
            self.residents.shrink_to_fit();
            self.owners.shrink_to_fit();
        }
    }

    #[inline]
    fn at(&self, address: Address) -> Option<&Object> {
        self.residents.get(&address.column)?.get(address.index as usize)
    }

    fn move_in(&mut self, object: Object) -> Address {
        let neighbors =
            self.residents.entry(object.column()).or_insert_with(|| Vec::with_capacity(1));
        let address = Address { column: object.column(), index: neighbors.len() as u32 };
        self.addresses.insert(object.id, address);
        neighbors.push(object);
        address
    }

    fn move_out(&mut self, id: ObjectId) -> Option<Object> {
        let Address { column, index } = self.addresses.remove(&id)?;
        let neighbors = self.residents.get_mut(&column)?;
        let object = neighbors.swap_remove(index as usize);
        if let Some(successor) = neighbors.get(index as usize) {
            self.addresses.insert(successor.id, Address { column, index });
        }
        match neighbors.len() {
            0 => drop(self.residents.remove(&column)),
            // A herd that has passed through would otherwise leave its room behind in every column.
            count if count < neighbors.capacity() / 4 => neighbors.shrink_to(2 * count),
            _ => {}
        }
        Some(object)
    }

    #[inline]
    fn change_claim(&mut self, id: ObjectId, old: Option<CellBox>, new: Option<CellBox>) {
        if old == new {
            return;
        }
        for column in old.into_iter().flat_map(CellBox::columns) {
            let ids = self.owners.entry(column).or_default();
            if let Some(index) = ids.iter().rposition(|&it| it == id) {
                ids.swap_remove(index);
            }
            if ids.is_empty() {
                self.owners.remove(&column);
            }
        }
        for column in new.into_iter().flat_map(CellBox::columns) {
            self.owners.entry(column).or_default().push(id);
        }
    }
}

/// What `index` has for the columns of `cells`, however large that is.
fn over<T>(index: &FxHashMap<ColumnPos, Vec<T>>, cells: CellBox) -> impl Iterator<Item = &T> {
    let flat = CellBox::new(cells.min().with_y(0), cells.max().with_y(0));
    let is_small = flat.chunk_count() <= index.len() as u128;
    let looked_up = is_small.then(|| flat.columns().filter_map(|column| index.get(&column)));
    let is_inside = move |(column, _): &(&ColumnPos, _)| column.chunk(0).cells().overlaps(flat);
    let sifted = (!is_small).then(|| index.iter().filter(is_inside).map(|(_, all)| all));
    looked_up.into_iter().flatten().chain(sifted.into_iter().flatten()).flatten()
}

/// The box round a ball. A negative `radius` counts as 0, or a search that can find nothing would
/// read every stored region.
pub(crate) fn cells_within(center: DVec3, radius: f64) -> CellBox {
    let radius = radius.max(0.0);
    let [low, high] = [center - radius, center + radius].map(|it| it.floor().as_ivec3());
    CellBox::new(low, high)
}

/// Where the feet of an object may be whose box is partly in `cells`.
pub(crate) fn feet_near(cells: CellBox) -> CellBox {
    cells.grown(Agent::MAX_SIZE as u16 / 2)
}

#[cfg(test)]
mod tests {
    use loam_map::{Cell, Position};

    use super::*;
    use crate::Motion;

    #[test]
    fn an_address_that_has_gone_stale_never_gives_another_object() {
        let mut set = ObjectSet::default();
        let at = |x| Motion::at(Position { cell: Cell::X * x, ..Position::default() }, 0.0);
        (1..=4).for_each(|id| drop(set.put(Object::new(id, Default::default(), at(0)))));
        let old = [1, 2, 3, 4].map(|id| (id, set.addresses[&id]));
        set.update(old[0].1, |object| object.motion = at(40));
        set.remove(2);
        let found = old.map(|(id, guess)| set.locate(id, guess).map(|(_, object)| object.id));
        assert_eq!(found, [Some(1), None, Some(3), Some(4)]);
    }
}
