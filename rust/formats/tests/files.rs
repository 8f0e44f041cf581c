//! Files in each of the forms that people have, and files that are wrong.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec3, Mat3, Vec3};
use loam_formats::writing::{BitDepth, ColorType, Vox, mts, png, turned_mts};
use loam_formats::{read_heights, read_volume};
use loam_map::{CellBox, Volume, VolumeBlock};

const NO_LAYER: u32 = u32::MAX;
/// Arms of three lengths and colours, from a corner. No turn or mirror maps it onto itself.
const LOPSIDED: [[u8; 4]; 7] = [
    [0, 0, 0, 1],
    [1, 0, 0, 2],
    [0, 1, 0, 3],
    [0, 2, 0, 3],
    [0, 0, 1, 4],
    [0, 0, 2, 4],
    [0, 0, 3, 4],
];
/// The first colours of a file with no palette.
const COLORS: [&str; 4] = ["#ffffff", "#ffffcc", "#ffff99", "#ffff66"];

fn cells(volume: &Volume) -> BTreeMap<[i32; 3], &str> {
    let named = volume
        .cells()
        .cells()
        .map(|cell| (cell.to_array(), volume.get(cell).unwrap().name.as_str()));
    named.filter(|(_, name)| !name.is_empty()).collect()
}

fn vox(file: Vox) -> Volume {
    read_volume(&file.finish(150), "vox", &mut Vec::new()).unwrap()
}

fn lopsided() -> Vox {
    Vox::default().model([2, 3, 4], &LOPSIDED)
}

#[test]
fn z_up_becomes_y_up_and_of_an_animation_the_first_frame_is_taken() {
    let volume = vox(lopsided().model([1; 3], &[[0, 0, 0, 9]]));
    assert_eq!(volume.size(), IVec3::new(2, 4, 3));
    let ends = [[0, 0, 2], [1, 0, 2], [0, 0, 0], [0, 3, 2]];
    assert_eq!(ends.map(|cell| cells(&volume)[&cell]), COLORS);
}

#[test]
fn a_model_stands_right_in_all_24_turns_and_their_mirror_images() {
    let mut handedness = [0; 2];
    let mut shapes = BTreeSet::new();
    for bits in
        (0..128).filter(|bits| bits & 3 < 3 && bits >> 2 & 3 < 3 && bits & 3 != bits >> 2 & 3)
    {
        let columns = [bits & 3, bits >> 2 & 3, 3 - (bits & 3) - (bits >> 2 & 3)];
        let [x, y, z] = [0, 1, 2]
            .map(|row| Vec3::AXES[columns[row]] * if bits & 16 << row == 0 { 1.0 } else { -1.0 });
        let turn = Mat3::from_cols(x, y, z).transpose();
        handedness[usize::from(turn.determinant() < 0.0)] += 1;
        // The marker pins it down, and the group above both shows that turns and moves combine.
        let file = lopsided()
            .model([1; 3], &[[0, 0, 0, 1]])
            .transform(0, 1, NO_LAYER, &[], &[])
            .group(1, &[2, 6]);
        let file = file
            .transform(2, 3, 0, &[], &[("_r", &bits.to_string()), ("_t", "10 10 10")])
            .group(3, &[4]);
        let file = file.transform(4, 5, 0, &[], &[("_r", "17"), ("_t", "1 2 0")]).shape(5, 0);
        let volume = vox(file.transform(6, 7, 0, &[], &[("_t", "0 20 0")]).shape(7, 1));

        let expected = LOPSIDED.map(|[x, y, z, color]| {
            let middle = Vec3::new(x.into(), y.into(), z.into()) + 0.5 - Vec3::new(1.0, 1.0, 2.0);
            let at =
                turn * (Vec3::new(-middle.y, middle.x, middle.z) + Vec3::new(1.0, 2.0, 0.0)) + 10.0;
            ([at.x, at.z, 21.0 - at.y].map(|it| it.floor() as i32), COLORS[usize::from(color) - 1])
        });
        assert_eq!(
            cells(&volume),
            expected.into_iter().chain([([0; 3], COLORS[0])]).collect(),
            "turn {bits}"
        );
        shapes.insert(expected);
    }
    assert_eq!((handedness, shapes.len()), ([24, 24], 48));
}

