//! A guest's inventories: what its host has said, with its unanswered requests on top.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use loam_items::{Action, Inventories, Inventory, Owner, Plan, Refusal, Rules};
use loam_protocol::{GridId, ItemRecord, ItemUpdate, MAX_OPEN_INVENTORIES, PeerId, RequestId};

use crate::ProtocolError;

/// Each update replays them all, so there are far fewer than of edits.
const MAX_UNANSWERED: usize = 1024;

/// What a guest knows of the game's items.
#[derive(Default)]
pub struct GuestItems {
    rules: Option<Arc<Rules>>,
    /// The grid of the open inventories.
    grid: GridId,
    confirmed: Inventories,
    shown: Inventories,
    /// Whether `shown` has to be made again from `confirmed`.
    is_disturbed: bool,
    unanswered: VecDeque<Unanswered>,
    /// The host's clock for recipes as of its last update, and this peer's time in the step after that.
    clock: (u64, Option<Duration>),
}

/// A request that has been shown and sent.
pub(crate) struct Unanswered {
    pub id: RequestId,
    pub grid: GridId,
    pub plan: Plan,
    count: u32,
}

impl GuestItems {
    /// The host's items, blocks and recipes, if it has items.
    pub fn rules(&self) -> Option<&Arc<Rules>> {
        self.rules.as_ref()
    }

    /// The inventory of `owner`, if it is this guest's own or is open in `grid`.
    pub fn inventory(&self, grid: GridId, owner: Owner) -> Option<&Inventory> {
        self.shown.get(owner).filter(|_| owner.peer().is_some() || grid == self.grid)
    }

    /// The inventories that are open, the oldest first, and their grid.
    pub fn open(&self) -> (GridId, Vec<Owner>) {
        (
            self.grid,
            self.shown.iter().map(|(owner, _)| owner).filter(|it| it.peer().is_none()).collect(),
        )
    }

    /// About what the host's clock for recipes says at `now`.
    pub fn clock_ms(&self, now: Duration) -> u64 {
        let since = now.saturating_sub(self.clock.1.unwrap_or(now));
        self.clock.0.saturating_add(since.as_millis() as u64)
    }

    pub(crate) fn has_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
    }

    pub(crate) fn step(&mut self, now: Duration) {
        self.clock.1.get_or_insert(now);
    }

    pub(crate) fn set_rules(&mut self, rules: Option<Arc<Rules>>) -> Result<(), ProtocolError> {
        if rules.as_ref().is_some_and(|rules| !rules.is_valid()) {
            return Err(ProtocolError::OutOfPlace);
        }
        if rules.is_none() {
            self.confirmed = Inventories::default();
        }
        (self.rules, self.is_disturbed) = (rules, true);
        Ok(())
    }

    /// Whether `plan` could be shown now.
    pub(crate) fn check(&self, plan: &Plan) -> Result<(), Refusal> {
        plan.apply(&self.shown, self.rules.as_ref().ok_or(Refusal::NoItems)?, self.clock.0)
            .map(drop)
    }

    /// Shows what `plan` does, until the request `id` is answered.
    pub(crate) fn predict(
        &mut self,
        id: RequestId,
        grid: GridId,
        plan: Plan,
    ) -> Result<(), Refusal> {
        let action = &plan.request.action;
        let is_repeated = |it: &Unanswered| it.plan.request.action == *action;
        if self.unanswered.len() >= MAX_UNANSWERED {
            return Err(Refusal::Overloaded);
        }
        // The stack still lies there until the host says otherwise.
        if matches!(action, Action::PickUp(_)) && self.unanswered.iter().any(is_repeated) {
            return Err(Refusal::Changed);
        }
        let count = self.show(&plan)?;
        self.unanswered.push_back(Unanswered { id, grid, plan, count });
        Ok(())
    }

    /// Takes in the inventories of an `update` that the guest numbered `own` was sent.
    pub(crate) fn update(
        &mut self,
        update: &mut ItemUpdate,
        own: PeerId,
    ) -> Result<(), ProtocolError> {
        (self.grid, self.clock, self.is_disturbed) = (update.grid, (update.clock_ms, None), true);
        for (owner, inventory) in update.inventories.drain(..) {
            let is_valid = owner.peer().is_none_or(|it| it == own)
                && inventory.as_ref().is_none_or(Inventory::is_valid);
            self.confirmed.set(owner, inventory.filter(|_| is_valid));
            if !is_valid || self.confirmed.iter().count() > MAX_OPEN_INVENTORIES + 2 {
                return Err(ProtocolError::OutOfPlace);
            }
        }
        Ok(())
    }

    /// Takes the request `id` off the list. The host answers in order.
    pub(crate) fn answer(&mut self, id: RequestId) -> Result<Unanswered, ProtocolError> {
        self.unanswered.pop_front_if(|oldest| oldest.id == id).ok_or(ProtocolError::OutOfPlace)
    }

    /// Brings what is shown up to date with all the news since the last call.
    pub(crate) fn settle(&mut self) {
        if std::mem::take(&mut self.is_disturbed) {
            self.shown = self.confirmed.clone();
            let unanswered = std::mem::take(&mut self.unanswered);
            // One that no longer works is about to be refused.
            unanswered.iter().for_each(|request| _ = self.show(&request.plan));
            self.unanswered = unanswered;
        }
    }

    fn show(&mut self, plan: &Plan) -> Result<u32, Refusal> {
        let outcome =
            plan.apply(&self.shown, self.rules.as_ref().ok_or(Refusal::NoItems)?, self.clock.0)?;
        outcome.inventories.iter().for_each(|(owner, it)| self.shown.set(owner, Some(it.clone())));
        if let Action::Close(owner @ (Owner::Block(_) | Owner::Object(_))) = plan.request.action {
            self.shown.set(owner, None);
        }
        Ok(outcome.count)
    }
}

impl Unanswered {
    /// The request as it was predicted.
    pub fn record(self) -> ItemRecord {
        let Plan { player, request, main_cell, .. } = self.plan;
        ItemRecord { peer: player, request, count: self.count, main_cell }
    }
}
