//! Runs: a few quads that face the same way, which are drawn or culled together.

use glam::IVec3;
use loam_map::{CellBox, Face, Transparency};

use crate::quad::{Kind, PackedQuad, Paint};
use crate::{Octets, Surface};

/// Some quads that follow one another in a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The place of the first quad among the mesh's texels.
    pub first: u32,
    /// How many quads there are.
    pub count: u8,
    pub(crate) facing: Facing,
    /// Whether it is hidden from its mesh's vantage.
    pub(crate) is_covered: bool,
    /// How far the hindmost quad is from the mesh's origin, in the direction that they face.
    pub(crate) rear: i16,
    /// Where in its section or its tile the run is.
    pub octets: Octets,
}

/// A [`Face`], or one of two groups that show from all sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Facing(pub u8);

/// How one mesh is looked at, by cameras or by lights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewpoint {
    /// A box round all the eyes, in cells from the mesh's origin.
    pub eyes: CellBox,
    /// The parts of the mesh that a line from an eye may reach.
    pub octets: Octets,
    /// Whether plants and other slight things are near enough to show.
    pub shows_slight: bool,
    /// Whether foliage is near enough to have holes, through which its backs show.
    pub shows_backs: bool,
    /// Whether any eye is outside the mesh's [vantage](crate::MeshData::vantage).
    pub shows_covered: bool,
}

impl Run {
    /// The most quads in a run. The shader include has the same number.
    pub const MAX_QUADS: usize = 8;
}

impl Facing {
    pub const ANY: Self = Self(6);
    const SLIGHT: Self = Self(7);

    /// The group of `quad`. Its back can be seen unless its block `is_closed`.
    #[inline]
    pub fn of(quad: PackedQuad, is_closed: bool) -> Self {
        let (paint, is_shaped) = (quad.paint(), quad.kind() == Kind::Shaped);
        match (is_shaped && paint.is_marked(), paint.facing() < Paint::PLANT) {
            (false, true) if is_closed => Self(paint.facing() as u8),
            (true, false) => Self::SLIGHT,
            _ => Self::ANY,
        }
    }
}

impl Surface {
    /// The runs that may show from `viewpoint`.
    pub fn runs_seen(&self, viewpoint: &Viewpoint) -> impl Iterator<Item = &Run> {
        let is_seen = self.test_from(viewpoint);
        self.runs.iter().filter(move |run| is_seen(run))
    }

    /// Adds an `entry` to `list` for each run that may show from `viewpoint`, and gives where those are.
    pub fn list_seen<T: Copy + Default>(
        &self,
        viewpoint: &Viewpoint,
        list: &mut Vec<T>,
        entry: impl Fn(&Run) -> T,
    ) -> Octets {
        let (is_seen, mut end, mut octets) = (self.test_from(viewpoint), list.len(), 0);
        list.resize(end + self.runs.len(), T::default());
        // Which runs show is too irregular for a branch: each is written, and kept or overwritten.
        for run in &self.runs {
            let is_seen = is_seen(run);
            list[end] = entry(run);
            end += usize::from(is_seen);
            octets |= run.octets.0 * u64::from(is_seen);
        }
        list.truncate(end);
        Octets(octets)
    }

    #[inline]
    fn test_from(&self, viewpoint: &Viewpoint) -> impl Fn(&Run) -> bool + use<> {
        let is_two_sided = self.transparency == Transparency::Cutout && viewpoint.shows_backs;
        // For each facing, how far out along it an eye may be.
        let mut fronts = [i32::MAX; 8];
        for face in Face::ALL.into_iter().filter(|_| !is_two_sided) {
            let corners = [viewpoint.eyes.min(), viewpoint.eyes.max() + IVec3::ONE];
            fronts[face as usize] = corners[usize::from(face.is_positive())].dot(face.normal());
        }
        if !viewpoint.shows_slight {
            fronts[usize::from(Facing::SLIGHT.0)] = i32::MIN;
        }
        let Viewpoint { octets, shows_covered, .. } = *viewpoint;
        move |run| {
            (fronts[usize::from(run.facing.0 % 8)] > run.rear.into())
                & run.octets.overlaps(octets)
                & (shows_covered | !run.is_covered)
        }
    }
}
