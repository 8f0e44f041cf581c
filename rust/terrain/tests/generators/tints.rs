//! The biomes' colours.

use loam_map::{Cell, TilePos, Tint, TintPage};
use loam_terrain::{Biome, TerrainSettings};

use crate::region::{Region, around, terrain};

/// A biome whose grass has only one of red, green and blue.
fn biome(surface: &str, [temperature, humidity]: [f32; 2], part: usize) -> Biome {
    let grass_color = std::array::from_fn(|index| f32::from(index == part));
    Biome { surface_block: surface.into(), temperature, humidity, grass_color, ..Biome::default() }
}

#[test]
fn a_place_has_the_colour_of_its_biome_and_colours_change_gradually() {
    let surfaces = ["red_lamp", "green_lamp", "blue_lamp"];
    let climates = [[0.5, 0.49], [0.5, 0.63], [0.66, 0.52]];
    let biomes = (0..3).map(|part| biome(surfaces[part], climates[part], part)).collect();
    let settings = TerrainSettings { biomes, biome_size: 80.0, ..TerrainSettings::default() };
    let (generator, cells) = (terrain(settings, 3), around(0, 0, 144));
    let region = Region::new(&*generator, cells);
    let (mut pure, mut blended) = ([0; 3], 0);
    for position in TilePos::covering(cells, TintPage::MIN_DEPTH) {
        let samples = generator.tints(position).samples();
        for (x, z) in
            loam_map::Tile::places().filter(|&(x, z)| cells.contains(position.corner(x, z)))
        {
            let [[grass, foliage, _], beside] =
                [0, 1].map(|east| samples[z * TintPage::SIDE + x + east].upper);
            let Cell { x, z, .. } = position.corner(x, z);
            assert_eq!(foliage, Tint::WHITE);
            assert!((0..3).all(|part| (grass[part] - beside[0][part]).abs() < 0.9), "{x} {z}");
            let surface = surfaces.iter().position(|&it| it == region.name(region.top(x, z)));
            let Some(own) = surface else { continue };
            assert!(grass[own] > 0.0, "{x} {z}: {grass:?} on {}", surfaces[own]);
            pure[own] += usize::from(grass[own] == 1.0);
            blended += usize::from(grass[own] < 0.9);
        }
    }
    assert!(pure.iter().all(|&count| count > 2) && blended > 50, "{pure:?} {blended}");
}

#[test]
fn a_biome_that_another_hides_gives_no_colour() {
    let biomes = vec![biome("grass", [0.5; 2], 0), biome("sand", [0.5; 2], 1)];
    let generator = terrain(TerrainSettings { biomes, ..TerrainSettings::default() }, 0);
    assert_eq!(generator.tints(TilePos::of(Cell::ZERO, 3)).samples()[9].upper[0], [1.0, 0.0, 0.0]);
}

#[test]
fn white_biomes_have_no_tints() {
    assert!(terrain(TerrainSettings::default(), 0).has_tints());
    for biomes in [vec![Biome::default()], Vec::new()] {
        let generator = terrain(TerrainSettings { biomes, ..TerrainSettings::default() }, 0);
        assert!(!generator.has_tints());
        assert_eq!(
            generator.tints(TilePos::of(Cell::ZERO, 3)).samples()[0].upper,
            [Tint::WHITE; 3]
        );
    }
}
