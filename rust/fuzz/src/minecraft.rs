//! The files of Minecraft and its tools. Whatever is read can be converted to the starter blocks.
//!
//! The samples are mostly not packed, so that damage gets past the checksums.

use std::sync::LazyLock;

use loam_formats::writing::fastnbt::nbt;
use loam_formats::writing::{Build, Packing, gzip, nbt_bytes, numbered_schematic, region};
use loam_formats::{BlockModel, Converter, PackedChunk, RegionIndex, read_volume};
use loam_map::{BlockTable, Value, starter};

static STARTER: LazyLock<BlockTable> = LazyLock::new(starter::table);

pub fn check_schematic(bytes: &[u8]) -> bool {
    let Ok(mut volume) = read_volume(bytes, "schem", &mut Vec::new()) else { return false };
    assert!(volume.all_data().all(|(_, data)| Value::from_bytes(data).is_some()));
    let mut converter = Converter::new(STARTER.clone());
    converter.convert(&mut volume);
    assert!(volume.resolve(converter.table()).is_ok());
    true
}

pub fn sponge_samples() -> Vec<Vec<u8>> {
    let [second, third] = [2, 3].map(|version| nbt_bytes(&build([2, 2, 1]).sponge(version)));
    vec![gzip(&second), second, third]
}

pub fn numbered_samples() -> Vec<Vec<u8>> {
    vec![nbt_bytes(&numbered_schematic([2, 2, 1], &[(64, 1), (53, 6), (64, 9), (300, 2)]))]
}

pub fn litematic_samples() -> Vec<Vec<u8>> {
    let [a, b] = [[0; 3], [1, -2, 0]].map(|at| build([2, 2, 1]).litematic_region(at));
    vec![nbt_bytes(&nbt!({"Regions": {"a": a, "b": b}}))]
}

pub fn structure_samples() -> Vec<Vec<u8>> {
    [build([2, 2, 1]).structure(), build([16; 3]).chunk([0; 3], 3700)]
        .iter()
        .map(nbt_bytes)
        .collect()
}

pub fn check_region(bytes: &[u8]) -> bool {
    let Ok(index) = RegionIndex::read(bytes) else { return false };
    let columns = index.chunks().take(8).filter_map(|(_, place)| {
        let sectors = bytes.get(place.start as usize..bytes.len().min(place.end as usize))?;
        PackedChunk::new(sectors).ok()?.read().ok()
    });
    let sections = columns.flat_map(|column| column.sections).inspect(|it| {
        assert!(matches!(it.indices.len(), 0 | 4096) && !it.palette.is_empty());
        assert!(it.indices.iter().all(|&index| usize::from(index) < it.palette.len()));
    });
    sections.count() > 0
}

pub fn region_samples() -> Vec<Vec<u8>> {
    let kinds =
        [(1631, Packing::None), (3700, Packing::None), (2730, Packing::Zlib), (3955, Packing::Lz4)];
    let chunk = |version| nbt_bytes(&build([16; 3]).chunk([0; 3], version));
    kinds.map(|(version, packing)| region([([0, 0], chunk(version))], packing)).into()
}

pub fn check_model(bytes: &[u8]) -> bool {
    let Ok(parts) = BlockModel::read(bytes).and_then(|model| model.parts()) else { return false };
    let mut corners = parts.iter().flat_map(|part| part.faces.as_flattened());
    assert!(corners.all(|(point, uv)| point.is_finite() && uv.is_finite()));
    true
}

pub fn model_samples() -> Vec<Vec<u8>> {
    let model = r##"{"textures": {"0": "#1", "1": "a:b"}, "elements": [{"from": [1, 0, 2], "to": [9, 8, 7],
        "rotation": {"origin": [8, 8, 8], "axis": "y", "angle": 22.5, "rescale": true},
        "faces": {"up": {"texture": "#0", "uv": [0, 1, 2, 3], "rotation": 90}, "west": {"texture": "#2"}}}]}"##;
    vec![model.into()]
}

fn build(size: [i32; 3]) -> Build {
    let blocks =
        ["oak_sign", "oak_door[half=upper]", "water[level=3]", "a:red_slab[waterlogged=true]"];
    let sign = nbt!({"id": "sign", "Text1": r#"{"text":"a"}"#, "Items": [{"Count": 1_i8}]});
    Build::new(size, |at| blocks[(at.x + 2 * at.y) as usize % 4].into()).with_entity([0; 3], sign)
}
