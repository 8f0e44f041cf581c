//! Light after any edits, in any load order, against a plain flood fill.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use fastrand::Rng;
use loam_light::{Light, LightJob, Lighting};
use loam_map::{
    Area, Block, Cell, CellBox, Chunk, ChunkPos, ColumnPos, Edit, Face, Map, WorldBounds, starter,
};

/// A world that exists whole in `truth`, and is loaded piece by piece into `map`.
struct Scene {
    truth: Map,
    map: Map,
    lighting: Lighting,
    jobs: Vec<LightJob>,
    /// The cells whose light is wanted. Their neighbours are all the blocks there are.
    watched: CellBox,
    random: Rng,
}

impl Scene {
    fn new(seed: u64, watched: CellBox) -> Self {
        let bounds = WorldBounds::new(watched.min().y, watched.max().y).unwrap();
        let map = Map::new(bounds, Arc::new(starter::table()));
        let mut truth = map.clone();
        for position in watched.grown(16).columns() {
            truth.load(position, vec![Chunk::AIR; bounds.layers().iter().count()]);
        }
        let mut lighting = Lighting::default();
        lighting.set_areas(&[Area::covering(watched)], &map);
        Self { truth, map, lighting, jobs: Vec::new(), watched, random: Rng::with_seed(seed) }
    }

    fn block(&self, name: &str) -> Block {
        self.map.table().block(name).unwrap()
    }

    fn edit(&mut self, edit: Edit) {
        self.truth.apply(&edit);
        self.map.apply(&edit);
    }

    fn fill(&mut self, from: [i32; 3], to: [i32; 3], name: &str) {
        self.edit(Edit::Box {
            cells: CellBox::new(from.into(), to.into()),
            block: self.block(name),
        });
    }

    fn random_edit(&mut self) {
        const NAMES: [&str; 10] = [
            "air", "air", "stone", "stone", "glass", "leaves", "water", "torch", "red_lamp", "slab",
        ];
        let block = self.block(self.random.clone().choice(NAMES).unwrap());
        let near = self.watched.grown(12).intersection(self.map.bounds().cells()).unwrap();
        let cell = Cell::from([0, 1, 2].map(|a| self.random.i32(near.min()[a]..=near.max()[a])));
        let edit = match self.random.u8(0..6) {
            0 => Edit::Sphere { center: cell, radius: self.random.u16(0..9), block },
            1 => {
                let size = Cell::new(
                    self.random.i32(0..30),
                    self.random.i32(0..3),
                    self.random.i32(0..30),
                );
                Edit::Box { cells: CellBox::new(cell, cell - size), block }
            }
            _ => Edit::Block { cell, block },
        };
        self.edit(edit);
    }

    fn random_column(&mut self) -> ColumnPos {
        self.random.choice(self.watched.grown(16).columns().collect::<Vec<_>>()).unwrap()
    }

    fn deepen(&mut self, position: ColumnPos, count: usize) {
        let layers = self.map.bounds().layers().bottom..self.map.loaded_layers(position).bottom;
        let chunks = layers.rev().take(count).map(|y| self.truth.chunk(position.chunk(y)).unwrap());
        self.map.load(position, chunks.cloned().collect());
    }

    /// One frame, in which only some jobs finish, in any order.
    fn step(&mut self) {
        let changes = self.map.take_changes();
        self.lighting.follow(&self.map, &changes);
        self.jobs.retain(|job| self.lighting.awaits(job.position()));
        self.jobs.extend(self.lighting.next_jobs(&self.map, 8));
        self.random.shuffle(&mut self.jobs);
        for job in self.jobs.split_off(self.random.usize(..=self.jobs.len())) {
            self.lighting.finish(job.run());
        }
    }

    fn settle(&mut self) {
        self.watched.grown(16).columns().for_each(|position| self.deepen(position, usize::MAX));
        self.step();
        while self.lighting.backlog() > 0 {
            self.step();
        }
        assert!(self.lighting.has_followed(self.lighting.now()));
    }

    fn light(&self, cell: [i32; 3]) -> Light {
        self.lighting.light().get(cell.into()).unwrap()
    }

    fn assert_equals_flood_fill(&self, seed: u64) {
        let expected = flood_fill(&self.truth, self.watched.grown(16));
        for cell in self.watched.cells() {
            let [red, green, blue, sky] = expected.get(&cell).copied().unwrap_or_default();
            let expected = Light { block: [red, green, blue], sky };
            assert_eq!(self.light(cell.into()), expected, "seed {seed}, cell {cell}");
        }
    }
}

