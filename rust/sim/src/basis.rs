//! Whether what a script asked for on a worker still holds when the main thread comes to it.
//!
//! Two scripts that empty one chest both saw it full. The second finds that a cell which it writes
//! has changed, and is called again.

use loam_map::{
    CellBox, Chunk, ChunkPos, ColumnPos, Edit, LocalCell, MAX_COLUMN_DATA_BYTES, Map, Mask,
};
use loam_objects::Object;

use crate::Simulation;
use crate::luau::Effect;
use crate::room::{Demand, Room};

/// The cells that some effects write, with their chunks as the script saw them.
#[derive(Default)]
pub(crate) struct Basis(Vec<(CellBox, ChunkPos, Chunk)>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Holds,
    /// Edits that bear on it have yet to be made.
    Early,
    Stale,
}

impl Basis {
    pub fn of(effects: &[Effect], map: &Map) -> Self {
        let seen = |edit: &Edit| {
            let cells = edit.cells();
            edit.chunks(map.bounds())
                .filter_map(move |at| Some((cells, at, map.chunk(at)?.clone())))
        };
        Self(edits_in(effects).flat_map(seen).collect())
    }

    fn holds(&self, map: &Map) -> bool {
        self.0.iter().all(|(cells, position, seen)| match map.chunk(*position) {
            None => false,
            Some(present) if cells.min() == cells.max() => {
                let cell = LocalCell::of(cells.min());
                (present.get(cell), present.data(cell)) == (seen.get(cell), seen.data(cell))
            }
            Some(present) => {
                let mut changed = present.difference(seen);
                changed &= &Mask::of_box(*position, *cells);
                changed.is_empty()
            }
        })
    }
}

impl Simulation {
    /// `own` is the object whose `effects` they are, as it has left itself.
    pub(crate) fn judge(
        &self,
        effects: &[Effect],
        basis: &Basis,
        own: Option<&Object>,
        map: &Map,
    ) -> Verdict {
        if effects.is_empty() {
            return Verdict::Holds;
        }
        if edits_in(effects).any(|edit| self.output.edits.bear_on(edit)) {
            return Verdict::Early;
        }
        let room = Room { vacancies: self.vacancies(), population: self.population(), map };
        let mut demand = Demand::default();
        let fits = effects.iter().all(|effect| demand.add(effect, &room, own).is_ok());
        if fits && basis.holds(map) && has_room_for_data(effects, map) {
            Verdict::Holds
        } else {
            Verdict::Stale
        }
    }
}

/// It errs on the side of no, by counting all the data as new, and as going to each of the columns.
fn has_room_for_data(effects: &[Effect], map: &Map) -> bool {
    let data = edits_in(effects).filter_map(|edit| match edit {
        Edit::Data { cell, data } => Some((ColumnPos::of(*cell), data.len())),
        _ => None,
    });
    let (mut columns, sizes): (Vec<_>, Vec<_>) = data.unzip();
    columns.dedup();
    let added: usize = sizes.iter().sum();
    let fits =
        |at| map.column(at).is_some_and(|it| it.data_bytes() + added <= MAX_COLUMN_DATA_BYTES);
    columns.into_iter().all(fits)
}

fn edits_in(effects: &[Effect]) -> impl Iterator<Item = &Edit> {
    effects.iter().filter_map(|it| if let Effect::Edit(edit) = it { Some(edit) } else { None })
}
