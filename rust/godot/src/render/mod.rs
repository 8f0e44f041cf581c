//! Meshes and materials in the rendering server.
//!
//! This module and `resources` use each other: textures are read from the block types, and a block
//! type or a volume offers scripts a mesh or a thumbnail of itself, which is drawn here.

mod capture;
mod frames;
mod instances;
mod look_tables;
mod looks;
mod material_copy;
mod materials;
mod model;
mod pictures;
mod surface;
mod textures;
mod tint_pages;

use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::prelude::*;
use loam_client::{FarView, TintView, View};
use loam_map::{BlockTable, ChunkPos, TilePos, WorldBounds};
use loam_mesh::SectionPos;

pub use frames::squares_in_strip;
pub use instances::{DrawTarget, MeshCounts};
pub use looks::mean_color;
pub use material_copy::can_draw_blocks;
pub use materials::{SHADER_FOLDER, Style};
pub use model::Model;
pub use textures::{TextureReader, plain_texture};

use crate::budget::Budget;
use crate::pace::Pace;
use crate::resources::LoadedLibrary;

use instances::Instances;
use looks::LookGatherer;
use materials::Materials;

/// How many near meshes, and as many far ones, are submitted even when the budget is spent.
const MIN_MESHES_PER_SECOND: f64 = 360.0;
/// A wave this small is never split over steps. It is all that one dug block can change.
const SMALL_WAVE: usize = 8;

/// Draws one world.
pub struct Renderer {
    // Declared first so that they are dropped first: their meshes refer to the materials.
    instances: Instances<SectionPos>,
    far: Instances<TilePos>,
    materials: Materials,
    textures: TextureReader,
    /// How many block types the looks were made for, and whether for biomes with colours.
    dressed_for: (usize, bool),
    pace: Pace,
    far_pace: Pace,
}

impl Renderer {
    pub fn new(bounds: WorldBounds) -> Self {
        let floor = bounds.cells().min().y;
        Self {
            instances: Instances::new(floor),
            far: Instances::new(floor),
            materials: Materials::new(),
            textures: TextureReader::patient(),
            dressed_for: (0, false),
            pace: Pace::new(MIN_MESHES_PER_SECOND),
            far_pace: Pace::new(MIN_MESHES_PER_SECOND),
        }
    }

    /// Gives each block type its textures, and returns what is wrong with those.
    /// This must come before the world is advanced.
    pub fn dress(
        &mut self,
        view: &mut View,
        table: &BlockTable,
        catalog: &LoadedLibrary,
        has_tints: bool,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        let before = std::mem::replace(&mut self.dressed_for, (table.types().len(), has_tints));
        if before != self.dressed_for || self.textures.has_news() {
            let resource_of = |kind: &_| catalog.resource_of(kind).cloned();
            let (looks, appearances) =
                LookGatherer::new(table, resource_of, &mut self.textures, &mut faults);
            self.materials.set_looks(&looks, has_tints);
            view.set_appearances(appearances);
        }
        faults
    }

    /// Whether any block is drawn with its biome's colour.
    pub fn draws_tints(&self) -> bool {
        self.materials.tint_pages.is_some()
    }

    /// Submits the biomes' colours that have come.
    pub fn update_tints(&mut self, tints: &mut TintView) {
        if let Some(pages) = &mut self.materials.tint_pages {
            pages.update(tints.take_changes());
        }
    }

    /// Submits the meshes that are ready, and hides those that none of `eyes` can see.
    pub fn update(&mut self, view: &mut View, style: &Style, eyes: &[ChunkPos], budget: Budget) {
        let materials = self.materials.apply(style);
        self.instances.set_materials(&materials);
        self.far.set_materials(&materials);

        // First, so that a camera's move comes out of the budget, and again for what an edit has opened.
        self.cull(view, eyes);
        // An edit never waits for a quieter step.
        let owed = self.pace.begin_step().max(usize::from(view.edit_backlog() > 0));
        let mut is_in_wave = false;
        for count in 0.. {
            let minimum = if is_in_wave { SMALL_WAVE.max(owed) } else { owed };
            if count >= minimum && budget.is_spent() {
                break;
            }
            let Some(delivery) = view.next_delivery() else {
                self.pace.note_idle();
                break;
            };
            self.pace.note_done();
            self.instances.upload(delivery.section, &delivery.mesh, &self.materials);
            is_in_wave = delivery.waits;
            if !is_in_wave {
                self.instances.show_uploaded(|section| view.is_visible(section));
            }
        }
        self.cull(view, eyes);
        self.instances.free_some();
    }

    pub fn place(&mut self, target: DrawTarget) {
        let (shadows, far_scenario) = match target.shadows {
            // A hill's sunny side may be culled, and then the side in view has to cast its shadow.
            ShadowCastingSetting::ON => (ShadowCastingSetting::DOUBLE_SIDED, target.scenario),
            ShadowCastingSetting::SHADOWS_ONLY => (target.shadows, Rid::Invalid),
            other => (other, target.scenario),
        };
        self.materials.place(target.placement);
        self.instances.place(DrawTarget { shadows, ..target });
        self.far.place(DrawTarget {
            shadows: ShadowCastingSetting::OFF,
            scenario: far_scenario,
            ..target
        });
    }

    /// The counts of the near view and of the far one.
    pub fn counts(&self) -> [MeshCounts; 2] {
        [self.instances.counts(), self.far.counts()]
    }

    fn cull(&mut self, view: &mut View, eyes: &[ChunkPos]) {
        if view.look_from(eyes) {
            self.instances.cull(|section| view.is_visible(section));
        }
    }

    /// Submits the far view's meshes that are ready, and shows those that can be shown.
    pub fn update_far(&mut self, far_view: &mut FarView, budget: Budget) {
        let owed = self.far_pace.begin_step();
        for count in 0.. {
            if count >= owed && budget.is_spent() {
                break;
            }
            let Some((position, mesh)) = far_view.next_delivery() else {
                self.far_pace.note_idle();
                break;
            };
            self.far_pace.note_done();
            self.far.upload(position, &mesh, &self.materials);
        }
        self.far.show_uploaded(|position| far_view.is_shown(position));
        if far_view.swap() {
            self.far.cull(|position| far_view.is_shown(position));
        }
        self.far.free_some();
    }
}
