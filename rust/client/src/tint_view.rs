//! Which pages of biome colours the viewers need.
//!
//! Pages are coarser further off, and overlap: a place is drawn with the finest that is over it.

use loam_map::{CellBox, TilePos, TintPage};
use rustc_hash::FxHashMap;

use crate::FarViewer;

/// The finest pages reach at least this far, and those of each further depth twice as far again.
const FINE_REACH: u32 = 512;
/// Meshes stand a little beyond a viewer's distance, and pages are to come before them.
const MARGIN: u32 = 96;

/// The pages that a peer holds of one grid.
#[derive(Default)]
pub struct TintView {
    /// Whether anything that is drawn takes a biome's colour. No pages are asked for until it does.
    pub is_drawn: bool,
    viewers: Vec<FarViewer>,
    /// The viewers that `pages` were chosen for.
    chosen_for: Vec<FarViewer>,
    /// Each page that is wanted, and whether it has come.
    pages: FxHashMap<TilePos, bool>,
    changes: FxHashMap<TilePos, Option<TintPage>>,
}

impl TintView {
    /// Replaces the viewers. Each sees as far as the greater of its two distances.
    pub fn set_viewers(&mut self, viewers: &[FarViewer]) {
        viewers.clone_into(&mut self.viewers);
    }

    /// All the pages that are lacking, the most wanted first, if the host has to be told anew.
    pub fn take_request(&mut self, has_tints: bool) -> Option<Vec<TilePos>> {
        let viewers: &[FarViewer] = if has_tints && self.is_drawn { &self.viewers } else { &[] };
        if viewers == self.chosen_for {
            return None;
        }
        viewers.clone_into(&mut self.chosen_for);
        let (mut chosen, mut old) = (choose(viewers), std::mem::take(&mut self.pages));
        let old_count = old.len();
        self.pages = chosen.iter().map(|it| (*it, old.remove(it).unwrap_or(false))).collect();
        let has_changed = !old.is_empty() || self.pages.len() != old_count;
        self.changes
            .extend(old.into_iter().filter(|&(_, has_come)| has_come).map(|it| (it.0, None)));
        chosen.retain(|position| !self.pages[position]);
        has_changed.then_some(chosen)
    }

    /// Takes a page from the host. One that is not wanted, or has come already, is ignored.
    pub fn receive(&mut self, position: TilePos, page: TintPage) {
        if let Some(has_come @ false) = self.pages.get_mut(&position) {
            *has_come = true;
            self.changes.insert(position, Some(page));
        }
    }

    /// Whether every page that is wanted has come.
    pub fn is_complete(&self) -> bool {
        self.pages.values().all(|&has_come| has_come)
    }

    /// The pages that have come since the last call, and `None` for each that is no longer held.
    pub fn take_changes(&mut self) -> Vec<(TilePos, Option<TintPage>)> {
        self.changes.drain().collect()
    }
}

/// The pages over all that `viewers` see, the nearest first.
fn choose(viewers: &[FarViewer]) -> Vec<TilePos> {
    let mut pages = Vec::new();
    for viewer in viewers {
        let sight = viewer.far.max(viewer.near);
        for depth in TintPage::MIN_DEPTH..=TilePos::MAX_DEPTH {
            let limit = FINE_REACH.max(viewer.near) << (depth - TintPage::MIN_DEPTH);
            let is_last = limit >= sight || depth == TilePos::MAX_DEPTH;
            let reach = if is_last { sight } else { limit } + MARGIN;
            let around = TilePos::covering(CellBox::of(viewer.cell).grown(reach as u16), depth);
            let distances = around.map(|page| (page.distances(viewer.cell).0 as u32, page));
            pages.extend(distances.filter(|&(distance, _)| distance < reach));
            if is_last {
                break;
            }
        }
    }
    pages.sort_unstable_by_key(|&(distance, page)| (page, distance));
    pages.dedup_by_key(|&mut (_, page)| page);
    pages.sort_unstable();
    pages.into_iter().map(|(_, page)| page).take(TintPage::MAX_HELD).collect()
}
