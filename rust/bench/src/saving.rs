//! Loading saved chunks, and the size of a save.

use std::path::Path;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{Area, CellBox, WorldBounds};
use loam_protocol::{GridId, HOST};
use loam_runtime::Blueprint;
use loam_server::Host;
use loam_terrain::GeneratorSettings;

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
