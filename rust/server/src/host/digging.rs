//! Keeping the time that players' digging takes, and showing it to those near.

use std::time::Duration;

use loam_items::{Action, Refusal, Request};
use loam_map::CellBox;
use loam_protocol::{Digging, GridId, GridUpdate, HOST, Notice, PeerId, ToGuest};

use super::Host;
use crate::peer::{Dig, ItemRequest, Pending};

impl Host {
    /// Has the host's own player begin a `request` to dig, or go on with it. The host then makes that
    /// request in its time. Gives `false` if it takes none, and is to be made now.
    pub fn start_own_digging(
        &mut self,
        grid: GridId,
        request: Request,
        now: Duration,
    ) -> Result<bool, Refusal> {
        if self.peers.own().activity.dig_due(grid, &request).is_some() {
            return Ok(true);
        }
        self.start_digging(&self.request_of(HOST, grid, request), now)
    }

    /// Has the player of `peer` give up digging.
    pub fn stop_digging(&mut self, peer: PeerId) {
        let Some(dig) = self.peers.all.get_mut(&peer).and_then(|it| it.activity.dig.take()) else {
            return;
        };
        self.tell_of_digging(dig.grid, peer, None, &dig.onlookers);
    }

    /// Begins to count for a request to dig that was announced at `since`. Gives whether that takes any time.
    pub(super) fn start_digging(
        &mut self,
        request: &ItemRequest,
        since: Duration,
    ) -> Result<bool, Refusal> {
        let (id, peer) = (request.grid, request.peer);
        self.stop_digging(peer);
        let plan = self.try_items(request)?.plan;
        let Some(cell) = plan.request.action.cell().filter(|_| plan.dig_ms > 0) else {
            return Ok(false);
        };
        let near = self.grids[id.index()].claims.guests_holding(CellBox::of(cell));
        let onlookers: Vec<_> =
            near.into_iter().filter(|&other| other != peer && self.peers.keeps_up(other)).collect();
        self.tell_of_digging(
            id,
            peer,
            Some(Digging { cell, duration_ms: plan.dig_ms }),
            &onlookers,
        );
        let activity = &mut self.peers.joined(peer).ok_or(Refusal::Denied)?.activity;
        let due = since.max(activity.dug_at) + Duration::from_millis(plan.dig_ms);
        activity.dig = Some(Dig { grid: id, request: plan.request, due, onlookers });
        Ok(true)
    }

    /// The request that the host's own player has been digging for, once its time is up.
    pub(super) fn own_dig_due(&self) -> Option<ItemRequest> {
        let dig = self.peers.all[&HOST]
            .activity
            .dig
            .as_ref()
            .filter(|dig| dig.due <= self.peers.now())?;
        Some(self.request_of(HOST, dig.grid, dig.request.clone()))
    }

    /// Ends the digging that `request` was the end of, if it was.
    pub(super) fn end_dig_of(&mut self, request: &ItemRequest, is_granted: bool) {
        if let Some(peer) = self.peers.all.get_mut(&request.peer)
            && let Some(due) = peer.activity.dig_due(request.grid, &request.request)
        {
            if is_granted {
                peer.activity.dug_at = due;
            }
            self.stop_digging(request.peer);
        }
    }

    /// Stops a player's digging if the block is gone, or the player has left its grid.
    pub(super) fn check_digging(&mut self, id: PeerId) {
        let Some((peer, dig)) =
            self.peers.all.get(&id).and_then(|it| Some((it, it.activity.dig.as_ref()?)))
        else {
            return;
        };
        let Action::Dig { cell, seen, .. } = dig.request.action else { return };
        if peer.player.grid != Some(dig.grid)
            || !loam_items::is_still_there(&self.grids[dig.grid.index()].map, cell, seen)
        {
            self.stop_digging(id);
        }
    }

    fn tell_of_digging(
        &mut self,
        grid: GridId,
        peer: PeerId,
        digging: Option<Digging>,
        onlookers: &[PeerId],
    ) {
        for &onlooker in onlookers {
            if let Some(onlooker) = self.peers.joined(onlooker) {
                onlooker.send(&ToGuest::Grid(grid, GridUpdate::Digging(peer, digging)));
            }
        }
        self.peers.pending.push_back(Pending::Notice(grid, Notice::Digging(peer, digging)));
    }
}
