//! What wide vector instructions gain over the plain ones, on the other benchmarks' work.

use std::time::Duration;

use loam_map::{Cell, CellBox, vectors};
use loam_terrain::GeneratorSettings;

use crate::meshing;
use crate::report::{Competitor, best_of, cost, micros_each};
use crate::scene::ScenePlan;

pub fn run() {
    let cells = CellBox::new(Cell::new(-128, -64, -128), Cell::new(127, 63, 127));
    let plan = ScenePlan::new(&GeneratorSettings::default(), -96, 95);
    let count = cells.chunks().count();
    compare("Generate and light a chunk", count, || {
        plan.load(cells).lighting.light().get(Cell::new(0, 5, 0))
    });
    let scene = plan.load(cells.grown(1));
    compare("Mesh a chunk", count, meshing::loam(&scene, cells));
}

fn compare<T: PartialEq>(work: &str, count: usize, mut run: impl FnMut() -> T) {
    let mut best = [Duration::MAX; 2];
    for _ in 0..10 {
        let [plain, wide] = [true, false].map(|is_plain| {
            vectors::keep_plain(is_plain);
            best_of(1, &mut run)
        });
        assert!(plain.1 == wide.1, "the results differ");
        best = [best[0].min(plain.0), best[1].min(wide.0)];
    }
    let [plain, wide] = best.map(|time| micros_each(time, count));
    cost(
        &format!("{work}, with wide vectors"),
        wide,
        "us",
        Some(Competitor("plain".into(), plain)),
    );
}
