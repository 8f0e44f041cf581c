//! Occlusion culling: the chunks that a straight line from an eye could reach.

use glam::IVec3;
use loam_map::{CellBox, ChunkPos, Face};

use crate::passages::ALL_SIDES;
use crate::{Passages, SectionPos};

/// The chunks that may be visible from one chunk, whichever way the camera turns.
///
/// A straight line never turns back along any axis, and crosses each chunk through open space.
/// Following every path with those two properties finds all that is visible, and leaves out most
/// of the caves below the ground and of the land behind a mountain.
pub struct Sight {
    /// The box that is looked through, counted in chunks.
    grid: CellBox,
    is_seen: Vec<bool>,
}

/// The step from a chunk to the next one towards the eye, along one axis.
#[derive(Clone, Copy)]
struct StepToEye {
    side: Face,
    /// The bit of the nearer chunk's side which faces this chunk. In line with the eye there is
    /// none.
    exit: u8,
    step: i32,
}

impl Sight {
    /// Looks from `eye` through the chunks of `grid`, which is counted in chunks and holds it.
    /// Chunks that `sections` does not name count as open.
    pub fn new<'a>(
        eye: ChunkPos,
        grid: CellBox,
        sections: impl Iterator<Item = (SectionPos, &'a [Passages; 8])>,
    ) -> Self {
        let mut sight = Self { grid, is_seen: vec![false; grid.volume() as usize] };
        let mut passages = vec![Passages::OPEN; sight.is_seen.len()];
        for (section, of_chunks) in sections.filter(|(_, all)| **all != [Passages::OPEN; 8]) {
            for (chunk, &of_chunk) in section.chunks().into_iter().zip(of_chunks) {
                if let Some(index) = sight.index(chunk) {
                    passages[index] = of_chunk;
                }
            }
        }
        sight.sweep(eye.0 - grid.min(), &passages);
        sight
    }

    /// Whether any of `section` may be visible. Outside the grid, anything may.
    pub fn reaches(&self, section: SectionPos) -> bool {
        let is_seen = |chunk| self.index(chunk).is_none_or(|index| self.is_seen[index]);
        section.chunks().into_iter().any(is_seen)
    }

    /// Goes outwards along each axis, so that a chunk comes after all that it is seen through.
    fn sweep(&mut self, eye: IVec3, passages: &[Passages]) {
        let size = self.grid.size();
        let strides = [1, size.x * size.z, size.x];
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let place = |at: i32| {
                let side = Face::new(axis, at < eye[axis]);
                let exit = u8::from(at != eye[axis]) << side.opposite() as u8;
                let step = (eye[axis] - at).signum() * strides[axis];
                (at * strides[axis], StepToEye { side, exit, step })
            };
            (eye[axis]..size[axis]).chain((0..eye[axis]).rev()).map(place).collect::<Vec<_>>()
        });

        let mut exits = vec![0u8; passages.len()];
        for &(y, back_y) in &ys {
            for &(z, back_z) in &zs {
                for &(x, back_x) in &xs {
                    let index = x + y + z;
                    let mut is_seen = back_x.exit | back_y.exit | back_z.exit == 0;
                    let mut open = u8::from(is_seen) * ALL_SIDES;
                    // Without branches, which caves would have mispredicted.
                    for StepToEye { side, exit, step } in [back_x, back_y, back_z] {
                        let is_entered = exits[(index + step) as usize] & exit != 0;
                        is_seen |= is_entered;
                        open |= u8::from(is_entered) * passages[index as usize].from(side);
                    }
                    (self.is_seen[index as usize], exits[index as usize]) = (is_seen, open);
                }
            }
        }
    }

    #[inline]
    fn index(&self, chunk: ChunkPos) -> Option<usize> {
        self.grid.contains(chunk.0).then(|| {
            let (at, size) = (chunk.0 - self.grid.min(), self.grid.size());
            ((at.y * size.z + at.z) * size.x + at.x) as usize
        })
    }
}
