//! What a script has changed so far, which it reads back before that has taken effect.

use loam_map::{Cell, ColumnPos, Map, Value};
use loam_objects::{Object, ObjectId};
use rustc_hash::FxHashMap;

use super::{Context, Effect};
use crate::objects::turn::Deed;
use crate::{ObjectError, Order};

#[derive(Default)]
pub(super) struct Written {
    pub values: FxHashMap<String, Value>,
    /// Those that the world's script has changed. `None` for one that it has ended.
    pub objects: FxHashMap<ObjectId, Option<Object>>,
    /// The columns that have been edited. Most calls never read them, so edits are made here late.
    map: Option<Map>,
    /// How many of the scene's waiting edits and then of the effects that has had.
    followed: usize,
}

impl Context {
    /// A map that has the column of `cell` with all edits so far.
    pub(super) fn edited_map(&mut self, cell: Cell) -> &Map {
        let (Written { map, followed, .. }, scene) = (&mut self.written, &*self.scene);
        let waiting = scene.waiting_edits.iter().skip(*followed);
        let effects = self.effects.iter().skip(followed.saturating_sub(scene.waiting_edits.len()));
        let own = effects.filter_map(|it| if let Effect::Edit(it) = it { Some(it) } else { None });
        for edit in waiting.chain(own) {
            let map = map.get_or_insert_with(|| scene.map.emptied());
            for column in edit.cells().columns() {
                if map.column(column).is_none() {
                    map.load_from(&scene.map, column);
                }
            }
            map.apply(edit);
        }
        *followed = scene.waiting_edits.len() + self.effects.len();
        map.as_ref().filter(|map| map.column(ColumnPos::of(cell)).is_some()).unwrap_or(&scene.map)
    }

    /// Notes what the world's script does to data and to objects. Nothing has changed if it fails.
    pub(super) fn remember(&mut self, effect: &Effect) -> Result<(), ObjectError> {
        match *effect {
            _ if self.values.is_none() => {}
            Effect::WorldData(ref key, ref value) => {
                self.written.values.insert(key.clone(), value.clone());
            }
            Effect::Object(Deed::Order(_, Order::PickUp(item))) => {
                self.written.objects.insert(item, None);
            }
            Effect::Object(Deed::Order(id, ref order)) => {
                let mut object = self.object(id).ok_or(ObjectError::Gone)?.clone();
                let left = order.clone().apply(&mut object, self.scene.stage.clock())?;
                self.written.objects.insert(id, (left != Some(Order::Despawn)).then_some(object));
            }
            _ => {}
        }
        Ok(())
    }
}
