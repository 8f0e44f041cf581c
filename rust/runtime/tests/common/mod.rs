//! Worlds driven as an engine would drive them.

#![allow(dead_code, reason = "each test file uses some of these")]

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{Block, Cell, CellBox, Edit, Map, WorldBounds};
use loam_mesh::{Appearance, Appearances, LookId, SectionMesh, SectionPos};
use loam_protocol::EditRecord;
use loam_runtime::{Blueprint, Event, Viewer, WaitId, World};
use loam_server::Server;
use loam_terrain::GeneratorSettings;

pub struct Game {
    pub world: World,
    pub events: Vec<Event>,
    /// What would be on the screen.
    pub shown: HashMap<SectionPos, SectionMesh>,
    pub filter: fn(&EditRecord) -> bool,
    pub eye: Option<Cell>,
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
        Self { world, events: Vec::new(), shown: HashMap::new(), filter: |_| true, eye: None }
    }

    pub fn block(&self, name: &str) -> Block {
        self.world.map().table().block(name).unwrap()
    }

    pub fn set(&mut self, cell: Cell, name: &str) {
        self.world.edit(&Edit::Block { cell, block: self.block(name) }, 0).unwrap();
    }

    pub fn look_from(&mut self, cell: Cell, distance: u32) {
        self.eye = Some(cell);
        self.world.set_viewers(&[Viewer { id: 1, cell, distance }]);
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

pub fn appearances(map: &Map) -> Appearances {
    Appearances(
        (0..map.table().types().len() as u16).map(|id| Appearance::plain(LookId(id))).collect(),
    )
}
