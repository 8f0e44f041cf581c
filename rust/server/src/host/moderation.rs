//! What whoever runs a server does to its guests.

use loam_protocol::{GridId, MAX_ANNOUNCEMENT_BYTES, Notice, ToGuest};

use super::Host;
use crate::peer::{AccessList, Pending};

/// The name of a record of the main grid.
const ACCESS: &str = "access list";

/// An announcement was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an announcement has at most {MAX_ANNOUNCEMENT_BYTES} bytes")]
pub struct AnnouncementTooLong;

impl Host {
    /// Puts in force the bans and rights that the save has.
    pub fn load_access(&mut self) {
        let saved = self.grid_mut(GridId::MAIN).persistence.record(ACCESS);
        self.peers.set_access(saved.unwrap_or_default());
    }

    /// Changes the bans and rights, and has them saved in the next frame.
    pub fn change_access<T>(&mut self, change: impl FnOnce(&mut AccessList) -> T) -> T {
        let mut list = self.peers.access().clone();
        let outcome = change(&mut list);
        self.grid_mut(GridId::MAIN).persistence.set_record(ACCESS, &list);
        self.storage.ask_to_save();
        self.peers.set_access(list);
        outcome
    }

    /// Has every peer's game, this one's too, told of `text`.
    pub fn announce(&mut self, text: &str) -> Result<(), AnnouncementTooLong> {
        if text.len() > MAX_ANNOUNCEMENT_BYTES {
            return Err(AnnouncementTooLong);
        }
        self.peers.tell_guests(&ToGuest::Announcement(text.into()));
        self.peers.pending.push_back(Pending::Notice(GridId::MAIN, Notice::Announced(text.into())));
        Ok(())
    }
}
