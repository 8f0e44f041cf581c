//! Loam's mesher beside two published ones, on the same voxels.
//!
//! The peers are handed their padded arrays ready made, only where there is something to draw, and
//! stop at a list of quads. Loam's time also has gathering, occlusion, light and vertex bytes.

use std::collections::{BTreeSet, HashSet};

use binary_greedy_meshing as bgm;
use block_mesh::ndshape::{ConstShape, ConstShape3u32};
use block_mesh::{GreedyQuadsBuffer, MergeVoxel, RIGHT_HANDED_Y_UP_CONFIG, Voxel, VoxelVisibility};
use loam_map::{Block, Cell, CellBox, ChunkPos, Face, Map};
use loam_mesh::{Appearance, Appearances, ChunkSet, LookId, SectionPos, Texel, mesh_section};
use loam_terrain::{GeneratorSettings, TerrainSettings};

use crate::report::{Competitor, best_of, cost, micros_each, note};
use crate::scene::{LitScene, ScenePlan};

const RUNS: usize = 25;

/// Meshes the whole scene, and gives the faces that it covered and the quads that this took.
pub type Mesher<'a> = Box<dyn FnMut() -> (usize, usize) + 'a>;

pub fn run() {
    let cells = CellBox::new(Cell::new(-128, -64, -256), Cell::new(127, 63, -1));
    let scene = ScenePlan::new(&opaque_terrain(), -96, 95).load(cells.grown(1));
    let counts = cells.chunks().map(|chunk| (chunk, visible_faces(&scene.map, chunk)));
    let (chunks, counts): (Vec<_>, Vec<_>) = counts.filter(|&(_, count)| count > 0).unzip();
    let faces: usize = counts.iter().sum();

    // They take turns, so that a busy spell of the machine falls on all three alike.
    let mut meshers =
        [loam(&scene, cells), block_mesh(&scene.map, &chunks), binary_greedy(&scene.map, &chunks)];
    let (mut micros, mut triangles) = ([f64::INFINITY; 3], [0.0; 3]);
    for index in (0..meshers.len()).cycle().take(RUNS * meshers.len()) {
        let (time, (covered, quads)) = best_of(1, &mut meshers[index]);
        assert_eq!(covered, faces, "mesher {index} did not cover the visible faces");
        micros[index] = micros[index].min(micros_each(time, chunks.len()));
        triangles[index] = 2.0 * quads as f64 / faces as f64;
    }

    let ours = micros[0];
    for (name, theirs) in [("block-mesh", micros[1]), ("binary-greedy-meshing", micros[2])] {
        cost("Mesh a surface chunk", ours, "us", Some(Competitor(name.into(), theirs)));
    }
    note(&format!(
        "{} chunks with {} faces each; the peers do no light, occlusion or vertices",
        chunks.len(),
        faces / chunks.len()
    ));
    cost(
        "Triangles for each visible face",
        triangles[0],
        "",
        Some(Competitor("godot_voxel*".into(), 2.0)),
    );
    note(&format!("block-mesh, with no shading to keep, makes {:.2}", triangles[1]));
}

/// Mountains, caves, ores and trees, in nothing but the opaque cubes that all three meshers know.
fn opaque_terrain() -> GeneratorSettings {
    let mut settings =
        TerrainSettings { cave_amount: 4.0, landform_size: 200.0, ..TerrainSettings::default() };
    settings.sea_block.clear();
    settings.lava_block.clear();
    settings.mushroom_block.clear();
    for biome in &mut settings.biomes {
        biome.trees.iter_mut().for_each(|tree| tree.leaf_block = "cactus".into());
        biome.plants.clear();
    }
    GeneratorSettings::Terrain(settings)
}

fn visible_faces(map: &Map, chunk: ChunkPos) -> usize {
    let mut cursor = map.cursor();
    let mut is_air = |cell| cursor.get(cell) == Some(Block::AIR);
    let faces_of = |cell: Cell| match is_air(cell) {
        true => 0,
        false => Face::ALL.iter().filter(|face| is_air(cell + face.normal())).count(),
    };
    chunk.cells().cells().map(faces_of).sum()
}

