//! Telling which of a level's objects a save has had, although a spawn has no name.

use loam_map::{BlockData, Cell};
use loam_terrain::GeneratedObject;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Whether a cell and whether properties count when two objects of a type are compared, from the surest sign to the least.
const LIKENESSES: [[bool; 2]; 4] = [[true, true], [false, true], [true, false], [false, false]];

/// The objects that have come from a level. They are saved as JSON.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LevelObjects(Vec<Spawned>);

#[derive(Serialize, Deserialize)]
struct Spawned {
    object: GeneratedObject,
    /// Whether the level has since lost it. Then only an object in the same cell is taken for it.
    is_removed: bool,
}

impl LevelObjects {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes note of the `objects` that the level now has, and gives those that are new. One that comes as another of its
    /// type goes is taken to be that one, moved or changed.
    pub fn take_new(&mut self, mut objects: Vec<GeneratedObject>) -> Vec<GeneratedObject> {
        let mut is_found = vec![false; self.0.len()];
        for likeness @ [by_cell, _] in LIKENESSES {
            let mut missing = FxHashMap::<_, Vec<usize>>::default();
            for (index, it) in self.0.iter().enumerate().rev() {
                if !is_found[index] && (by_cell || !it.is_removed) {
                    missing.entry(key(&it.object, likeness)).or_default().push(index);
                }
            }
            objects.retain(|object| {
                let Some(index) = missing.get_mut(&key(object, likeness)).and_then(Vec::pop) else {
                    return true;
                };
                (self.0[index].object, is_found[index]) = (object.clone(), true);
                false
            });
        }
        self.0.iter_mut().zip(is_found).for_each(|(it, is_found)| it.is_removed = !is_found);
        self.0.extend(objects.iter().cloned().map(|object| Spawned { object, is_removed: false }));
        objects
    }
}

fn key(
    object: &GeneratedObject,
    [by_cell, by_properties]: [bool; 2],
) -> (String, Option<Cell>, Option<BlockData>) {
    let properties = by_properties.then(|| object.properties.clone());
    (object.type_name.clone(), by_cell.then_some(object.position.cell), properties)
}
