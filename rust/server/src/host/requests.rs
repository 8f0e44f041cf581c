//! The order in which players' requests are judged.

use std::time::Duration;

use loam_protocol::{GridId, ItemMessage, PeerId};

use super::{Host, ItemChange};
use crate::peer::{DueRequest, EditRequest, ItemRequest, QueuedItemMessage};

/// What a player asks for, and the game has to judge. It must be decided or postponed.
pub enum PlayerRequest {
    /// An edit, for [`Host::decide`].
    Edit(EditRequest),
    /// Something about items, for [`Host::decide_items`], with what that would come to.
    Items(ItemRequest, Box<ItemChange>),
}

/// A request whose turn has come, before it has been tried.
pub(super) enum Due {
    Edit(EditRequest),
    Items(ItemRequest),
}

impl PlayerRequest {
    /// The grid that the request is made in.
    pub fn grid(&self) -> GridId {
        match self {
            Self::Edit(request) => request.grid,
            Self::Items(request, _) => request.grid,
        }
    }
}

impl Host {
    /// The next request that is within its player's rights and the limits. There is none until the
    /// world's script has heard of all earlier ones.
    pub fn next_request(&mut self) -> Option<PlayerRequest> {
        loop {
            let due = self.postponed.take().or_else(|| self.next_due())?;
            let (Due::Edit(EditRequest { grid, .. }) | Due::Items(ItemRequest { grid, .. })) = due;
            if !self.run_script(grid) {
                self.postponed = Some(due);
                return None;
            }
            match due {
                Due::Edit(request) => return Some(PlayerRequest::Edit(request)),
                Due::Items(request) => match self.describe_items(&request) {
                    Ok(change) => return Some(PlayerRequest::Items(request, Box::new(change))),
                    Err(refusal) => self.answer_items(&request, Err(refusal)),
                },
            }
        }
    }

    /// Gives a request back undecided, to be the next again.
    pub fn postpone(&mut self, request: PlayerRequest) {
        self.postponed = Some(match request {
            PlayerRequest::Edit(request) => Due::Edit(request),
            PlayerRequest::Items(request, _) => Due::Items(request),
        });
    }

    /// Follows what each player does with items, and tells guests of their inventories.
    pub(super) fn step_items(&mut self, now: Duration) {
        // A game that has no items, and has had none, pays nothing.
        if !std::mem::replace(&mut self.items.was_in_use, self.items.rules.is_some())
            && self.items.rules.is_none()
        {
            return;
        }
        for (peer, _) in self.peers.locations().collect::<Vec<_>>() {
            self.check_digging(peer);
            self.peers.follow_inventories(
                peer,
                None,
                self.items.holdings(&self.grids, &self.storage),
            );
            self.tell_of_lapsed(peer);
        }
        self.find_pickups(now);
    }

    /// Deals with requests in turn, up to the next that has to be judged.
    fn next_due(&mut self) -> Option<Due> {
        if let Some(request) = self.own_dig_due().or_else(|| self.pickups.due.pop_front()) {
            return Some(Due::Items(request));
        }
        loop {
            match self.peers.next_due(&self.grids)? {
                (_, DueRequest::Edit(request)) => return Some(Due::Edit(request)),
                (peer, DueRequest::Items(message)) => {
                    if let Some(request) = self.take_item_message(peer, message) {
                        return Some(Due::Items(request));
                    }
                }
                // What was in reach on a guest's screen may be gone by now.
                (peer, DueRequest::Interact(grid, it)) => _ = self.interact(peer, grid, it),
                (peer, DueRequest::Colors(colors)) => self.add_guests_colors(peer, colors),
                (_, DueRequest::Packet(_)) => {}
            }
        }
    }

    /// Gives the request that `queued` is, if it has to be judged.
    fn take_item_message(
        &mut self,
        peer: PeerId,
        queued: QueuedItemMessage,
    ) -> Option<ItemRequest> {
        let QueuedItemMessage { grid, message, origin, arrived_at } = queued;
        match message {
            ItemMessage::Request(id, request) => {
                return Some(ItemRequest { grid, peer, id: Some(id), request, origin });
            }
            // The guest learns of a refusal as it asks to finish.
            ItemMessage::StartDigging(request) => {
                _ = self.start_digging(
                    &ItemRequest { grid, peer, id: None, request, origin },
                    arrived_at,
                )
            }
            ItemMessage::StopDigging => self.stop_digging(peer),
        }
        None
    }
}
