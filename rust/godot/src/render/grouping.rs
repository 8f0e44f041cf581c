//! Which meshes share a draw call.
//!
//! Godot culls each batch whole by the camera's view and by each shadow's, so batches are no larger than that pays.

use std::hash::Hash;

use loam_map::{Aabb, Cell, TilePos, Transparency};
use loam_mesh::{Octets, SectionPos, Surface};

/// The width of a batch of sections that cameras draw.
const WIDTH: i32 = 64;
/// The height of a batch of sections, which keeps their coordinates exact.
const HEIGHT: i32 = 512;
/// As far as any point of a blended batch is from its middle. So a game's own blended things, such as
/// particles, are drawn over the water and the glass round them, and never vanish behind those.
const BLENDED_SETBACK: f32 = WIDTH as f32 * 0.87;
const FAR_SETBACK: f32 = 4.0 * TilePos::MAX_DISTANCE as f32;

/// What a batch is drawn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Cameras,
    Shadows,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BatchKey {
    pub pass: Pass,
    pub material: u8,
    pub is_blended: bool,
    pub origin: Cell,
}

/// The position of a mesh: that of a section or a tile.
pub trait MeshPosition: Copy + Eq + Hash {
    const PASSES: &[Pass];
    /// How much further off than its origin a blended batch counts as.
    const SETBACK: f32;

    /// The cell at the mesh's origin, in a world whose lowest Y is `floor`.
    fn mesh_origin(self, floor: i32) -> Cell;

    /// A tile's depth, or 0 for a section.
    fn depth(self) -> u8;

    /// Its X and Z, counted in meshes of its size.
    fn square(self) -> [i32; 2];

    fn batch_origin(self, pass: Pass, is_blended: bool, floor: i32) -> Cell;

    /// A box round what a mesh with those `bounds` has in `octets`, if there are any.
    fn bounds_of(self, octets: Octets, bounds: Aabb) -> Option<Aabb> {
        if octets == Octets::NONE || octets == Octets::ALL || self.depth() > 0 {
            return (octets != Octets::NONE).then_some(bounds);
        }
        let [first, last] = octets.bounds();
        Aabb::new(first.as_vec3(), (last + 1).as_vec3()).intersection(bounds.grown(0.25))
    }

    fn batch_key(self, pass: Pass, surface: &Surface, floor: i32) -> BatchKey {
        let is_blended = surface.transparency == Transparency::Blended;
        let origin = self.batch_origin(pass, is_blended, floor);
        BatchKey { pass, material: surface.material, is_blended, origin }
    }
}

impl MeshPosition for SectionPos {
    const PASSES: &[Pass] = &[Pass::Cameras, Pass::Shadows];
    const SETBACK: f32 = BLENDED_SETBACK;

    fn mesh_origin(self, _: i32) -> Cell {
        self.origin()
    }

    fn depth(self) -> u8 {
        0
    }

    fn square(self) -> [i32; 2] {
        [self.0.x, self.0.z]
    }

    fn batch_origin(self, pass: Pass, is_blended: bool, _: i32) -> Cell {
        let corner = self.origin() & -WIDTH;
        match pass {
            // A sun's nearest shadows cover only a few cells.
            Pass::Shadows => self.origin(),
            // Equal cubes are in the right order when they are sorted by their middles.
            Pass::Cameras if is_blended => corner + WIDTH / 2,
            Pass::Cameras => corner.with_y((self.origin().y + HEIGHT / 2) & -HEIGHT),
        }
    }
}

impl MeshPosition for TilePos {
    const PASSES: &[Pass] = &[Pass::Cameras];
    const SETBACK: f32 = FAR_SETBACK;

    fn mesh_origin(self, floor: i32) -> Cell {
        self.corner(0, 0).with_y(floor)
    }

    fn depth(self) -> u8 {
        self.depth
    }

    fn square(self) -> [i32; 2] {
        [self.x, self.z]
    }

    /// Water has few quads, so four tiles share a batch of it.
    fn batch_origin(self, _: Pass, is_blended: bool, floor: i32) -> Cell {
        let shared = Self { x: self.x | 1, z: self.z | 1, ..self };
        if is_blended { shared } else { self }.mesh_origin(floor)
    }
}
