//! The JSON in a save: block types, and the generator's settings.

use std::sync::Arc;

use loam_map::{
    Block, BlockTable, BlockType, Body, Cell, Chunk, ChunkPos, ColumnPos, Layers, LocalCell, Map,
    Orientation, Position, Solids, Volume, VolumeBlock, WorldBounds,
};
use loam_terrain::{
    FlatSettings, FormulaSettings, Generated, GeneratorSettings, Input, Layer, Structure,
    TerrainSettings,
};

use crate::world::{TABLE, assert_sound};

/// Checks that a block type can be saved again, and its blocks can be placed and fallen on.
pub fn check_block(bytes: &[u8]) -> bool {
    let Ok(kind) = serde_json::from_slice::<BlockType>(bytes) else { return false };
    let mut table = BlockTable::default();
    let Ok(id) = table.add(kind.clone()) else { return false };
    let saved = serde_json::to_vec(&kind).expect("a type can be saved");
    assert_eq!(serde_json::from_slice(&saved).ok(), Some(kind));

    let mut chunk = Chunk::uniform(Block::AIR);
    let turned = Orientation::new(7).expect("there are 24 orientations");
    chunk.set(LocalCell::new(8, 8, 8), table.placed(id, turned));
    assert_sound(&chunk, &table);
    let mut map = Map::new(WorldBounds::new(0, 15).expect("it is a range"), Arc::new(table));
    map.load(ColumnPos { x: 0, z: 0 }, vec![chunk]);
    let solids = Solids::of(&map, ChunkPos(Cell::ZERO));
    let (floors, boxes) = Solids::floors_and_boxes(|_| &solids);
    assert!(floors.as_flattened().iter().all(|corner| corner.is_finite()));
    assert!(boxes.iter().chain(&solids.boxes()).all(|it| it.min.is_finite() && it.max.is_finite()));
    let position = Position { cell: Cell::new(8, 10, 8), ..Position::default() };
    let mut body = Body::new(position, [1.0; 3].into(), 0.5);
    body.slide(&map, [0.5, -3.0, 0.5].into());
    assert!(body.position.is_valid());
    true
}

pub fn block_samples() -> Vec<Vec<u8>> {
    let save = |kind| serde_json::to_vec(kind).expect("a type can be saved");
    TABLE.types()[1..].iter().map(save).collect()
}

/// Checks that settings which make a generator can be saved again, and that it makes sound chunks.
pub fn check_generator(bytes: &[u8]) -> bool {
    let Ok(settings) = serde_json::from_slice::<GeneratorSettings>(bytes) else { return false };
    let Ok(generator) = settings.build(1, WorldBounds::default(), &TABLE) else { return false };
    let saved = serde_json::to_vec(&settings).expect("settings can be saved");
    assert_eq!(serde_json::from_slice(&saved).ok(), Some(settings));

    let Ok(Generated { chunks, .. }) =
        generator.generate(ColumnPos { x: 0, z: 0 }, Layers { bottom: -1, top: 2 })
    else {
        return true;
    };
    assert_eq!(chunks.len(), 4);
    chunks.iter().for_each(|chunk| assert_sound(chunk, &TABLE));
    true
}

pub fn generator_samples() -> Vec<Vec<u8>> {
    let mut volume = Volume::new(Cell::splat(2)).expect("it is a size");
    let stone = VolumeBlock { name: "stone".into(), ..VolumeBlock::default() };
    volume.fill(volume.cells(), stone).expect("the cells are its own");
    let structure =
        Structure { spacing: 8, chance: 1.0, sink: 1, ..Structure::new(Arc::new(volume)) };
    let mut small = TerrainSettings { structures: vec![structure], ..TerrainSettings::default() };
    small.biomes.truncate(1);
    small.ores.truncate(1);

    let layer = Layer { region: "height - y + noise3(x, y, z, 30)".into(), ..Layer::default() };
    let formulas = FormulaSettings {
        definitions: "local height = depth * noise2(x, z, 50)".into(),
        inputs: [("depth".into(), Input::Number(9.0))].into(),
        layers: vec![layer],
        biomes: small.biomes.clone(),
        structures: small.structures.clone(),
        ..FormulaSettings::default()
    };

    let samples = [
        GeneratorSettings::Formulas(formulas),
        GeneratorSettings::Empty,
        GeneratorSettings::Flat(FlatSettings::default()),
        GeneratorSettings::Terrain(small),
        GeneratorSettings::default(),
    ];
    samples.iter().map(|it| serde_json::to_vec(it).expect("settings can be saved")).collect()
}
