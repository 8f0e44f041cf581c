//! A chunk as few boxes, for a physics engine.

use glam::Vec3;

use crate::{Aabb, BlockTable, Chunk, Mask, Shape};

/// Boxes that cover exactly what stops bodies in `chunk`, relative to its lowest corner.
pub fn solid_boxes(chunk: &Chunk, table: &BlockTable) -> Vec<Aabb> {
    let solid_where = |is_cube: bool| {
        chunk.mask_where(|block| {
            table[block].stops_bodies() && matches!(table[block].shape, Shape::Cube) == is_cube
        })
    };
    let mut boxes = merge_cubes(solid_where(true));
    for cell in solid_where(false).cells() {
        let block = chunk.get(cell);
        boxes.extend(table[block].boxes(block).map(|part| part.shifted(cell.offset().as_vec3())));
    }
    boxes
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
