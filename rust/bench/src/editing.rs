//! Edits, with the light that follows them.

use loam_map::{Block, Cell, CellBox, Edit};
use loam_terrain::GeneratorSettings;

use crate::report::{best_of, cost, luanti, micros_each};
use crate::scene::ScenePlan;

pub fn run() {
    torch();
    cost("Carve a radius-32 sphere and relight", carve(32), "ms", luanti("carve_millis", 64.0));
    cost("  with ten times the cells: radius 69", carve(69), "ms", None);
}

fn torch() {
    let cells = CellBox::of(Cell::ZERO).grown(48);
    let mut scene = ScenePlan::new(&GeneratorSettings::Empty, -64, 63).load(cells);
    let [stone, torch] =
        ["stone", "torch"].map(|name| scene.map.table().block(name).expect("a starter block"));
    let roof = CellBox::new(Cell::new(-99, 63, -99), Cell::new(99, 63, 99));
    scene.map.apply(&Edit::Box { cells: roof, block: stone });
    scene.relight();

    let spots: Vec<Cell> = (0..64).map(|n| Cell::new(n % 16, n * 5 % 16, n * 11 % 16)).collect();
    let (time, ()) = best_of(20, || {
        for (&cell, (block, far_red)) in
            spots.iter().flat_map(|at| [(at, (torch, 1)), (at, (Block::AIR, 0))])
        {
            scene.map.apply(&Edit::Block { cell, block });
            scene.relight();
            let light = scene.lighting.light().get(cell + Cell::new(-5, 4, 4));
            assert_eq!(light.map(|light| (light.block[0], light.sky)), Some((far_red, 0)));
        }
    });
    let micros = micros_each(time, spots.len() * 2);
    cost(
        "Place or remove a coloured torch in the dark",
        micros,
        "us",
        luanti("torch_micros", 340.0),
    );
}

/// The milliseconds that it takes to carve a sphere and relight.
fn carve(radius: u16) -> f64 {
    let plan = ScenePlan::new(&GeneratorSettings::default(), -128, 127);
    let carve_fresh = |_| {
        let mut scene = plan.load(CellBox::of(Cell::ZERO).grown(radius + 32));
        let (time, ()) = best_of(1, || {
            scene.map.apply(&Edit::Sphere { center: Cell::ZERO, radius, block: Block::AIR });
            scene.relight();
        });
        assert_eq!(
            scene.lighting.light().get(Cell::NEG_Y * i32::from(radius)).map(|light| light.sky),
            Some(15)
        );
        time
    };
    micros_each((0..10).map(carve_fresh).min().unwrap_or_default(), 1000)
}
