//! The natural landscape.
//!
//! [`land`] decides what each X and Z is like, a [`ColumnPlan`] holds that for one column, and the
//! [`features`] paint it on a [`ColumnCanvas`] in turn. Whatever crosses a border is worked out afresh by
//! every column that it touches.

mod canvas;
mod far;
mod features;
mod field;
mod land;
mod plan;
mod stamp;
#[cfg(test)]
mod tests;

use loam_map::{Chunk, ColumnPos, Layers, Tile, TilePos, TintColors, WorldBounds};

use crate::settings::BlockResolver;
use crate::{Generator, TerrainSettings};
use canvas::ColumnCanvas;
pub use features::grow_tree;
use features::{Bedrock, Caves, Grottoes, Ground, Ores, Plants, Structures, TREE_REACH, Trees};
use land::{BiomeTints, Land, LandGrid};
use loam_map::Random;
use plan::ColumnPlan;

/// Added to every seed. It is chosen for the view from the origin with seed 0, which is the first
/// that every user sees.
const SEED_OFFSET: i64 = 26;

/// The generator behind [`TerrainSettings`].
pub struct LandscapeGenerator {
    land: Land,
    tints: BiomeTints,
    plants: Plants,
    trees: Trees,
    ground: Ground,
    caves: Caves,
    ores: Ores,
    grottoes: Grottoes,
    structures: Structures,
    bedrock: Bedrock,
}

impl LandscapeGenerator {
    /// The generator for `settings`, which have been checked.
    pub fn new(
        settings: &TerrainSettings,
        seed: i64,
        bounds: WorldBounds,
        blocks: &mut BlockResolver,
    ) -> Self {
        let random = Random::new(seed.wrapping_add(SEED_OFFSET));
        Self {
            land: Land::new(settings, random.named("land")),
            tints: BiomeTints::new(&settings.biomes),
            plants: Plants::new(settings, random.named("plants"), blocks),
            trees: Trees::new(settings, random.named("trees"), blocks),
            ground: Ground::new(settings, blocks),
            caves: Caves::new(settings, random.named("caves")),
            ores: Ores::new(settings, random.named("ores"), blocks),
            grottoes: Grottoes::new(settings, random.named("grottoes"), blocks),
            structures: Structures::new(settings, random.named("structures"), blocks),
            bedrock: Bedrock::new(settings, bounds, random.named("bedrock"), blocks),
        }
    }

    /// Paints the sea, the ground and all that is in it.
    fn paint_ground(&self, plan: &ColumnPlan, patch: &LandGrid, canvas: &mut ColumnCanvas) {
        let strata = self.ground.strata(plan);
        let mut caves = self.caves.under(plan, patch);
        for layer in strata.layers().intersection(canvas.layers).iter() {
            let hollow = caves.hollow(layer);
            let stone = strata.paint(layer, &hollow, canvas);
            self.ores.paint(layer, &stone, canvas);
            self.grottoes.paint(layer, &hollow, plan, canvas);
        }
    }
}

impl Generator for LandscapeGenerator {
    fn generate(&self, column: ColumnPos, layers: Layers) -> Vec<Chunk> {
        if layers.is_empty() {
            return Vec::new();
        }
        let trunks = column.cells(layers).grown(TREE_REACH);
        let patch = LandGrid::new(&self.land, trunks);
        let plan = ColumnPlan::new(column, &patch);
        // A structure keeps away every tree that could touch it.
        let structures = self.structures.place(&self.land, trunks.grown(TREE_REACH));
        let trees = self.trees.place(&patch, trunks, &structures);

        // What grows is painted first, so that it needs no care not to cut into the ground.
        let mut canvas = ColumnCanvas::new(column, layers);
        self.plants.paint(&plan, &structures, &mut canvas);
        trees.iter().for_each(|tree| tree.shape.crown.paint(tree.root, &mut canvas));
        trees.iter().for_each(|tree| tree.shape.wood.paint(tree.root, &mut canvas));
        self.paint_ground(&plan, &patch, &mut canvas);
        structures.iter().for_each(|placed| placed.stamp.paint(placed.corner, &mut canvas));
        self.bedrock.paint(&mut canvas);
        canvas.finish()
    }

    fn sample(&self, position: TilePos, bounds: WorldBounds) -> Tile {
        far::sample(&self.land, &self.ground, &self.trees, position, bounds)
    }

    fn has_tints(&self) -> bool {
        !self.tints.are_white()
    }

    fn tints(&self, x: i32, z: i32) -> TintColors {
        self.tints.at(self.land.climate(self.land.sample(x, z)))
    }
}
