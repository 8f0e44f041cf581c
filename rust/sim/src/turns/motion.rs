//! Falling, floating, sliding, bouncing and climbing.

use glam::Vec3;
use loam_map::{BlockEffects, Body, Cell, Position};
use loam_objects::{Kind, Motion, Planning};
use loam_path::Agent;

use super::turn::Turn;
use super::walking::{self, Stride, is_on_ladder};
use crate::objects::ObjectType;
use crate::snapshot::Snapshot;

/// How fast a fall speeds up, in cells a second each second.
const GRAVITY: f32 = 28.0;
const MAX_FALL_SPEED: f32 = 60.0;
const FLOATING_SPEED: f32 = 2.5;
/// How quickly an object that is not walking slows down on the ground, a second.
const FRICTION: f32 = 10.0;
/// However slow the ticks are, nothing moves in longer steps, or it could not jump.
const MIN_STEPS_PER_SECOND: u32 = 20;

pub(super) fn advance(turn: &mut Turn, kind: &ObjectType, snapshot: &Snapshot) {
    let rate = snapshot.inputs.settings.ticks_per_second();
    let (steps, before) = (MIN_STEPS_PER_SECOND.div_ceil(rate), turn.after.motion.position);
    let seconds = 1.0 / (rate * steps) as f32;
    walking::plan(turn, kind, snapshot);
    for _ in 0..steps {
        let effects = effects_on(&turn.after.motion, kind, snapshot);
        let stride = walking::stride(turn, kind, &effects, snapshot, seconds);
        // One who is still looking for a way holds on to its ladder.
        let holds_on = turn.after.walk.is_some() && is_on_ladder(kind, &effects);
        let stride = stride.or(holds_on.then_some(Stride::STILL));
        step(&mut turn.after.motion, kind, stride, &effects, snapshot, seconds);
    }
    let is_walking =
        turn.after.walk.as_ref().is_some_and(|walk| walk.planning != Planning::Waiting);
    let motion = &mut turn.after.motion;
    motion.is_resting = motion.position == before && motion.velocity == Vec3::ZERO && !is_walking;
    turn.has_ended = motion.position.cell.y < snapshot.map.bounds().cells().min().y;
}

