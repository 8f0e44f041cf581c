//! The objects near the viewers, as scenes and as crowds.

use std::f32::consts::{PI, TAU};
use std::rc;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use godot::classes::Mesh;
use godot::prelude::*;
use loam_map::Cell;
use loam_objects::{Object, ObjectId};
use loam_runtime::{Viewer, World};
use rustc_hash::FxHashMap;

use super::LoamObjects;
use super::crowd::Crowd;
use super::handle::LoamObject;
use crate::convert::Placement;
use crate::nodes::scenes;
use crate::nodes::viewer::Audience;
use crate::nodes::world::LoamWorld;
use crate::nodes::world_link::Weak;
use crate::session::Session;
use crate::session::clock;

/// A guest hears of moves about this often, and a little more hides the jitter.
const GUEST_GLIDE: Duration = Duration::from_millis(150);
/// A longer move is a jump, and is not glided along.
const MAX_GLIDE_CELLS: f64 = 8.0;
const TURNING_PER_SECOND: f32 = 12.0;
const MAX_NEW_SCENES_PER_FRAME: usize = 64;
/// With this many shown, the objects are looked at only after a tick or this long, and not each frame.
const MANY: usize = 256;
const CASTING_INTERVAL: Duration = Duration::from_millis(100);
/// One that is shown stays so for this much further, so that it does not flicker at the rim.
const SLACK_CELLS: f64 = 4.0;

#[derive(Default)]
pub(super) struct Stage {
    /// That of the opening of the world whose objects these are.
    token: rc::Weak<InstanceId>,
    actors: FxHashMap<ObjectId, Actor>,
    costumes: Vec<Costume>,
    shown_at: Duration,
    /// The time and the tick of the last look at the objects themselves.
    cast_at: (Duration, u64),
}

struct Actor {
    /// It glides between these, from that time on.
    way: [DVec3; 2],
    set_out_at: Duration,
    /// As it is drawn, and as it is.
    facing: [f32; 2],
    cast_at: Duration,
    /// Its costume's number and its light, if it is one of a crowd.
    extra: Option<(usize, [f32; 3])>,
    /// It is not made again if a script frees it.
    node: Option<Puppet>,
}

/// A copy of a scene, which goes when this does.
struct Puppet {
    node: Weak<Node3D>,
    transform: Transform3D,
}

/// What one frame does to nodes. That can run scripts, so it waits until nothing is borrowed.
#[derive(Default)]
struct Cues {
    entrances: Vec<(Gd<LoamObject>, ObjectId, Gd<PackedScene>, Transform3D)>,
    moves: Vec<(Weak<Node3D>, Transform3D)>,
}

/// What a type is shown as.
struct Costume {
    name: Arc<str>,
    scene: Option<Gd<PackedScene>>,
    mesh: Option<Gd<Mesh>>,
    crowd: Crowd,
}

/// What one frame goes by.
struct Frame {
    now: Duration,
    elapsed: Duration,
    glide: Duration,
    placement: Placement,
    viewers: Vec<Viewer>,
    daylight: f32,
}

impl LoamObjects {
    pub fn show(mut this: Gd<Self>) {
        let mut stage = std::mem::take(&mut this.bind_mut().stage);
        let world = this.bind().link.resolve(&this).filter(|_| this.is_inside_tree());
        let Some(cues) = world.and_then(|world| this.bind().direct(&mut stage, world)) else {
            return;
        };
        for Costume { mesh, crowd, .. } in &mut stage.costumes {
            if !crowd.submit(mesh.clone(), &mut this.clone().upcast()) {
                *crowd = Crowd::default();
            }
        }
        this.bind_mut().stage = stage;
        for (node, transform) in cues.moves {
            scenes::place(&node, transform);
        }
        for (object, id, scene, transform) in cues.entrances {
            Self::bring_on(&mut this, &object, id, &scene, transform);
        }
    }

