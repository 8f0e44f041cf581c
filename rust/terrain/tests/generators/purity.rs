//! The blocks depend on the seed and the position, and on nothing else.

use loam_map::{ColumnPos, Layers, Mask, WorldBounds};
use loam_terrain::TerrainSettings;

use crate::region::{Region, TABLE, around, terrain};
use crate::structures::with_huts;

#[test]
fn any_split_order_and_thread_gives_the_same_chunks() {
    let whole = WorldBounds::default().layers();
    let (first, second) = (terrain(with_huts(), 3), terrain(with_huts(), 3));
    let check = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..60 {
            let column = ColumnPos { x: random.i32(-40..40), z: random.i32(-40..40) };
            let expected = first.generate(column, whole);
            assert_eq!(expected.len(), 32);

            let mut runs = Vec::new();
            let mut top = whole.top;
            while top >= whole.bottom {
                let bottom = (top - random.i32(0..4)).max(whole.bottom);
                runs.push(Layers { bottom, top });
                top = bottom - 1;
            }
            random.shuffle(&mut runs);
            for run in runs {
                let part = (whole.top - run.top) as usize..=(whole.top - run.bottom) as usize;
                assert!(second.generate(column, run) == expected[part], "{column:?}, {run:?}");
            }
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || check(seed));
        }
    });
}

#[test]
fn no_layers_give_no_chunks() {
    let generator = terrain(TerrainSettings::default(), 0);
    assert!(generator.generate(ColumnPos { x: 0, z: 0 }, Layers { bottom: 1, top: 0 }).is_empty());
}

/// A failure here means that existing worlds would get seams where old land meets new.
#[test]
fn worlds_match_their_golden_hashes() {
    let edge = WorldBounds::REACH - 48;
    let hashes = [
        hash(TerrainSettings::default(), 0, 0, 0),
        hash(TerrainSettings::default(), 0, -80, -208),
        hash(TerrainSettings::default(), i64::MIN, edge, -edge),
        hash(with_huts(), 1 << 32, -64, 64),
    ];
    let golden: [u64; 4] = [
        0x37f3_527d_d6b0_fb4c,
        0x062a_c7ef_50e4_5375,
        0xf1e1_0865_d99d_5025,
        0x0c74_50e0_a418_f6bf,
    ];
    assert_eq!(hashes, golden, "{hashes:#018x?}");
}

/// FNV-1a over names and cells, so that neither the table's order nor a palette's counts.
fn hash(settings: TerrainSettings, seed: i64, x: i32, z: i32) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut add = |word: u16| hash = (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
    for (_, chunk) in Region::new(&*terrain(settings, seed), around(x, z, 48)).chunks() {
        let mut palette = chunk.palette().to_vec();
        palette.sort_by_key(|&block| (&TABLE[block].name, block.orientation().index()));
        for block in palette {
            let Mask(rows) = chunk.mask_where(|other| other == block);
            let state = [block.orientation().index(), block.level()];
            TABLE[block].name.bytes().chain(state).map(u16::from).chain(rows).for_each(&mut add);
        }
    }
    hash
}
