//! All the objects that a peer knows of, by number and by place.

use glam::DVec3;
use loam_map::{Cell, CellBox, ColumnPos};
use loam_path::Agent;
use rustc_hash::FxHashMap;

use crate::{Letter, Object, ObjectId};

/// All the objects that a peer knows of in one world, by number and by place. Lists with no stated
/// order come in one that depends on the population's history.
#[derive(Clone, Default)]
pub struct Population {
    objects: FxHashMap<ObjectId, Object>,
    /// The objects by the column that their feet are in.
    residents: Index,
    /// The buildings by the columns in which they own cells.
    owners: Index,
    revision: u64,
}

#[derive(Clone, Default)]
struct Index(FxHashMap<ColumnPos, Vec<ObjectId>>);

impl Population {
    /// The most objects that there can be.
    pub const MAX_COUNT: usize = 1 << 20;

    /// How many objects there are.
    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// A number that rises with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The object of that number.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(&id)
    }

    /// All the objects.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// Adds `object`, and gives the one of its number that this replaces.
    #[inline]
    pub fn put(&mut self, object: Object) -> Option<Object> {
        let (id, new) = (object.id, Self::places(&object));
        let old = self.objects.insert(id, object);
        self.reindex(id, old.as_ref().map(Self::places).unwrap_or_default(), new);
        old
    }

    /// Takes an object out.
    pub fn remove(&mut self, id: ObjectId) -> Option<Object> {
        let old = self.objects.remove(&id)?;
        self.reindex(id, Self::places(&old), (None, None));
        Some(old)
    }

    /// Gives an object a message. The revision stays, since nobody can see that.
    pub fn post(&mut self, id: ObjectId, letter: Letter) {
        self.objects.entry(id).and_modify(|object| object.post(letter));
    }

    /// Ends an object's rest. The revision stays, since nobody can see that.
    pub fn rouse(&mut self, id: ObjectId) {
        self.objects.entry(id).and_modify(|object| object.motion.is_resting = false);
    }

    /// The objects whose feet are in `column`.
    pub fn in_column(&self, column: ColumnPos) -> impl Iterator<Item = &Object> {
        self.residents.0.get(&column).into_iter().flatten().map(|id| &self.objects[id])
    }

    /// The columns that have objects.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = ColumnPos> {
        self.residents.0.keys().copied()
    }

    /// The objects whose feet are within `radius` of `center`, each with the square of how far.
    pub fn within(&self, center: DVec3, radius: f64) -> impl Iterator<Item = (f64, &Object)> {
        let [low, high] = [center - radius, center + radius].map(|it| it.floor().as_ivec3());
        let near = self.residents.over(CellBox::new(low, high)).map(|id| &self.objects[&id]);
        let measured = near.map(move |object| (object.point().distance_squared(center), object));
        measured.filter(move |&(squared, _)| squared <= radius * radius.abs())
    }

    /// The nearest `limit` objects within `radius` that pass `test`, the nearest and then the
    /// oldest first.
    pub fn find(
        &self,
        center: DVec3,
        radius: f64,
        limit: usize,
        test: impl Fn(&Object) -> bool,
    ) -> Vec<ObjectId> {
        let passed = self.within(center, radius).filter(|(_, object)| test(object));
        // Such floats sort as their bits do.
        let mut found: Vec<_> =
            passed.map(|(squared, object)| (squared.to_bits(), object.id)).collect();
        if found.len() > limit {
            found.select_nth_unstable(limit);
            found.truncate(limit);
        }
        found.sort_unstable();
        found.into_iter().map(|(_, id)| id).collect()
    }

    /// The objects that are partly in `cells`, the oldest first.
    pub fn touching(&self, cells: CellBox) -> Vec<ObjectId> {
        let near = self
            .residents
            .over(cells.grown(Agent::MAX_SIZE as u16 / 2))
            .chain(self.owners.over(cells));
        in_order(near.filter(|id| self.objects[id].cells().overlaps(cells)))
    }

    /// The buildings that own any of `cells`, the oldest first.
    #[inline]
    pub fn owners_of(&self, cells: CellBox) -> Vec<ObjectId> {
        if self.owners.0.is_empty() {
            return Vec::new();
        }
        in_order(self.owners.over(cells).filter(|id| self.objects[id].cells().overlaps(cells)))
    }

    /// The first object that passes `test` on the line from `from` to `to`.
    pub fn first_along(
        &self,
        from: DVec3,
        to: DVec3,
        test: impl Fn(&Object) -> bool,
    ) -> Option<ObjectId> {
        let entry = |id: ObjectId| {
            let [low, high] =
                self.objects[&id].corners().map(|corner| (corner - from) / (to - from));
            let (enters, leaves) =
                (low.min(high).max_element().max(0.0), low.max(high).min_element().min(1.0));
            (enters <= leaves && test(&self.objects[&id])).then_some((enters.abs().to_bits(), id))
        };
        let [from, to]: [Cell; 2] = [from, to].map(|it| it.floor().as_ivec3());
        self.touching(CellBox::new(from, to)).into_iter().filter_map(entry).min().map(|(_, id)| id)
    }

    #[inline]
    fn places(object: &Object) -> (Option<ColumnPos>, Option<CellBox>) {
        (Some(object.column()), object.facts.cells)
    }

    #[inline]
    fn reindex(
        &mut self,
        id: ObjectId,
        old: (Option<ColumnPos>, Option<CellBox>),
        new: (Option<ColumnPos>, Option<CellBox>),
    ) {
        self.revision += 1;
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

impl Index {
    fn relocate<Columns: IntoIterator<Item = ColumnPos>>(
        &mut self,
        id: ObjectId,
        from: Columns,
        to: Columns,
    ) {
        for column in from {
            let ids = self.0.entry(column).or_default();
            ids.iter().position(|&it| it == id).map(|index| ids.swap_remove(index));
            if ids.is_empty() {
                self.0.remove(&column);
            }
        }
        to.into_iter().for_each(|column| self.0.entry(column).or_default().push(id));
    }

    /// The objects in the columns of `cells`, however large that box is.
    fn over(&self, cells: CellBox) -> impl Iterator<Item = ObjectId> {
        let flat = CellBox::new(cells.min().with_y(0), cells.max().with_y(0));
        let is_small = flat.chunk_count() <= self.0.len() as u128;
        let looked_up = is_small.then(|| flat.columns().filter_map(|column| self.0.get(&column)));
        let is_inside = move |(column, _): &(&ColumnPos, _)| column.chunk(0).cells().overlaps(flat);
        let sifted = (!is_small).then(|| self.0.iter().filter(is_inside).map(|(_, ids)| ids));
        looked_up.into_iter().flatten().chain(sifted.into_iter().flatten()).flatten().copied()
    }
}

fn in_order(ids: impl Iterator<Item = ObjectId>) -> Vec<ObjectId> {
    let mut ids: Vec<ObjectId> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
