//! Saving a moment of the world, with the game's data and the server's own.

use std::time::Duration;

use loam_map::BlockData;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Server;
use crate::keeper::{CommitId, Keeper, SaveReport};

/// Names in the world's data, for JSON. No game can make one, since no script's text has a NUL.
const DROPS: &str = "\0dropped data";
const GUEST_LAND: &str = "\0guest land";

impl Server {
    /// What the game has stored under `name`.
    pub fn world_data(&self, name: &str) -> Option<&BlockData> {
        self.keeper.world_data(name)
    }

    /// Stores `data` under `name`, or nothing if it is empty. It is saved with the blocks.
    pub fn set_world_data(&mut self, name: &str, data: BlockData) {
        self.keeper.set_world_data(name, data);
    }

    /// Sets the time between commits. With none, they are made only on request.
    pub fn set_autosave_interval(&mut self, interval: Option<Duration>) {
        self.keeper.autosave_interval = interval;
    }

    /// Whether it has a save at all.
    pub fn has_save(&self) -> bool {
        self.keeper.has_save()
    }

    /// Whether a step at `now` will autosave.
    pub fn is_autosave_due(&self, now: Duration) -> bool {
        self.has_save() && self.keeper.is_due(now)
    }

    /// Starts saving this moment of the world. `None` if it has no save.
    pub fn save(&mut self) -> Option<CommitId> {
        self.settle_simulation();
        self.note_edits();
        self.store_simulation();
        let (drops, land_bytes) = (&self.keeper.drops, self.keeper.guest_land.stored_bytes);
        let drops = if drops.is_empty() { BlockData::default() } else { to_json(drops) };
        self.keeper.set_world_data(DROPS, drops);
        if land_bytes > 0 {
            store(&mut self.keeper, GUEST_LAND, &land_bytes);
        }
        self.keeper.commit(&self.map, || self.atlas.hand_over(), |at| self.loader.is_loading(at))
    }

    /// As [`Self::save`], but it waits for the disk. The error is the cause.
    pub fn save_and_wait(&mut self) -> Result<(), String> {
        self.save();
        self.keeper.wait_for_commits()
    }

    /// The next news of the save.
    pub fn poll_save_report(&mut self) -> Option<SaveReport> {
        self.keeper.reports.pop_front()
    }
}

/// Takes up what [`Server::save`] stored for itself.
pub(super) fn resume(keeper: &mut Keeper) {
    keeper.drops = stored(keeper, DROPS).unwrap_or_default();
    keeper.guest_land.stored_bytes = stored(keeper, GUEST_LAND).unwrap_or(0);
}

pub(super) fn stored<T: DeserializeOwned>(keeper: &mut Keeper, name: &str) -> Option<T> {
    let value = serde_json::from_slice(keeper.world_data(name)?);
    value.inspect_err(|_| keeper.reports.push_back(SaveReport::DamagedData(name.into()))).ok()
}

pub(super) fn store(keeper: &mut Keeper, name: &str, value: &impl Serialize) {
    if keeper.has_save() {
        keeper.set_world_data(name, to_json(value));
    }
}

fn to_json(value: &impl Serialize) -> BlockData {
    serde_json::to_vec(value).expect("it has only what JSON can hold").into()
}
