//! Patches, tiles, values and objects as bytes, without the compression that would hide them from a fuzzer.

use std::sync::Arc;

use loam_map::{
    BlockId, Cell, CellBox, Chunk, ChunkPos, Edit, Map, Orientation, Patch, PillarSet, Tile,
    TilePos, Value, WorldBounds,
};
use loam_mesh::{Appearance, Appearances, LookId, mesh_tile};
use loam_objects::{Follow, Motion, Object, ObjectInfo, ObjectMessage, Population, Walk};

use crate::world::{self, TABLE, assert_sound};

/// Checks that a patch can be written again, and applied as it is or as a volume.
pub fn check_patch(bytes: &[u8]) -> bool {
    let Some(patch) = Patch::from_bytes(bytes).map(Arc::new) else { return false };
    assert_eq!(Patch::from_bytes(&patch.to_bytes()).as_ref(), Some(&*patch));
    let paste = Edit::Paste { volume: patch.clone(), at: Cell::ONE, turn: Orientation::YAWS[3] };
    for edit in [Edit::Patch(patch), paste] {
        if edit.check(WorldBounds::default(), &TABLE).is_ok() {
            let mut chunk = Chunk::AIR;
            edit.apply(&mut chunk, ChunkPos::of(Cell::ZERO), WorldBounds::default(), &TABLE);
            assert_sound(&chunk, &TABLE);
        }
    }
    true
}

pub fn patch_samples() -> Vec<Vec<u8>> {
    vec![world::patch().to_bytes()]
}

/// Checks that a tile can be written again, and meshed.
pub fn check_tile(bytes: &[u8]) -> bool {
    let map = Map::new(WorldBounds::default(), TABLE.clone());
    let known = |id: BlockId| (id.index() < TABLE.types().len()).then_some(id);
    let read = |bytes: &[u8]| Tile::from_bytes(bytes, Some(&world::tile()), map.bounds(), known);
    let Some(tile) = read(bytes) else { return false };
    assert_eq!(read(&tile.to_bytes(&PillarSet::ALL, |id| id)).as_ref(), Some(&tile));
    let looks = Appearances::from_iter(vec![Appearance::plain(LookId(0)); TABLE.types().len()]);
    mesh_tile(TilePos::of(Cell::ZERO, 1), &tile, &[ChunkPos::of(Cell::ZERO)], None, &map, &looks);
    true
}

pub fn tile_samples() -> Vec<Vec<u8>> {
    let some = PillarSet::from_fn(|x, _| x < 4);
    [PillarSet::ALL, some].map(|pillars| world::tile().to_bytes(&pillars, |id| id)).into()
}

/// Checks that a value comes back as it was written. Bytes are compared, since a NaN does not equal
/// itself.
pub fn check_value(bytes: &[u8]) -> bool {
    let Some(written) = Value::from_bytes(bytes).map(|value| value.to_bytes()) else {
        return false;
    };
    assert_eq!(Value::from_bytes(&written).map(|value| value.to_bytes()), Some(written));
    true
}

pub fn value_samples() -> Vec<Vec<u8>> {
    let vector2 = Value::Other([5, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8].into());
    let items =
        [Value::Nil, Value::Int(1 << 40), Value::Float(0.5), Value::Vector3i(Cell::X), vector2];
    vec![Value::record([("name", "Ada".into()), ("items", Value::Array(items.into()))]).to_bytes()]
}

/// Checks that saved objects can be written again, and looked for.
pub fn check_objects(bytes: &[u8]) -> bool {
    let Some(objects) = loam_objects::from_bytes(bytes).filter(|it| !it.is_empty()) else {
        return false;
    };
    let (written, mut population) = (loam_objects::to_bytes(&objects), Population::default());
    assert_eq!(
        loam_objects::from_bytes(&written).map(|it| loam_objects::to_bytes(&it)),
        Some(written)
    );
    for object in objects {
        population.put(object.clone());
        assert!(population.find(object.point(), 1.0, usize::MAX, |_| true).contains(&object.id));
        population.touching(object.cells());
    }
    true
}

pub fn object_samples() -> Vec<Vec<u8>> {
    let (properties, cells) = (vec![("life".into(), Value::Int(9))], Some(CellBox::of(Cell::Y)));
    let facts = ObjectInfo {
        type_name: "cat".into(),
        size: [0.5; 3].into(),
        properties,
        tags: vec!["pet".into()],
        cells,
        ..ObjectInfo::default()
    };
    let mut cat =
        Object { walk: Some(Walk::default()), ..Object::new(7, facts.into(), Motion::default()) };
    cat.post(ObjectMessage {
        due: 9,
        period: 20,
        remainders: [0.01, -0.02],
        message: "think".into(),
        payload: Value::Bool(true),
        sender: Some(3),
    });
    let follow = Some(Follow { target: 3, player: Some(2), distance: 1.5, ..Follow::default() });
    let dog = Object { walk: Some(Walk { follow, ..Walk::default() }), ..cat.clone() };
    [cat, dog].map(|it| loam_objects::to_bytes(&[it])).into()
}
