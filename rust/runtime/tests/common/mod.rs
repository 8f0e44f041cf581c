//! Worlds driven as an engine would drive them.

#![allow(dead_code, reason = "each test file uses some of these")]

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{
    Block, Brush, BrushMode, BrushShape, Cell, CellBox, Edit, Map, Orientation, Stroke, Tile,
    TilePos, Volume, VolumeBlock, WorldBounds,
};
use loam_mesh::{Appearance, Appearances, LookId, MeshData, SectionPos};
use loam_protocol::{EditRecord, Rewind, Rights};
use loam_runtime::{Blueprint, Event, Statistics, Viewer, WaitId, World, WorldEditError};
use loam_server::{GuestRules, Server};
use loam_terrain::GeneratorSettings;

pub struct Game {
    pub world: World,
    pub events: Vec<Event>,
    /// What would be on the screen.
    pub shown: HashMap<SectionPos, MeshData>,
    pub filter: fn(&EditRecord) -> bool,
    pub eye: Option<Cell>,
    /// For the next look.
    pub far_distance: u32,
}

impl Game {
    pub fn alone(settings: &GeneratorSettings, seed: i64, bounds: WorldBounds, pool: Pool) -> Self {
        let blueprint =
            Blueprint { seed, bounds, generator: settings.clone(), ..Blueprint::default() };
        Self::new(World::new(blueprint.open(None, &pool).unwrap(), pool))
    }

    pub fn saved(blueprint: &Blueprint, path: &Path) -> Self {
        let pool = Pool::new(2).unwrap();
        Self::new(World::new(blueprint.clone().open(Some(path), &pool).unwrap(), pool))
    }

    pub fn server(&mut self) -> &mut Server {
        self.world.server().unwrap()
    }

    /// For a world on real threads.
    pub fn load(&mut self, cells: CellBox) {
        let wait = self.world.hold(cells).unwrap();
        self.wait_for(wait);
    }

    pub fn new(mut world: World) -> Self {
        let appearances = appearances(world.map());
        world.view().set_appearances(appearances);
        Self {
            world,
            events: Vec::new(),
            shown: HashMap::new(),
            filter: |_| true,
            eye: None,
            far_distance: 0,
        }
    }

    pub fn block(&self, name: &str) -> Block {
        self.world.map().table().block(name).unwrap()
    }

    pub fn set(&mut self, cell: Cell, name: &str) {
        self.world.edit(&Edit::Block { cell, block: self.block(name) }, 0).unwrap();
    }

    pub fn brush(
        &mut self,
        mode: BrushMode,
        radius: u8,
        from: Cell,
        to: Cell,
    ) -> Result<(), WorldEditError> {
        let brush = Brush { shape: BrushShape::Sphere, radius, mode };
        self.world.edit(&Edit::Stroke(Arc::new(Stroke { brush, from, to })), 0)
    }

    pub fn paste(&mut self, volume: &Volume, at: Cell, turn: Orientation) {
        let is_host = self.world.server().is_some();
        let volume = Arc::new(volume.to_patch(self.world.map().table(), is_host).unwrap());
        self.world.edit(&Edit::Paste { volume, at, turn }, 0).unwrap();
    }

    /// Gives whether there was an edit to, as far as this peer knows.
    pub fn rewind(&mut self, way: Rewind) -> Result<bool, WorldEditError> {
        match self.world.replica_mut() {
            Some(replica) => Ok(replica.rewind(way).map(|()| true)?),
            None => Ok(self.server().rewind(way, 0)?.is_some()),
        }
    }

    pub fn far_view(&mut self) -> BTreeMap<TilePos, Tile> {
        self.world.horizon().shown().map(|(position, tile)| (position, tile.clone())).collect()
    }

    /// The top of what the far view shows at `cell`, and the name of its block.
    pub fn far_top(&mut self, cell: Cell) -> (i16, String) {
        let (position, tile) =
            self.far_view().into_iter().find(|(at, _)| at.cells().contains(cell)).unwrap();
        let at = ((cell - position.corner(0, 0)) / position.step()).as_usizevec3();
        let top = tile.pillar(at.x, at.z)[0];
        (top.top, self.world.map().table().types()[top.block.index()].name.clone())
    }

    pub fn has_far_view(&self) -> bool {
        let Statistics { far_tiles, far_tiles_pending, .. } = self.world.statistics();
        far_tiles > 0 && far_tiles_pending == 0
    }

    pub fn look_from(&mut self, cell: Cell, distance: u32) {
        self.eye = Some(cell);
        self.world.set_viewers(&[Viewer {
            id: 1,
            cell,
            distance,
            far_distance: self.far_distance,
        }]);
    }

    pub fn frame(&mut self, now: Duration) {
        self.world.receive(now);
        if let Some(server) = self.world.server() {
            while let Some(request) = server.next_request() {
                server.decide((self.filter)(&request));
            }
        }
        self.world.advance(now);
        let mut held_back = Vec::new();
        while let Some(delivery) = self.world.view().next_delivery() {
            held_back.push((delivery.section, delivery.mesh));
            if !delivery.waits {
                self.shown.extend(held_back.drain(..));
            }
        }
        self.shown.retain(|_, mesh| mesh.bounds.is_some());
        while self.world.horizon().next_delivery().is_some() {}
        self.world.horizon().swap();
        self.world.finish_step(true);
        self.events.extend(std::iter::from_fn(|| self.world.poll_event(now)));
    }

    pub fn has_finished(&self, wait: WaitId) -> bool {
        self.events.iter().rev().any(|event| matches!(event, Event::Finished(id) if *id == wait))
    }

    /// For a world on real threads.
    pub fn wait_for(&mut self, wait: WaitId) {
        for _ in 0..60_000 {
            self.frame(Duration::ZERO);
            if self.has_finished(wait) {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        panic!("{wait:?} never finished");
    }

    pub fn flush(&mut self) {
        let wait = self.world.flush();
        self.wait_for(wait);
    }
}

/// The usual rules, for guests who may make any edit.
pub fn builders() -> GuestRules {
    GuestRules { rights: Rights::Builder, ..GuestRules::default() }
}

pub fn appearances(map: &Map) -> Appearances {
    Appearances(
        (0..map.table().types().len() as u16).map(|id| Appearance::plain(LookId(id))).collect(),
    )
}

/// Blocks at random, so that it does not compress.
pub fn noisy_volume(side: i32, seed: u64) -> Volume {
    let mut random = fastrand::Rng::with_seed(seed);
    let named = |name: &str| VolumeBlock { name: name.into(), ..VolumeBlock::default() };
    let palette = ["", "air", "brick", "stairs", "planks", "sand", "log", "glass"].map(named);
    let indices = (0..side.pow(3)).map(|_| random.u16(..8)).collect();
    Volume::from_parts(Cell::splat(side), palette.into(), indices).unwrap()
}
