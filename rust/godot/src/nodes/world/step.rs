//! One frame of a world.
//!
//! Any script that is called from here may edit, close, reopen or free the world. So the world is
//! looked up afresh for each stage, and no borrow outlives one.

use std::time::Duration;

use godot::classes::World3D;
use godot::prelude::*;
use loam_map::{ChunkPos, Volume};
use loam_server::ScriptTask;

use super::LoamWorld;
use super::preview::is_editor;
use crate::convert::{Placement, ToEngine};
use crate::nodes::clock;
use crate::nodes::objects::LoamObjects;
use crate::nodes::viewer::Audience;
use crate::render::{Renderer, Stage, Style};
use crate::resources::{LoamScriptGenerator, LoamVolume};
use crate::session::{Budget, Session};

/// Guests' edits that are decided each step even when the budget is spent.
const MIN_REQUESTS_PER_STEP: usize = 512;

/// The budget is this many times as long while someone is waiting to see anything at all.
const HURRY: f32 = 6.0;

/// A step in progress. Each stage gives `None` if the world has closed or is gone.
pub(super) struct Step {
    world: InstanceId,
    budget: Budget,
}

impl LoamWorld {
    pub(in crate::nodes) fn step(world: InstanceId) {
        let Ok(mut node) = Gd::<Self>::try_from_instance_id(world) else { return };
        let step = Step { world, budget: node.bind_mut().begin_budget() };
        if is_editor() {
            Self::follow_settings(node.clone());
        }
        Self::step_joining(node);
        step.run();
        // Also when it has closed, so that they go.
        let objects = step.node().and_then(|node| node.bind().objects.get());
        objects.into_iter().for_each(LoamObjects::show);
        if let Some(mut node) = step.node() {
            node.bind_mut().monitors.step_time = step.budget.used();
        }
    }

    /// Puts the meshes and the physics shapes in `scene`, or takes them out of any.
    pub(super) fn place(&mut self, scene: Option<Gd<World3D>>) {
        let (placement, layer) = (Placement::of(&self.base()), self.collision_layer);
        let is_visible = scene.is_some() && self.base().is_visible_in_tree();
        let Ok(session) = self.session_mut() else { return };
        session.colliders.place(
            scene.as_ref().map_or(Rid::Invalid, |it| it.get_space()),
            placement,
            layer,
        );
        if let Some(renderer) = &mut session.renderer {
            let scenario =
                scene.filter(|_| is_visible).map_or(Rid::Invalid, |it| it.get_scenario());
            renderer.place(Stage { scenario, placement });
        }
    }

    fn begin_budget(&mut self) -> Budget {
        let is_hurried = is_editor() || self.session_mut().is_ok_and(Session::is_arriving);
        Budget::starting_now(self.frame_budget_msec * if is_hurried { HURRY } else { 1.0 })
    }

    fn style(&self) -> Style {
        Style {
            overrides: [&self.opaque_material, &self.cutout_material, &self.blended_material]
                .map(Clone::clone),
            daylight: self.daylight,
            sky_color: self.sky_color,
            minimum_light: self.minimum_light,
        }
    }
}

impl Step {
    /// One with a minute to spend, for a script that has chosen to wait.
    pub(super) fn unhurried(world: InstanceId) -> Self {
        Self { world, budget: Budget::starting_now(60_000.0) }
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.budget.is_spent()
    }

    fn run(&self) -> Option<()> {
        LoamWorld::tell_opening(self.node()?);
        LoamWorld::warn_of_late_settings(&mut self.node()?);
        if !is_editor() {
            self.see_own_player_off()?;
            // First, so that the world's script misses none of this frame's events.
            LoamWorld::find_simulators(&mut self.node()?).ok()?;
        }
        self.receive()?;
        self.tell_events()?;
        self.decide_requests()?;
        self.run_generator_script()?;
        if !is_editor() {
            self.simulate()?;
        }
        let now = clock();
        self.prepare_saving(now)?;
        self.advance(now)?;
        self.tell_events().map(drop)
    }

    fn receive(&self) -> Option<()> {
        let mut node = self.node()?;
        let placement = Placement::of(&node);
        let mut node = node.bind_mut();
        let (network, daylight) = (node.network.get(), node.daylight);
        let interval = Duration::try_from_secs_f64(node.autosave_interval).ok();
        let session = node.session_mut().ok()?;
        let moves =
            network.map(|mut network| network.bind_mut().exchange(&mut session.world, &placement));
        if let Some(server) = session.world.server() {
            server.set_daylight(if daylight.is_finite() { daylight } else { 1.0 });
            server.set_autosave_interval(interval.filter(|interval| !interval.is_zero()));
        }
        session.learn_new_types();
        session.world.receive(clock());
        session.names.extend_to(session.world.map().table());
        node.daylight = session.world.replica().map_or(daylight, |replica| replica.daylight());
        drop(node);
        moves.into_iter().flatten().for_each(|moved| moved.apply());
        Some(())
    }