    /// `None` if the world is closed.
    fn direct(&self, stage: &mut Stage, mut node: Gd<LoamWorld>) -> Option<Cues> {
        let placement = Placement::of(&node);
        let (viewers, daylight) = (Audience::of(&node).viewers, node.bind().daylight);
        let mut node = node.bind_mut();
        let session = node.session_mut().ok()?;
        if !stage.token.ptr_eq(&session.handles.token()) {
            *stage = Stage { token: session.handles.token(), ..Stage::default() };
        }
        let rate = session
            .world
            .hosted()
            .ok()
            .map(|it| it.simulation().settings().map_or(20, |it| it.ticks_per_second()));
        let glide = rate.map_or(GUEST_GLIDE, |rate| Duration::from_millis(1200) / rate);
        let (now, tick, mut cues) =
            (clock(), session.world.game().weather(session.world.grid).tick, Cues::default());
        let frame = Frame {
            now,
            elapsed: now - std::mem::replace(&mut stage.shown_at, now),
            glide,
            placement,
            viewers,
            daylight,
        };
        if stage.actors.len() < MANY
            || tick != stage.cast_at.1
            || now >= stage.cast_at.0 + CASTING_INTERVAL
        {
            stage.cast_at = (now, tick);
            self.cast(stage, session, &frame, &mut cues);
        }
        let basis = placement.basis();
        for actor in stage.actors.values_mut() {
            actor.turn(frame.elapsed);
            let transform = actor.transform(&frame, basis);
            if let Some((costume, light)) = actor.extra {
                stage.costumes[costume].crowd.add(transform, light);
            } else if let Some(puppet) = actor.node.as_mut().filter(|it| it.transform != transform)
            {
                puppet.transform = transform;
                cues.moves.push((puppet.node.clone(), transform));
            }
        }
        Some(cues)
    }

    /// Decides which objects are shown and as what, and where each is heading.
    fn cast(&self, stage: &mut Stage, session: &mut Session, frame: &Frame, cues: &mut Cues) {
        stage.costumes.iter_mut().for_each(|costume| costume.refresh(self));
        let eyes: Vec<DVec3> = frame.viewers.iter().map(|viewer| viewer.cell.as_dvec3()).collect();
        for (viewer, &eye) in frame.viewers.iter().zip(&eyes) {
            let reach = f64::from(viewer.distance.min(self.view_distance.max(0) as u32));
            for (squared, object) in session.world.population().within(eye, reach + SLACK_CELLS) {
                let number = stage.costume_of(&object.facts.type_name, self);
                let Costume { scene, mesh, .. } = &stage.costumes[number];
                let is_due = stage
                    .actors
                    .get(&object.id)
                    .map_or(squared <= reach * reach, |it| it.cast_at != frame.now);
                if !is_due || object.facts.peer.is_some() || (scene.is_none() && mesh.is_none()) {
                    continue;
                }
                let actor = stage.actors.entry(object.id).or_insert_with(|| Actor::new(object));
                actor.head_for(object, frame);
                let near =
                    f64::from(self.scene_distance) + SLACK_CELLS * f64::from(actor.node.is_some());
                let is_close = || eyes.iter().any(|eye| eye.distance(object.point()) <= near);
                actor.extra = None;
                match scene.as_ref().filter(|_| mesh.is_none() || is_close()) {
                    Some(_) if actor.node.is_some() => {}
                    Some(scene) if cues.entrances.len() < MAX_NEW_SCENES_PER_FRAME => {
                        let transform = actor.transform(frame, frame.placement.basis());
                        cues.entrances.push((
                            session.handles.of(object),
                            object.id,
                            scene.clone(),
                            transform,
                        ));
                    }
                    _ => {
                        actor.node = None;
                        actor.extra = mesh.as_ref().map(|_| {
                            (
                                number,
                                light_on(
                                    object,
                                    session.world.game().world(session.world.grid),
                                    frame.daylight,
                                ),
                            )
                        });
                    }
                }
            }
        }
        stage.actors.retain(|_, actor| actor.cast_at == frame.now);
    }

