//! A game's items, alike on a host and on a guest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use loam_items::{Inventory, Owner, Refusal, Request, Rules};
use loam_map::Cell;
use loam_protocol::{Digging, GridId, HOST, PeerId};

use crate::role::Role;
use crate::{Event, Game};

/// A block that a player is seen to dig.
#[derive(Clone, Copy, Debug)]
pub struct SeenDig {
    /// The block's grid.
    pub grid: GridId,
    /// Where the block is.
    pub cell: Cell,
    since: Duration,
    duration: Duration,
}

/// Who is digging what, as far as this peer knows.
#[derive(Default)]
pub(crate) struct SeenDigs(BTreeMap<PeerId, SeenDig>);

impl SeenDig {
    /// How much of the digging is done at `now`, from 0 to 1.
    pub fn progress(&self, now: Duration) -> f64 {
        now.saturating_sub(self.since).div_duration_f64(self.duration).min(1.0)
    }
}

impl SeenDigs {
    /// Notes what `peer` digs from `now` on, and gives what to tell the game of that.
    pub fn note(
        &mut self,
        grid: GridId,
        peer: PeerId,
        digging: Option<Digging>,
        now: Duration,
    ) -> Option<(GridId, Event)> {
        let Some(Digging { cell, duration_ms }) = digging else {
            return self.0.remove(&peer).map(|dig| (dig.grid, Event::DigStopped(peer, dig.cell)));
        };
        self.0.insert(
            peer,
            SeenDig { grid, cell, since: now, duration: Duration::from_millis(duration_ms.max(1)) },
        );
        Some((grid, Event::DigStarted(peer, cell)))
    }
}

impl Game {
    /// The game's items, blocks and recipes, if it has items.
    pub fn item_rules(&self) -> Option<&Arc<Rules>> {
        match &self.role {
            Role::Host(host) => host.item_rules(),
            Role::Guest(guest) => guest.items().rules(),
        }
    }

    /// What the clock that recipes are timed by says at `now`.
    pub fn item_clock_ms(&self, now: Duration) -> u64 {
        match &self.role {
            Role::Host(host) => host.item_clock_ms(),
            Role::Guest(guest) => guest.items().clock_ms(now),
        }
    }

    /// The inventory of `owner` in `grid`, if there is one that this peer may see.
    pub fn inventory(&self, grid: GridId, owner: Owner) -> Option<Inventory> {
        match &self.role {
            Role::Host(host) => host.inventory(grid, owner),
            Role::Guest(guest) => guest.items().inventory(grid, owner).cloned(),
        }
    }

    /// The inventories that this peer's player has open, the oldest first, and their grid.
    pub fn open_inventories(&self) -> (GridId, Vec<Owner>) {
        match &self.role {
            Role::Host(host) => host.own_open_inventories(),
            Role::Guest(guest) => guest.items().open(),
        }
    }

    /// Whether a request of this peer's player would work now, leaving the filters aside.
    pub fn check_items(&self, grid: GridId, request: Request) -> Result<(), Refusal> {
        match &self.role {
            Role::Host(host) => host.check_own_items(grid, request),
            Role::Guest(guest) => guest.check_items(grid, &request),
        }
    }

    /// Has this peer's player begin a `request` to dig, or go on with it. That request is then made in
    /// its time. Gives `false` if it takes none, and is to be made now.
    pub fn start_digging(
        &mut self,
        grid: GridId,
        request: Request,
        now: Duration,
    ) -> Result<bool, Refusal> {
        match &mut self.role {
            Role::Host(host) => host.start_own_digging(grid, request, now),
            Role::Guest(guest) => guest.start_digging(grid, request, now),
        }
    }

    /// Has this peer's player give up digging.
    pub fn stop_digging(&mut self) {
        match &mut self.role {
            Role::Host(host) => host.stop_digging(HOST),
            Role::Guest(guest) => guest.stop_digging(),
        }
    }

    /// What each player near this peer is digging.
    pub fn digs(&self) -> &BTreeMap<PeerId, SeenDig> {
        &self.digs.0
    }
}
