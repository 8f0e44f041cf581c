//! A small lit world round the section at the origin.

#![allow(dead_code, reason = "each test file uses some of this")]

use std::sync::Arc;

use glam::Vec3;
use loam_light::Lighting;
use loam_map::{
    Area, Block, BlockType, Cell, CellBox, Chunk, Edit, Map, Transparency, WorldBounds, starter,
};
use loam_mesh::Quad;

/// Every cell of the section at the origin, and of the chunks round it, as `name_at` says.
pub fn world(mut name_at: impl FnMut(Cell) -> &'static str) -> Map {
    let mut table = starter::table();
    table
        .add(BlockType { transparency: Transparency::Blended, ..BlockType::cube("stained") })
        .unwrap();
    let mut map = Map::new(WorldBounds::new(-16, 47).unwrap(), Arc::new(table));
    let cells = CellBox::new(Cell::splat(-16), Cell::splat(47));
    cells.grown(16).columns().for_each(|position| map.load(position, vec![Chunk::AIR; 4]));
    for cell in cells.cells() {
        let block = block(&map, name_at(cell));
        map.apply(&Edit::Block { cell, block });
    }
    map
}

pub fn block(map: &Map, name: &str) -> Block {
    map.table().block(name).unwrap()
}

pub fn lighting(map: &Map) -> Lighting {
    let mut lighting = Lighting::default();
    lighting.set_areas(&[Area::covering(CellBox::new(Cell::splat(-1), Cell::splat(32)))], map);
    for job in lighting.next_jobs(map, usize::MAX) {
        lighting.finish(job.run());
    }
    lighting
}

/// How far along a line it meets `quad`, if it does.
pub fn meeting(quad: &Quad, from: Vec3, direction: Vec3) -> Option<f32> {
    let distance = (quad.corners[0] - from).dot(quad.normal) / direction.dot(quad.normal);
    let [a, _, c, _] = quad.corners;
    let at = from + direction * distance;
    let margin = quad.normal.abs() * 0.002 - 0.001;
    (distance > 0.0 && at.cmpge(a.min(c) - margin).all() && at.cmple(a.max(c) + margin).all())
        .then_some(distance)
}
