//! Counts for overlays and benchmarks.

use loam_light::LightMap;
use loam_map::Map;

/// The size of a world's loaded part, and of the work that it has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Chunks with blocks and light.
    pub loaded_chunks: usize,
    /// Held for blocks and light.
    pub memory_bytes: usize,
    /// Columns to generate or light, and sections to mesh.
    pub pending_jobs: usize,
}

impl Statistics {
    pub(crate) fn new(map: &Map, light: &LightMap, pending_jobs: usize) -> Self {
        let bytes =
            map.columns().map(|(at, column)| column.memory_bytes() + light.memory_bytes(at));
        Self {
            loaded_chunks: light.columns().map(|(_, layers)| layers.iter().count()).sum(),
            memory_bytes: bytes.sum(),
            pending_jobs,
        }
    }
}
