//! What a game chooses about its simulation.

use serde::{Deserialize, Serialize};

/// Saves hold it as JSON, so a field may be added but not renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Ticks a second, from 1 to [`Self::MAX_TICK_RATE`].
    pub tick_rate: u32,
    /// How far round each viewer it runs, in cells.
    pub distance: u32,
    /// Whether fluids flow.
    pub fluids: bool,
    /// Whether blocks fall, and drop without their support.
    pub falling_blocks: bool,
    /// Whether blocks spread, grow and decay.
    pub growth: bool,
    /// Whether what is left unconnected falls.
    pub cave_ins: bool,
    /// Whether trees topple.
    pub tree_felling: bool,
    /// The share of the sky that rains.
    pub rain: f32,
    /// The fluid that rain leaves.
    pub rain_block: String,
    /// The game's own, which run in this order.
    pub rules: Vec<Rule>,
    /// The world's own script.
    pub script: Option<Script>,
}

/// A script that is called for each cell that holds one of some blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// Their names.
    pub blocks: Vec<String>,
    /// It runs on the ticks that are multiples of this.
    pub interval: u32,
    /// And then for each cell with this chance.
    pub chance: f32,
    /// It gives a table with the function `update`.
    pub script: Script,
}

/// Some Luau.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Script {
    /// What errors call it.
    pub name: String,
    /// Its text.
    pub source: String,
}

impl Settings {
    /// The highest `tick_rate`.
    pub const MAX_TICK_RATE: u32 = 240;

    /// `tick_rate`, even if it came from a damaged file.
    pub fn ticks_per_second(&self) -> u32 {
        self.tick_rate.clamp(1, Self::MAX_TICK_RATE)
    }
}

impl Rule {
    pub(crate) fn is_due(&self, tick: u64) -> bool {
        tick.is_multiple_of(self.interval.max(1).into())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 20,
            distance: 128,
            fluids: true,
            falling_blocks: true,
            growth: true,
            cave_ins: false,
            tree_felling: false,
            rain: 0.0,
            rain_block: "water".into(),
            rules: Vec::new(),
            script: None,
        }
    }
}
