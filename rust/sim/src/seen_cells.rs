//! Whether what a script asked for on a worker still holds when the main thread comes to it.
//!
//! Two scripts that empty one chest both saw it full. The second finds that a cell which it writes
//! has changed, and is called again.

use loam_map::{CellBox, Chunk, ChunkPos, Edit, LocalCell, Map, Mask};

use crate::effect::Effect;

/// The cells that some effects write, with their chunks as the script saw them.
#[derive(Default)]
pub(crate) struct SeenCells(Vec<(CellBox, ChunkPos, Chunk)>);

/// Whether the effects of a worker's call can be made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Holds,
    /// Edits that bear on the call have yet to be made.
    Early,
    /// What the call relied on has changed, so it has to be made again.
    Stale,
}

impl SeenCells {
    pub fn of(effects: &[Effect], map: &Map) -> Self {
        let seen = |edit: &Edit| {
            let cells = edit.cells();
            edit.chunks(map.bounds())
                .filter_map(move |at| Some((cells, at, map.chunk(at)?.clone())))
        };
        Self(effects.iter().filter_map(Effect::as_edit).flat_map(seen).collect())
    }

    pub fn are_unchanged(&self, map: &Map) -> bool {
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
