//! Users' volumes in the landscape.

use std::sync::Arc;

use loam_map::{Cell, CellBox, Orientation, Volume, VolumeBlock, VolumeHints};
use loam_terrain::{Structure, TerrainSettings};

use crate::region::{Region, TABLE, around, terrain};

/// The default terrain, crowded with huts.
pub fn with_huts() -> TerrainSettings {
    with(Structure {
        spacing: 32,
        chance: 0.8,
        sink: 2,
        ..Structure::new(hut(Cell::new(21, 19, 7)))
    })
}

fn with(structure: Structure) -> TerrainSettings {
    TerrainSettings { structures: vec![structure], ..Default::default() }
}

/// A jumble of blanks and blocks that terrain never has, with one lamp, at (0, 0, 0).
fn hut(size: Cell) -> Arc<Volume> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut volume = Volume::new(size).unwrap();
    for cell in volume.cells().cells() {
        let name = if cell == Cell::ZERO {
            "lamp"
        } else {
            ["", "", "brick", "stairs"][random.usize(..4)]
        };
        let orientation = Orientation::new(if name == "stairs" { random.i64(0..24) } else { 0 });
        let block =
            VolumeBlock { name: name.into(), orientation: orientation.unwrap(), level: None };
        volume.fill(CellBox::of(cell), block).unwrap();
    }
    Arc::new(volume)
}

#[test]
fn structures_are_whole_and_turned_and_their_blanks_keep_the_terrain() {
    let widest = Structure { spacing: 4, chance: 1.0, ..Structure::new(hut(Cell::new(64, 3, 50))) };
    for mut settings in [with_huts(), with(widest)] {
        // What grows keeps away from structures, so without it only their own cells differ.
        for biome in &mut settings.biomes {
            (biome.trees, biome.plants) = (Vec::new(), Vec::new());
        }
        let volume = settings.structures[0].volume.clone();
        let built = Region::new(&*terrain(settings.clone(), 5), around(0, 0, 256));
        settings.structures.clear();
        let bare = Region::new(&*terrain(settings, 5), around(0, 0, 256));

        let mut yaws = Vec::new();
        for lamp in built.find("lamp").filter(|&lamp| around(0, 0, 192).contains(lamp)) {
            let yaw = built.get(lamp).unwrap().orientation();
            yaws.push(yaw);
            for cell in volume.cells().cells() {
                let (block, at) = (volume.get(cell).unwrap(), lamp + yaw.turn(cell));
                let turned = |id| TABLE.placed(id, block.orientation.then(yaw));
                assert_eq!(
                    built.get(at),
                    TABLE.id(&block.name).map(turned).or(bare.get(at)),
                    "{at}"
                );
            }
        }
        assert!(Orientation::YAWS.iter().all(|yaw| yaws.contains(yaw)), "{yaws:?}");
    }
}

#[test]
fn structures_keep_to_their_depth_their_biome_and_dry_land() {
    let post = Structure {
        spacing: 8,
        sink: 1,
        random_yaw: false,
        biomes: vec!["meadow".into()],
        ..Structure::new(hut(Cell::ONE))
    };
    let mut settings = with(post);
    for biome in settings.biomes.iter_mut().filter(|biome| biome.name != "meadow") {
        biome.soil_block = "gravel".into();
    }
    let region = Region::new(&*terrain(settings, 0), around(0, 0, 160));
    assert!(region.has("gravel") && region.find("lamp").count() > 50);
    for lamp in region.find("lamp") {
        assert_eq!(region.get(lamp), TABLE.block("lamp"), "turned at {lamp}");
        assert_eq!(region.name(lamp + Cell::Y), "air", "wet, buried or overgrown at {lamp}");
        assert_eq!(region.top(lamp.x, lamp.z), lamp, "under a tree");
        assert_ne!(region.name(lamp - Cell::Y), "gravel", "in another biome at {lamp}");
        assert!(lamp.x.abs().max(lamp.z.abs()) > 8, "at the start");
    }
}

#[test]
fn by_chance_cells_and_layers_are_left_out_and_only_forced_ones_cut_into_the_ground() {
    const SURE: u8 = VolumeHints::CERTAIN;
    const FORCED: u8 = SURE | VolumeHints::FORCED;
    // Two cells wide, so that a turn would show if it took the wrong one's hints.
    let layers = [
        (SURE, [("lamp", FORCED), ("brick", SURE)]),
        (64, [("planks", FORCED), ("", SURE)]),
        (SURE, [("glass", FORCED), ("red_lamp", 32 | VolumeHints::FORCED)]),
    ];
    let (mut volume, cells) = (Volume::new(Cell::new(2, 3, 1)).unwrap(), layers.map(|it| it.1));
    for (cell, &(name, _)) in volume.cells().cells().zip(cells.as_flattened()) {
        let block = VolumeBlock { name: name.into(), ..VolumeBlock::default() };
        volume.fill(CellBox::of(cell), block).unwrap();
    }
    let cells = cells.as_flattened().iter().map(|&(_, chance)| [chance, 0]).collect();
    let volume = volume.with_hints(VolumeHints { layers: layers.map(|it| it.0).into(), cells });
    let post = Structure::new(Arc::new(volume.unwrap()));
    let mut settings = with(Structure { spacing: 8, chance: 1.0, sink: 1, ..post });
    let shares = |settings: &TerrainSettings| {
        let built = Region::new(&*terrain(settings.clone(), 5), around(0, 0, 128));
        let count = |name| built.find(name).count() as f32;
        assert!(count("lamp") > 200.0);
        let is_under_glass =
            |cell: &Cell| built.get(cell + Cell::Y).map(|it| it.id()) == TABLE.id("glass");
        let short = built.find("lamp").filter(is_under_glass).count() as f32;
        [count("brick"), count("planks"), short, count("glass"), count("red_lamp")]
            .map(|it| it / count("lamp"))
    };
    let is_near = |a: [f32; 5], b: [f32; 5]| (0..5).all(|at| (a[at] - b[at]).abs() < 0.08);
    let whole = shares(&settings);
    assert!(is_near(whole, [1.0, 1.0, 0.0, 1.0, 1.0]), "{whole:?}");
    settings.structures[0].layout.by_chance = true;
    let drawn = shares(&settings);
    assert!(is_near(drawn, [0.0, 0.5, 0.5, 1.0, 0.25]), "{drawn:?}");
}
