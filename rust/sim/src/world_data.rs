//! The game's values by name, in a form that each tick can take a copy of.

use std::hash::BuildHasher;
use std::sync::Arc;

use loam_map::BlockData;
use rustc_hash::{FxBuildHasher, FxHashMap};

const SHARDS: usize = 128;

type Shard = Arc<FxHashMap<String, BlockData>>;

/// World data by name, as the bytes of [`Value`](loam_map::Value)s. A clone shares all of it, and a
/// change then copies only a small part.
#[derive(Clone, Default)]
pub struct WorldData(Option<Arc<[Shard; SHARDS]>>);

impl WorldData {
    /// What is stored under `name`.
    pub fn get(&self, name: &str) -> Option<&BlockData> {
        self.0.as_ref()?[shard_of(name)].get(name)
    }

    /// Puts `data` under `name`, or removes that if it is empty. Returns whether this is a change.
    pub fn set(&mut self, name: &str, data: BlockData) -> bool {
        if self.get(name).map_or(data.is_empty(), |old| *old == data) {
            return false;
        }
        let shards =
            self.0.get_or_insert_with(|| Arc::new(std::array::from_fn(|_| Shard::default())));
        let shard = Arc::make_mut(&mut Arc::make_mut(shards)[shard_of(name)]);
        if data.is_empty() {
            shard.remove(name)
        } else {
            shard.insert(name.into(), data)
        };
        true
    }
}

/// The middle bits of the hash, since each shard's own table goes by the lowest and the highest.
fn shard_of(name: &str) -> usize {
    (FxBuildHasher.hash_one(name) >> 32) as usize % SHARDS
}
