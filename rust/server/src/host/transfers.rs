//! Handing guests on to other servers, and taking them in. [`crate::transfer`] says why nothing is doubled.

use std::collections::BTreeMap;

use loam_items::{Owner, stored};
use loam_protocol::{GridId, HOST, PeerId, PlayerKey};

use super::Host;
use crate::storage::CommitId;
use crate::transfer::{
    Belongings, Departure, Ticket, TicketId, TransferError, TransferRecord, TransferSettings,
};

#[derive(Default)]
pub(super) struct Transfers {
    settings: Option<TransferSettings>,
    last_id: Option<TicketId>,
    /// The guests whose leaving the game is still being told of, with the server that each is to go to.
    departing: BTreeMap<PeerId, String>,
}

impl Host {
    /// Sets up transfers, or with `None` ends them. Without them, no guest is sent on or taken in,
    /// and one that was handed on earlier is turned away.
    pub fn set_transfers(
        &mut self,
        settings: Option<TransferSettings>,
    ) -> Result<(), TransferError> {
        if settings.is_some() && self.storage.store().is_none() {
            return Err(TransferError::NoSave);
        }
        self.peers.transit.checks_all |= settings.is_some();
        self.transfers.settings = settings;
        Ok(())
    }

    /// Has every guest checked if the save has ever had transfers.
    pub(super) fn resume_transfers(&mut self) {
        let persistence = &self.grids[GridId::MAIN.index()].persistence;
        self.peers.transit.checks_all = persistence.has_records_named(&TransferRecord::name(""));
    }

    /// Hands a guest on to another `server`. It leaves as any guest does, and what is stored for it by
    /// then goes along.
    pub fn transfer_player(&mut self, peer: PeerId, server: &str) -> Result<(), TransferError> {
        self.transfers.settings.as_ref().ok_or(TransferError::NotSetUp)?.address_of(server)?;
        let guest = self.peers.joined(peer).filter(|_| peer != HOST);
        let key = guest.ok_or(TransferError::NoGuest(peer))?.key.clone();
        if let Some(other) = self.player_server(&key) {
            return Err(TransferError::AlreadyAway(other));
        }
        self.transfers.departing.insert(peer, server.into());
        self.peers.detach(peer, &format!("It goes to the server {server}."));
        Ok(())
    }

    /// The server that the player of `key` was handed on to, unless it has been handed back since.
    pub fn player_server(&mut self, key: &str) -> Option<String> {
        Some(self.transfer_record(key).departure?.to)
    }

    /// Gives the player of `key` back what it left with. That doubles its things if the other server
    /// has them, or gets them later.
    pub fn recall_player(&mut self, key: &str) -> Result<(), TransferError> {
        let mut record = self.transfer_record(key);
        let departure = record.departure.take().ok_or(TransferError::NotAway)?;
        if self.peers.all.values().any(|peer| peer.key == key) {
            return Err(TransferError::StillHere);
        }
        self.store_belongings(key, departure.belongings)?;
        record.redeem(departure.id, &Default::default());
        self.save_transfer_record(key, &record);
        Ok(())
    }

    pub(super) fn transfer_player_for_script(&mut self, grid: GridId, peer: PeerId, server: &str) {
        match self.transfer_player(peer, server) {
            // The player may have left since the script looked.
            Err(TransferError::NoGuest(_)) if peer != HOST => {}
            Err(error) => {
                let warning = format!("peer {peer} is not transferred: {error}");
                self.grid_mut(grid).simulation.output_mut().warn(warning);
            }
            Ok(()) => {}
        }
    }

    /// Checks the guests that are about to come in, and gives out the tickets that are safe on disk.
    pub(super) fn step_transfers(&mut self) {
        for (peer, ticket) in self.peers.take_arrivals(&self.storage) {
            if let Err(reason) = self.check_arrival(peer, &ticket) {
                tracing::warn!("peer {peer} is turned away: {reason}");
                self.peers.kick(peer, &reason);
            }
        }
        self.peers.send_tickets(&self.storage);
    }

    /// Takes out the things of a guest that has left, if it is to be transferred.
    pub(super) fn finish_departure(&mut self, peer: PeerId, key: &str, player: &PlayerKey) {
        if let Some(server) = self.transfers.departing.remove(&peer)
            && let Err(error) = self.depart(peer, key, player, server)
        {
            tracing::warn!("peer {peer} is not transferred: {error}");
            self.peers.dismiss(peer, "You could not be transferred. Nothing is lost: join again.");
        }
    }

