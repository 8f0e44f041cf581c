//! The objects near the viewers, as scenes and as crowds.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};
use std::rc;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use loam_map::Cell;
use loam_objects::{Object, ObjectId};
use loam_runtime::World;
use rustc_hash::FxHashMap;

use super::LoamObjects;
use super::crowd::Crowd;
use super::handle::LoamObject;
use crate::convert::Placement;
use crate::nodes::clock;
use crate::nodes::viewer::Audience;
use crate::nodes::world::LoamWorld;
use crate::nodes::world_link::Weak;
use crate::resources::LoamObjectType;

/// A guest hears of moves about this often, and a little more hides the jitter.
const GUEST_GLIDE: Duration = Duration::from_millis(150);
/// A longer move is a jump, and is not glided along.
const MAX_GLIDE_CELLS: f64 = 8.0;
const TURNING_PER_SECOND: f32 = 12.0;
const MAX_NEW_SCENES_PER_FRAME: usize = 64;
/// One that is shown stays so for this much further, so that it does not flicker at the rim.
const SLACK_CELLS: f64 = 4.0;

#[derive(Default)]
pub(super) struct Stage {
    /// That of the opening of the world whose objects these are.
    token: rc::Weak<InstanceId>,
    actors: FxHashMap<ObjectId, Actor>,
    crowds: BTreeMap<Arc<str>, Crowd>,
    shown_at: Duration,
}

struct Actor {
    /// It glides between these, from that time on.
    way: [DVec3; 2],
    set_out_at: Duration,
    facing: f32,
    shown_at: Duration,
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
    scene: Option<Gd<PackedScene>>,
    has_mesh: bool,
}

impl LoamObjects {
    pub fn show(mut this: Gd<Self>) {
        let mut stage = std::mem::take(&mut this.bind_mut().stage);
        let world = this.bind().link.resolve(&this).filter(|_| this.is_inside_tree());
        let Some(cues) = world.and_then(|world| this.bind().direct(&mut stage, world)) else {
            return;
        };
        stage.crowds.retain(|name, crowd| {
            let mesh = this
                .bind()
                .type_named(&StringName::from(&**name))
                .and_then(|kind| kind.bind().mesh.clone());
            crowd.submit(mesh, &mut this.clone().upcast())
        });
        this.bind_mut().stage = stage;
        for (node, transform) in cues.moves {
            if let Some(mut node) = node.get().filter(|node| node.is_inside_tree()) {
                let scale = node.get_scale();
                node.set_global_transform(transform.scaled_local(scale));
            }
        }
        for (object, id, scene, transform) in cues.entrances {
            Self::bring_on(&mut this, &object, id, &scene, transform);
        }
    }

