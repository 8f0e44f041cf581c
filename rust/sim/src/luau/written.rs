//! What the world's own script has changed so far, which it reads back before that has taken effect.

use loam_map::{Block, BlockData, Cell, Edit, Value};
use loam_objects::{Object, ObjectId};
use rustc_hash::FxHashMap;

use super::{Context, Effect};
use crate::Order;
use crate::objects::turn::Deed;

#[derive(Default)]
pub(super) struct Written {
    pub values: FxHashMap<String, Value>,
    pub blocks: FxHashMap<Cell, Block>,
    pub data: FxHashMap<Cell, BlockData>,
    /// `None` for one that it has ended.
    pub objects: FxHashMap<ObjectId, Option<Object>>,
}

impl Context {
    pub(super) fn remember(&mut self, effect: &Effect) -> Option<()> {
        self.privileges.as_ref()?;
        match *effect {
            Effect::WorldData(ref key, ref value) => {
                _ = self.written()?.values.insert(key.clone(), value.clone())
            }
            Effect::Edit(Edit::Block { cell, block }) => {
                _ = self.written()?.blocks.insert(cell, block)
            }
            Effect::Edit(Edit::Data { cell, ref data }) => {
                _ = self.written()?.data.insert(cell, data.clone())
            }
            Effect::Edit(Edit::Level { cell, level }) => {
                let block = self.scene.map.table().normalized(self.block(cell)?.with_level(level));
                self.written()?.blocks.insert(cell, block);
            }
            Effect::Object(Deed::Order(id, ref order)) => {
                let mut object = self.object(id)?.clone();
                let clock = self.scene.stage.clock();
                let has_ended =
                    order.clone().apply(&mut object, clock).ok()? == Some(Order::Despawn);
                self.written()?.objects.insert(id, (!has_ended).then_some(object));
            }
            _ => {}
        }
        Some(())
    }

    /// Forgets all effects but the first `count`.
    pub(super) fn roll_back(&mut self, count: usize) {
        let mut effects = std::mem::take(&mut self.effects);
        effects.truncate(count);
        self.written().map(std::mem::take);
        effects.iter().for_each(|effect| _ = self.remember(effect));
        self.effects = effects;
    }

    fn written(&mut self) -> Option<&mut Written> {
        Some(&mut self.privileges.as_mut()?.written)
    }
}
