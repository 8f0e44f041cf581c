//! The simulation: floods, a dam break, and a world at rest.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use loam_jobs::Pool;
use loam_map::{Area, Block, Cell, CellBox, Edit, WorldBounds};
use loam_protocol::{GridId, HOST};
use loam_runtime::Blueprint;
use loam_server::{Grid, Host};
use loam_sim::{Event, Settings};
use loam_terrain::{FlatSettings, GeneratorSettings};

use crate::report::{best_of, cost, luanti, micros_each, note, rate};

const SHAFTS: usize = 4;

pub fn run() {
    dam_breaks();
    rest();
}

pub fn floods() {
    rate(
        "Cells wetted by a flood, a CPU second",
        flood(128),
        "/s",
        luanti("wetted_cells_per_second", 320_000.0),
    );
    rate("  by one a tenth as large", flood(40), "/s", None);
}

/// A world of stone below 0 that simulates `cells`, with no light and no meshes.
pub struct SimulatedWorld {
    host: Host,
    cells: CellBox,
}

/// Loads and unloads, with nobody to light or send the changes.
pub fn step(host: &mut Host) {
    host.step(Duration::ZERO, |_| 0);
    host.grid_mut(GridId::MAIN).take_changes();
}

impl SimulatedWorld {
    pub fn grid(&mut self) -> &mut Grid {
        self.host.grid_mut(GridId::MAIN)
    }

    pub fn flat(cells: CellBox, threads: usize) -> Self {
        let generator = GeneratorSettings::Flat(FlatSettings { block: "stone".into(), height: 0 });
        let bounds = WorldBounds::new(-16, 79).expect("it is a range");
        Self::new(Blueprint { generator, bounds, ..Blueprint::default() }, cells, threads)
    }

    pub fn new(blueprint: Blueprint, cells: CellBox, threads: usize) -> Self {
        let pool = Pool::new(threads).expect("threads can be started");
        let mut host = blueprint.open(None, &pool).expect("the settings are valid");
        host.grid_mut(GridId::MAIN).set_simulation(Some(Settings::default()));
        host.grid_mut(GridId::MAIN).want(HOST, &[Area::covering(cells).with_neighbors()]);
        while !host.grid_mut(GridId::MAIN).map().holds(cells.grown(16)) {
            step(&mut host);
            std::thread::yield_now();
        }
        let mut bench = Self { host, cells };
        bench.settle();
        bench
    }

    pub fn tick(&mut self) -> Vec<Event> {
        self.host.run_tick(GridId::MAIN);
        step(&mut self.host);
        std::iter::from_fn(|| self.grid().poll_simulation()).collect()
    }

    fn fill(&mut self, from: [i32; 3], to: [i32; 3], name: &str) {
        let block = self.grid().map().table().block(name).expect("a starter block");
        let edit = Edit::Box { cells: CellBox::new(from.into(), to.into()), block };
        self.host.edit(GridId::MAIN, &edit, 0).expect("it is in the world");
    }

    /// Ticks until nothing is awake, and gives the ticks that it took.
    fn settle(&mut self) -> u32 {
        let mut is_asleep = |_: &u32| {
            self.tick();
            self.grid().simulation().awake_count() == 0
        };
        (1..100_000).find(&mut is_asleep).expect("it comes to rest")
    }

    /// The wet cells, and the sum of their levels.
    fn water(&self) -> (u64, u64) {
        let (map, mut sums) = (self.host.grids()[0].map(), (0, 0));
        for chunk in self.cells.chunks().filter_map(|position| map.chunk(position)) {
            for &block in
                chunk.palette().iter().filter(|it| Some(it.id()) == map.table().id("water"))
            {
                let count = chunk.mask_where(|it| it == block).cells().count() as u64;
                sums = (sums.0 + count, sums.1 + count * u64::from(block.level()));
            }
        }
        sums
    }
}

/// The cells wetted in a CPU second, as full cells of water spread and go to sleep. They stand four
/// cells apart, `side` of them each way.
fn flood(side: i32) -> f64 {
    let run = |_| {
        let mut bench = SimulatedWorld::flat(
            CellBox::new(Cell::NEG_Y, Cell::new(side * 4 - 1, 15, side * 4 - 1)),
            1,
        );
        let sources = (0..side * side).map(|index| [index % side * 4 + 1, 0, index / side * 4 + 1]);
        sources.for_each(|cell| bench.fill(cell, cell, "water"));
        let ((wet, water), start) = (bench.water(), ProcessTime::now());
        bench.settle();
        let (seconds, after) = (start.elapsed().as_secs_f64(), bench.water());
        assert_eq!(after, (water, water), "every cell has one level");
        (after.0 - wet) as f64 / seconds
    };
    (0..5).map(run).fold(0.0, f64::max)
}

