//! A game's items on its host: the rules, the clock, and where each inventory is kept.

mod holdings;

use std::sync::Arc;
use std::time::Duration;

use loam_items::Rules;
use loam_sim::ItemContext;

pub(crate) use holdings::{Holdings, InventorySource};

use crate::grid::Grid;
use crate::storage::Storage;

/// What a game has of items, besides its inventories.
#[derive(Default)]
pub(crate) struct GameItems {
    /// `None` in a game without items.
    pub rules: Option<Arc<Rules>>,
    /// How much game time has passed in all of the save's life, which recipes are timed by.
    pub clock: Duration,
    /// How many requests have been granted since the game opened. It varies the drops.
    pub granted: i64,
    /// Whether the game had items in the last step.
    pub was_in_use: bool,
    game_time: Option<Duration>,
}

impl GameItems {
    /// Goes on from the saved `clock_ms`.
    pub fn resume(clock_ms: u64) -> Self {
        Self { clock: Duration::from_millis(clock_ms.min(1 << 60)), ..Self::default() }
    }

    pub fn now_ms(&self) -> u64 {
        self.clock.as_millis() as u64
    }

    pub fn context(&self) -> ItemContext {
        ItemContext { rules: self.rules.clone(), now_ms: self.now_ms() }
    }

    /// The way to all inventories, in a game with items.
    pub fn holdings<'a>(&'a self, grids: &'a [Grid], storage: &'a Storage) -> Option<Holdings<'a>> {
        Some(Holdings { rules: self.rules.as_ref()?, now_ms: self.now_ms(), grids, storage })
    }

    /// Keeps the clock to the game's time, which is `now`, unless the game `is_paused`.
    pub fn pass_time(&mut self, now: Duration, is_paused: bool) {
        let last = self.game_time.replace(now).filter(|_| !is_paused);
        self.clock += now.saturating_sub(last.unwrap_or(now));
    }
}
