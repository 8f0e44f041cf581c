//! Terrain for Godot's own physics.
//!
//! `colliders` decides where there are static bodies, and `stack` keeps the shapes of one. `visitors`
//! are the game's bodies and areas: `holds` keeps them from falling where nothing is loaded, `carpets`
//! from catching on floors, `impacts` and `early_contact` from going through those, and `sleepers` from
//! floating. `probe` is the other way round: Godot's bodies as a `LoamBody` meets them.

mod carpets;
mod colliders;
mod early_contact;
mod extent;
mod holds;
mod impacts;
mod probe;
mod shapes;
mod sleepers;
mod stack;
mod static_body;
mod visitors;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use loam_light::EditMark;
use loam_map::{CellBox, Map};

use carpets::Carpets;
use colliders::Colliders;
pub use colliders::{MAX_DISTANCE, Reach};
pub use extent::Extent;
use holds::Holds;
use impacts::Impacts;
pub use probe::{Contact, Probe, Sounding};
use sleepers::Sleepers;
pub use static_body::BodySettings;
use visitors::Visitors;

use crate::budget::Budget;

/// One world's part in Godot's physics.
pub struct WorldPhysics {
    colliders: Colliders,
    visitors: Visitors,
    holds: Holds,
    sleepers: Sleepers,
    /// `None` under Godot Physics.
    impacts: Option<Impacts>,
    /// `None` under Jolt.
    carpets: Option<Carpets>,
    /// Whether bodies get ground wherever they go. A game turns that off by giving no viewer any.
    follows_bodies: bool,
}

impl WorldPhysics {
    pub fn new() -> Self {
        let engine =
            ProjectSettings::singleton().get_setting_with_override("physics/3d/physics_engine");
        let is_jolt = engine.to_string().contains("Jolt");
        Self {
            colliders: Colliders::new(is_jolt),
            carpets: (!is_jolt).then(Carpets::default),
            visitors: Visitors::default(),
            holds: Holds::default(),
            sleepers: Sleepers::default(),
            impacts: is_jolt.then(Impacts::default),
            follows_bodies: true,
        }
    }

    pub fn configure(&mut self, settings: BodySettings) {
        if self.colliders.settings() != Some(settings) {
            self.colliders.configure(settings);
            if let Some(carpets) = &mut self.carpets {
                carpets.configure(settings);
            }
            static_body::flush_changes(settings.space);
        }
    }

    /// Follows the viewers and the blocks as they are `now`, and gives the moment of the oldest change
    /// that is left. `reaches` has `None` for a viewer without collision.
    pub fn update(
        &mut self,
        map: &Map,
        reaches: &[Option<Reach>],
        now: EditMark,
        budget: Budget,
    ) -> Option<EditMark> {
        self.follows_bodies = reaches.is_empty() || reaches.iter().any(Option::is_some);
        let bodies = self.visitors.bodies().filter(|_| self.follows_bodies);
        let bodies = bodies.map(|body| Reach::new(body.ahead, 0));
        let reaches: Vec<Reach> = reaches.iter().flatten().copied().chain(bodies).collect();
        self.colliders.update(map, &reaches, &self.visitors, now, budget)
    }

    /// Gives each body its ground just before Godot moves it, or else holds it still. Returns the
    /// places that have to be loaded for that. `belongings` is a node whose rigid bodies wait while the
    /// world is out of its space.
    pub fn before_step(&mut self, map: &Map, belongings: Option<&Node>) -> Vec<CellBox> {
        let Some(settings) = self.colliders.settings() else { return Vec::new() };
        self.visitors.refresh(settings);
        let mut waiting = belongings.map(visitors::rigid_bodies_of).unwrap_or_default();
        let mut anchors = Vec::new();
        let bodies: Vec<_> = self.visitors.bodies().filter(|_| self.follows_bodies).collect();
        let mut slept = std::mem::take(&mut self.sleepers);
        for body in &bodies {
            let has_ground = self.colliders.require(map, body.next, &self.visitors);
            self.sleepers.watch(body, has_ground, map, &mut slept);
            if let Some(rigid) = body.falling() {
                anchors.push(body.ahead.grown(loam_map::Solids::MARGIN));
                if !has_ground {
                    waiting.push(rigid);
                } else if self.impacts.is_none() {
                    early_contact::advance(body, map, settings);
                }
            }
        }
        self.holds.replace(waiting);
        if let Some(impacts) = &mut self.impacts {
            impacts.foresee(map, &bodies);
        }
        if let Some(carpets) = &mut self.carpets {
            carpets.follow(map, &bodies, settings);
        }
        anchors
    }
}
