//! When to work out again what the cameras can see.

use loam_map::{CellBox, ChunkPos};
use loam_mesh::{Passages, SectionPos, Sight};
use rustc_hash::FxHashMap;

/// How many steps newly loaded ground waits to be counted, since it can only hide more.
const STEPS_BETWEEN_LOOKS: u32 = 30;
/// The range of culling, in chunks. Nothing further from an eye is culled.
const MAX_RANGE: u16 = 66;

#[derive(Default)]
pub(crate) struct Occlusion {
    /// The passages through each section that blocks some line of sight.
    passages: FxHashMap<SectionPos, [Passages; 8]>,
    eyes: Vec<ChunkPos>,
    sights: Vec<Sight>,
    /// Steps until the sights have to be made again.
    due_in: Option<u32>,
}

impl Occlusion {
    /// Stores the passages of `section`. A section that is no longer wanted lies at the edge, and
    /// uncovers nothing by going.
    pub fn set(&mut self, section: SectionPos, passages: [Passages; 8], is_wanted: bool) {
        const OPEN: [Passages; 8] = [Passages::OPEN; 8];
        let old = if passages == OPEN {
            self.passages.remove(&section)
        } else {
            self.passages.insert(section, passages)
        };
        let old = old.unwrap_or(OPEN);
        let may_uncover = |(old, new): (&Passages, _)| old != new && *old != Passages::OPEN;
        if is_wanted && old.iter().zip(&passages).any(may_uncover) {
            self.due_in = Some(0);
        } else if old != passages {
            self.due_in.get_or_insert(STEPS_BETWEEN_LOOKS);
        }
    }

    /// Counts a step towards the next look.
    pub fn step(&mut self) {
        self.due_in = self.due_in.map(|steps| steps.saturating_sub(1));
    }

    /// Works out what `eyes` can see, if that is due. Returns whether anything may have come into
    /// or gone out of sight.
    pub fn look(&mut self, eyes: &[ChunkPos]) -> bool {
        if eyes == self.eyes && self.due_in != Some(0) {
            return false;
        }
        (self.eyes, self.due_in) = (eyes.to_vec(), None);
        // In chunks. Outside it nothing blocks the view, and everything counts as seen.
        let sections = self.passages.keys().map(|at| CellBox::new(at.0 * 2, at.0 * 2 + 1));
        let blocking = sections.reduce(CellBox::hull);
        let sight_from = |&eye: &ChunkPos| {
            let grid = blocking?.intersection(CellBox::of(eye.0).grown(MAX_RANGE))?;
            let sections = self.passages.iter().map(|(&section, passages)| (section, passages));
            Some(Sight::new(eye, grid.hull(CellBox::of(eye.0)), sections))
        };
        self.sights = eyes.iter().map(sight_from).collect::<Option<_>>().unwrap_or_default();
        true
    }

    pub fn is_visible(&self, section: SectionPos) -> bool {
        self.sights.is_empty() || self.sights.iter().any(|sight| sight.reaches(section))
    }
}
