//! How much objects' scripts may ask for in one tick.

use std::cmp::Ordering;

use super::turn::Deed;
use crate::luau::Effect;

/// Each turn has this many, so that a runaway does not silence its neighbours.
const SHARE: usize = 16;
/// All turns together have this many more.
pub(super) const MAX_EXTRA: usize = 16_384;

/// Each job keeps one, so that it does not fill the memory, and then the main thread does for all.
#[derive(Default)]
pub(crate) struct Ration {
    of_share: usize,
    of_extra: usize,
}

impl Ration {
    pub fn begin_turn(&mut self) {
        self.of_share = 0;
    }

    /// `effect`, if there is room for it. The first that there is none for becomes a warning.
    pub fn admit(&mut self, effect: Effect) -> Option<Effect> {
        let is_loams = match &effect {
            Effect::Object(deed) => !matches!(deed, Deed::Spawn(_) | Deed::Order(..)),
            other => matches!(other, Effect::Failure(_)),
        };
        if is_loams || self.of_share < SHARE {
            self.of_share += usize::from(!is_loams);
            return Some(effect);
        }
        self.of_extra += 1;
        match self.of_extra.cmp(&(MAX_EXTRA + 1)) {
            Ordering::Less => Some(effect),
            Ordering::Equal => Some(Effect::Object(Deed::Overflow)),
            Ordering::Greater => None,
        }
    }
}
