//! What the blocks under and round a body do to its motion.

use glam::Vec3;

use super::{Body, SKIN};
use crate::{Aabb, Behavior, CellBox, Map};

/// With no grip at all, nothing could ever start or stop.
const MIN_FRICTION: f32 = 0.01;
/// Every bounce loses something, so that a body comes to rest.
const MAX_BOUNCE: f32 = 0.95;
/// A rebound slower than this, in cells a second, is a landing.
const MIN_REBOUND: f32 = 1.5;
/// How quickly a body's speed follows its own will at a friction of one half, a second.
const GRIP: f32 = 30.0;
/// The fastest fall in a block that all but stops a body, before its `speed_scale` is applied.
const SINKING_SPEED: f32 = 4.0;

/// What the blocks under and round a body do to its motion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockEffects {
    /// Whether part of the body is in the cell of a climbable block.
    pub is_in_climbable: bool,
    /// Whether the body's feet are level with the top of a climbable block's cell.
    pub is_atop_climbable: bool,
    /// The `friction` of the floor: above 0, and up to 1.
    pub friction: f32,
    /// The `bounce` of the floor: from 0, and below 1.
    pub bounce: f32,
    /// The `speed_scale` of the floor.
    pub floor_scale: f32,
    /// The lowest `speed_scale` other than 1 of the blocks that the body is in, or else 1.
    pub inside_scale: f32,
}

impl BlockEffects {
    /// The effects of ordinary blocks.
    pub const NONE: Self = Self {
        is_in_climbable: false,
        is_atop_climbable: false,
        friction: 1.0,
        bounce: 0.0,
        floor_scale: 1.0,
        inside_scale: 1.0,
    };
    /// How fast a body climbs, in cells a second.
    pub const CLIMBING_SPEED: f32 = 3.0;
    /// How fast a body that does not hold on slips down a climbable block, in cells a second.
    pub const SLIPPING_SPEED: f32 = 2.0;

    /// What the body's horizontal speed is multiplied by.
    #[inline]
    pub fn speed_scale(&self) -> f32 {
        Self::slower(self.floor_scale, self.inside_scale)
    }

    /// What the body's vertical speed is multiplied by.
    #[inline]
    pub fn vertical_scale(&self) -> f32 {
        self.inside_scale.min(1.0)
    }

    /// The fastest that the body falls, before [`Self::vertical_scale`]. Without a limit, it would
    /// gather speed in a cobweb and shoot out of the bottom.
    #[inline]
    pub fn max_fall_speed(&self) -> f32 {
        SINKING_SPEED / (1.0 - self.vertical_scale())
    }

    /// How fast a body rises after it has hit the floor at `speed`, if it bounces.
    pub fn rebound(&self, speed: f32) -> Option<f32> {
        Some(speed * self.bounce).filter(|&it| it >= MIN_REBOUND)
    }

    /// The share of the gap between a body's speed and the speed that it wants which is left after
    /// `seconds`, and the mean share during them.
    pub fn slip(&self, seconds: f32) -> [f32; 2] {
        if self.friction >= 1.0 {
            return [0.0; 2];
        }
        // A series stands in for `exp`, whose last digits differ between machines.
        let x = GRIP * self.friction / (1.0 - self.friction) * seconds;
        let series = 1.0 + x / 2.0 + x * x / 6.0;
        let left = 1.0 / (1.0 + x * series);
        [left, left * series]
    }

    /// Which of two values of `speed_scale` counts: the lower, but any other before 1.
    #[inline]
    pub fn slower(a: f32, b: f32) -> f32 {
        if a == 1.0 || b == 1.0 { a * b } else { a.min(b) }
    }
}

impl Body {
    /// What the blocks do to the body where it is. That is nothing unless its last move ended with
    /// [`Contacts::special`](super::Contacts::special).
    pub fn effects(&self, map: &Map) -> BlockEffects {
        let mut effects = BlockEffects::NONE;
        if let Some(floor) = self.floor_block(map).map(|it| &map.table()[it].behavior) {
            effects.friction = floor.friction.clamp(MIN_FRICTION, 1.0);
            effects.bounce = floor.bounce.min(MAX_BOUNCE);
            effects.floor_scale = floor.speed_scale;
        }
        let body = self.aabb().grown(-SKIN);
        let lowest = body.min - Vec3::Y * 2.0 * SKIN;
        for step in CellBox::new(lowest.floor().as_ivec3(), body.max.floor().as_ivec3()).cells() {
            let cell = self.position.cell.saturating_add(step);
            let Some(block) = map.get(cell) else { continue };
            let behavior = &map.table()[block].behavior;
            let is_inside = |part: Aabb| part.shifted(step.as_vec3()).overlaps(body);
            if behavior.climbable && is_inside(Aabb::CELL) {
                effects.is_in_climbable = true;
            } else if behavior.climbable {
                effects.is_atop_climbable = true;
            }
            if behavior.speed_scale != 1.0 && map.shape_at(cell, block).boxes().any(is_inside) {
                effects.inside_scale =
                    BlockEffects::slower(effects.inside_scale, behavior.speed_scale);
            }
        }
        effects
    }
}

/// Whether a block with that `behavior` can have any effect on a body.
#[inline]
pub(super) fn is_special(behavior: &Behavior) -> bool {
    behavior.climbable
        || behavior.friction != 1.0
        || behavior.bounce != 0.0
        || behavior.speed_scale != 1.0
}
