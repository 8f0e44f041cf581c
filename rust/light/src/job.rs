//! Lighting part of a column on a worker.

use loam_map::{ChunkPos, ColumnPos, Layers, Map};

use crate::field::LightField;
use crate::{ChunkLight, REACH};

/// The work of lighting some layers of one column, with the snapshot that it needs.
pub struct LightJob {
    blocks: Map,
    position: ColumnPos,
    layers: Layers,
    is_repair: bool,
}

/// What a [`LightJob`] gives.
pub struct LitLayers {
    pub(crate) position: ColumnPos,
    pub(crate) layers: Layers,
    /// The light of each layer, the lowest first.
    pub(crate) chunks: Vec<ChunkLight>,
}

impl LightJob {
    pub(crate) fn new(map: &Map, position: ColumnPos, layers: Layers, is_repair: bool) -> Self {
        Self {
            blocks: map.snapshot(position.cells(layers).grown(REACH)),
            position,
            layers,
            is_repair,
        }
    }

    /// The column that the job lights.
    pub fn position(&self) -> ColumnPos {
        self.position
    }

    /// Whether the job follows an edit, so that somebody is watching for the result.
    pub fn is_repair(&self) -> bool {
        self.is_repair
    }

    /// Works out the light.
    pub fn run(self) -> LitLayers {
        let Self { blocks, position, layers, .. } = self;
        let field = LightField::new(&blocks, position.cells(layers));
        let light_chunk = |layer| {
            let mut light = ChunkLight::default();
            field.write(position.chunk(layer), &mut light);
            light
        };
        LitLayers { position, layers, chunks: layers.iter().map(light_chunk).collect() }
    }
}

impl ChunkLight {
    /// The light of the chunk at `position`, worked out on this thread.
    pub fn of(map: &Map, position: ChunkPos) -> Self {
        let mut light = Self::default();
        LightField::new(map, position.cells()).write(position, &mut light);
        light
    }
}

impl LitLayers {
    /// The column that was lit.
    pub fn position(&self) -> ColumnPos {
        self.position
    }
}
