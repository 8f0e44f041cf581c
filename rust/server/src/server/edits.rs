//! Applying edits, the host's own and its guests', and taking them back.

use std::sync::Arc;

use loam_map::{Edit, EditError, Patch};
use loam_protocol::{EditRecord, HOST, Notice, PeerId, RequestId, Rewind, SIMULATION, ToGuest};

use super::{Server, script};
use crate::archive::ArchiveFull;
use crate::guest::Wish;
use crate::history::{Entry, History};

/// Why the server did not apply an edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ServerEditError {
    /// The edit itself is at fault.
    #[error(transparent)]
    Invalid(#[from] EditError),
    /// Too much is waiting already.
    #[error(transparent)]
    Full(#[from] ArchiveFull),
}

impl Server {
    /// Applies `edit` now where the map is loaded, and elsewhere when it is.
    #[inline]
    pub fn edit(&mut self, edit: &Edit, author: PeerId) -> Result<(), ServerEditError> {
        edit.check(self.map.bounds(), self.map.table())?;
        let entry = match edit.smoothing() {
            Some(stroke) => {
                self.apply(&Edit::Patch(Arc::new(Patch::smoothing(stroke, &self.map)?)), author)?
            }
            None => self.apply(edit, author)?,
        };
        // Undoing a write would give back what the game has taken out.
        if !matches!(edit, Edit::Data { .. })
            && let Some(history) = self.history_of(author)
        {
            history.record(entry);
        }
        Ok(())
    }

    /// Undoes or redoes an edit of `author`, and gives the edit that this came to. `None` if there
    /// is none left to.
    pub fn rewind(&mut self, way: Rewind, author: PeerId) -> Result<Option<Edit>, ServerEditError> {
        let history = if author <= HOST {
            Some(&self.history)
        } else {
            self.guests.joined_mut(author).map(|it| &it.history)
        };
        let Some(patch) = history.and_then(|it| it.reversal(way, &self.map)) else {
            return Ok(None);
        };
        let edit = Edit::Patch(Arc::new(patch?));
        let entry = self.apply(&edit, author)?;
        if let Some(history) = self.history_of(author) {
            history.note_rewound(way, entry);
        }
        Ok(Some(edit))
    }

    /// The next edit of a guest that is within the rules. It waits for [`Self::decide`].
    /// There is none until the world's script has heard of all the earlier ones.
    pub fn next_request(&mut self) -> Option<EditRecord> {
        self.undecided = self.undecided.take().or_else(|| self.guests.next_wish(&self.map));
        if self.undecided.is_some() && !self.run_script() {
            return None;
        }
        self.undecided.as_ref().map(|(peer, _, wish)| self.describe(wish, *peer))
    }

    /// Applies or refuses the last [request](Self::next_request).
    pub fn decide(&mut self, is_allowed: bool) {
        // The script may have news since the game was asked. While it is behind, the request waits.
        if !self.run_script() {
            return;
        }
        let Some((peer, id, wish)) = self.undecided.take() else { return };
        let request = self.describe(&wish, peer);
        // The game may have changed the block, or the guest's rights.
        let is_allowed = is_allowed
            && self.guests.joined_mut(peer).is_some_and(|guest| guest.may(&wish, &self.map))
            && self.script_allows(&request);
        let applied = is_allowed.then(|| self.grant(wish, id, peer)).flatten();
        match (self.guests.stream_of(peer), &applied) {
            (Some(stream), Some(record)) => stream.accept(id, record.edit.cells()),
            (Some(stream), None) => stream.send(&ToGuest::Refused(id)),
            (None, _) => {}
        }
        self.guests.notices.extend(applied.map(Notice::Edited));
        self.run_script();
    }

    fn describe(&self, wish: &Wish, peer: PeerId) -> EditRecord {
        match *wish {
            Wish::Edit(ref edit, _) => EditRecord::new(edit, peer, &self.map),
            Wish::Rewind(way, cells) => EditRecord::new(&way.outline(cells), peer, &self.map),
        }
    }

    fn grant(&mut self, wish: Wish, id: RequestId, peer: PeerId) -> Option<EditRecord> {
        match wish {
            Wish::Edit(edit, _) => {
                let record = EditRecord::new(&edit, peer, &self.map);
                self.edit(&edit, peer).ok()?;
                self.history_of(peer)?.note_number(id);
                Some(record)
            }
            Wish::Rewind(way, _) => {
                let edit = self.rewind(way, peer).ok()??;
                self.guests.charge(peer, &edit);
                Some(EditRecord::new(&edit, peer, &self.map))
            }
        }
    }

    #[inline(always)]
    pub(super) fn apply(&mut self, edit: &Edit, author: PeerId) -> Result<Entry, ServerEditError> {
        // A script's edit was checked as it was made, and the rest of its call has taken effect.
        if author != SIMULATION {
            self.data_guard.check(edit, &self.map, &self.loader, &mut self.keeper)?;
        }
        let late = self.keeper.archive.defer(edit, &self.map, &mut self.keeper.drops)?;
        if late.is_some() {
            self.data_guard.follow(edit, &self.map);
        }
        if self.simulation.script_calls().has_script() && author != SIMULATION {
            let record = script::describe(&EditRecord::new(edit, author, &self.map), &self.map);
            self.simulation.script_calls_mut().tell_script("edited", || vec![record]);
        }
        let entry = Entry::apply(edit, &mut self.map, late);
        entry.drop_data(edit, &mut self.keeper.drops, self.map.table());
        entry.tell(&mut self.simulation, &self.map);
        if author != SIMULATION {
            self.simulation.objects_mut().tell_owners(edit.cells(), author);
            self.keeper.store_guest_land(edit.cells().columns());
        }
        if !self.guests.is_empty() {
            self.relay(edit, author);
        }
        Ok(entry)
    }

    /// Passes on to the guests as much of `edit` as they may know.
    pub(super) fn relay(&mut self, edit: &Edit, author: PeerId) {
        let edit = edit.public();
        self.parcels.follow(&edit);
        self.guests.relay(author, &edit);
    }

    /// The host's scripts and its player share one.
    #[inline]
    fn history_of(&mut self, author: PeerId) -> Option<&mut History> {
        if author <= HOST {
            return Some(&mut self.history);
        }
        Some(&mut self.guests.joined_mut(author)?.history)
    }
}