#[test]
fn shapes_are_shared_hidden_things_are_left_out_and_other_chunks_are_passed_over() {
    let palette: Vec<u8> = (0..=255).flat_map(|index| [index, 0xab, 0xcd, 255]).collect();
    let file = Vox::default().chunk("META", &[0; 4]).model([1; 3], &[[0, 0, 0, 255]]).shape(9, 0);
    let file = file.transform(0, 1, NO_LAYER, &[], &[]).group(1, &[2, 3, 4, 5]);
    let file = file.transform(2, 9, 0, &[], &[]).transform(
        3,
        9,
        0,
        &[("_hidden", "0")],
        &[("_t", "2 0 0")],
    );
    let file = file.transform(4, 9, 7, &[], &[("_t", "5 0 0")]).transform(
        5,
        9,
        0,
        &[("_hidden", "1")],
        &[("_t", "7 0 0")],
    );
    let file = file
        .layer(7, &[("_hidden", "1")])
        .layer(0, &[])
        .chunk("RGBA", &palette)
        .chunk("IMAP", &[3; 256]);
    let volume = read_volume(&file.finish(200), "VOX", &mut Vec::new()).unwrap();
    assert_eq!(cells(&volume), [([0, 0, 0], "#feabcd"), ([2, 0, 0], "#feabcd")].into());
}

#[test]
fn a_schematic_keeps_all_but_the_cells_with_no_chance_and_is_not_mirrored() {
    let names = ["default:tree", "air", "ignore"];
    for (version, [never, always]) in [(4, [128, 127]), (4, [0, 1]), (3, [0, 255]), (2, [1, 2])] {
        let all = [
            (0, always),
            (1, always),
            (1, never),
            (0, always),
            (2, always),
            (0, never),
            (1, never),
            (1, always),
        ];
        let volume =
            read_volume(&mts(version, [2, 2, 2], &names, &all), "Mts", &mut Vec::new()).unwrap();
        let expected =
            [([0, 0, 1], names[0]), ([1, 0, 1], "air"), ([1, 1, 1], names[0]), ([1, 1, 0], "air")];
        assert_eq!(cells(&volume), expected.into(), "version {version}");
    }
    assert_eq!(
        cells(&read_volume(&mts(1, [1; 3], &names, &[(0, 0)]), "mts", &mut Vec::new()).unwrap())
            .len(),
        1
    );
}

#[test]
fn a_schematic_keeps_its_chances_until_a_cell_gets_another_type() {
    let read = |version, chances: [u8; 2]| {
        let file = turned_mts(version, [1, 2, 1], &["a:b"], &chances.map(|it| (0, it)), &[200, 0]);
        read_volume(&file, "mts", &mut Vec::new()).unwrap()
    };
    let hints = |volume: &Volume| {
        [IVec3::ZERO, IVec3::Y].map(|it| {
            let [own, layer] =
                [volume.chance(it), volume.layer_chance(it.y)].map(|it| (it * 127.0).round());
            (own as u8, layer as u8, volume.is_forced(it), volume.param2(it))
        })
    };
    assert_eq!(hints(&read(2, [255, 64])), [(127, 127, false, 200), (32, 127, false, 0)]);
    let mut volume = read(4, [255, 64]);
    volume.rename(|name| (name == "a:b").then_some("log")).unwrap();
    assert_eq!(hints(&volume), [(127, 0, true, 200), (64, 1, false, 0)]);
    // As a save holds it among its generator's settings.
    let saved = serde_json::to_string(&volume).unwrap();
    assert_eq!(serde_json::from_str::<Volume>(&saved).unwrap(), volume);
    for (cell, name) in [(IVec3::ZERO, "log[old=true]"), (IVec3::Y, "stone")] {
        let block = VolumeBlock { name: name.into(), ..VolumeBlock::default() };
        volume.fill(CellBox::of(cell), block).unwrap();
    }
    assert_eq!(hints(&volume), [(127, 0, true, 200), (127, 1, true, 0)]);
}

