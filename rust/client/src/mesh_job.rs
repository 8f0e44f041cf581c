//! Meshing one section on a worker.

use std::sync::Arc;

use loam_light::LightMap;
use loam_map::{Block, ChunkPos, Map};
use loam_mesh::{Appearances, ChunkSet, MeshData, Passages, SectionPos, mesh_section};

/// All that is learnt of a section by meshing it.
pub(crate) struct MeshedSection {
    pub section: SectionPos,
    /// The chunks that the mesh stands for, even if there is nothing to draw in them.
    pub chunks: ChunkSet,
    pub mesh: MeshData,
    pub passages: [Passages; 8],
}

impl MeshedSection {
    /// A section with nothing to draw, and nothing that blocks the view.
    pub fn empty(section: SectionPos, chunks: ChunkSet) -> Self {
        Self { section, chunks, mesh: MeshData::default(), passages: [Passages::OPEN; 8] }
    }
}

/// The work of meshing `chunks` as they are now. `None` if they are plain air.
pub(crate) fn job(
    section: SectionPos,
    chunks: ChunkSet,
    map: &Map,
    light: &LightMap,
    appearances: &Arc<Appearances>,
) -> Option<impl FnOnce() -> MeshedSection + use<>> {
    let is_air = |at| map.chunk(at).is_none_or(|chunk| chunk.as_uniform() == Some(Block::AIR));
    if chunks.chunks(section).all(is_air) {
        return None;
    }
    let padded = section.cells().grown(1);
    let (map, light, appearances) =
        (map.snapshot(padded), light.snapshot(padded), appearances.clone());
    Some(move || MeshedSection {
        section,
        chunks,
        mesh: mesh_section(&map, &light, &appearances, section, chunks),
        passages: section.chunks().map(|at| {
            let chunk = map.chunk(at).filter(|_| chunks.covers(ChunkSet::of(at)));
            chunk.map_or(Passages::OPEN, |chunk| Passages::of(chunk, map.table()))
        }),
    })
}

/// Whether `chunk` and all its neighbours within the world are lit.
pub(crate) fn can_mesh(chunk: ChunkPos, map: &Map, light: &LightMap) -> bool {
    let layers = chunk.cells().layers().with_neighbors().intersection(map.bounds().layers());
    (chunk.column().neighborhood())
        .all(|near| light.covers(near, layers) || !map.bounds().has_column(near))
}
