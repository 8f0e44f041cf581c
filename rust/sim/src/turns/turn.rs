//! The result of one object's part of a tick.

use loam_objects::{Object, ObjectId};

use crate::effect::Effect;
use crate::objects::ObjectEffect;
use crate::seen_cells::SeenCells;

/// An object as its messages and its move have left it, with all that it asks for.
pub(crate) struct Turn {
    pub id: ObjectId,
    pub gets_mail: bool,
    pub after: Object,
    pub has_ended: bool,
    pub effects: Vec<Effect>,
    /// About how many plain effects the script's effects come to.
    pub weight: usize,
    /// The cells that the effects write, or `None` if the turn has to be taken again in any case.
    pub seen_cells: Option<SeenCells>,
}

impl Turn {
    pub fn new(object: &Object, gets_mail: bool) -> Self {
        let (id, after) = (object.id, object.clone());
        Self {
            id,
            gets_mail,
            after,
            has_ended: false,
            effects: Vec::new(),
            weight: 0,
            seen_cells: None,
        }
    }

    pub fn ask(&mut self, effect: ObjectEffect) {
        self.effects.push(Effect::Object(effect));
    }
}
