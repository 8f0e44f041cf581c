//! From a scene's cameras and lights to what each of them needs of a mesh.

use glam::{BVec3, DVec3, IVec3, Vec3};
use loam_client::Onlooker;
use loam_map::{Cell, CellBox};
use loam_mesh::{MeshData, Octets, Viewpoint};

/// Eyes count as filling cubes of this many cells, so that lists change only as they go from one to the next.
const EYE_GRAIN: i32 = 8;
/// Further than anything is from the origin.
const AFAR: i32 = 1 << 30;
/// Foliage has closed at this share of the distance where slight things go. The shader include has the same number.
const FOLIAGE_SHARE: f32 = 0.4;
const EVERYWHERE: [Cell; 2] = [Cell::splat(-AFAR), Cell::splat(AFAR)];

/// What draws a world in this frame, in that world's cells.
#[derive(Clone, Default)]
pub struct Scene {
    /// The main camera is first.
    pub cameras: Vec<Camera>,
    /// The directional lights that cast shadows, as the axes that each shines down.
    pub suns: Vec<BVec3>,
    /// What the other lights that cast shadows may reach.
    pub lamps: Vec<CellBox>,
    /// What reflection probes may see.
    pub probes: Vec<CellBox>,
    /// Whether faces are needed from all sides, for global illumination.
    pub needs_all_sides: bool,
    pub is_culled: bool,
}

#[derive(Clone, Copy)]
pub struct Camera {
    /// Where its lines of sight meet. For an orthogonal camera, that is far behind it.
    pub eye: DVec3,
    /// Whether those may begin inside the ground or beyond it.
    pub sees_through: bool,
    /// How many pixels a cell covers at a distance of one.
    pub focal_length: f32,
}

/// All of a [`Scene`] that bears on culling but occlusion. It changes only now and then.
#[derive(Clone, Default, PartialEq)]
pub struct Culling {
    is_culled: bool,
    /// A box round the cameras' eyes.
    eyes: Option<CellBox>,
    /// A box round the suns, which are at its corners.
    suns: Option<CellBox>,
    lamps: Vec<CellBox>,
    probes: Vec<CellBox>,
    needs_all_sides: bool,
    is_occluded: bool,
    slight_distance: f32,
}

impl Scene {
    /// Those that occlusion is judged from.
    pub fn onlookers(&self) -> Vec<Onlooker> {
        let eyes =
            self.cameras.iter().filter(|_| self.is_occluded()).map(|it| Onlooker::Eye(it.cell()));
        let suns = self.suns.iter().filter(|_| self.is_culled).copied().map(Onlooker::Sun);
        eyes.chain(suns).collect()
    }

    /// The most pixels that a cell covers at a distance of one. With no camera, it may be any number.
    pub fn focal_length(&self) -> f32 {
        self.cameras.iter().map(|it| it.focal_length).reduce(f32::max).unwrap_or(f32::MAX)
    }

    /// How far off plants and other slight things have all gone: where a cell is five pixels high.
    pub fn slight_distance(&self) -> f32 {
        let distance = (self.focal_length() / 5.0).clamp(64.0, AFAR as f32);
        (distance / 8.0).ceil() * 8.0
    }

    /// The culling for the eyes wherever `moves` may take them.
    pub fn culling(&self, moves: CellBox) -> Culling {
        let eye = |camera: &Camera| {
            let (lowest, highest) =
                (camera.eyes().min() + moves.min(), camera.eyes().max() + moves.max());
            CellBox::new(lowest & -EYE_GRAIN, highest | (EYE_GRAIN - 1))
        };
        let sun = |&down: &BVec3| CellBox::of(IVec3::select(down, EVERYWHERE[1], EVERYWHERE[0]));
        let coarse = |all: &[CellBox]| {
            all.iter().map(|it| CellBox::new(it.min() & -32, it.max() | 31)).collect()
        };
        Culling {
            is_culled: self.is_culled,
            eyes: self.cameras.iter().map(eye).reduce(CellBox::hull),
            suns: self.suns.iter().map(sun).reduce(CellBox::hull),
            lamps: coarse(&self.lamps),
            probes: coarse(&self.probes),
            needs_all_sides: self.needs_all_sides,
            is_occluded: self.is_occluded(),
            slight_distance: self.slight_distance(),
        }
    }

    fn is_occluded(&self) -> bool {
        self.is_culled && !self.cameras.iter().any(|it| it.sees_through)
    }
}

impl Camera {
    pub fn cell(&self) -> Cell {
        self.eye.floor().as_ivec3().clamp(EVERYWHERE[0], EVERYWHERE[1])
    }

    /// The two eyes of a headset are a little off their camera.
    fn eyes(&self) -> CellBox {
        CellBox::of(self.cell()).grown(1)
    }
}

impl Culling {
    /// Whether this leaves out nothing that `scene` shows, given that `fresh` was just made for it.
    pub fn serves(&self, scene: &Scene, fresh: &Self) -> bool {
        let holds = |camera: &Camera| self.eyes.is_some_and(|it| it.hull(camera.eyes()) == it);
        scene.cameras.iter().all(holds) && *self == Self { eyes: self.eyes, ..fresh.clone() }
    }

    /// How cameras and how lights see a `mesh` at its `origin`, given what lines from each can `reach`.
    pub fn viewpoints(
        &self,
        origin: Cell,
        mesh: &MeshData,
        reach: [Octets; 2],
    ) -> [Option<Viewpoint>; 2] {
        let Some(bounds) = mesh.bounds else { return [None; 2] };
        let own =
            CellBox::new(bounds.min.floor().as_ivec3(), bounds.max.ceil().as_ivec3()).grown(1);
        let cells = own.shifted(origin);
        // From beyond its bounds a mesh looks the same at any distance.
        let near = |eyes: CellBox| {
            let [min, max] =
                [eyes.min(), eyes.max()].map(|it| it.clamp(cells.min(), cells.max()) - origin);
            CellBox::new(min, max)
        };
        let whole = Viewpoint {
            eyes: own,
            octets: Octets::ALL,
            shows_slight: true,
            shows_backs: true,
            shows_covered: true,
        };
        let Some(eyes) = self.eyes.filter(|_| self.is_culled) else {
            return [(!self.is_culled).then_some(whole); 2];
        };

        let gaps = (cells.min().as_vec3() - eyes.max().as_vec3())
            .max(eyes.min().as_vec3() - cells.max().as_vec3());
        let share = gaps.max(Vec3::ZERO).length() / self.slight_distance;
        let (shows_slight, shows_backs) = (share < 1.0, share < FOLIAGE_SHARE);
        let touches = |boxes: &[CellBox]| boxes.iter().any(|it| it.overlaps(cells));
        let of_cameras = Viewpoint {
            eyes: if self.needs_all_sides { own } else { near(eyes) },
            octets: if self.is_occluded { reach[0] } else { Octets::ALL },
            shows_slight,
            shows_backs,
            shows_covered: mesh.vantage.is_some_and(|it| it.hull(eyes) != it),
        };
        let of_suns =
            self.suns.map(|suns| Viewpoint { eyes: near(suns), octets: reach[1], ..of_cameras });
        [
            Some(if touches(&self.probes) { whole } else { of_cameras }),
            if touches(&self.lamps) { Some(whole) } else { of_suns },
        ]
        .map(|viewpoint| viewpoint.filter(|it| it.octets != Octets::NONE))
    }
}
