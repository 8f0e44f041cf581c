//! What a save keeps of one player's transfers, which `docs/save-format.md` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Belongings;

/// Tells a ticket from all others, also after a save has been restored from a backup.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct TicketId {
    /// A random number for each time that a server opens its save.
    pub run: u64,
    /// Counts the tickets of that run, from 1.
    pub number: u64,
}

/// A player's tickets that are known to be redeemed, as the highest number of each run. That says all,
/// since a server gives a player no new ticket until the last is redeemed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Redeemed(BTreeMap<u64, u64>);

/// A player's things that have left a server.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Departure {
    pub id: TicketId,
    /// The name of the only server that may take them.
    pub to: String,
    pub belongings: Belongings,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TransferRecord {
    pub redeemed: Redeemed,
    /// The last departure, until it is known to be redeemed.
    pub departure: Option<Departure>,
}

impl Redeemed {
    pub fn contains(&self, id: TicketId) -> bool {
        self.0.get(&id.run).is_some_and(|&highest| highest >= id.number)
    }

    fn insert(&mut self, id: TicketId) {
        let highest = self.0.entry(id.run).or_default();
        *highest = id.number.max(*highest);
    }
}

impl TransferRecord {
    /// The name of the main grid's record for the player of `key`.
    pub fn name(key: &str) -> String {
        format!("transfers {key}")
    }

    /// Notes that `id` and all of `others` are redeemed, which may end the departure.
    pub fn redeem(&mut self, id: TicketId, others: &Redeemed) {
        self.redeemed.insert(id);
        for (&run, &number) in &others.0 {
            self.redeemed.insert(TicketId { run, number });
        }
        self.departure.take_if(|departure| self.redeemed.contains(departure.id));
    }
}