/// One thread and two take turns, so that a busy machine slows both alike.
fn dam_breaks() {
    let runs = [(); 5].map(|()| [1, 2].map(dam_break));
    let [one, two] = [0, 1].map(|index| runs.iter().map(|it| it[index].0).fold(f64::MAX, f64::min));
    let ticks = runs[0][0].1;
    assert!(runs.as_flattened().iter().all(|it| it.1 == ticks), "threads change nothing");
    cost("Dam break of a million cells, on one thread", one, "s", None);
    cost("  on two", two, "s", None);
    note(&format!("{:.2}x as fast; {ticks} ticks until it is asleep", one / two));
}

/// The seconds and the ticks that 125 x 64 x 125 cells of water take to spread from the corner of a
/// basin four times as large.
fn dam_break(threads: usize) -> (f64, u32) {
    let mut bench =
        SimulatedWorld::flat(CellBox::new(Cell::NEG_Y, Cell::new(255, 79, 255)), threads);
    bench.fill([0, 0, 0], [255, 70, 255], "brick");
    bench.fill([1, 0, 1], [254, 70, 254], "air");
    bench.fill([1, 0, 1], [125, 63, 125], "water");
    let start = Instant::now();
    let ticks = bench.settle();
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(bench.water(), (254 * 254 * 16, 15_000_000));
    (seconds, ticks)
}

/// Measures the default land after shafts are dug from the sea's floor down to the caves.
pub fn breach() {
    let cells = CellBox::new(Cell::new(-512, -128, -512), Cell::new(511, 100, 511));
    let mut bench = SimulatedWorld::new(Blueprint::default(), cells, 1);
    let map = bench.grid().map();
    let (sea, places) = (map.table().block("sea"), (-480..480).step_by(40));
    let shaft = |(x, z)| {
        let top = Cell::new(x, map.surface_y(x, z)? - 1, z);
        let mut below = (0..64).map(|depth| top - Cell::Y * depth);
        let floor = below.find(|&it| map.get(it) != sea).filter(|&it| it != top)?;
        Some([floor, below.find(|&it| map.get(it) == Some(Block::AIR))?])
    };
    let places = places.clone().flat_map(|x| places.clone().map(move |z| (x, z)));
    let shafts = Vec::from_iter(places.filter_map(shaft).take(SHAFTS));
    assert_eq!(shafts.len(), SHAFTS, "the sea has caves under it");
    shafts.into_iter().for_each(|[from, to]| bench.fill(from.into(), to.into(), "air"));
    let (start, mut worst, mut ticks) = (ProcessTime::now(), Duration::ZERO, 0);
    while bench.grid().simulation().awake_count() > 0 && ticks < 12_000 {
        let second = ProcessTime::now();
        (0..20).for_each(|_| drop(bench.tick()));
        (worst, ticks) = (worst.max(second.elapsed()), ticks + 20);
    }
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(bench.grid().simulation().awake_count(), 0, "it settles");
    cost(
        "A breach in the sea's floor, its worst second",
        worst.as_secs_f64() * 1000.0,
        "CPU ms",
        None,
    );
    note(&format!(
        "asleep after {ticks} ticks and {seconds:.2} CPU s, with {} cells flooded",
        bench.water().0
    ));
}

/// Measures an edit at the limit, all of which is loaded: the call, and the frames that finish it.
pub fn large_edit() {
    let cells = CellBox::new(Cell::new(-512, -128, -512), Cell::new(511, 127, 511));
    let mut bench = SimulatedWorld::new(Blueprint::default(), cells, 1);
    let start = Instant::now();
    bench.fill(cells.min().into(), cells.max().into(), "brick");
    let (call, mut frames) = (start.elapsed(), Vec::new());
    let map = bench.grid().map();
    assert_eq!([cells.min(), cells.max()].map(|it| map.get(it)), [map.table().block("brick"); 2]);

    while bench.grid().map().backlog() > 0 {
        let start = Instant::now();
        step(&mut bench.host);
        frames.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    cost(
        "Filling 1,024 x 256 x 1,024 loaded cells, the call",
        call.as_secs_f64() * 1000.0,
        "ms",
        None,
    );
    cost("  the longest frame after it", frames.iter().copied().fold(0.0, f64::max), "ms", None);
    note(&format!("{} frames, and {:.0} ms in all", frames.len(), frames.iter().sum::<f64>()));
}

fn rest() {
    let micros = [160, 506].map(|side| {
        let cells = CellBox::new(Cell::new(0, -64, 0), Cell::new(side, 100, side));
        let mut bench = SimulatedWorld::new(Blueprint::default(), cells, 1);
        let (time, ()) = best_of(20, || {
            (0..1000).for_each(|_| {
                bench.host.run_tick(GridId::MAIN);
                assert!(bench.grid().poll_simulation().is_some());
            })
        });
        micros_each(time, 1000)
    });
    cost("A tick at rest", micros[0], "us", None);
    cost("  in a world ten times as large", micros[1], "us", None);
}
