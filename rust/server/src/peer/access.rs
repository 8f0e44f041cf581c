//! Bans and rights that go by players' keys.

use std::collections::BTreeMap;

use loam_protocol::Rights;
use serde::{Deserialize, Serialize};

use super::member::Peer;
use super::roster::Peers;

/// What holds for certain players at every visit. The keys are in hexadecimal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AccessList {
    /// Who may not join, and what each is told.
    pub bans: BTreeMap<String, String>,
    /// Who has rights of its own.
    pub rights: BTreeMap<String, Rights>,
}

impl AccessList {
    /// Gives a new guest its rights. The error is what it is told if it is banned.
    pub(super) fn apply_to(&self, guest: &mut Peer) -> Result<(), String> {
        if let Some(&rights) = self.rights.get(&guest.key) {
            (guest.player.rights, guest.has_own_rights) = (rights, true);
        }
        self.bans.get(&guest.key).cloned().map_or(Ok(()), Err)
    }
}

impl Peers {
    /// The bans and the rights that are in force.
    pub fn access(&self) -> &AccessList {
        &self.access
    }

    /// Puts `list` in force, for the guests who are here too.
    pub(crate) fn set_access(&mut self, list: AccessList) {
        let old = std::mem::replace(&mut self.access, list);
        for id in self.ids() {
            let Some(key) = self.key(id) else { continue };
            let (ban, rights) = (self.access.bans.get(key), self.access.rights.get(key));
            if let Some(reason) = ban.cloned() {
                self.kick(id, &reason);
            } else if rights != old.rights.get(key) {
                let rights = rights.copied();
                self.set_rights(id, rights.unwrap_or(self.rules.rights));
                self.all.entry(id).and_modify(|guest| guest.has_own_rights = rights.is_some());
            }
        }
    }
}
