//! Lighting part of a column on a worker.

use loam_map::{ChunkPos, ColumnPos, Layers, Map};

use crate::field::Field;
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
    /// The lowest first.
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

    /// The column it lights.
    pub fn position(&self) -> ColumnPos {
        self.position
    }

    /// Whether it follows an edit, so that somebody is watching for the result.
    pub fn is_repair(&self) -> bool {
        self.is_repair
    }

    /// Does the work.
    pub fn run(self) -> LitLayers {
        let Self { blocks, position, layers, .. } = self;
        let field = Field::new(&blocks, position.cells(layers));
        let light_chunk = |layer| {
            let mut light = ChunkLight::default();
            field.write(position.chunk(layer), &mut light);
            light
        };
        LitLayers { position, layers, chunks: layers.iter().map(light_chunk).collect() }
    }
}

impl ChunkLight {
    /// That of the chunk at `position`, worked out here and now.
    pub fn of(map: &Map, position: ChunkPos) -> Self {
        let mut light = Self::default();
        Field::new(map, position.cells()).write(position, &mut light);
        light
    }
}

impl LitLayers {
    /// The column it is for.
    pub fn position(&self) -> ColumnPos {
        self.position
    }
}