    fn depart(
        &mut self,
        peer: PeerId,
        key: &str,
        player: &PlayerKey,
        to: String,
    ) -> Result<(), TransferError> {
        self.store_finished_work(peer, key);
        let (id, belongings) = (self.next_ticket_id(), Belongings::read(&self.storage, key));
        let TransferRecord { redeemed, .. } = self.transfer_record(key);
        let ticket = Ticket { departure: Departure { id, to, belongings }, redeemed };
        let settings = self.transfers.settings.as_ref().ok_or(TransferError::NotSetUp)?;
        let transfer = settings.transfer(&ticket, player)?;

        Belongings::default().write(&mut self.storage, key);
        let record =
            TransferRecord { redeemed: ticket.redeemed, departure: Some(ticket.departure) };
        let commit = self.save_transfer_record(key, &record);
        self.peers.send_on_after(peer, commit, transfer);
        Ok(())
    }

    /// Redeems a guest's ticket, if it has one, and sends it on if it belongs elsewhere. The error is
    /// a sentence for the player.
    fn check_arrival(&mut self, peer: PeerId, sealed: &[u8]) -> Result<(), String> {
        let guest = &self.peers.all[&peer];
        let (key, player) = (guest.key.clone(), guest.player.key);
        let mut record = self.transfer_record(&key);
        let stranded = |to: &str| format!("You are on the server {to}, and cannot be sent there.");
        let Some(settings) = self.transfers.settings.clone() else {
            return match record.departure {
                Some(departure) => Err(stranded(&departure.to)),
                None if sealed.is_empty() => Ok(()),
                None => Err("This server takes no players from other servers.".into()),
            };
        };
        if !sealed.is_empty() {
            let ticket = settings.key.open(sealed, &player);
            let Ticket { departure, redeemed } =
                ticket.ok_or("Your ticket is not valid here. The servers' secrets may differ.")?;
            if departure.to != settings.name {
                let (to, here) = (departure.to, settings.name);
                return Err(format!("Your ticket is for the server {to}, and this is {here}."));
            }
            if !record.redeemed.contains(departure.id) {
                self.store_belongings(&key, departure.belongings)
                    .map_err(|error| format!("Your things do not fit here: {error}."))?;
            }
            record.redeem(departure.id, &redeemed);
        } else if record.departure.is_none() {
            return Ok(());
        }
        // Even a record that has not changed may not be on disk yet.
        let commit = self.save_transfer_record(&key, &record);
        let Some(departure) = record.departure else {
            self.peers.admit_after(peer, commit);
            return Ok(());
        };
        let ticket = Ticket { departure, redeemed: record.redeemed };
        let transfer =
            settings.transfer(&ticket, &player).map_err(|_| stranded(&ticket.departure.to))?;
        self.peers.detach(peer, "");
        self.peers.send_on_after(peer, commit, transfer);
        Ok(())
    }

    fn store_belongings(&mut self, key: &str, arriving: Belongings) -> Result<(), TransferError> {
        let all = arriving.joined_with(Belongings::read(&self.storage, key), self.item_clock_ms());
        all.ok_or(TransferError::TooMuchData)?.write(&mut self.storage, key);
        Ok(())
    }

    /// Stores what a player's timed recipe has made so far, since another server has another clock.
    fn store_finished_work(&mut self, peer: PeerId, key: &str) {
        let (data, owner) = (stored::value_of(self.storage.player_data(key)), Owner::Player(peer));
        if let Some(rules) = self.item_rules().filter(|_| stored::has_work(&data)) {
            let inventory = rules.player_inventory(owner, &data, self.item_clock_ms());
            self.storage.set_player_data(key, inventory.stored_in(&data, owner).to_bytes().into());
        }
    }

    fn next_ticket_id(&mut self) -> TicketId {
        let id = self.transfers.last_id.get_or_insert_with(|| TicketId {
            run: getrandom::u64().expect("the operating system gives random bytes"),
            number: 0,
        });
        id.number += 1;
        *id
    }

    fn transfer_record(&mut self, key: &str) -> TransferRecord {
        let persistence = &mut self.grid_mut(GridId::MAIN).persistence;
        persistence.record(&TransferRecord::name(key)).unwrap_or_default()
    }

    /// Gives the commit that will have the record, and all that is stored for the player by now.
    fn save_transfer_record(&mut self, key: &str, record: &TransferRecord) -> CommitId {
        self.grid_mut(GridId::MAIN).persistence.set_record(&TransferRecord::name(key), record);
        self.storage.ask_to_save().expect("only a game with a save has transfers")
    }
}
