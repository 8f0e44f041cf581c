//! The light of the chunks that have it.

use std::sync::{Arc, OnceLock};

use loam_map::{Cell, CellBox, ChunkPos, ColumnPos, Layers, LocalCell};
use rustc_hash::FxHashMap;

use crate::{ChunkLight, Light, LitLayers};

/// Light by chunk. In each column, the lit layers are one run.
#[derive(Clone, Debug, Default)]
pub struct LightMap {
    columns: FxHashMap<ColumnPos, Arc<LightColumn>>,
}

#[derive(Clone, Debug)]
struct LightColumn {
    layers: Layers,
    /// The light of each layer, the lowest first.
    chunks: Vec<ChunkLight>,
    memory_bytes: OnceLock<usize>,
}

impl LightMap {
    /// The columns that `cells` touches, as they are now. No light is copied.
    pub fn snapshot(&self, cells: CellBox) -> Self {
        let shared = cells.columns().filter_map(|at| Some((at, self.columns.get(&at)?.clone())));
        Self { columns: shared.collect() }
    }

    /// The light at `cell`, if it is lit.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<Light> {
        Some(self.chunk(ChunkPos::of(cell))?.get(LocalCell::of(cell)))
    }

    /// The light of the chunk at `position`, if it is lit.
    #[inline]
    pub fn chunk(&self, position: ChunkPos) -> Option<&ChunkLight> {
        let column = self.columns.get(&position.column())?;
        column.chunks.get(column.index(position.layer()))
    }

    /// The layers that are lit at `position`, if any.
    pub fn layers(&self, position: ColumnPos) -> Option<Layers> {
        Some(self.columns.get(&position)?.layers)
    }

    /// Whether all of `layers` are lit at `position`.
    pub fn covers(&self, position: ColumnPos, layers: Layers) -> bool {
        layers.is_empty() || self.layers(position).is_some_and(|lit| lit.covers(layers))
    }

    /// Every lit column, in no order.
    pub fn columns(&self) -> impl Iterator<Item = (ColumnPos, Layers)> {
        self.columns.iter().map(|(&position, column)| (position, column.layers))
    }

    /// The bytes held for the column at `position`.
    pub fn memory_bytes(&self, position: ColumnPos) -> usize {
        self.columns.get(&position).map_or(0, |column| {
            let chunks = column.chunks.iter().map(ChunkLight::memory_bytes);
            *column.memory_bytes.get_or_init(|| size_of::<LightColumn>() + chunks.sum::<usize>())
        })
    }

    pub(crate) fn chunk_mut(&mut self, position: ChunkPos) -> Option<&mut ChunkLight> {
        let column = Arc::make_mut(self.columns.get_mut(&position.column())?);
        let index = column.index(position.layer());
        column.memory_bytes.take();
        column.chunks.get_mut(index)
    }

    /// Stores a job's result. `lit` must touch or overlap the layers that are lit already.
    pub(crate) fn insert(&mut self, lit: LitLayers) {
        let LitLayers { position, layers, chunks } = lit;
        let mut column = LightColumn { layers, chunks, memory_bytes: OnceLock::new() };
        if let Some(old) = self.columns.get(&position) {
            let layers = layers.hull(old.layers);
            let newest = |layer| {
                let kept = || &old.chunks[old.index(layer)];
                column.chunks.get(column.index(layer)).unwrap_or_else(kept).clone()
            };
            (column.chunks, column.layers) = (layers.iter().map(newest).collect(), layers);
        }
        self.columns.insert(position, Arc::new(column));
    }

    /// Moves the column at `position` into `other`, and gives its layers.
    pub(crate) fn move_into(&mut self, other: &mut Self, position: ColumnPos) -> Option<Layers> {
        other.columns.insert(position, self.columns.remove(&position)?);
        other.layers(position)
    }
}

impl LightColumn {
    #[inline]
    fn index(&self, layer: i32) -> usize {
        layer.wrapping_sub(self.layers.bottom) as usize
    }
}
