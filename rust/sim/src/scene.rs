//! The world as the last tick left it, which is all that a job may read.

use std::sync::Arc;

use loam_light::{ChunkLight, Light};
use loam_map::{Block, Cell, Chunk, ChunkPos, LocalCell, Map, Random};
use rustc_hash::FxHashMap;

use crate::active::Active;
use crate::luau::Scripts;
use crate::nature::Nature;
use crate::{Settings, Weather};

pub(crate) struct Scene {
    pub map: Map,
    pub stage: Stage,
}

/// What a tick goes by, besides the blocks.
#[derive(Clone)]
pub(crate) struct Stage {
    /// The one that is running, or else the last.
    pub tick: u64,
    pub seed: i64,
    pub settings: Arc<Settings>,
    pub nature: Arc<Nature>,
    pub scripts: Arc<Scripts>,
    pub active: Active,
}

/// Reads active cells, remembering the last chunk. The rest, and the void, read as `None`.
pub(crate) struct Reader<'a> {
    scene: &'a Scene,
    last: (ChunkPos, Option<&'a Chunk>),
}

/// Light, worked out from the blocks as it is asked for. So it is settled, whoever is watching.
#[derive(Default)]
pub(crate) struct Lights(FxHashMap<ChunkPos, ChunkLight>);

impl Scene {
    #[inline]
    pub fn chunk(&self, position: ChunkPos) -> Option<&Chunk> {
        self.map.chunk(position).filter(|_| self.stage.active.has(position))
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { scene: self, last: (ChunkPos(Cell::MAX), None) }
    }
}

impl Stage {
    /// The numbers for one `purpose` in this tick.
    pub fn random(&self, purpose: &str) -> Random {
        Random::new(self.seed).named(purpose).keyed(self.tick as i64)
    }

    pub fn weather(&self) -> Weather {
        Weather { seed: self.seed, tick: self.tick, rain: self.settings.rain }
    }
}

impl Reader<'_> {
    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        if ChunkPos::of(cell) != self.last.0 {
            self.last = (ChunkPos::of(cell), self.scene.chunk(ChunkPos::of(cell)));
        }
        Some(self.last.1.filter(|_| !self.is_void(cell))?.get(LocalCell::of(cell)))
    }

    #[inline]
    pub fn is_void(&self, cell: Cell) -> bool {
        self.scene.map.bounds().is_void(cell.y)
    }
}

impl Lights {
    /// It is dark where nothing is loaded.
    pub fn at(&mut self, cell: Cell, map: &Map) -> Light {
        let position = ChunkPos::of(cell);
        if map.chunk(position).is_none() {
            return Light::default();
        }
        self.0
            .entry(position)
            .or_insert_with(|| ChunkLight::of(map, position))
            .get(LocalCell::of(cell))
    }
}
