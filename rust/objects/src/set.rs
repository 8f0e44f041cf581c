//! Objects in memory, by number and by place.

use glam::DVec3;
use loam_map::{CellBox, ColumnPos};
use loam_path::Agent;
use rustc_hash::FxHashMap;

use crate::{Object, ObjectId};

/// Some objects in memory. The order of anything that it lists depends on its history.
#[derive(Clone, Default)]
pub struct ObjectSet {
    objects: FxHashMap<ObjectId, Object>,
    /// The objects by where their feet are.
    residents: ColumnIndex,
    /// The objects by the cells that they own.
    owners: ColumnIndex,
}

#[derive(Clone, Default)]
struct ColumnIndex(FxHashMap<ColumnPos, Vec<ObjectId>>);

/// An object's column, and the cells that it owns.
type Places = (Option<ColumnPos>, Option<CellBox>);

impl ObjectSet {
    /// How many objects there are.
    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// The object with that number.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(&id)
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// The objects whose feet are in `column`.
    pub fn in_column(&self, column: ColumnPos) -> impl DoubleEndedIterator<Item = &Object> {
        self.residents.0.get(&column).into_iter().flatten().map(|id| &self.objects[id])
    }

    /// The columns that have any object's feet.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = ColumnPos> {
        self.residents.0.keys().copied()
    }

    /// The objects whose feet are within `radius` of `center`, each with the square of how far.
    pub fn within(&self, center: DVec3, radius: f64) -> impl Iterator<Item = (f64, &Object)> {
        let near = self.residents.over(cells_within(center, radius)).map(|id| &self.objects[&id]);
        let measured = near.map(move |object| (object.point().distance_squared(center), object));
        measured.filter(move |&(squared, _)| squared <= radius * radius.abs())
    }

    /// The objects that are partly in `cells`. One may come more than once.
    pub fn touching(&self, cells: CellBox) -> impl Iterator<Item = &Object> {
        let near = self.residents.over(feet_near(cells)).chain(self.owners.over(cells));
        near.map(|id| &self.objects[&id]).filter(move |object| object.cells().overlaps(cells))
    }

    /// The objects that own any of `cells`. One may come more than once.
    pub(crate) fn owners_of(&self, cells: CellBox) -> impl Iterator<Item = &Object> {
        let near = self.owners.over(cells).map(|id| &self.objects[&id]);
        near.filter(move |object| object.cells().overlaps(cells))
    }

    #[inline]
    pub(crate) fn has_owners(&self) -> bool {
        !self.owners.0.is_empty()
    }

    /// Borrows an object for a change that leaves its place and its cells as they are.
    pub(crate) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.get_mut(&id)
    }

    /// Adds `object`, and gives the object with its number that this replaces.
    #[inline]
    pub(crate) fn put(&mut self, object: Object) -> Option<Object> {
        let (id, new) = (object.id, places(&object));
        let old = self.objects.insert(id, object);
        self.reindex(id, old.as_ref().map(places).unwrap_or_default(), new);
        old
    }

    pub(crate) fn remove(&mut self, id: ObjectId) -> Option<Object> {
        let old = self.objects.remove(&id)?;
        self.reindex(id, places(&old), (None, None));
        Some(old)
    }

    /// Gives back the memory that many removals have left unused.
    pub(crate) fn shrink(&mut self) {
        if self.objects.len() < self.objects.capacity() / 16 {
            self.objects.shrink_to_fit();
            self.residents.0.shrink_to_fit();
            self.owners.0.shrink_to_fit();
        }
    }

    #[inline]
    fn reindex(&mut self, id: ObjectId, old: Places, new: Places) {
        if old.0 != new.0 {
            self.residents.relocate(id, old.0, new.0);
        }
        if old.1 != new.1 {
            let [from, to] =
                [old.1, new.1].map(|cells| cells.into_iter().flat_map(CellBox::columns));
            self.owners.relocate(id, from, to);
        }
    }
}

impl ColumnIndex {
    fn relocate<Columns: IntoIterator<Item = ColumnPos>>(
        &mut self,
        id: ObjectId,
        from: Columns,
        to: Columns,
    ) {
        for column in from {
            let ids = self.0.entry(column).or_default();
            if let Some(index) = ids.iter().rposition(|&it| it == id) {
                ids.swap_remove(index);
            }
            if ids.is_empty() {
                self.0.remove(&column);
            }
        }
        to.into_iter().for_each(|column| self.0.entry(column).or_default().push(id));
    }

    /// The objects in the columns of `cells`, however large that is.
    fn over(&self, cells: CellBox) -> impl Iterator<Item = ObjectId> {
        let flat = CellBox::new(cells.min().with_y(0), cells.max().with_y(0));
        let is_small = flat.chunk_count() <= self.0.len() as u128;
        let looked_up = is_small.then(|| flat.columns().filter_map(|column| self.0.get(&column)));
        let is_inside = move |(column, _): &(&ColumnPos, _)| column.chunk(0).cells().overlaps(flat);
        let sifted = (!is_small).then(|| self.0.iter().filter(is_inside).map(|(_, ids)| ids));
        looked_up.into_iter().flatten().chain(sifted.into_iter().flatten()).flatten().copied()
    }
}

/// The box round a ball.
pub(crate) fn cells_within(center: DVec3, radius: f64) -> CellBox {
    let [low, high] = [center - radius, center + radius].map(|it| it.floor().as_ivec3());
    CellBox::new(low, high)
}

/// Where the feet of an object may be whose box is partly in `cells`.
pub(crate) fn feet_near(cells: CellBox) -> CellBox {
    cells.grown(Agent::MAX_SIZE as u16 / 2)
}

#[inline]
fn places(object: &Object) -> Places {
    (Some(object.column()), object.facts.cells)
}
