//! Loading saved chunks, the size of a save, and what an autosave costs a frame.

use std::path::Path;
use std::time::{Duration, Instant};

use loam_jobs::Pool;
use loam_map::{Area, Cell, CellBox, Position, Value, WorldBounds};
use loam_objects::Kind;
use loam_protocol::{GridId, HOST};
use loam_runtime::Blueprint;
use loam_server::Host;
use loam_sim::{ObjectSettings, ObjectType, Order, Settings, Spawn};
use loam_terrain::{FlatSettings, GeneratorSettings};

use crate::loading::LANDSCAPE;
use crate::report::{best_of, cost, luanti, micros_each, note, rate};

pub fn run() {
    let folder = tempfile::TempDir::new().expect("there is a folder for temporary files");
    let (path, cells) = (folder.path().join("bench.loam"), CellBox::from(LANDSCAPE));
    let bounds = WorldBounds::new(cells.min().y, cells.max().y).expect("the heights are in range");
    let mut original = load(Blueprint { bounds, ..Blueprint::default() }, &path, cells);
    original.save_and_wait().expect("the disk has room");
    let blocks = original.grids()[0].map().clone();
    drop(original);

    // With a generator of air, whatever comes back was read from the file.
    let empty = Blueprint { generator: GeneratorSettings::Empty, ..Blueprint::default() };
    let (time, loaded) = best_of(5, || load(empty.clone(), &path, cells).grids()[0].map().clone());
    assert!(cells.chunks().all(|at| loaded.chunk(at) == blocks.chunk(at)));

    let count = cells.chunks().count();
    rate(
        "Load saved chunks",
        1e6 / micros_each(time, count),
        "/s",
        luanti("loaded_chunks_per_second", 13_200.0),
    );
    note("on the clock, from opening the file, with one worker and no light");
    let bytes = path.metadata().expect("the save is there").len() as f64 / count as f64;
    cost("Size of a save, for each chunk", bytes, "B", luanti("saved_bytes_per_chunk", 249.0));
    autosave(&folder.path().join("crowded.loam"));
}

/// A million objects sleep over 4,000 x 4,000 cells, and 260,000 messages wait in the loaded middle.
fn autosave(path: &Path) {
    const OBJECTS: i32 = 1_000_000;
    let generator = GeneratorSettings::Flat(FlatSettings { block: "stone".into(), height: 0 });
    let bounds = WorldBounds::new(-16, 15).expect("the heights are in range");
    let flat = Blueprint { generator, bounds, ..Blueprint::default() };
    let field = CellBox::new(Cell::new(-128, -1, -128), Cell::new(127, -1, 127));
    let hut = ObjectType { kind: Kind::Building, ..ObjectType::default() };
    let types = [("hut".into(), hut)].into();
    let settings = ObjectSettings { types, max_objects: 1 << 20, ..ObjectSettings::default() };

    let mut host = load(flat.clone(), path, field);
    let grid = host.grid_mut(GridId::MAIN);
    grid.set_object_settings(Some(settings.clone()));
    for index in 0..OBJECTS {
        let cell = Cell::new(index % 1000 * 4 - 2000, 0, index / 1000 * 4 - 2000);
        let position = Position { cell, ..Position::default() };
        let spawn =
            Spawn { type_name: "hut".into(), position, properties: Vec::new(), parent: None };
        grid.simulation_mut().objects_mut().spawn(spawn).expect("there is room");
    }
    for (index, cell) in (0..4).flat_map(|_| field.cells()).take(260_000).enumerate() {
        grid.schedule(cell, 600.0 + index as f64 / 500.0, "ripen").expect("there is room");
    }
    host.save_and_wait().expect("the disk has room");
    drop(host);

    let start = Instant::now();
    let mut host = load(flat, path, field.grown(16));
    let opening = start.elapsed();
    host.grid_mut(GridId::MAIN).set_object_settings(Some(settings));
    host.grid_mut(GridId::MAIN).set_simulation(Some(Settings::default()));
    let mut times = Vec::new();
    for round in 0..9 {
        host.run_tick(GridId::MAIN);
        let grid = host.grid_mut(GridId::MAIN);
        for id in (1..OBJECTS as u64).step_by(10_000) {
            let order = Order::Set("round".into(), Value::Int(round));
            grid.simulation_mut().objects_mut().order(id, order).expect("it is there");
            grid.schedule(Cell::NEG_Y, 600.0, "ripen").expect("there is room");
        }
        let start = Instant::now();
        host.save();
        times.push(start.elapsed());
        host.save_and_wait().expect("the disk has room");
    }
    let population = host.grids()[0].simulation().objects().population();
    assert!(population.count() == OBJECTS as usize && population.loaded().count() < 20_000);
    times.sort_unstable();
    cost("An autosave, on the main thread", times[4].as_secs_f64() * 1e3, "ms", None);
    note("with a million objects and 260,000 scheduled messages, of which 100 each have changed");
    cost("  Opening that save, and loading its middle", opening.as_secs_f64() * 1e3, "ms", None);
}

fn load(blueprint: Blueprint, path: &Path, cells: CellBox) -> Host {
    let pool = Pool::new(1).expect("a thread can be started");
    let mut host = blueprint.open(Some(path), &pool).expect("the save opens");
    host.grid_mut(GridId::MAIN).want(HOST, &[Area::covering(cells)]);
    while host.grids()[0].backlog() > 0 {
        crate::living::step(&mut host);
        std::thread::sleep(Duration::from_micros(200));
    }
    host
}
