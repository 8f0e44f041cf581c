//! Importing a Minecraft world.

use std::fs;

use loam_formats::writing::{Build, Packing, nbt_bytes, region};
use loam_import::{Import, Observer};
use loam_map::{Cell, CellBox, Random, WorldBounds};

use crate::report::{best_of, micros_each, note, rate};

/// Columns along each side of the world, which is one region.
const SIDE: i32 = 32;
/// Making the world takes far longer than importing it, so its columns repeat.
const DIFFERENT_COLUMNS: i64 = 8;

struct Silent;

pub fn run() {
    let folder = tempfile::TempDir::new().expect("there is a folder for temporary files");
    let world = folder.path().join("world");
    let builds = Vec::from_iter((0..DIFFERENT_COLUMNS).map(column));
    let chunks = (0..SIDE * SIDE).zip(builds.iter().cycle()).map(|(at, build)| {
        let [x, z] = [at % SIDE, at / SIDE];
        ([x, z], nbt_bytes(&build.chunk([x, -4, z], 3955)))
    });
    fs::create_dir_all(world.join("region"))
        .and_then(|()| fs::write(world.join("region/r.0.0.mca"), region(chunks, Packing::Zlib)))
        .expect("the disk has room");

    let bounds = WorldBounds::new(-64, 319).expect("the heights are in range");
    let import =
        Import { world: &world, dimension: "overworld", area: CellBox::EVERYWHERE, bounds };
    let mut saves = (0..).map(|run| folder.path().join(format!("{run}.loam")));
    let (time, report) = best_of(3, || import.run(&saves.next().unwrap_or_default(), &mut Silent));
    assert_eq!(report.expect("the world is sound").imported, (SIDE * SIDE) as usize);
    let each = micros_each(time, (SIDE * SIDE) as usize);
    rate("Import a Minecraft world", 1e6 / each, "columns/s", None);
    note("on the clock, on all cores; 384 cells tall, of which 128 are mixed rock, ore and caves");
}

/// About as varied as a column of the game's overworld.
fn column(seed: i64) -> Build {
    const POCKETS: &str = "andesite diorite granite tuff gravel dirt cave_air water[level=0] \
        lava[level=0] deepslate[axis=y] clay moss_block";
    const SPECKS: &str = "coal_ore iron_ore copper_ore gold_ore lapis_ore redstone_ore[lit=false] \
        glow_lichen[down=false,east=true,north=false,south=false,up=false,waterlogged=false,west=false]";
    let [pockets, specks] = [POCKETS, SPECKS].map(|it| Vec::from_iter(it.split_whitespace()));
    let random = Random::new(seed);
    Build::new([16, 384, 16], |cell: Cell| {
        let (mut own, mut pocket) = (random.at_cell(cell), random.at_cell(cell / 3 + 1000));
        let name = match cell.y {
            129.. => "air",
            128 => "grass_block[snowy=false]",
            _ if own.chance(0.02) => own.pick(&specks),
            _ if pocket.chance(0.3) => pocket.pick(&pockets),
            _ => "stone",
        };
        format!("minecraft:{name}")
    })
}

impl Observer for Silent {
    fn progress(&mut self, _done: usize, _total: usize) -> bool {
        true
    }

    fn warn(&mut self, sentence: String) {
        panic!("{sentence}");
    }
}