fn flood_fill(map: &Map, cells: CellBox) -> HashMap<Cell, [u8; 4]> {
    let world = map.bounds().cells();
    let mut light = HashMap::new();
    for top in cells.between(world.max().y + 1, world.max().y + 1).unwrap().cells() {
        light.insert(top, [0, 0, 0, 15]);
        let mut sky = 15;
        for cell in (world.min().y..top.y).rev().map(|y| top.with_y(y)) {
            let block_type = &map.table()[map.get(cell).unwrap()];
            if block_type.dims_sky() {
                sky = 0;
            }
            let [red, green, blue] = block_type.light;
            light.insert(cell, [red, green, blue, sky]);
        }
    }
    let mut queue: VecDeque<Cell> = light.keys().copied().collect();
    while let Some(cell) = queue.pop_front() {
        let from = light[&cell];
        for next in Face::ALL.map(|face| cell + face.normal()) {
            if map.get(next).is_none_or(|block| map.table()[block].is_opaque_cube()) {
                continue;
            }
            let to = light.get_mut(&next).unwrap();
            let raised =
                [0, 1, 2, 3].map(|channel| to[channel].max(from[channel].saturating_sub(1)));
            if std::mem::replace(to, raised) != raised {
                queue.push_back(next);
            }
        }
    }
    light
}

#[test]
fn any_edits_in_any_load_order_equal_a_plain_flood_fill() {
    for seed in 0..12 {
        let mut scene =
            Scene::new(seed, CellBox::new(Cell::new(-16, -32, -16), Cell::new(15, 31, 15)));
        scene.fill([-32, -32, -32], [31, -3, 31], "stone");
        for _ in 0..300 {
            let position = scene.random_column();
            match scene.random.u8(0..40) {
                0 => drop(scene.map.unload(position)),
                1..20 => {
                    let count = scene.random.usize(1..5);
                    scene.deepen(position, count);
                }
                _ => scene.random_edit(),
            }
            scene.step();
        }
        scene.settle();
        scene.assert_equals_flood_fill(seed);

        for _ in 0..60 {
            scene.random_edit();
            scene.step();
        }
        scene.settle();
        scene.assert_equals_flood_fill(seed);
    }
}

#[test]
fn a_high_roof_leaves_no_sky_light_under_its_middle_whenever_it_is_made() {
    for is_made_first in [true, false] {
        let mut scene =
            Scene::new(1, CellBox::new(Cell::new(-32, -16, -32), Cell::new(31, 79, 31)));
        scene.fill([-48, -16, -48], [47, -1, 47], "stone");
        if !is_made_first {
            scene.settle();
            assert_eq!(scene.light([0, 0, 0]).sky, 15);
        }
        scene.fill([-32, 70, -32], [31, 70, 31], "stone");
        scene.settle();
        assert!((0..70).all(|y| scene.light([0, y, 0]).sky == 0));
        assert_eq!(scene.light([31, 0, 0]).sky, 14);
        assert_eq!(scene.light([0, 71, 0]).sky, 15);
    }
}

#[test]
fn a_lamp_at_a_chunk_corner_lights_at_once_and_leaves_nothing_behind() {
    let mut scene = Scene::new(1, CellBox::new(Cell::splat(-16), Cell::splat(15)));
    scene.settle();
    let before: Vec<_> =
        scene.watched.chunks().map(|at| scene.lighting.light().chunk(at).cloned()).collect();

    scene.edit(Edit::Block { cell: Cell::ZERO, block: scene.block("blue_lamp") });
    scene.step();
    assert_eq!(scene.lighting.backlog(), 0, "a small edit needs no job");
    assert_eq!(scene.light([-1, -1, -1]).block, [0, 0, 12]);
    assert_eq!(scene.light([-14, 0, 0]).block, [0, 0, 1]);

    scene.edit(Edit::Block { cell: Cell::ZERO, block: Block::AIR });
    scene.step();
    let after: Vec<_> =
        scene.watched.chunks().map(|at| scene.lighting.light().chunk(at).cloned()).collect();
    assert!(before == after);
}

#[test]
fn light_goes_when_a_neighbour_is_unloaded() {
    let mut scene = Scene::new(1, CellBox::new(Cell::ZERO, Cell::splat(15)));
    scene.settle();
    scene.map.unload(ColumnPos { x: 1, z: 1 });
    scene.step();
    assert!(scene.lighting.light().chunk(ChunkPos::of(Cell::ZERO)).is_none());
}
