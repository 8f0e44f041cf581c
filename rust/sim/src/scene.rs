//! The world as the last tick left it, which is all that a job may read.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_light::{ChunkLight, Light};
use loam_map::{Block, Cell, Chunk, ChunkPos, ColumnPos, Edit, LocalCell, Map, Random, Value};
use loam_objects::{Object, Population};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::active::Active;
use crate::clock::Clock;
use crate::luau::Scripts;
use crate::nature::Nature;
use crate::room::{Room, Vacancies};
use crate::{ObjectSettings, Settings, Simulation, Weather};

pub(crate) struct Scene {
    pub map: Map,
    pub objects: Arc<Population>,
    pub stage: Stage,
    /// What scripts have asked for that the simulation's owner has yet to do. A tick begins with none.
    pub waiting_edits: Vec<Edit>,
    pub waiting_values: BTreeMap<String, Value>,
    vacancies: Vacancies,
}

/// What a tick goes by, besides the blocks.
#[derive(Clone)]
pub(crate) struct Stage {
    /// The one that is running, or else the last.
    pub tick: u64,
    /// The rate that all which is waiting is counted in.
    pub tick_rate: u32,
    pub seed: i64,
    /// The world's highest Y.
    pub top: i32,
    pub settings: Arc<Settings>,
    pub nature: Arc<Nature>,
    pub scripts: Arc<Scripts>,
    pub active: Active,
    pub objects: Arc<ObjectSettings>,
    /// The columns in or near which blocks have changed since the last tick, if there are objects.
    pub changed: Arc<FxHashSet<ColumnPos>>,
}

/// Reads active cells, remembering the last few chunks. The rest, and the void, read as `None`.
pub(crate) struct Reader<'a> {
    scene: &'a Scene,
    /// Each in its [`slot`].
    recent: [(ChunkPos, Option<&'a Chunk>); 8],
}

/// Light, worked out from the blocks as it is asked for. So it is settled, whoever is watching.
#[derive(Default)]
pub(crate) struct Lights(FxHashMap<ChunkPos, ChunkLight>);

impl Scene {
    pub fn new(map: Map, sim: &Simulation) -> Self {
        Self {
            map,
            objects: sim.objects.register.population.clone(),
            stage: sim.stage.clone(),
            waiting_edits: sim.output.edits.iter().cloned().collect(),
            waiting_values: sim.output.world_data.clone(),
            vacancies: sim.vacancies(),
        }
    }

    pub fn room(&self) -> Room<'_> {
        Room { vacancies: self.vacancies, population: &self.objects, map: &self.map }
    }

    /// One that takes `map` until it is [given back](Self::give_back). Unlike a snapshot, that costs
    /// the same in a world of any size.
    pub fn lent(map: &mut Map, sim: &Simulation) -> Self {
        Self::new(std::mem::replace(map, map.emptied()), sim)
    }

    pub fn give_back(this: Arc<Self>) -> Map {
        Arc::into_inner(this).expect("the scripts that had it have returned").map
    }

    #[inline]
    pub fn chunk(&self, position: ChunkPos) -> Option<&Chunk> {
        self.map.chunk(position).filter(|_| self.stage.active.has(position))
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { scene: self, recent: [(ChunkPos(Cell::MAX), None); 8] }
    }
}

impl Stage {
    /// The numbers for one `purpose` in this tick.
    pub fn random(&self, purpose: &str) -> Random {
        Random::new(self.seed).named(purpose).keyed(self.tick as i64)
    }

    /// Whether `object` is awake. One above the world counts as in its top layer.
    #[inline]
    pub fn runs(&self, object: &Object) -> bool {
        let cell = object.motion.position.cell;
        self.active.has(ChunkPos::of(cell.with_y(cell.y.min(self.top))))
            && (object.facts.peer.is_some()
                || self.objects.types.contains_key(&object.facts.type_name))
    }

    pub fn clock(&self) -> Clock {
        Clock { tick: self.tick, rate: self.tick_rate }
    }

    pub fn weather(&self) -> Weather {
        Weather { seed: self.seed, tick: self.tick, rain: self.settings.rain }
    }
}

impl Reader<'_> {
    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        let position = ChunkPos::of(cell);
        let recent = &mut self.recent[slot(position)];
        if recent.0 != position {
            *recent = (position, self.scene.chunk(position));
        }
        Some(recent.1.filter(|_| !self.is_void(cell))?.get(LocalCell::of(cell)))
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

/// One of eight, which no chunk shares with one that it touches.
#[inline]
pub(crate) fn slot(position: ChunkPos) -> usize {
    (position.0 & 1).dot(Cell::new(1, 2, 4)) as usize % 8
}
