//! A world's meshes and physics shapes, from frame to frame. No script runs here.

use glam::{DVec3, Vec4};
use godot::classes::World3D;
use godot::prelude::*;

use super::LoamWorld;
use super::scene::scene_of;
use crate::budget::Budget;
use crate::convert::Placement;
use crate::nodes::viewer::Audience;
use crate::render::{self, Ambience, DrawTarget, Renderer, Style};
use crate::session::Session;

impl LoamWorld {
    /// Has the land round `audience` loaded and meshed.
    pub(super) fn look(this: &mut Gd<Self>, audience: &Audience) -> Option<()> {
        let mut node = this.bind_mut();
        let session = node.session_mut().ok()?;
        session.is_seen = !audience.viewers.is_empty();
        let table = session.world.map().table().clone();
        if session.renderer.is_none() && session.is_seen {
            session.renderer = Some(Renderer::new(session.world.map().bounds()));
        }
        let has_tints = session.world.game().info(session.world.grid).has_tints;
        let faults = session.renderer.as_mut().map(|renderer| {
            let catalog = session.world.shared.catalog.borrow();
            renderer.dress(&mut session.world.local().view, &table, &catalog, has_tints)
        });
        session.world.local().tints.is_drawn =
            session.renderer.as_ref().is_some_and(Renderer::draws_tints);
        session.world.local().set_viewers(&audience.viewers);
        node.place();
        faults.iter().flatten().for_each(|fault| crate::log::warning("LoamWorld", fault));
        Some(())
    }

    /// Submits the physics shapes and the meshes that are ready.
    pub(super) fn draw(&mut self, audience: &Audience, budget: Budget) -> Option<()> {
        let style = self.style();
        let Session { world, renderer, physics, .. } = self.session_mut().ok()?;
        let budget = budget.less(renderer.as_ref().map(|it| it.culling_time).unwrap_or_default());
        // Bodies are the largest pieces of work, so they go first and meshes fill what is left.
        let now = world.local().now();
        let behind_since = physics.update(&world.map(), &audience.reaches, now, budget);
        world.local().unpresented_since = behind_since;

        let (renderer, mut world) = (renderer.as_mut()?, world.local());
        renderer.update_tints(&mut world.tints);
        renderer.update(&mut world.view, &style, budget);
        renderer.update_far(&mut world.far_view, budget);
        Some(())
    }

    /// Chooses what the cameras and the lights draw, as they now stand.
    pub(in crate::nodes) fn cull(this: &mut Gd<Self>) -> Option<()> {
        this.bind().session()?.renderer.as_ref()?;
        let scene = scene_of(this);
        let mut node = this.bind_mut();
        let Session { world, renderer, .. } = node.session_mut().ok()?;
        let world = &mut *world.local();
        renderer.as_mut()?.cull(&scene, &mut world.view.occlusion, &mut world.far_view);
        Some(())
    }

    /// Has the meshes and the physics shapes follow the node.
    pub(super) fn place(&mut self) {
        let scene = self.base().is_inside_tree().then(|| self.base().get_world_3d()).flatten();
        self.place_in(scene);
    }

    /// Puts the meshes and the physics shapes in `scene`, or takes them out of any.
    pub(super) fn place_in(&mut self, scene: Option<Gd<World3D>>) {
        let Some(Session { world, is_seen, .. }) = self.session() else { return };
        // A world that the player has left goes at once, and not piece by piece as it is unloaded.
        let is_present = *is_seen || world.holds_local_player();
        let scene = scene.filter(|_| is_present);
        let settings = self.body_settings(scene.as_ref().map_or(Rid::Invalid, |it| it.get_space()));
        let shown = scene.filter(|_| *is_seen && self.base().is_visible_in_tree());
        let target = DrawTarget {
            scenario: shown.map_or(Rid::Invalid, |it| it.get_scenario()),
            placement: Placement::drawn(&self.to_gd()),
            layers: self.layers,
            shadows: self.cast_shadow,
            gi_mode: self.gi_mode,
        };
        let Ok(session) = self.session_mut() else { return };
        session.physics.configure(settings);
        if let Some(renderer) = &mut session.renderer {
            renderer.place(target);
        }
    }

    fn style(&self) -> Style {
        Style {
            overrides: [&self.opaque_material, &self.cutout_material, &self.blended_material]
                .map(Clone::clone),
            ambience: self.ambience(),
        }
    }

    pub(in crate::nodes) fn ambience(&self) -> Ambience {
        Ambience {
            daylight: self.daylight,
            sky_color: self.sky_color,
            minimum_light: if self.workshop.is_full_bright { 1.0 } else { self.minimum_light },
        }
    }

    /// The red, green, blue and sky light at a `point` in cells, each 0 to 1. `None` while it is closed.
    pub(in crate::nodes) fn levels_at(&self, point: DVec3) -> Option<Vec4> {
        let world = &self.session()?.world;
        Some(render::levels_at(point, &world.map(), world.game().world(world.grid).light()))
    }

    pub(in crate::nodes) fn set_daylight_of_sky(&mut self, daylight: f32, color: Color) {
        (self.daylight, self.sky_color) = (daylight, color);
    }
}