    fn bring_on(
        this: &mut Gd<Self>,
        object: &Gd<LoamObject>,
        id: ObjectId,
        scene: &Gd<PackedScene>,
        transform: Transform3D,
    ) {
        let node = scenes::instantiate(scene, "LoamObjectType.scene");
        let puppet = Puppet { node: Weak::new(node.as_ref()), transform };
        if !this.is_instance_valid() || !this.is_inside_tree() {
            return;
        }
        this.bind_mut().stage.actors.entry(id).and_modify(|actor| actor.node = Some(puppet));
        let Some(mut node) = node else { return };
        let scale = node.get_scale();
        node.set_transform(
            this.get_global_transform().affine_inverse() * transform.scaled_local(scale),
        );
        node.set("object", &object.to_variant());
        if this.is_instance_valid() {
            this.add_child(&node);
        }
    }
}

impl Stage {
    pub fn node_of(&self, id: ObjectId) -> Option<Gd<Node3D>> {
        self.actors.get(&id)?.node.as_ref()?.node.get()
    }

    fn costume_of(&mut self, name: &Arc<str>, objects: &LoamObjects) -> usize {
        self.costumes.iter().position(|it| it.name == *name).unwrap_or_else(|| {
            let mut costume =
                Costume { name: name.clone(), scene: None, mesh: None, crowd: Crowd::default() };
            costume.refresh(objects);
            self.costumes.push(costume);
            self.costumes.len() - 1
        })
    }
}

impl Costume {
    fn refresh(&mut self, objects: &LoamObjects) {
        let kind = objects.type_named(&StringName::from(&*self.name));
        (self.scene, self.mesh) =
            kind.map(|it| (it.bind().scene.clone(), it.bind().mesh.clone())).unwrap_or_default();
    }
}

impl Actor {
    fn new(object: &Object) -> Self {
        let (way, facing) = ([object.point(); 2], [object.motion.facing; 2]);
        Self {
            way,
            set_out_at: Duration::ZERO,
            facing,
            cast_at: Duration::ZERO,
            extra: None,
            node: None,
        }
    }

    fn head_for(&mut self, object: &Object, frame: &Frame) {
        if object.point() != self.way[1] {
            let from =
                Some(self.point(frame)).filter(|it| it.distance(object.point()) <= MAX_GLIDE_CELLS);
            (self.way, self.set_out_at) =
                ([from.unwrap_or(object.point()), object.point()], frame.now);
        }
        (self.facing[1], self.cast_at) = (object.motion.facing, frame.now);
    }

    fn turn(&mut self, elapsed: Duration) {
        let [drawn, wanted] = self.facing;
        if drawn != wanted {
            let (turn, most) = (
                (wanted - drawn + PI).rem_euclid(TAU) - PI,
                TURNING_PER_SECOND * elapsed.as_secs_f32(),
            );
            self.facing[0] = if turn.abs() <= most { wanted } else { drawn + most.copysign(turn) };
        }
    }

    fn point(&self, frame: &Frame) -> DVec3 {
        self.way[0]
            .lerp(self.way[1], (frame.now - self.set_out_at).div_duration_f64(frame.glide).min(1.0))
    }

    /// Where it is drawn, in global space. `basis` is the world's.
    fn transform(&self, frame: &Frame, basis: Basis) -> Transform3D {
        let (sin, cos) = self.facing[0].sin_cos();
        let rows = basis
            .rows
            .map(|row| Vector3::new(row.x * cos - row.z * sin, row.y, row.x * sin + row.z * cos));
        Transform3D::new(Basis { rows }, frame.placement.global_point(self.point(frame)))
    }
}

impl Drop for Puppet {
    fn drop(&mut self) {
        self.node.get().into_iter().for_each(|mut node| node.queue_free());
    }
}

/// As a linear colour.
fn light_on(object: &Object, world: &World, daylight: f32) -> [f32; 3] {
    let cell: Cell =
        (object.point() + DVec3::Y * f64::from(object.facts.size.y / 2.0)).floor().as_ivec3();
    let light = world.light().get(cell).unwrap_or_default();
    let strength = |level: u8| (f32::from(level) / 15.0).powi(2);
    light.block.map(|level| strength(level).max(strength(light.sky) * daylight).max(0.01))
}
