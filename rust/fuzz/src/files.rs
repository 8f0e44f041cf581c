//! Other programs' files. Whatever is read is a volume or a height map that can be used.

use loam_formats::writing::{BitDepth, ColorType, Vox, mts, png};
use loam_formats::{read_heights, read_volume};
use loam_map::Cell;
use loam_terrain::Heightmap;

pub fn check_volume(bytes: &[u8], extension: &str) -> bool {
    read_volume(bytes, extension, &mut Vec::new())
        .inspect(|it| assert!(it.get(it.size() - Cell::ONE).is_some()))
        .is_ok()
}

pub fn vox_samples() -> Vec<Vec<u8>> {
    let model = Vox::default().model([2, 3, 4], &[[0, 0, 0, 1], [1, 2, 3, 7]]);
    let scene = model
        .clone()
        .transform(0, 1, 0, &[], &[])
        .group(1, &[2, 3])
        .shape(3, 0)
        .layer(0, &[("_hidden", "0")]);
    let scene = scene
        .transform(2, 3, 0, &[("_name", "a")], &[("_r", "17"), ("_t", "1 -2 3")])
        .chunk("RGBA", &[9; 32]);
    vec![model.finish(150), scene.finish(200)]
}

pub fn mts_samples() -> Vec<Vec<u8>> {
    (1..=4).map(|version| mts(version, [1, 2, 1], &["air", "a:b"], &[(0, 0), (1, 127)])).collect()
}

pub fn check_heights(bytes: &[u8]) -> bool {
    read_heights(bytes)
        .map(|it| Heightmap::new(it.width, it.samples).expect("it has whole rows"))
        .is_ok()
}

pub fn height_samples() -> Vec<Vec<u8>> {
    vec![
        png([2, 1], ColorType::Grayscale, BitDepth::Sixteen, &[1, 2, 3, 4]),
        png([2, 1], ColorType::Indexed, BitDepth::Four, &[0x12]),
    ]
}

/// Checks that a height map, as a resource or a save holds it, can be written again.
pub fn check_packed_heights(bytes: &[u8]) -> bool {
    Heightmap::from_bytes(bytes)
        .inspect(|it| assert_eq!(Heightmap::from_bytes(&it.to_bytes()).as_ref(), Some(it)))
        .is_some()
}

pub fn packed_height_samples() -> Vec<Vec<u8>> {
    Heightmap::new(2, vec![1, 900, 7, 65_535]).iter().map(Heightmap::to_bytes).collect()
}