#[test]
fn heights_keep_their_precision_in_each_kind_of_png() {
    use {BitDepth::*, ColorType::*};
    for (color, depth, pixels, expected) in [
        (Grayscale, Sixteen, &[0x12, 0x34, 0x12, 0x35][..], [0x1234, 0x1235]),
        (Grayscale, Eight, &[0x12, 0xff], [0x1212, 0xffff]),
        (Grayscale, One, &[0b0100_0000], [0, 0xffff]),
        (GrayscaleAlpha, Eight, &[0x12, 0, 0x13, 255], [0x1212, 0x1313]),
        (Indexed, Eight, &[0, 0xfe], [0xffff, 0x0101]),
        (Indexed, Four, &[0x12], [0xfefe, 0xfdfd]),
        (Rgb, Eight, &[9, 9, 9, 255, 0, 0], [0x0909, 0x5555]),
        (Rgba, Sixteen, &[1, 2, 1, 2, 1, 2, 0, 0, 1, 3, 1, 3, 1, 3, 9, 9], [0x0102, 0x0103]),
    ] {
        let heights = read_heights(&png([2, 1], color, depth, pixels)).unwrap();
        assert_eq!(
            (heights.width, &heights.samples[..]),
            (2, &expected[..]),
            "{color:?} {depth:?}"
        );
    }
}

#[test]
fn what_is_wrong_with_a_file_is_named() {
    let root = || lopsided().transform(0, 1, 0, &[], &[]);
    let doubling = (1..40).fold(root(), |file, id| file.group(id, &[id + 1; 2])).shape(40, 0);
    let far =
        root().group(1, &[2, 3]).shape(2, 0).transform(3, 2, 0, &[], &[("_t", "900 900 900")]);
    let grey = |size, pixels| png(size, ColorType::Grayscale, BitDepth::Eight, pixels);
    let sound = [
        ("vox", lopsided().finish(150)),
        ("mts", mts(4, [1; 3], &["a"], &[(0, 1)])),
        ("png", grey([1, 1], &[0])),
    ];
    let problem = |extension: &str, bytes: &[u8]| match extension {
        "png" => read_heights(bytes).err().map(|it| it.to_string()),
        _ => read_volume(bytes, extension, &mut Vec::new()).err().map(|it| it.to_string()),
    };
    for (extension, bytes, words) in [
        ("vox", vec![], "is empty"),
        ("vox", sound[2].1.clone(), "no MagicaVoxel model: it looks like a PNG"),
        ("png", sound[1].1.clone(), "looks like a Luanti schematic"),
        ("obj", sound[0].1.clone(), "no .vox, .mts"),
        ("vox", root().group(1, &[0, 0]).finish(150), "a cycle"),
        ("vox", root().finish(150), "no node 1"),
        ("vox", root().shape(1, 5).finish(150), "no model 5"),
        ("vox", doubling.finish(150), "unfolds into"),
        ("vox", far.finish(150), "too large"),
        (
            "vox",
            lopsided().transform(0, 1, 0, &[], &[("_r", "0")]).shape(1, 0).finish(150),
            "impossible turn",
        ),
        ("vox", lopsided().chunk("XYZI", &[255; 8]).finish(150), "cannot be read"),
        ("vox", Vox::default().model([1; 3], &[]).finish(150), "no visible voxels"),
        ("mts", mts(4, [4000; 3], &["a"], &[]), "too large"),
        ("mts", mts(4, [400; 3], &["a"], &[(0, 1)]), "cut short"),
        ("mts", mts(4, [1; 3], &["a"], &vec![(0, 0); 1 << 20]), "more cells"),
        ("mts", mts(4, [1; 3], &["a"], &[(1, 1)]), "does not list"),
        ("mts", mts(5, [1; 3], &["a"], &[(0, 1)]), "version 5"),
        ("png", grey([100_000, 9], &[]), "too large"),
    ] {
        let problem = problem(extension, &bytes);
        assert!(problem.as_ref().is_some_and(|it| it.contains(words)), "{words}: {problem:?}");
    }
    for (extension, bytes) in sound {
        // A PNG's pixels are whole before its last chunk is.
        for length in 1..bytes.len() - if extension == "png" { 12 } else { 0 } {
            assert_eq!(
                problem(extension, &bytes[..length]).as_deref(),
                Some("is cut short"),
                "{length} of a {extension}"
            );
        }
    }
}