    /// `None` if the world is closed.
    fn direct(&self, stage: &mut Stage, mut node: Gd<LoamWorld>) -> Option<Cues> {
        let placement = Placement::of(&node);
        let viewers = Audience::of(&node, &placement).viewers;
        let daylight = node.bind().daylight;
        let mut node = node.bind_mut();
        let session = node.session_mut().ok()?;
        if !stage.token.ptr_eq(&session.handles.token()) {
            *stage = Stage { token: session.handles.token(), ..Stage::default() };
        }
        let rate = session
            .world
            .server()
            .map(|it| it.simulation().settings().map_or(20, |it| it.ticks_per_second()));
        let glide = rate.map_or(GUEST_GLIDE, |rate| Duration::from_millis(1200) / rate);
        let (now, mut cues, mut costumes) =
            (clock(), Cues::default(), FxHashMap::<Arc<str>, Costume>::default());
        let elapsed = now - std::mem::replace(&mut stage.shown_at, now);
        let eyes: Vec<DVec3> = viewers.iter().map(|viewer| viewer.cell.as_dvec3()).collect();
        for (viewer, &eye) in viewers.iter().zip(&eyes) {
            let reach = f64::from(viewer.distance.min(self.view_distance.max(0) as u32));
            for (squared, object) in session.world.population().within(eye, reach + SLACK_CELLS) {
                let name = &object.facts.type_name;
                if !costumes.contains_key(name) {
                    costumes.insert(
                        name.clone(),
                        Costume::of(self.type_named(&StringName::from(&**name))),
                    );
                }
                let costume = &costumes[name];
                let is_due = stage
                    .actors
                    .get(&object.id)
                    .map_or(squared <= reach * reach, |it| it.shown_at != now);
                if !is_due
                    || object.facts.peer.is_some()
                    || (costume.scene.is_none() && !costume.has_mesh)
                {
                    continue;
                }
                let actor = stage.actors.entry(object.id).or_insert_with(|| Actor::new(object));
                let transform = actor.advance(object, now, elapsed, glide, &placement);
                let near =
                    f64::from(self.scene_distance) + SLACK_CELLS * f64::from(actor.node.is_some());
                let is_close = || eyes.iter().any(|eye| eye.distance(object.point()) <= near);
                match (
                    costume.scene.as_ref().filter(|_| !costume.has_mesh || is_close()),
                    &mut actor.node,
                ) {
                    (Some(_), Some(puppet)) if puppet.transform == transform => {}
                    (Some(_), Some(puppet)) => {
                        puppet.transform = transform;
                        cues.moves.push((puppet.node.clone(), transform));
                    }
                    (Some(scene), None) if cues.entrances.len() < MAX_NEW_SCENES_PER_FRAME => {
                        cues.entrances.push((
                            session.handles.of(object),
                            object.id,
                            scene.clone(),
                            transform,
                        ));
                    }
                    _ if costume.has_mesh => {
                        actor.node = None;
                        stage
                            .crowds
                            .entry(name.clone())
                            .or_default()
                            .add(transform, light_on(object, &session.world, daylight));
                    }
                    _ => {}
                }
            }
        }
        stage.actors.retain(|_, actor| actor.shown_at == now);
        Some(cues)
    }

    fn bring_on(
        this: &mut Gd<Self>,
        object: &Gd<LoamObject>,
        id: ObjectId,
        scene: &Gd<PackedScene>,
        transform: Transform3D,
    ) {
        let node = scene.instantiate().and_then(|node| {
            let fail = |other: Gd<Node>| {
                godot_error!(
                    "LoamObjectType.scene: its root must be a Node3D, not a {}",
                    other.get_class()
                );
                other.free();
            };
            node.try_cast::<Node3D>().map_err(fail).ok()
        });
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
        // It is moved every drawn frame, by an interpolation of its own.
        node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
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
}

impl Costume {
    fn of(kind: Option<Gd<LoamObjectType>>) -> Self {
        let kind = kind.as_ref().map(Gd::bind);
        Self {
            scene: kind.as_ref().and_then(|it| it.scene.clone()),
            has_mesh: kind.is_some_and(|it| it.mesh.is_some()),
        }
    }
}

impl Actor {
    fn new(object: &Object) -> Self {
        Self {
            way: [object.point(); 2],
            set_out_at: Duration::ZERO,
            facing: object.motion.facing,
            shown_at: Duration::ZERO,
            node: None,
        }
    }

    /// Where it is to be drawn `now`, in global space.
    fn advance(
        &mut self,
        object: &Object,
        now: Duration,
        elapsed: Duration,
        glide: Duration,
        placement: &Placement,
    ) -> Transform3D {
        let point =
            self.way[0].lerp(self.way[1], (now - self.set_out_at).div_duration_f64(glide).min(1.0));
        if object.point() != self.way[1] {
            let from = if point.distance(object.point()) > MAX_GLIDE_CELLS {
                object.point()
            } else {
                point
            };
            (self.way, self.set_out_at) = ([from, object.point()], now);
        }
        let turn = (object.motion.facing - self.facing + PI).rem_euclid(TAU) - PI;
        let most = TURNING_PER_SECOND * elapsed.as_secs_f32();
        self.facing = if turn.abs() <= most {
            object.motion.facing
        } else {
            self.facing + most.copysign(turn)
        };
        self.shown_at = now;
        Transform3D::new(
            placement.basis() * Basis::from_axis_angle(Vector3::UP, self.facing),
            placement.global_point(point),
        )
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
