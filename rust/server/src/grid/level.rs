//! Following a level that changes while its grid is open.

use std::sync::Arc;

use loam_level::Level;
use loam_map::{ChunkPos, Edit, Patch, PatchCause};
use loam_protocol::SIMULATION;
use rustc_hash::FxHashSet;

use super::Grid;
use super::history::AppliedEdit;
use crate::land::BuiltLevel;

impl Grid {
    /// Goes on with another `level`. Loaded chunks follow it at once, and others as they load.
    pub fn set_level(&mut self, level: BuiltLevel) {
        self.note_edits();
        self.far.level = level.cells.clone();
        let changed = self.persistence.change_level(level);
        self.far.note_edited(changed.iter().map(|at| at.column()));
        let mut known = FxHashSet::default();
        let near = changed.into_iter().flat_map(|at| Level::near(at).chunks());
        for position in near.filter(|&at| known.insert(at)) {
            self.follow_level(position);
        }
        self.follow_level_where_waiting();
        self.repair(None);
    }

    /// Finishes the chunks that waited for a neighbour. It comes before repairs, which would remove a block that is half updated.
    pub(super) fn follow_level_where_waiting(&mut self) {
        for position in std::mem::take(&mut self.persistence.built.waiting) {
            self.follow_level(position);
        }
    }

    fn follow_level(&mut self, position: ChunkPos) -> Option<()> {
        let current = self.map.chunk(position)?;
        let is_altered = self.persistence.unsaved.is_altered(position);
        let land = || match is_altered {
            true => self.loader.generate_now(position, self.map.bounds()),
            false => Some(current.clone()),
        };
        let piece = self.persistence.follow_level(position, current, &self.map, land)?;
        let cells = piece.cells.bounds(position)?.intersection(self.map.bounds().cells())?;
        // Such a patch says exactly what data there is. What it ends was the level's own, so the game is not given that.
        let patch = Patch::new(PatchCause::Simulation, cells, |_| Some(piece.clone()));
        let edit = Edit::Patch(Arc::new(patch));
        let entry = AppliedEdit::apply(&edit, &mut self.map, None);
        if entry.may_cut_linked(self.map.table()) {
            self.repairs.note_changed(cells, &self.map);
        }
        if self.claims.has_guests() {
            self.queue_for_guests(&edit, SIMULATION);
        }
        Some(())
    }
}