fn step(
    motion: &mut Motion,
    kind: &ObjectType,
    stride: Option<Stride>,
    effects: &BlockEffects,
    snapshot: &Snapshot,
    seconds: f32,
) {
    let (size, mut level) = (kind.agent.bounded_size(), motion.velocity.with_y(0.0));
    let is_thrown = level.length() > kind.speed * 1.01;
    let is_slippery = effects.friction < 1.0;
    match stride.filter(|_| !is_thrown) {
        Some(stride) if is_slippery => {
            level = gather_speed(level, stride.velocity, effects, seconds)
        }
        Some(stride) => level = stride.velocity,
        None if !motion.is_grounded || motion.velocity.y > FLOATING_SPEED => {}
        None if level.length() < 0.3
            || (kind.kind == Kind::Mobile && !is_thrown && !is_slippery) =>
        {
            level = Vec3::ZERO
        }
        None => level *= 1.0 - FRICTION * effects.friction * seconds,
    }
    let jump = stride.filter(|it| it.rise > 0.05 && motion.is_grounded && motion.is_against_wall);
    if let Some(Stride { rise, .. }) = jump {
        motion.velocity.y = (2.0 * GRAVITY * (rise + 0.3)).sqrt().min(Motion::MAX_SPEED);
    }
    let depth =
        depth_of(motion.position, size.y, snapshot).filter(|_| motion.velocity.y <= FLOATING_SPEED);
    let is_afloat = kind.agent.can_swim && depth.is_some_and(|depth| depth > -0.01);
    let is_climbing = is_on_ladder(kind, effects);
    let upwards = match (stride.filter(|_| is_climbing && jump.is_none()), depth) {
        (Some(Stride { rise, .. }), _) => {
            let speed = BlockEffects::CLIMBING_SPEED.min(kind.speed.max(0.01));
            [(rise / seconds).clamp(-speed, speed); 2]
        }
        (_, Some(depth)) if is_afloat => {
            [if depth < 0.01 { 0.0 } else { FLOATING_SPEED.min(depth / seconds) }; 2]
        }
        _ => {
            let limit = if depth.is_some() { FLOATING_SPEED } else { MAX_FALL_SPEED };
            let slip = if is_climbing { BlockEffects::SLIPPING_SPEED } else { limit };
            let limit = limit.min(slip).min(effects.max_fall_speed());
            [motion.velocity.y, motion.velocity.y - GRAVITY * seconds]
                .map(|speed| speed.max(-limit))
        }
    };
    // It rises no further than it has to at first, or it would miss a gap that it only just fits.
    let ledge = stride.map(|it| it.rise).filter(|&rise| rise > 0.01).unwrap_or(f32::INFINITY);
    let body = Body::new(motion.position, size, Agent::STEP_HEIGHT.min(ledge));
    let mut body = Body { passes_open_doors: true, ..body };
    let rise = ledge.min(upwards[0].midpoint(upwards[1]) * seconds);
    // A walker jumps in full, since its route counts on that.
    let rise = if stride.is_some() && rise > 0.0 { rise } else { rise * effects.vertical_scale() };
    let contacts =
        body.slide(&snapshot.map, (level * seconds * effects.speed_scale()).with_y(rise));
    if contacts.floor {
        // Rounding may have left its feet a hair inside the cell below.
        body.position.offset.y = (body.position.offset.y * 4096.0).round() / 4096.0;
    }
    let (start, was_grounded) = (motion.position, motion.is_grounded);
    motion.position = body.position.shifted(Vec3::ZERO);
    motion.velocity = Vec3::select(contacts.stopped, Vec3::ZERO, level.with_y(upwards[1]));
    (motion.is_grounded, motion.is_against_wall) = (contacts.floor || is_afloat, contacts.wall);
    motion.is_near_special = contacts.special;
    if !contacts.special {
        return;
    }
    let effects = body.effects(&snapshot.map);
    motion.is_grounded |= is_on_ladder(kind, &effects);
    // A walker does not bounce, or it would miss the next stand of its route.
    if contacts.floor && !was_grounded && stride.is_none() {
        let fall = (start.point().y - motion.position.point().y).max(0.0) as f32;
        let impact = (upwards[0] * upwards[0] + 2.0 * GRAVITY * fall).sqrt().min(-upwards[1]);
        motion.velocity.y = effects.rebound(impact).unwrap_or(motion.velocity.y);
    }
}

fn effects_on(motion: &Motion, kind: &ObjectType, snapshot: &Snapshot) -> BlockEffects {
    if !motion.is_near_special {
        return BlockEffects::NONE;
    }
    Body::new(motion.position, kind.agent.bounded_size(), 0.0).effects(&snapshot.map)
}

/// The velocity of a walker on ice who has had `velocity`, and wants `wanted`. It is slow to start
/// and to turn, but never slides off its route.
fn gather_speed(velocity: Vec3, wanted: Vec3, effects: &BlockEffects, seconds: f32) -> Vec3 {
    let (direction, speed) = (wanted.normalize_or_zero(), wanted.length());
    let lacking = speed - velocity.dot(direction).clamp(0.0, speed);
    direction * (speed - lacking * effects.slip(seconds)[0])
}

/// How far an object of that `height` is below where it would float, if its feet are in a deep
/// fluid.
fn depth_of(feet: Position, height: f32, snapshot: &Snapshot) -> Option<f32> {
    let is_deep =
        |cell| snapshot.map.get(cell).is_some_and(|it| snapshot.inputs.traits.footings.is_deep(it));
    let surface = is_deep(feet.cell).then(|| 0.875 + f32::from(is_deep(feet.cell + Cell::Y)))?;
    Some(surface - (height * 0.6).min(0.75) - feet.offset.y)
}
