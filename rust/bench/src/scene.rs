//! Loaded and lit worlds to measure.

use std::sync::Arc;

use loam_light::Lighting;
use loam_map::{Area, CellBox, Map, WorldBounds, starter};
use loam_terrain::{Generator, GeneratorSettings};

pub struct LitScene {
    pub map: Map,
    pub lighting: Lighting,
}

/// What a [`LitScene`] is made from.
pub struct ScenePlan {
    generator: Arc<dyn Generator>,
    empty: Map,
}

impl ScenePlan {
    pub fn new(settings: &GeneratorSettings, min_y: i32, max_y: i32) -> Self {
        let bounds = WorldBounds::new(min_y, max_y).expect("the heights are in range");
        let table = Arc::new(starter::table());
        let generator = settings.build(0, bounds, &table).expect("the settings are valid");
        Self { generator, empty: Map::new(bounds, table) }
    }

    /// Lights `cells`, and generates them with the ring of columns that this needs.
    pub fn load(&self, cells: CellBox) -> LitScene {
        let mut scene = LitScene { map: self.empty.clone(), lighting: Lighting::default() };
        for position in cells.grown(16).columns() {
            let made = self.generator.generate(position, scene.map.bounds().layers());
            scene.map.load(position, made.expect("the generator is sound").chunks);
        }
        scene.lighting.set_areas(&[Area::covering(cells)], &scene.map);
        scene.relight();
        scene
    }
}

impl LitScene {
    /// Does all that is needed for the light to match the blocks.
    pub fn relight(&mut self) {
        let changes = self.map.take_changes();
        self.lighting.follow(&self.map, &changes);
        while self.lighting.backlog() > 0 {
            for job in self.lighting.next_jobs(&self.map, usize::MAX) {
                self.lighting.finish(job.run());
            }
        }
        self.lighting.take_changes();
    }
}