    /// Both `edited` handlers run before the next edit is filtered, so no item is spent twice.
    fn decide_requests(&self) -> Option<()> {
        for count in 0.. {
            if count >= MIN_REQUESTS_PER_STEP && self.budget.is_spent() {
                break;
            }
            let Some(request) = self.with(|it| it.world.server()?.next_request())? else { break };
            // The RPCs that came before it may change what it replaces, or the filter's mind.
            let had_events = self.tell_events()?;
            if self.deliver_packets()? || had_events {
                continue;
            }
            let is_allowed = LoamWorld::allows(&self.node()?, &request);
            self.with(|session| session.world.server().map(|server| server.decide(is_allowed)))?;
            self.tell_events()?;
        }
        self.tell_events().map(drop)
    }

    /// No script is running here, so none is saved halfway through moving something.
    fn prepare_saving(&self, now: Duration) -> Option<()> {
        let is_due = |it: &mut Session| {
            it.saves.is_asked_for() || it.world.server().is_some_and(|it| it.is_autosave_due(now))
        };
        if self.with(is_due)? {
            self.hear_players()?;
            self.with(|it| it.world.server().map(|server| it.saves.begin(server)))?;
        }
        Some(())
    }

    pub(super) fn run_generator_script(&self) -> Option<()> {
        let next = |session: &mut Session| {
            let task = session.world.server()?.next_script_task()?;
            let volume = Volume::from_chunk(&task.chunk, session.world.map().table());
            Some((session.script.clone()?, task, LoamVolume::window(volume), session.world.seed()))
        };
        while let Some((script, task, volume, seed)) = self.with(next)? {
            LoamScriptGenerator::generate(
                script,
                volume.clone(),
                task.origin.to_engine(),
                task.step.into(),
                seed,
            );
            if let Some(problem) =
                self.with(|session| finish_task(session, task, &volume.bind().volume))?
            {
                self.fail(&problem)?;
            }
            if self.budget.is_spent() {
                break;
            }
        }
        Some(())
    }

    /// The part that runs no script.
    pub(super) fn advance(&self, now: Duration) -> Option<()> {
        let mut node = self.node()?;
        let audience = Audience::of(&node, &Placement::of(&node));
        let scene = node.is_inside_tree().then(|| node.get_world_3d()).flatten();
        let mut node = node.bind_mut();
        let session = node.session_mut().ok()?;
        session.make_postponed_edits();
        if session.renderer.is_none() && !audience.viewers.is_empty() {
            session.renderer = Some(Renderer::new(session.world.map().bounds()));
        }
        node.place(scene);

        let (style, is_culled) = (node.style(), node.occlusion_culling);
        let Session { world, catalog, renderer, colliders, .. } = node.session_mut().ok()?;
        renderer.iter_mut().for_each(|renderer| renderer.dress(world, catalog));
        world.set_viewers(&audience.viewers);
        world.advance(now);
        // Bodies are the largest pieces of work, so they go first and meshes fill what is left.
        let has_caught_up = colliders.update(world.map(), &audience.reaches, self.budget);
        if let Some(renderer) = renderer.as_mut() {
            // From inside the ground one sees through it, so then nothing is hidden.
            let is_buried = |&eye: &_| {
                world.map().get(eye).is_some_and(|it| world.map().table()[it].is_opaque_cube())
            };
            let eyes = if is_culled && !audience.eyes.iter().any(is_buried) {
                &audience.eyes[..]
            } else {
                &[]
            };
            let eyes: Vec<ChunkPos> = eyes.iter().map(|&eye| ChunkPos::of(eye)).collect();
            renderer.update(world, &style, &eyes, self.budget);
            renderer.update_far(world.horizon(), self.budget);
        }
        world.finish_step(has_caught_up);
        Some(())
    }

    pub(super) fn node(&self) -> Option<Gd<LoamWorld>> {
        Gd::try_from_instance_id(self.world).ok()
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Session) -> T) -> Option<T> {
        self.node()?.bind_mut().session_mut().ok().map(work)
    }
}

/// Hands the script's result to the server, and returns what was wrong with it.
fn finish_task(session: &mut Session, mut task: ScriptTask, volume: &Volume) -> Option<String> {
    session.learn_new_types();
    let mut write =
        |session: &Session| volume.write_over(&mut task.chunk, session.world.map().table()).err();
    let unknown = write(session).and_then(|names| match session.learn_colors(&names) {
        Ok(()) => write(session),
        Err(_) => Some(names),
    });
    session.world.server()?.finish_script_task(task);
    unknown.map(|names| format!("the generator script uses blocks that the library lacks, so its work on those chunks is left out: {names:?}"))
}
