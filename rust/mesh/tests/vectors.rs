//! Wide vectors against the plain instructions. The switch is the whole process's, so this is alone.

mod common;

use common::{lighting, world};
use glam::IVec3;
use loam_map::vectors;
use loam_mesh::{Appearance, Appearances, ChunkSet, LookId, SectionPos, mesh_section};

#[test]
fn masks_light_and_meshes_are_the_same_with_either() {
    for seed in 0..4 {
        let [plain, wide] = [true, false].map(|is_plain| {
            vectors::keep_plain(is_plain);
            let mut random = fastrand::Rng::with_seed(seed);
            let map = world(|cell| match random.u32(..4 << seed) {
                0 => {
                    random.choice(["air", "glass", "leaves", "red_lamp", "water", "dirt"]).unwrap()
                }
                _ if cell.y < 12 + cell.x / 3 => "stone",
                _ => "air",
            });
            let ids = 0..map.table().types().len() as u16;
            let looks = Appearances::from_iter(ids.map(|id| Appearance::plain(LookId(id))));
            mesh_section(
                &map,
                lighting(&map).light(),
                &looks,
                SectionPos(IVec3::ZERO),
                ChunkSet::ALL,
            )
        });
        assert!(plain.bounds.is_some() && plain == wide, "seed {seed}");
    }
}
