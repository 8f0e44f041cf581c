//! The size and abilities of what walks a path.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A walker's size and abilities. Saves hold it as JSON, so a field may be added but not renamed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// The walker's box, in cells. Read it through [`Self::bounded_size`].
    pub size: Vec3,
    /// The highest ledge that the walker jumps onto, in cells.
    pub jump_height: u8,
    /// The deepest drop that the walker steps off, in cells.
    pub max_drop: u8,
    /// Whether the walker floats, and goes into deep fluids.
    pub can_swim: bool,
    /// Whether the walker goes through blocks that open.
    pub can_open_doors: bool,
    /// Whether the walker goes up and down climbable blocks.
    pub can_climb: bool,
    /// Whether the agent goes through the air, and hovers when it stops.
    pub can_fly: bool,
    /// Whether the agent swims, never leaves deep fluids, and keeps its depth when it stops.
    pub stays_in_fluid: bool,
}

impl Agent {
    /// The longest side of a walker.
    pub const MAX_SIZE: f32 = 8.0;
    /// The highest ledge that any walker gets onto without jumping.
    pub const STEP_HEIGHT: f32 = 0.6;

    /// `size`, within the limits.
    pub fn bounded_size(&self) -> Vec3 {
        self.size.map(|side| Self::MAX_SIZE.min(0.05f32.max(side)))
    }

    /// Whether the agent goes into deep fluids.
    #[inline]
    pub fn swims(&self) -> bool {
        self.can_swim || self.stays_in_fluid
    }

    /// How many cells the walker needs across, whichever way it faces.
    pub(crate) fn width(&self) -> i32 {
        self.bounded_size().with_y(0.0).max_element().ceil() as i32
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self {
            size: Vec3::new(0.6, 1.8, 0.6),
            jump_height: 1,
            max_drop: 3,
            can_swim: false,
            can_open_doors: false,
            can_climb: true,
            can_fly: false,
            stays_in_fluid: false,
        }
    }
}
