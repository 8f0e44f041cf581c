//! Generating and lighting the default terrain, and the memory that it takes.

use loam_map::{Cell, CellBox};
use loam_terrain::GeneratorSettings;

use crate::report::{Competitor, best_of, cost, luanti, micros_each, note, rate};
use crate::scene::{LitScene, ScenePlan};

/// The corners of the measured landscape: 640 x 240 x 640 cells.
pub const LANDSCAPE: [Cell; 2] = [Cell::new(-320, -128, -320), Cell::new(319, 111, 319)];

pub fn run() {
    let cells = CellBox::from(LANDSCAPE);
    let plan = ScenePlan::new(&GeneratorSettings::default(), cells.min().y, cells.max().y);
    let (time, scene) = best_of(5, || plan.load(cells));
    assert!(cells.chunks().all(|at| scene.lighting.light().chunk(at).is_some()));

    let count = cells.chunks().count();
    let peer = luanti("generated_chunks_per_second", 2100.0);
    rate("Generate and light chunks, with caves", 1e6 / micros_each(time, count), "/s", peer);
    let is_uniform =
        |&at: &_| scene.map.chunk(at).is_some_and(|chunk| chunk.as_uniform().is_some());
    note(&format!(
        "640 x 240 x 640 cells; {}% of the chunks are uniform",
        cells.chunks().filter(is_uniform).count() * 100 / count
    ));

    let kib = kib_per_ground_chunk(&scene, cells);
    cost(
        "Memory a chunk at or below the surface",
        kib,
        "KiB",
        Some(Competitor("Luanti*".into(), 10.8)),
    );
    note("blocks and light, with the sky above charged to them too");
}

fn kib_per_ground_chunk(scene: &LitScene, cells: CellBox) -> f64 {
    let (mut bytes, mut chunks) = (0, 0);
    for (position, column) in cells.columns().filter_map(|at| Some((at, scene.map.column(at)?))) {
        bytes += column.memory_bytes() + scene.lighting.light().memory_bytes(position);
        let highest = i32::from(column.surface().iter().copied().max().unwrap_or(0)) - 1;
        chunks += (column.layers().bottom..=highest >> 4).count();
    }
    bytes as f64 / 1024.0 / chunks as f64
}
