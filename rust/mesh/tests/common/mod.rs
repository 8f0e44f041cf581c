//! A small lit world round the section at the origin.

use std::sync::Arc;

use loam_light::Lighting;
use loam_map::{Area, Block, Cell, CellBox, Chunk, Edit, Map, WorldBounds, starter};

/// Every cell of the section at the origin, and of the chunks round it, as `name_at` says.
pub fn world(mut name_at: impl FnMut(Cell) -> &'static str) -> Map {
    let mut map = Map::new(WorldBounds::new(-16, 47).unwrap(), Arc::new(starter::table()));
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

#[allow(dead_code, reason = "not every test file needs light")]
pub fn lighting(map: &Map) -> Lighting {
    let mut lighting = Lighting::default();
    lighting.set_areas(&[Area::covering(CellBox::new(Cell::splat(-1), Cell::splat(32)))], map);
    for job in lighting.next_jobs(map, usize::MAX) {
        lighting.finish(job.run());
    }
    lighting
}