fn id_at(map: &Map, cell: Cell) -> u16 {
    map.get(cell).expect("the padding is loaded").id().0
}

pub fn loam(scene: &LitScene, cells: CellBox) -> Mesher<'_> {
    let ids = 0..scene.map.table().types().len() as u16;
    let appearances = Appearances::from_iter(ids.map(|id| Appearance::plain(LookId(id))));
    // Read from the packed quads, since unpacking them would be timed too.
    let area = |texel: &Texel| {
        let [_, u, v, _]: [u32; 4] = bytemuck::cast(*texel);
        ((u >> 24 & 31) + 1) as usize * ((v >> 24 & 31) + 1) as usize
    };
    Box::new(move || {
        SectionPos::touching(cells).fold((0, 0), |(faces, quads), section| {
            let mesh = mesh_section(
                &scene.map,
                scene.lighting.light(),
                &appearances,
                section,
                ChunkSet::ALL,
            );
            let made = &mesh.texels[..mesh.quad_count()];
            (faces + made.iter().map(area).sum::<usize>(), quads + made.len())
        })
    })
}

fn block_mesh(map: &Map, chunks: &[ChunkPos]) -> Mesher<'static> {
    type Padded = ConstShape3u32<18, 18, 18>;
    let pad = |chunk: &ChunkPos| {
        let cell =
            |index| chunk.origin() - 1 + Cell::from(Padded::delinearize(index).map(|at| at as i32));
        (0..Padded::SIZE).map(|index| PeerVoxel(id_at(map, cell(index)))).collect::<Vec<_>>()
    };
    let arrays: Vec<_> = chunks.iter().map(pad).collect();
    let mut buffer = GreedyQuadsBuffer::new(Padded::USIZE);
    Box::new(move || {
        arrays.iter().fold((0, 0), |(faces, quads), voxels| {
            block_mesh::greedy_quads(
                voxels,
                &Padded {},
                [0; 3],
                [17; 3],
                &RIGHT_HANDED_Y_UP_CONFIG.faces,
                &mut buffer,
            );
            let areas = buffer.quads.groups.iter().flatten().map(|quad| quad.width * quad.height);
            (faces + areas.sum::<u32>() as usize, quads + buffer.quads.num_quads())
        })
    })
}

/// The `binary-greedy-meshing` crate by its faster entry point, with its masks made beforehand too.
fn binary_greedy(map: &Map, chunks: &[ChunkPos]) -> Mesher<'static> {
    const SIDE: usize = 32;
    let pad = |section: SectionPos| {
        let mut voxels = vec![0; (SIDE + 2).pow(3)];
        for cell in section.cells().grown(1).cells() {
            let [x, y, z] = (cell - section.origin() + 1).as_usizevec3().to_array();
            voxels[(y * (SIDE + 2) + x) * (SIDE + 2) + z] = id_at(map, cell);
        }
        let opaque = bgm::compute_opaque_mask::<SIDE>(&voxels, &BTreeSet::new());
        let clear = bgm::compute_transparent_mask::<SIDE>(&voxels, &BTreeSet::new());
        (voxels, opaque, clear)
    };
    let drawn: HashSet<SectionPos> = chunks.iter().map(|&chunk| SectionPos::of(chunk)).collect();
    let arrays: Vec<_> = drawn.into_iter().map(pad).collect();
    let mut mesher = bgm::Mesher::<SIDE>::new();
    Box::new(move || {
        arrays.iter().fold((0, 0), |(faces, quads), (voxels, opaque, clear)| {
            mesher.clear();
            mesher.fast_mesh(voxels, opaque, clear);
            let made = || mesher.quads.iter().flatten();
            (
                faces + made().map(|quad| quad.width() * quad.height()).sum::<u64>() as usize,
                quads + made().count(),
            )
        })
    })
}

#[derive(Clone, Copy)]
struct PeerVoxel(u16);

impl Voxel for PeerVoxel {
    fn get_visibility(&self) -> VoxelVisibility {
        if self.0 == 0 { VoxelVisibility::Empty } else { VoxelVisibility::Opaque }
    }
}

impl MergeVoxel for PeerVoxel {
    type MergeValue = u16;

    fn merge_value(&self) -> u16 {
        self.0
    }
}
