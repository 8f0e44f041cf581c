//! What is sampled from afar against what is generated close up.

use std::sync::Arc;

use loam_map::{Cell, ColumnPos, Map, Matter, Pillar, Tile, TilePos, WorldBounds, starter};
use loam_terrain::GeneratorSettings;

#[test]
fn at_every_depth_a_tile_has_the_heights_the_seas_and_the_forests_of_its_land() {
    let (bounds, table) = (WorldBounds::new(-48, 255).unwrap(), Arc::new(starter::table()));
    let generator = GeneratorSettings::default().build(0, bounds, &table).unwrap();
    for depth in 1..=TilePos::MAX_DEPTH {
        // Of the real pillars and of the sampled: those that are sea, and those that are leaves.
        let (mut seas, mut leaves, mut alike, mut count) = ([0; 2], [0; 2], 0, 0);
        for place in 0..24 {
            let position = TilePos::of(Cell::new(place * 577, 0, place * place * -41), depth);
            let (tile, mut map) = (generator.sample(position), Map::new(bounds, table.clone()));
            for (x, z) in Tile::places().step_by(47) {
                let cell = position.corner(x, z) + position.step() / 2;
                let column = ColumnPos::of(cell);
                if map.column(column).is_none() {
                    map.load(column, generator.generate(column, bounds.layers()).unwrap().chunks);
                }
                let tops = [Pillar::of_cells(&map, cell).runs()[0], tile.pillar(x, z)[0]];
                for (index, top) in tops.into_iter().enumerate() {
                    seas[index] += i32::from(Matter::of(top.block, &table) == Matter::Clear);
                    leaves[index] +=
                        i32::from(table.types()[top.block.index()].name.ends_with("leaves"));
                }
                let slack = if depth <= 2 { 0 } else { 2 + position.step() / 8 };
                alike += i32::from(
                    tops[0].block == tops[1].block
                        && i32::from(tops[0].top - tops[1].top).abs() <= slack,
                );
                count += 1;
            }
        }
        assert!(alike * 10 >= count * 9, "depth {depth}: {alike} of {count}");
        for [real, sampled] in [seas, leaves] {
            assert!(
                real > 10 && (real - sampled).abs() * 5 <= real,
                "depth {depth}: {real}, {sampled}"
            );
        }
    }
}
