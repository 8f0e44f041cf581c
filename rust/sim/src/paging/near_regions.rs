//! The regions in which anyone has anything loaded.

use std::collections::hash_map::Entry;

use loam_map::{Area, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::active::ActiveChunks;

/// The regions under the peers' areas, and how they have changed.
#[derive(Default)]
pub(crate) struct NearRegions {
    by_peer: FxHashMap<u32, Vec<Region>>,
    /// How often each region is in `by_peer`.
    counts: FxHashMap<Region, u32>,
    gained: FxHashSet<Region>,
    has_lost: bool,
}

impl NearRegions {
    /// Replaces the areas of `peer`.
    pub fn set(&mut self, peer: u32, areas: &[Area]) {
        let new: Vec<Region> = areas.iter().flat_map(|area| area.regions()).collect();
        for &region in &new {
            let count = self.counts.entry(region).or_default();
            *count += 1;
            self.gained.extend((*count == 1).then_some(region));
        }
        let old = match new.is_empty() {
            true => self.by_peer.remove(&peer),
            false => self.by_peer.insert(peer, new),
        };
        for region in old.unwrap_or_default() {
            let Entry::Occupied(mut count) = self.counts.entry(region) else { continue };
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
                self.gained.remove(&region);
                self.has_lost = true;
            }
        }
    }

    pub fn contains(&self, region: Region) -> bool {
        self.counts.contains_key(&region)
    }

    /// Whether nothing in `region` is needed. A chunk stays active until the next tick begins.
    pub fn is_far(&self, region: Region, active: &ActiveChunks) -> bool {
        !self.contains(region) && region.columns().all(|column| active.layers(column).is_none())
    }

    /// The regions that have come near since the last call, and whether any has ceased to be.
    pub fn take_changes(&mut self) -> (FxHashSet<Region>, bool) {
        (std::mem::take(&mut self.gained), std::mem::take(&mut self.has_lost))
    }
}
