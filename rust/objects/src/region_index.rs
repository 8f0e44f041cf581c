//! The region of each stored object, in about 12 bytes for each.

use std::sync::Arc;

use loam_map::Region;
use rustc_hash::FxHashMap;

use crate::ObjectId;

/// How many consecutive numbers share a page.
const PAGE_IDS: u64 = 1024;

/// A map from an object's number to its region. A clone shares each page until that changes.
#[derive(Clone, Default)]
pub(crate) struct RegionIndex {
    /// Each page is sorted by the numbers' remainders, and none is empty.
    pages: FxHashMap<u64, Arc<Vec<(u16, Region)>>>,
}

impl RegionIndex {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<Region> {
        let page = self.pages.get(&(id / PAGE_IDS))?;
        Some(page[search(page, id).ok()?].1)
    }

    /// Adds an object that is not in the index. It is quickest in the order of the numbers.
    pub fn insert(&mut self, id: ObjectId, region: Region) {
        let page = Arc::make_mut(self.pages.entry(id / PAGE_IDS).or_default());
        if let Err(index) = search(page, id) {
            page.insert(index, ((id % PAGE_IDS) as u16, region));
        }
    }

    pub fn remove(&mut self, id: ObjectId) -> Option<Region> {
        let page = self.pages.get_mut(&(id / PAGE_IDS))?;
        let index = search(page, id).ok()?;
        let (_, region) = Arc::make_mut(page).remove(index);
        if page.is_empty() {
            self.pages.remove(&(id / PAGE_IDS));
        }
        Some(region)
    }

    /// The objects in `region`. This looks at every object.
    pub fn ids_in(&self, region: Region) -> Vec<ObjectId> {
        let all = self.pages.iter().flat_map(|(number, page)| {
            page.iter().map(move |&(rest, own)| (number * PAGE_IDS + u64::from(rest), own))
        });
        all.filter(|&(_, own)| own == region).map(|(id, _)| id).collect()
    }
}

fn search(page: &[(u16, Region)], id: ObjectId) -> Result<usize, usize> {
    page.binary_search_by_key(&((id % PAGE_IDS) as u16), |&(rest, _)| rest)
}
