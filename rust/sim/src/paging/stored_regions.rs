//! The regions whose records of one kind are in the save and not loaded. Each is loaded whole.

use std::sync::Arc;

use loam_map::{RecordKind, RecordSource, Region, RegionSummary};
use loam_objects::RegionRead;
use rustc_hash::FxHashMap;

/// In a world without a save, this stays empty.
#[derive(Default)]
pub(crate) struct StoredRegions {
    source: Option<(Arc<dyn RecordSource>, RecordKind)>,
    /// Each region with how many records it has.
    regions: FxHashMap<Region, (usize, Arc<RegionRead>)>,
    count: usize,
}

impl StoredRegions {
    /// The regions of that `kind` among `summaries`.
    pub fn new(
        source: &Arc<dyn RecordSource>,
        kind: RecordKind,
        summaries: &[RegionSummary],
    ) -> Self {
        let mut this = Self { source: Some((source.clone(), kind)), ..Self::default() };
        for summary in summaries.iter().filter(|summary| summary.kind == kind) {
            this.insert(summary.region, summary.keys.len());
        }
        this
    }

    pub fn has_save(&self) -> bool {
        self.source.is_some()
    }

    /// How many records are stored.
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn contains(&self, region: Region) -> bool {
        self.regions.contains_key(&region)
    }

    /// Lists a region that has just been unloaded, and has so many records.
    pub fn insert(&mut self, region: Region, count: usize) {
        if let Some((source, kind)) = &self.source {
            self.regions.insert(region, (count, RegionRead::new(source.clone(), *kind, region)));
            self.count += count;
        }
    }

    /// Starts reading `region`. Returns whether [`Self::take`] would no longer wait.
    pub fn request(&self, region: Region) -> bool {
        self.regions.get(&region).is_none_or(|(_, read)| {
            read.request(|| {});
            read.ready().is_some()
        })
    }

    /// Takes `region` off the list and gives its records, for which this may wait for the disk.
    /// `None` if it is not on the list, or cannot be read just now.
    pub fn take(&mut self, region: Region) -> Option<Arc<RegionRead>> {
        let (count, read) = self.regions.remove(&region)?;
        self.count -= count;
        if read.wait().is_none() {
            // The caller may change the region now, which a read that is under way would miss.
            self.insert(region, count);
            return None;
        }
        Some(read)
    }
}
