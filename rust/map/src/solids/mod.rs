//! What stops bodies, as a few shapes for a physics engine.
//!
//! Boxes cost a fraction of a triangle mesh to make, and unlike one they push out whatever ends up
//! inside. But a resting body lies a little inside its floor, so where two boxes meet it runs into the
//! side of the second. `floors` cures that for Jolt, and `level_floor` for Godot Physics.

mod floors;
mod level_floor;
mod plan;

use glam::{IVec3, Vec3};

use floors::Floors;
pub use floors::Triangle;
pub use level_floor::level_floor;

use crate::{Aabb, CellBox, ChunkPos, Map, Mask};

/// What stops bodies in one chunk.
#[derive(Clone, Debug, PartialEq)]
pub struct Solids {
    cubes: Mask,
    /// The boxes of all other blocks, relative to the chunk's lowest corner.
    parts: Vec<Aabb>,
}

impl Solids {
    /// Nothing at all.
    pub const NONE: Self = Self { cubes: Mask::EMPTY, parts: Vec::new() };
    /// A chunk's floors depend on the cells that are up to this far outside it.
    pub const MARGIN: u16 = plan::MARGIN as u16;

    /// What stops bodies in the chunk at `position`.
    pub fn of(map: &Map, position: ChunkPos) -> Self {
        let Some(chunk) = map.chunk(position) else { return Self::NONE };
        let table = map.table();
        let mut parts = Vec::new();
        for cell in
            chunk.mask_where(|it| table[it].stops_bodies() && !table[it].is_solid_cube()).cells()
        {
            let shape = map.shape_at(position.origin() + cell.offset(), chunk.get(cell));
            parts.extend(shape.collision().map(|part| part.shifted(cell.offset().as_vec3())));
        }
        Self { cubes: chunk.mask_where(|block| table[block].is_solid_cube()), parts }
    }

    /// A box round all that differs from `other`, if anything does, as part of the chunk at `chunk`.
    pub fn difference(&self, other: &Self, chunk: ChunkPos) -> Option<CellBox> {
        let mut cubes = self.cubes.clone();
        cubes ^= &other.cubes;
        // Parts are in the order of their cells, so those that differ lie together.
        let (old, new) = (&other.parts[..], &self.parts[..]);
        let alike = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[alike..], &new[alike..]);
        let alike = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let parts = old[..old.len() - alike].iter().chain(&new[..new.len() - alike]);
        let cell_of = |part: &Aabb| part.center().as_ivec3().clamp(IVec3::ZERO, IVec3::splat(15));
        let cells = parts.map(|part| CellBox::of(chunk.origin() + cell_of(part)));
        cells.chain(cubes.bounds(chunk)).reduce(CellBox::hull)
    }

    /// Boxes that cover exactly the chunk's solids, relative to its lowest corner.
    pub fn boxes(&self) -> Vec<Aabb> {
        [merge_cubes(self.cubes.clone()), self.parts.clone()].concat()
    }

    /// A chunk's solids as a mesh of all that can be stood on, and boxes for all below that. `around`
    /// gives that chunk at zero, the eight beside it, and the nine above those.
    pub fn floors_and_boxes<'a>(around: impl Fn(IVec3) -> &'a Self) -> (Vec<Triangle>, Vec<Aabb>) {
        let mut rest = around(IVec3::ZERO).clone();
        if rest == Self::NONE {
            return Default::default();
        }
        let (triangles, boxes) = Floors::new(around).lay(&mut rest);
        (triangles, [boxes, rest.boxes()].concat())
    }
}

/// Grows each box along X, then Z, then Y, as far as uncovered cubes go.
fn merge_cubes(Mask(mut rows): Mask) -> Vec<Aabb> {
    let mut boxes = Vec::new();
    for first in 0..rows.len() {
        let (y, z) = (first / 16, first % 16);
        while rows[first] != 0 {
            let x = rows[first].trailing_zeros() as i32;
            let width = (rows[first] >> x).trailing_ones() as i32;
            let run = Mask::span(x, x + width - 1);
            let has_run = |row: &u16| row & run == run;
            let depth = rows[first..(y + 1) * 16].iter().take_while(|row| has_run(row)).count();
            let layer = |y: usize| y * 16 + z..y * 16 + z + depth;
            let height = (y..16).take_while(|&y| rows[layer(y)].iter().all(has_run)).count();
            for y in y..y + height {
                rows[layer(y)].iter_mut().for_each(|row| *row &= !run);
            }
            let min = Vec3::new(x as f32, y as f32, z as f32);
            boxes.push(Aabb {
                min,
                max: min + Vec3::new(width as f32, height as f32, depth as f32),
            });
        }
    }
    boxes
}
