//! Edits, with the light that follows them.

use loam_map::{Block, Cell, CellBox, Edit};
use loam_terrain::GeneratorSettings;

use crate::report::{best_of, micros_each, ratio, row};
use crate::scene::Plan;

const LUANTI_TORCH_MICROS: f64 = 340.0;
const LUANTI_CARVE_MILLIS: f64 = 64.0;

pub fn run() {
    torch();
    carve();
}

fn torch() {
    let cells = CellBox::of(Cell::ZERO).grown(48);
    let mut scene = Plan::new(&GeneratorSettings::Empty, -64, 63).load(cells);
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
    let peer = format!("Luanti* {LUANTI_TORCH_MICROS} us");
    row(
        "Place or remove a coloured torch in the dark",
        &format!("{micros:.1} us"),
        &peer,
        &ratio(micros, LUANTI_TORCH_MICROS),
    );
}

fn carve() {
    let plan = Plan::new(&GeneratorSettings::default(), -128, 127);
    let carve_fresh = |_| {
        let mut scene = plan.load(CellBox::of(Cell::ZERO).grown(64));
        let (time, ()) = best_of(1, || {
            scene.map.apply(&Edit::Sphere { center: Cell::ZERO, radius: 32, block: Block::AIR });
            scene.relight();
        });
        assert_eq!(scene.lighting.light().get(Cell::NEG_Y * 32).map(|light| light.sky), Some(15));
        time
    };
    let millis = micros_each((0..10).map(carve_fresh).min().unwrap_or_default(), 1000);
    let peer = format!("Luanti* {LUANTI_CARVE_MILLIS} ms");
    row(
        "Carve a radius-32 sphere and relight",
        &format!("{millis:.2} ms"),
        &peer,
        &ratio(millis, LUANTI_CARVE_MILLIS),
    );
}
